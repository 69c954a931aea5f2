//! Steers and stops playbacks.

use smallvec::SmallVec;

use super::{
    authored::Found,
    checks::finite_point,
    context::Player,
    error::{PlayError, duration, finite},
    events::{Notification, PlaybackEnded},
    playback::PlaybackId,
};
use crate::{
    animation::{
        clip::nanoseconds,
        sample::{Fade, Running},
    },
    base::id::{Entity, Kind},
    tree::hierarchy::EntityError,
};

impl Player<'_> {
    pub fn set_playback_speed(&mut self, id: PlaybackId, speed: f32) -> Result<(), PlayError> {
        let speed = finite("speed", speed)?;
        self.edit_playback(id, |running, clock| running.head.set_speed(speed, clock))?;
        self.keep_in_step(id);
        Ok(())
    }

    pub fn set_playback_weight(&mut self, id: PlaybackId, weight: f32) -> Result<(), PlayError> {
        let weight = Some(finite("weight", weight)?.clamp(0.0, 1.0));
        self.edit_playback(id, |running, _| (running.weight, running.fade) = (weight, None))?;
        self.repose(id.root.index());
        Ok(())
    }

    pub fn fade_playback(
        &mut self,
        id: PlaybackId,
        weight: f32,
        seconds: f32,
    ) -> Result<(), PlayError> {
        self.start_fade(id, finite("weight", weight)?.clamp(0.0, 1.0), seconds, false)
    }

    pub fn fade_out_playback(&mut self, id: PlaybackId, seconds: f32) -> Result<(), PlayError> {
        self.start_fade(id, 0.0, seconds, true)
    }

    pub fn set_blend_point(
        &mut self,
        id: PlaybackId,
        position: glam::Vec2,
    ) -> Result<(), PlayError> {
        let (mut moved, clock) = (self.running(id)?.clone(), self.animation.clock(id.root.index()));
        if !moved.move_to(finite_point(position)?, self.assets, clock) {
            return Err(PlayError::NotABlendSpace(id));
        }
        self.edit_playback(id, |running, _| *running = moved)?;
        self.keep_in_step(id);
        self.repose(id.root.index());
        Ok(())
    }

    fn keep_in_step(&mut self, id: PlaybackId) {
        let clock = self.animation.clock(id.root.index());
        if let Some(playlist) = self.animation.playlists.get_mut(id.root.index()) {
            playlist.keep_in_step(id.serial, clock);
        }
    }

    pub fn pause_playback(&mut self, id: PlaybackId) -> Result<(), PlayError> {
        self.steer_playback(id, |player| player.apply_pause(id))
    }

    fn apply_pause(&mut self, id: PlaybackId) -> Result<(), PlayError> {
        let (index, pauses) = (id.root.index(), &|running: &Running| running.serial == id.serial);
        if self.is_drawn_between_steps(index) {
            self.expect_uncovered(index, pauses);
        }
        self.note_leftovers(index, pauses);
        self.bake(index, pauses);
        self.edit_playback(id, |running, clock| running.head.set_paused(true, clock))?;
        self.playbacks_changed(id.root.index());
        Ok(())
    }

    pub fn resume_playback(&mut self, id: PlaybackId) -> Result<(), PlayError> {
        self.steer_playback(id, |player| player.apply_resume(id))
    }

    fn apply_resume(&mut self, id: PlaybackId) -> Result<(), PlayError> {
        let running = self.running(id)?.clone();
        if running.head.is_paused() {
            if self.is_drawn_between_steps(id.root.index()) {
                self.expect_resumed(&running);
            }
            // Pausing wrote its pose into the authored one, which it blends over. Undo that.
            if running.weight.is_some() || running.additive {
                self.restore_found_pose(id.root.index(), &running);
            }
            self.edit_playback(id, |running, clock| running.head.set_paused(false, clock))?;
            self.playbacks_changed(id.root.index());
        }
        Ok(())
    }

    pub fn seek_playback(&mut self, id: PlaybackId, seconds: f32) -> Result<(), PlayError> {
        let time = nanoseconds(finite("time", seconds)?);
        self.steer_playback(id, |player| player.apply_seek(id, time))
    }

    fn apply_seek(&mut self, id: PlaybackId, time: i64) -> Result<(), PlayError> {
        let running = self.running(id)?;
        let (course, paused) = (running.course(self.assets), running.head.is_paused());
        self.apply_resume(id)?;
        self.edit_playback(id, |running, clock| {
            running.head.seek(time, course, clock);
            running.awaits_restart = false;
        })?;
        self.playbacks_changed(id.root.index());
        self.write_now(id.root.index(), id.serial);
        if paused { self.apply_pause(id) } else { Ok(()) }
    }

    pub fn reset_playback(&mut self, id: PlaybackId) -> Result<(), PlayError> {
        self.steer_playback(id, |player| player.apply_reset(id))
    }

    fn apply_reset(&mut self, id: PlaybackId) -> Result<(), PlayError> {
        let running = self.running(id)?.clone();
        self.restore_found_pose(id.root.index(), &running);
        self.with_resolved(|player, resolved| {
            for binding in running.bindings() {
                if let Some(place) =
                    running.track(binding, player.assets).map(|track| track.place.clone())
                {
                    player.write_place(
                        resolved,
                        (binding.owner, &place),
                        &binding.found,
                        Kind::of(id.root.index()),
                    );
                }
            }
        });
        self.edit_playback(id, |running, _| {
            running.head.rewind();
            running.awaits_restart = true;
            if running.extras.is_some() {
                running.extras_mut().fired.iter_mut().for_each(Vec::clear);
            }
        })?;
        self.playbacks_changed(id.root.index());
        Ok(())
    }

    pub fn stop_playback(&mut self, id: PlaybackId) -> Result<(), PlayError> {
        self.running(id)?;
        Ok(self.stop_where(id.root, &|running| running.serial == id.serial)?)
    }

    pub fn stop_clip(&mut self, entity: Entity, name: &str) -> Result<bool, EntityError> {
        let playlist = self.animation.playlists.get(self.hierarchy.index(entity)?);
        let plays = |running: &&Running| {
            running.source.clips(self.assets).any(|(_, clip)| clip.name() == name)
        };
        let named = playlist.into_iter().flat_map(|playlist| &playlist.playbacks).filter(plays);
        let serials: SmallVec<[u64; 8]> = named.map(|running| running.serial).collect();
        self.stop_where(entity, &|running| serials.contains(&running.serial))
            .map(|()| !serials.is_empty())
    }

    pub fn stop_playbacks(&mut self, entity: Entity) -> Result<(), EntityError> {
        self.stop_where(entity, &|_| true)
    }

    pub fn stop_all_playbacks(&mut self) {
        let spares_cosmetic = self.is_repeating_a_step();
        let playing = self.animation.playlists.iter().map(|(index, _)| index);
        let playing: Vec<u32> = playing
            .filter(|&index| !spares_cosmetic || Kind::of(index) == Kind::Simulated)
            .collect();
        playing.into_iter().for_each(|index| self.end_playbacks(index, false, &|_| true));
    }

    /// Makes a change that may move nodes at once, and marks those that it moves.
    fn steer_playback(
        &mut self,
        id: PlaybackId,
        change: impl FnOnce(&mut Self) -> Result<(), PlayError>,
    ) -> Result<(), PlayError> {
        self.running(id)?;
        self.marking_jumps(id.root.index(), change)
    }

    fn stop_where(
        &mut self,
        entity: Entity,
        stops: &dyn Fn(&Running) -> bool,
    ) -> Result<(), EntityError> {
        self.end_playbacks(self.hierarchy.index(entity)?, false, stops);
        Ok(())
    }

    /// Removes the playbacks that `ends` picks, leaving their values. `finished` goes into their events.
    pub(super) fn end_playbacks(
        &mut self,
        index: u32,
        finished: bool,
        ends: &dyn Fn(&Running) -> bool,
    ) {
        let Some(playlist) = self.animation.playlists.get(index) else { return };
        let ending = playlist.playbacks.iter().filter(|running| ends(running));
        let serials: SmallVec<[u64; 8]> = ending.map(|running| running.serial).collect();
        if serials.is_empty() {
            return;
        }
        let is_last = playlist.playbacks.len() == serials.len();
        let clock = self.animation.clock(index);
        let shows = |running: &Running| ends(running) && running.weight_at(clock) != Some(0.0);
        let uncovers = !is_last && playlist.playbacks.iter().any(shows);
        let remove = |player: &mut Self| {
            player.note_leftovers(index, ends);
            if is_last {
                player.bake_pose(index, ends, &|_| true)
            } else {
                player.bake(index, ends)
            }
            let playlist = player.animation.playlists.get_mut(index).expect("checked above");
            playlist.playbacks.retain(|running| !serials.contains(&running.serial));
        };
        if uncovers && self.is_drawn_between_steps(index) {
            self.expect_uncovered(index, ends);
            self.marking_jumps(index, remove);
        } else {
            remove(self);
        }
        self.drop_idle_playlist(index);
        self.repose(index);
        let root = self.hierarchy.entity(index);
        for playback in serials.into_iter().map(|serial| PlaybackId { root, serial }) {
            self.state.outbox.push(Notification::Ended(PlaybackEnded { playback, finished }));
        }
    }

    /// [`Player::bake_pose`], which overwrites the authored pose. Each playback that would need
    /// that for a reset first gets a copy of it.
    pub(super) fn bake(&mut self, index: u32, leaving: &dyn Fn(&Running) -> bool) {
        let Some(playlist) = self.animation.playlists.get(index) else { return };
        let clock = self.animation.clock(index);
        let shows = |running: &Running| {
            running.poses && running.is_active() && running.weight_at(clock) != Some(0.0)
        };
        if !playlist.playbacks.iter().any(|running| leaving(running) && shows(running)) {
            return;
        }
        let lacks = |(_, running): &(usize, &Running)| {
            running.poses
                && running
                    .extras
                    .as_ref()
                    .is_none_or(|it| it.found.is_none() && it.found_in.is_none())
        };
        let lacking = playlist.playbacks.iter().enumerate().filter(lacks);
        let lacking: SmallVec<[_; 4]> =
            lacking.map(|(at, running)| (at, running.source.clone())).collect();
        for (at, source) in lacking {
            let found = Some(self.capture_pose(index, &source, Found::Authored));
            self.animation.playlists.get_mut(index).expect("checked above").playbacks[at]
                .extras_mut()
                .found = found;
        }
        self.bake_pose(index, leaving, &|_| true);
    }

    fn start_fade(
        &mut self,
        id: PlaybackId,
        to: f32,
        seconds: f32,
        then_stop: bool,
    ) -> Result<(), PlayError> {
        let length = duration("fade", seconds)?;
        self.edit_playback(id, |running, start| {
            running.start_fade(Fade { start, length, to: Some(to), then_stop })
        })?;
        self.playbacks_changed(id.root.index());
        Ok(())
    }

    fn running(&self, id: PlaybackId) -> Result<&Running, PlayError> {
        let playlist = self.animation.playlists.get(self.hierarchy.index(id.root)?);
        playlist
            .and_then(|a| a.playbacks.iter().find(|p| p.serial == id.serial))
            .ok_or(PlayError::Ended(id))
    }

    fn edit_playback(
        &mut self,
        id: PlaybackId,
        edit: impl FnOnce(&mut Running, i64),
    ) -> Result<(), PlayError> {
        self.running(id)?;
        let animation = &mut *self.animation;
        let clock = animation.clock(id.root.index());
        let playbacks =
            animation.playlists.get_mut(id.root.index()).into_iter().flat_map(|a| &mut a.playbacks);
        if let Some(running) = { playbacks }.find(|running| running.serial == id.serial) {
            edit(running, clock);
        }
        animation.set_watched(id.root.index(), true);
        Ok(())
    }
}
