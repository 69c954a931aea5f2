//! The player: what it borrows, what it keeps, and the short questions that all of its files ask.

use fearless_simd::Level;
use tierra_jobs::{FrameArenas, Pool};

use super::{
    alone::Passes, events::Notification, leftover::Leftover, material::MaterialTracks,
    resolved::Resolved, solving::Solutions, steering::SteeredPage, writes::Writes,
};
use crate::{
    animation::sample::{Animation, Poses, RigNodes, Running},
    base::{
        asset::Assets,
        id::{Entity, IdSet},
        interner::Interner,
        math::{Transform, lanes::Row},
        time::Time,
    },
    ecs::{
        component::{Column, Component, Components, Resources},
        reflection::Reflection,
    },
    tree::hierarchy::{EntityError, Hierarchy, Name},
};

/// What the player keeps between calls. None of it is in snapshots.
#[derive(Default)]
pub(crate) struct PlayerState {
    /// The events that the player has raised, in order, for its caller to send.
    pub outbox: Vec<Notification>,
    pub(super) materials: MaterialTracks,
    /// `None` until it is first used, and while it is lent out.
    pub(super) resolved: Option<Box<Resolved>>,
    /// The nodes that the next pass will make jump.
    pub(super) expected_jumps: IdSet,
    /// For each kind of entity.
    pub(super) passes: [Passes; 2],
    pub(super) known_leftovers: Interner<Vec<Leftover>>,

    // Scratch lists, kept for their memory.
    pub(super) steered: Vec<SteeredPage>,
    pub(super) solutions: Vec<Solutions>,
    pub(super) writes: Writes,
    pub(super) listed: Vec<u32>,
    pub(super) compared_poses: [Vec<[Row; 4]>; 2],
    pub(super) new_leftovers: Vec<Leftover>,
}

/// Starts, steers and advances playbacks. It borrows all that a playback reads or writes, for the
/// length of one call. The world's methods of the same names document its public ones.
pub(crate) struct Player<'w> {
    pub state: &'w mut PlayerState,
    pub animation: &'w mut Animation,
    pub hierarchy: &'w mut Hierarchy,
    pub names: &'w Column<Name>,
    pub assets: &'w mut Assets,
    pub components: &'w mut Components,
    pub resources: &'w mut Resources,
    pub reflection: &'w Reflection,
    pub time: &'w Time,
    pub pool: &'w Pool,
    pub arenas: &'w FrameArenas,
    pub level: Level,
    /// Starts as `false`, and is set during [`Player::marking_jumps`].
    pub is_marking_jumps: bool,
}

impl Player<'_> {
    /// Whether a step is being replayed. Cosmetic entities are not rolled back, so they must not
    /// go through it again.
    pub fn is_repeating_a_step(&self) -> bool {
        self.time.in_step && self.time.is_replaying()
    }

    /// Has the next sweep visit all nodes of a rig.
    pub fn repose(&mut self, rig: u32) {
        self.animation.repose(self.hierarchy, self.assets, rig);
    }

    /// Has the next pass and the next sweep look at an entity whose playbacks have changed.
    pub fn playbacks_changed(&mut self, index: u32) {
        self.animation.set_watched(index, true);
        self.repose(index);
    }

    /// Makes the materials agree with a state that was restored.
    pub fn restore_materials(&mut self) {
        self.state.materials.restore(self.assets, self.resources.value());
    }

    pub(super) fn drop_idle_playlist(&mut self, index: u32) {
        let playlists = &mut self.animation.playlists;
        if playlists.get(index).is_some_and(|a| a.playbacks.is_empty() && a.rules.is_empty()) {
            playlists.remove(index);
        }
    }

    /// Lends `work` a part of the state beside the player.
    #[inline]
    pub(super) fn lend<T: Default, R>(
        &mut self,
        part: impl Fn(&mut PlayerState) -> &mut T,
        work: impl FnOnce(&mut Self, &mut T) -> R,
    ) -> R {
        let mut lent = std::mem::take(part(self.state));
        let result = work(self, &mut lent);
        *part(self.state) = lent;
        result
    }

    pub(super) fn with_resolved<R>(
        &mut self,
        work: impl FnOnce(&mut Self, &mut Resolved) -> R,
    ) -> R {
        self.lend(
            |state| &mut state.resolved,
            |player, lent| work(player, lent.get_or_insert_default()),
        )
    }

    pub(super) fn running_on(&self, index: u32) -> &[Running] {
        self.animation.playlists.get(index).map_or(&[], |playlist| &playlist.playbacks)
    }

    #[inline]
    pub(super) fn poses(&self) -> Poses<'_> {
        self.animation.poses(self.assets)
    }

    #[inline]
    pub(super) fn index(&self, entity: Entity) -> Option<u32> {
        self.hierarchy.index(entity).ok()
    }

    pub(super) fn contains(&self, entity: Entity) -> bool {
        self.index(entity).is_some()
    }

    pub(super) fn ancestors(&self, entity: Entity) -> impl Iterator<Item = Entity> {
        let lineage = self.index(entity).map(|index| self.hierarchy.links().lineage(index).skip(1));
        lineage.into_iter().flatten().map(|index| self.hierarchy.entity(index))
    }

    pub(super) fn parent(&self, entity: Entity) -> Option<Entity> {
        self.ancestors(entity).next()
    }

    pub(super) fn name(&self, entity: Entity) -> Option<&str> {
        Some(&self.names.get(self.index(entity)?)?.0)
    }

    pub(super) fn get<T: Component>(&self, entity: Entity) -> Option<&T> {
        self.components.column()?.get(self.index(entity)?)
    }

    /// The nodes of the rig that `entity` is a joint of.
    pub(super) fn rig_nodes(&self, entity: Entity) -> Option<RigNodes<'_>> {
        let joint = self.hierarchy.joint(self.index(entity)?);
        self.poses().rig_of(entity, joint).map(|_| self.nodes(joint.rig))
    }

    /// The nodes of the entity `index`: those of its rig, or else itself alone.
    pub(super) fn nodes(&self, index: u32) -> RigNodes<'_> {
        self.animation.nodes(self.hierarchy, index)
    }

    /// An entity's local transform, as animated.
    pub(super) fn transform(&self, entity: Entity) -> Result<Transform, EntityError> {
        let index = self.hierarchy.index(entity)?;
        Ok(Transform::from_trs(self.hierarchy.posed_local(index, &self.poses())))
    }
}
