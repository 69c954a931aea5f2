//! Starts and advances playbacks. The work is done by a `Player`, which borrows parts of the world.

use std::time::Duration;

use super::World;
use crate::{
    animation::{
        Heard, MarkerReached, Notification, PlayError, Playback, PlaybackEnded, PlaybackId,
        PlaybackWrapped, Player, RootMoved,
    },
    base::id::{Entity, Kind},
    ecs::component::Event,
};

/// How far down [`World::play_hierarchy`] goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Reach {
    /// To the entity's children.
    Children,
    /// To everything beneath it.
    Descendants,
}

impl World {
    /// Starts a clip or a [`Tween`](crate::Tween) on an entity, beside whatever plays there already. A clip that
    /// drives other nodes than 0 needs the root of a rig.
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
    pub fn play(
        &mut self,
        entity: Entity,
        playback: impl Into<Playback>,
    ) -> Result<PlaybackId, PlayError> {
        let playback = playback.into();
        self.with_player(|player| player.play(entity, &playback))
    }

    /// Starts one playback on an entity and one on each beneath it, parents first, or none if any
    /// fails. [`Playback::attached`] passes over those that have no clips. Cosmetic entities beneath
    /// a simulated one are passed over in a step, and wherever they would fail.
    pub fn play_hierarchy(
        &mut self,
        top: Entity,
        playback: impl Into<Playback>,
        reach: Reach,
    ) -> Result<Vec<PlaybackId>, PlayError> {
        let (playback, mut entities) = (playback.into(), vec![top]);
        self.check_alive(top)?;
        match reach {
            Reach::Children => entities.extend(self.children(top)),
            Reach::Descendants => entities.extend(self.descendants(top)),
        }
        self.with_player(|player| player.play_on_each(top, entities, &playback))
    }

    /// Advances every playback, and sends their events once all values are written. Frames and steps
    /// do this; call it yourself if you use neither.
    ///
    /// A rig that only plays its clips is visited when one ends, a fade ends, or it meets a marker or
    /// a wrap that is listened for.
    pub fn animate(&mut self, delta: Duration) {
        self.advance_playbacks(Kind::Simulated, delta);
        if !self.player().is_repeating_a_step() {
            self.advance_playbacks(Kind::Cosmetic, delta);
        }
        self.send_playback_events();
    }

    /// [`World::animate`] for the [cosmetic](World::spawn_cosmetic) entities alone. Each frame does
    /// this unless the world is paused, so call it to keep a menu or a camera moving in a pause.
    pub fn animate_cosmetic(&mut self, delta: Duration) {
        self.advance_playbacks(Kind::Cosmetic, delta);
        self.send_playback_events();
    }

    pub(crate) fn animate_simulated(&mut self, delta: Duration) {
        self.advance_playbacks(Kind::Simulated, delta);
        self.send_playback_events();
    }

    /// Solves IK again for the rigs of one kind that have moved, or whose targets have, since their pass.
    pub(crate) fn follow_ik_targets(&mut self, kind: Kind) {
        if self.scene.animation.solved[kind as usize].is_untouched() {
            return;
        }
        if kind == Kind::Cosmetic && self.time.is_interpolated() {
            // Where a target is drawn is known only after a sweep.
            self.propagate();
        }
        self.player().follow_ik_targets(kind);
    }

    /// For work that sends no events. Other work goes through [`World::with_player`].
    #[inline]
    pub(crate) fn player(&mut self) -> Player<'_> {
        Player {
            state: &mut self.player,
            animation: &mut self.scene.animation,
            hierarchy: &mut self.scene.hierarchy,
            names: &self.scene.names,
            assets: &mut self.scene.assets,
            components: &mut self.components,
            resources: &mut self.resources,
            reflection: &self.registry.reflection,
            time: &self.time,
            pool: &self.pool,
            arenas: &self.arenas,
            level: self.simd.1,
            is_marking_jumps: false,
        }
    }

    /// Runs `work`, and then sends the events that it gave rise to.
    pub(crate) fn with_player<R>(&mut self, work: impl FnOnce(&mut Player<'_>) -> R) -> R {
        let result = work(&mut self.player());
        self.send_playback_events();
        result
    }

    fn advance_playbacks(&mut self, kind: Kind, delta: Duration) {
        let is_playing = !self.scene.animation.playlists.is_empty();
        let heard = Heard {
            crossings: is_playing
                && (self.is_heard::<MarkerReached>() || self.is_heard::<PlaybackWrapped>()),
            ends: is_playing && self.is_heard::<PlaybackEnded>(),
            moves: is_playing && self.is_heard::<RootMoved>(),
        };
        self.player().advance(kind, delta, heard);
    }

    /// Observers hear of all events before any of their commands is applied.
    fn send_playback_events(&mut self) {
        if self.player.outbox.is_empty() {
            return;
        }
        let mut outbox = std::mem::take(&mut self.player.outbox);
        for event in outbox.drain(..) {
            match event {
                Notification::Marker(event) => self.publish_for(event.playback.root, event),
                Notification::Wrapped(event) => self.publish_for(event.playback.root, event),
                Notification::Ended(event) => self.publish_for(event.playback.root, event),
                Notification::Moved(event) => self.publish_for(event.root, event),
            }
        }
        self.player.outbox = outbox;
        self.run_followups();
    }

    fn publish_for(&mut self, entity: Entity, event: impl Event) {
        self.publish(event, u64::MAX, entity.is_cosmetic());
    }
}
