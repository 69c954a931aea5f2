//! Steers and stops playbacks, and takes joints out of their hands.

use super::World;
use crate::{
    animation::{Ik, JointOverride, PlayError, PlaybackId},
    base::id::Entity,
    tree::hierarchy::EntityError,
};

impl World {
    /// Changes a playback's speed, with no jump.
    pub fn set_playback_speed(&mut self, id: PlaybackId, speed: f32) -> Result<(), PlayError> {
        self.with_player(|player| player.set_playback_speed(id, speed))
    }

    /// Changes a playback's [weight](crate::Playback::weight), and ends any fade.
    pub fn set_playback_weight(&mut self, id: PlaybackId, weight: f32) -> Result<(), PlayError> {
        self.with_player(|player| player.set_playback_weight(id, weight))
    }

    /// Takes a playback's weight evenly to another value.
    pub fn fade_playback(
        &mut self,
        id: PlaybackId,
        weight: f32,
        seconds: f32,
    ) -> Result<(), PlayError> {
        self.with_player(|player| player.fade_playback(id, weight, seconds))
    }

    /// Takes a playback's weight evenly to 0, and then stops it.
    pub fn fade_out_playback(&mut self, id: PlaybackId, seconds: f32) -> Result<(), PlayError> {
        self.with_player(|player| player.fade_out_playback(id, seconds))
    }

    /// Moves a [blend space](crate::Playback::blend_space) along its line. Its phase stays.
    pub fn set_blend_position(&mut self, id: PlaybackId, position: f32) -> Result<(), PlayError> {
        self.set_blend_point(id, glam::Vec2::new(position, 0.0))
    }

    /// Moves a [blend plane](crate::Playback::blend_plane). Its phase stays.
    pub fn set_blend_point(
        &mut self,
        id: PlaybackId,
        position: glam::Vec2,
    ) -> Result<(), PlayError> {
        self.with_player(|player| player.set_blend_point(id, position))
    }

    /// Freezes a playback, which writes nothing until it is resumed. Its values stay where nothing
    /// else drives them. To hold its part in a blend instead, set its speed to 0.
    pub fn pause_playback(&mut self, id: PlaybackId) -> Result<(), PlayError> {
        self.with_player(|player| player.pause_playback(id))
    }

    /// Has a paused playback go on.
    pub fn resume_playback(&mut self, id: PlaybackId) -> Result<(), PlayError> {
        self.with_player(|player| player.resume_playback(id))
    }

    /// Goes to a time of the clip, clamped to the range and in the same lap, skipping the markers
    /// on the way. The values there are written at once, even if the playback is paused.
    pub fn seek_playback(&mut self, id: PlaybackId, seconds: f32) -> Result<(), PlayError> {
        self.with_player(|player| player.seek_playback(id, seconds))
    }

    /// Puts back the values that a playback found, and has its next pass start from the beginning.
    pub fn reset_playback(&mut self, id: PlaybackId) -> Result<(), PlayError> {
        self.with_player(|player| player.reset_playback(id))
    }

    /// Stops a playback. What no other playback drives stays as it is.
    pub fn stop_playback(&mut self, id: PlaybackId) -> Result<(), PlayError> {
        self.with_player(|player| player.stop_playback(id))
    }

    /// Stops the playbacks of an entity that play a clip of this [name](crate::Clip::name), and says
    /// whether there were any. A tween is named by its path.
    pub fn stop_clip(&mut self, entity: Entity, name: &str) -> Result<bool, EntityError> {
        self.with_player(|player| player.stop_clip(entity, name))
    }

    /// Stops everything that plays on an entity, whose values stay as they are.
    pub fn stop_playbacks(&mut self, entity: Entity) -> Result<(), EntityError> {
        self.with_player(|player| player.stop_playbacks(entity))
    }

    /// Stops every playback in the world. A replayed step leaves the cosmetic ones alone.
    pub fn stop_all_playbacks(&mut self) {
        self.with_player(|player| player.stop_all_playbacks())
    }

    /// Has values win over what clips do to a joint, in place of any earlier override, until
    /// [`World::release_joint`].
    pub fn override_joint(&mut self, joint: Entity, with: JointOverride) -> Result<(), PlayError> {
        self.with_player(|player| player.override_joint(joint, with))
    }

    /// Has a joint follow a target, in place of any earlier one, until [`World::release_joint`].
    ///
    /// It is solved now, at the end of each animation pass, and again if physics or a later system
    /// of that step moves the target or the rig. It comes after overrides, and in the order in which
    /// the joints of a rig first got theirs.
    pub fn set_ik(&mut self, joint: Entity, ik: Ik) -> Result<(), PlayError> {
        self.with_player(|player| player.set_ik(joint, ik))
    }

    /// Removes a joint's override and IK, and gives it back to its clips if it was moved with
    /// [`Keep::World`](crate::Keep::World).
    pub fn release_joint(&mut self, joint: Entity) -> Result<(), PlayError> {
        self.with_player(|player| player.release_joint(joint))
    }
}
