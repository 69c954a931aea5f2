use tierra_core::{Difference, Snapshot, SnapshotError, World};

/// The states before the last few steps. Each slot is used again in turn, so saving copies only
/// what has changed.
pub(super) struct Ring {
    slots: Vec<(Snapshot, Option<u64>)>,
}

impl Ring {
    /// Enough to go back `depth` steps.
    pub fn new(depth: usize) -> Self {
        Ring { slots: (0..depth + 2).map(|_| Default::default()).collect() }
    }

    pub fn save(&mut self, world: &mut World, checksum: u64) -> Result<(), SnapshotError> {
        let slot = self.slot(world.time().step());
        world.snapshot(&mut self.slots[slot].0)?;
        self.slots[slot].1 = Some(checksum);
        Ok(())
    }

    pub fn restore(&self, world: &mut World, step: u64) -> Result<(), SnapshotError> {
        world.restore(&self.slots[self.slot(step)].0)
    }

    pub fn checksum(&self, step: u64) -> Option<u64> {
        let (snapshot, checksum) = &self.slots[self.slot(step)];
        checksum.filter(|_| snapshot.step() == step)
    }

    /// How the world differs from what was saved when it was last at this step.
    pub fn difference(&self, world: &mut World, checksum: u64) -> Option<Difference> {
        let (step, mut now) = (world.time().step(), Snapshot::new());
        self.checksum(step).filter(|&saved| saved != checksum)?;
        world.snapshot(&mut now).ok()?;
        self.slots[self.slot(step)].0.diff(&now)
    }

    fn slot(&self, step: u64) -> usize {
        (step % self.slots.len() as u64) as usize
    }
}
