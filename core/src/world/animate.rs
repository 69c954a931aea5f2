use std::time::Duration;

use super::World;
use crate::{
    animation::{Animator, LoopMode, MorphWeights, PlayError, Playback, PlaybackId, Running},
    hierarchy::EntityError,
    id::Entity,
};

impl World {
    /// Starts a clip on the rig whose root this is, beside whatever plays there already.
    ///
    /// The playback stays at its phase through the next [`World::animate`], and runs from then on.
    ///
    /// ```
    /// use std::time::Duration;
    /// use tierra_core::{Clip, Keys, Playback, Prefab, Track, Transform, World, glam::Vec3};
    ///
    /// let mut lift = Prefab::new(Transform::IDENTITY);
    /// let keys = Keys::linear([0.0, 2.0], [Vec3::ZERO, Vec3::Y]);
    /// let rise = lift.add_clip("lift/rise", Clip::new("rise", [Track::translation(0, keys)])?);
    ///
    /// let mut world = World::new();
    /// let root = world.spawn_prefab(&lift, Transform::IDENTITY)?;
    /// world.play(root, Playback::new(rise))?;
    /// world.animate(Duration::ZERO);
    /// world.animate(Duration::from_secs(1));
    /// assert_eq!(world.transform(root)?.translation.y, 0.5);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn play(&mut self, root: Entity, playback: Playback) -> Result<PlaybackId, PlayError> {
        let index = self.scene.hierarchy.index(root)?;
        let animation = &mut self.scene.animation;
        let rig = animation.rigs.get(index).ok_or(PlayError::NotARig(root))?;
        let clip = self
            .scene
            .assets
            .get(playback.clip())
            .ok_or(PlayError::MissingClip(playback.clip()))?;
        if let Some(track) =
            clip.tracks().last().filter(|track| track.node() as usize >= rig.nodes.len())
        {
            return Err(PlayError::MissingNode { clip: clip.name().into(), node: track.node() });
        }
        let started = match root.is_cosmetic() {
            true => &mut animation.cosmetic_started,
            false => &mut animation.state.started,
        };
        let running = Running::new(playback, *started)?;
        *started += 1;

