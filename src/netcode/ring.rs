use std::collections::VecDeque;

use tierra_core::{Difference, Snapshot, SnapshotError, World};

/// The confirmed checksums that are remembered.
const REMEMBERED: usize = 256;

/// The states before the last few turns. Each slot is used again in turn, so saving copies only
/// what has changed.
pub(super) struct Ring {
    slots: Vec<(Snapshot, u64)>,
}

impl Ring {
    /// Enough to go back `depth` turns.
    pub fn new(depth: usize) -> Self {
        Ring { slots: (0..=depth).map(|_| Default::default()).collect() }
    }

    pub fn depth(&self) -> u64 {
        self.slots.len() as u64 - 1
    }

    pub fn save(
        &mut self,
        world: &mut World,
        turn: u64,
        checksum: u64,
    ) -> Result<(), SnapshotError> {
        let slot = self.slot(turn);
        self.slots[slot].1 = checksum;
        world.snapshot(&mut self.slots[slot].0)
    }

    pub fn restore(&self, world: &mut World, turn: u64) -> Result<(), SnapshotError> {
        world.restore(&self.slots[self.slot(turn)].0)
    }

    pub fn checksum(&self, turn: u64) -> u64 {
        self.slots[self.slot(turn)].1
    }

    /// How the world differs from what was saved before this turn.
    pub fn difference(&self, world: &mut World, turn: u64) -> Option<Difference> {
        let mut now = Snapshot::new();
        world.snapshot(&mut now).ok()?;
        self.slots[self.slot(turn)].0.diff(&now)
    }

    fn slot(&self, turn: u64) -> usize {
        (turn % self.slots.len() as u64) as usize
    }
}

/// The checksums of the states before the last confirmed turns.
#[derive(Default)]
pub(super) struct Checksums {
    first: u64,
    sums: VecDeque<u64>,
}

impl Checksums {
    pub fn starting_at(first: u64) -> Self {
        Self { first, sums: VecDeque::new() }
    }

    /// The first turn that has none yet.
    pub fn end(&self) -> u64 {
        self.first + self.sums.len() as u64
    }

    pub fn push(&mut self, checksum: u64) {
        if self.sums.len() == REMEMBERED {
            self.sums.pop_front();
            self.first += 1;
        }
        self.sums.push_back(checksum);
    }

    pub fn get(&self, turn: u64) -> Option<u64> {
        self.sums.get(usize::try_from(turn.checked_sub(self.first)?).ok()?).copied()
    }

    pub fn last(&self) -> Option<(u64, u64)> {
        self.sums.back().map(|&checksum| (self.end() - 1, checksum))
    }
}
