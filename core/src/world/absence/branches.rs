//! A restore starts a new branch of a game's history, in which the ids that it has undone go to new
//! entities. So a state that was kept on the old branch may use one of those ids for something else.

use std::collections::VecDeque;

use crate::base::id::{Entity, IdTable};

/// Older restores are merged, which only makes more states count as being of another branch.
const MOST_RESTORES: usize = 1024;

/// How a snapshot or a file stands to the world's present.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kinship {
    /// The present has followed from it.
    Ancestor,
    /// The two have a past in common.
    OtherBranch,
    Unrelated,
}

/// States are known by their serials: how many snapshots and saves the world had made before.
#[derive(Default)]
pub(crate) struct Branches {
    /// The next serial at the time of a restore, and the serial that it restored. Both ascend.
    restores: VecDeque<(u64, u64)>,
    /// States before this serial are from before an unrelated file was loaded.
    first_related: u64,
    /// For each index, the least generation whose spawn has been undone, or 0.
    undone: IdTable<u32>,
}

impl Branches {
    pub fn kinship(&self, serial: u64) -> Kinship {
        let first_since = self.restores.partition_point(|&(next, _)| next <= serial);
        match self.restores.get(first_since) {
            _ if serial < self.first_related => Kinship::Unrelated,
            Some(&(_, restored)) if restored < serial => Kinship::OtherBranch,
            _ => Kinship::Ancestor,
        }
    }

    pub fn add_restore(&mut self, next_serial: u64, restored: u64, kinship: Kinship) {
        // Going to another branch leaves all that was made on this one.
        let restored = if kinship == Kinship::Ancestor { restored } else { 0 };
        if kinship == Kinship::Unrelated {
            *self = Branches { first_related: next_serial, ..Branches::default() };
            return;
        }
        while self.restores.pop_back_if(|last| last.1 >= restored).is_some() {}
        if self.restores.len() == MOST_RESTORES {
            let (_, oldest) = self.restores.pop_front().expect("it is full");
            self.restores[0].1 = oldest;
        }
        self.restores.push_back((next_serial, restored));
    }

    /// Notes that a restore takes an index back to `generation`, from a later one.
    pub fn undo_after(&mut self, index: u32, generation: u32) {
        let least = &mut self.undone[index];
        *least = if *least == 0 { generation + 1 } else { (*least).min(generation + 1) };
    }

    /// Whether this id may have been given out on more than one branch.
    pub fn is_ambiguous(&self, entity: Entity) -> bool {
        (1..=entity.generation()).contains(&self.undone[entity.index()])
    }
}