        match animation.animators.get_mut(index) {
            Some(animator) => animator.playbacks.push(running),
            None => drop(animation.animators.insert(index, Animator { playbacks: vec![running] })),
        }
        animation.watched.insert(index);
        animation.moved = true;
        Ok(PlaybackId { root, serial: running.serial })
    }

    /// Changes a playback's speed, with no jump.
    pub fn set_playback_speed(&mut self, id: PlaybackId, speed: f32) -> Result<(), PlayError> {
        let clock = self.scene.animation.state.clock;
        self.edit_playback(id, |running| running.set_speed(speed, clock))
    }

    /// Changes a playback's [weight](Playback::weight).
    pub fn set_playback_weight(&mut self, id: PlaybackId, weight: f32) -> Result<(), PlayError> {
        self.edit_playback(id, |running| running.set_weight(weight))?;
        self.pose_may_shrink(id.root.index());
        Ok(())
    }

    /// Stops a playback. What no other playback drives stays as it is.
    pub fn stop(&mut self, id: PlaybackId) -> Result<(), PlayError> {
        self.edit_playback(id, |_| Ok(()))?;
        self.end_playbacks(id.root.index(), |running| running.serial == id.serial);
        Ok(())
    }

    /// Stops everything that plays on a rig, which keeps its pose.
    pub fn stop_all(&mut self, root: Entity) -> Result<(), EntityError> {
        let index = self.scene.hierarchy.index(root)?;
        self.end_playbacks(index, |_| true);
        Ok(())
    }

    /// Advances every playback. A step does this; call it yourself if you use no frames.
    ///
    /// It moves one clock and samples nothing, however many rigs there are.
    pub fn animate(&mut self, delta: Duration) {
        let animation = &mut self.scene.animation;
        let delta = i64::try_from(delta.as_nanos()).unwrap_or(i64::MAX);
        animation.state.clock = animation.state.clock.saturating_add(delta);
        animation.moved |= delta > 0 && !animation.animators.is_empty();

        let mut watched = std::mem::take(&mut self.dead);
        watched.clear();
        std::mem::swap(&mut watched, &mut animation.watched);
        watched.iter().for_each(|rig| self.begin_and_end_playbacks(rig));
        self.dead = watched;
    }

    /// Replaces `out` with the weights of an entity's morph targets, as animated.
    pub fn morph_weights(&self, entity: Entity, out: &mut Vec<f32>) {
        out.clear();
        if let Some(MorphWeights(authored)) = self.get(entity) {
            out.extend(authored);
            self.poses().morph(
                entity,
                self.scene.hierarchy.joints[entity.index()],
                self.simd.1,
                out,
            );
        }
    }

    fn edit_playback(
        &mut self,
        id: PlaybackId,
        edit: impl FnOnce(&mut Running) -> Result<(), PlayError>,
    ) -> Result<(), PlayError> {
        let index = self.scene.hierarchy.index(id.root)?;
        let animator = self.scene.animation.animators.get_mut(index);
        let running = animator.and_then(|a| a.playbacks.iter_mut().find(|p| p.serial == id.serial));
        edit(running.ok_or(PlayError::Ended(id))?)
    }

    fn begin_and_end_playbacks(&mut self, rig: u32) {
        let animation = &mut self.scene.animation;
        let clock = animation.state.clock;
        let Some(animator) = animation.animators.get(rig) else { return };
        if animator.playbacks.iter().any(|running| running.mode == LoopMode::Once) {
            animation.watched.insert(rig);
        }
        if animator.playbacks.iter().any(|running| running.anchor.is_none()) {
            let playbacks =
                animation.animators.get_mut(rig).into_iter().flat_map(|a| &mut a.playbacks);
            playbacks.for_each(|running| running.anchor = running.anchor.or(Some(clock)));
        }
        let assets = self.scene.assets.clone();
        self.end_playbacks(rig, |running| {
            running
                .has_finished(clock, assets.get(running.clip).map_or(0.0, |clip| clip.duration()))
        });
    }

    fn end_playbacks(&mut self, rig: u32, ends: impl Fn(&Running) -> bool) {
        let animators = &self.scene.animation.animators;
        if !animators.get(rig).is_some_and(|animator| animator.playbacks.iter().any(&ends)) {
            return;
        }
        self.bake_pose(rig, |_| true);
        let animators = &mut self.scene.animation.animators;
        let playbacks = &mut animators.get_mut(rig).expect("checked above").playbacks;
        playbacks.retain(|running| !ends(running));
        if playbacks.is_empty() {
            animators.remove(rig);
        }
    }

    /// Makes the current pose the authored one, for the nodes of `rig` that are `wanted`.
    pub(super) fn bake_pose(&mut self, rig: u32, wanted: impl Fn(u32) -> bool) {
        let Some(nodes) = self.scene.animation.rigs.get(rig).map(|rig| rig.nodes.clone()) else {
            return;
        };
        let mut weights = Vec::new();
        for &node in nodes.iter().filter(|node| wanted(node.index())) {
            let Some(index) = self.index(node) else { continue };
            let hierarchy = &self.scene.hierarchy;
            hierarchy.write(
                index,
                hierarchy.local(index),
                0,
                hierarchy.posed_local(index, &self.poses()),
            );
            self.morph_weights(node, &mut weights);
            if let Some(MorphWeights(authored)) = self.get_mut(node) {
                authored.clone_from(&weights);
            }
        }
    }

    /// Has the next sweep visit all of a rig, since it may drive fewer joints than it did.
    pub(crate) fn pose_may_shrink(&mut self, rig: u32) {
        let hierarchy = &self.scene.hierarchy;
        for &node in self.scene.animation.rigs.get(rig).iter().flat_map(|rig| &*rig.nodes) {
            if let Ok(address) = hierarchy.address(node) {
                hierarchy.store.local(address).mark_dirty();
            }
        }
    }

    /// Rebuilds what is derived from the playbacks of a rig.
    pub(crate) fn playbacks_were_restored(&mut self, rig: u32) {
        self.scene.animation.watched.insert(rig);
        self.pose_may_shrink(rig);
    }

    pub(crate) fn clips_may_change(&mut self) {
        let animation = &mut self.scene.animation;
        if !animation.animators.is_empty() {
            (animation.moved, animation.clips_changed) = (true, true);
        }
    }
}
