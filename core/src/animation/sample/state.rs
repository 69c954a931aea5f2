//! The state of all rigs and playbacks, and the clocks that they run on.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};

use super::{
    revisions::RigRevisions,
    rig::{Rig, RigLists, RigNodes},
    running::Playlist,
};
use crate::{
    base::{
        id::{Entity, IdSet, IdTable, Kind},
        math::trs::Trs,
    },
    ecs::component::{Column, Component},
    tree::hierarchy::Hierarchy,
};

/// The authored weights of the morph targets of an entity's mesh. Clips override them: see
/// [`World::morph_weights`](crate::World::morph_weights).
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct MorphWeights(pub Vec<f32>);

impl Component for MorphWeights {}

/// How sparingly rigs are sampled: see [`World::set_animation_lod`](crate::World::set_animation_lod).
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct AnimationLod {
    /// Beyond this distance from the nearest camera, the joints that the CPU works out for the renderer,
    /// such as those under IK, are renewed less often: every n + 1 frames at n times the distance, and at
    /// least every fourth. The rig still moves in every frame.
    pub full_rate_distance: f32,
}

impl AnimationLod {
    /// Samples only the rigs in view, each in every frame.
    pub const VISIBLE: Self = Self::new(f32::INFINITY);

    /// Also samples those beyond this distance less often.
    pub const fn new(full_rate_distance: f32) -> Self {
        AnimationLod { full_rate_distance }
    }
}

/// The part of animation's state that belongs to no entity.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct AnimationState {
    /// Nanoseconds.
    pub clock: i64,
    /// How many playbacks have started.
    pub started: u64,
}

#[derive(Default)]
pub(crate) struct Animation {
    pub rigs: Column<Rig>,
    pub lists: RigLists,
    pub playlists: Column<Playlist>,
    /// For simulated entities.
    pub state: AnimationState,
    /// For cosmetic entities. No restore touches it.
    pub presentation: AnimationState,
    /// The nanoseconds that cosmetic passes have been given. Their own clock stands still while nothing plays.
    pub cosmetic_time: i64,
    /// By [`Kind`], the entities that the next pass must visit. It may list some that need nothing.
    pub watched: [IdSet; 2],
    /// By [`Kind`], the rigs whose IK has been solved since their last pass began.
    pub solved: [IdSet; 2],
    /// For each of those, a hash of what it was solved for.
    pub solved_for: IdTable<u64>,
    /// Some pose may have changed since the last sweep.
    pub moved: bool,
    /// Clips may have been replaced or removed since the last sweep.
    pub clips_changed: bool,
    /// The nanoseconds of the last pass over the simulated entities.
    pub last_delta: i64,
    /// The rigs whose root may be animated, and perhaps others. Out of date if `clips_changed`.
    pub posed_roots: IdSet,
    /// Whether any rig has [listed](Rig::listed) its nodes, so that sweeps may have them to pose.
    pub has_listed_rigs: bool,
    /// Sweeps store the matrices of all joints.
    pub stores_joints: bool,
    /// `None` for the default.
    pub lod: Option<AnimationLod>,
    /// While drawing is interpolated, the local transforms that the shared nodes with overrides or IK had
    /// before the last step.
    pub ruled_before: HashMap<Entity, Trs<f32>>,
    pub revisions: RigRevisions,
    /// The revision at which the clips last changed, and with them the reach of all rigs.
    pub all_revised: u64,
    /// The revision of the clips among the assets, as last seen.
    pub clips_revision: Option<u64>,
}

impl Animation {
    /// By [`Kind`].
    #[inline(always)]
    pub fn clocks(&self) -> [i64; 2] {
        [self.state.clock, self.presentation.clock]
    }

    /// The clock that the playbacks of this entity run on.
    #[inline]
    pub fn clock(&self, index: u32) -> i64 {
        self.clocks()[Kind::of(index) as usize]
    }

    pub fn state_mut(&mut self, kind: Kind) -> &mut AnimationState {
        match kind {
            Kind::Simulated => &mut self.state,
            Kind::Cosmetic => &mut self.presentation,
        }
    }

    /// The nodes of the living entity `index`: those of its rig, or else itself alone.
    #[inline]
    pub fn nodes(&self, hierarchy: &Hierarchy, index: u32) -> RigNodes<'_> {
        RigNodes::new(hierarchy.entity(index), self.rigs.get(index))
    }

    /// The entities of one kind that have a playlist, ascending.
    pub fn animated(&self, kind: Kind) -> impl Iterator<Item = u32> {
        let pages = self.playlists.presence.masks();
        let pages = pages.filter(move |&(page, _)| Kind::of_page(page) == kind);
        pages.flat_map(|(page, mask)| mask.indices(page))
    }

    /// See [`Playlist::request`].
    pub fn request_playbacks(&self, indices: &[u32]) {
        Playlist::request(indices.iter().filter_map(|&index| self.playlists.get(index)));
    }

    /// Says whether the next pass is to visit an entity.
    pub fn set_watched(&mut self, index: u32, is_watched: bool) {
        self.watched[Kind::of(index) as usize].set(index, is_watched);
    }
}
