use std::collections::VecDeque;

use super::snapshots::LONGEST_ROLLBACK;
use crate::base::id::Entity;

/// The cosmetic entities that recent steps have spawned, which a replay of those may spawn again.
#[derive(Default)]
pub(crate) struct StepSpawns {
    /// Those of the steps that stand, each with its step, in the order spawned.
    pub(super) standing: VecDeque<(u64, Entity)>,
    /// Those of the steps that were rolled back, likewise.
    pub(super) rolled_back: Vec<(u64, Entity)>,
    /// The first step that has run again and whose spawns have yet to be compared.
    pub(super) compared_to: u64,
    /// Scratch: each old entity and its double.
    pub(super) pairs: Vec<(Entity, Entity)>,
}

impl StepSpawns {
    pub fn add(&mut self, step: u64, entity: Entity) {
        let is_recent = |made: u64| made + 2 * LONGEST_ROLLBACK >= step;
        while self.standing.pop_front_if(|(made, _)| !is_recent(*made)).is_some() {}
        self.standing.push_back((step, entity));
    }

    pub(super) fn roll_back(&mut self, step: u64) {
        let first = self.standing.partition_point(|&(made, _)| made < step);
        self.rolled_back.retain(|&(made, _)| made + LONGEST_ROLLBACK >= step);
        for spawn in self.standing.drain(first..) {
            let after = self.rolled_back.partition_point(|&(made, _)| made <= spawn.0);
            self.rolled_back.insert(after, spawn);
        }
        self.compared_to = step;
    }

    pub(super) fn clear(&mut self) {
        self.standing.clear();
        self.rolled_back.clear();
    }
}
