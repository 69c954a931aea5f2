use std::any::TypeId;

use super::{
    aside::Aside, branches::Branches, placeholder::Placeholder, snapshots::LiveSnapshots,
    step_spawns::StepSpawns,
};
use crate::base::id::IdSet;

/// What a world keeps for the simulated entities that are gone and may come back.
#[derive(Default)]
pub(crate) struct Absences {
    /// The component types that are left out of snapshots.
    pub unsaved: Vec<TypeId>,
    pub snapshots: LiveSnapshots,
    pub branches: Branches,
    pub step_spawns: StepSpawns,
    pub(super) aside: Aside,
    pub(super) placeholders: Vec<Placeholder>,
    /// A restore has taken the simulation back, and the steps have yet to catch up.
    pub(super) expects_respawns: bool,
    /// The simulated entities of the despawn under way.
    pub(super) leaving: IdSet,
}
