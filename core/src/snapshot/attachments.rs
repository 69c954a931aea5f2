use super::{Snapshot, SnapshotError};
use crate::world::World;

impl World {
    pub(super) fn note_saved(&mut self, _file: &[u8]) {}

    pub(super) fn restore_loaded(
        &mut self,
        state: &Snapshot,
        _file: &[u8],
    ) -> Result<(), SnapshotError> {
        self.restore(state)?;
        // What follows a load is new to the player, whatever its steps' ids.
        self.time.steps_seen = state.step();
        self.time.confirmed = self.time.confirmed.map(|_| state.step());
        Ok(())
    }
}
