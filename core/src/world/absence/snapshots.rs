//! Which entities the snapshots that still exist could bring back.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};

use crate::base::id::{Entity, IdSet, IdTable};

/// A restore that leaves the player further back than this many steps is a new start.
pub(crate) const LONGEST_ROLLBACK: u64 = 32;

/// The entities in one snapshot. The snapshot owns this, and its world keeps a weak reference.
#[derive(Default)]
pub(crate) struct SnapshotIds(Arc<Mutex<Contents>>);

#[derive(Default)]
struct Contents {
    generations: IdTable<u32>,
    step: u64,
    /// How many snapshots and saves the world had made before; `None` for a state from a file.
    serial: Option<u64>,
}

/// The [`SnapshotIds`] of each snapshot that has not been dropped.
#[derive(Default)]
pub(crate) struct LiveSnapshots {
    list: Vec<Weak<Mutex<Contents>>>,
    taken: u64,
}

/// When an entity was removed.
#[derive(Clone, Copy)]
pub(super) struct Moment {
    steps_begun: u64,
    snapshots_taken: u64,
}

fn lock(contents: &Mutex<Contents>) -> MutexGuard<'_, Contents> {
    contents.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Contents {
    fn is_from_before(&self, moment: Moment) -> bool {
        self.serial.is_some_and(|serial| serial < moment.snapshots_taken)
    }
}

impl SnapshotIds {
    pub(super) fn is_from_before(&self, moment: Moment) -> bool {
        lock(&self.0).is_from_before(moment)
    }
}

impl LiveSnapshots {
    pub fn is_empty(&self) -> bool {
        self.list.iter().all(|ids| ids.strong_count() == 0)
    }

    /// Makes the record for a snapshot that is new to this world.
    pub fn add(&mut self) -> SnapshotIds {
        let ids = SnapshotIds::default();
        self.list.retain(|ids| ids.strong_count() > 0);
        self.list.push(Arc::downgrade(&ids.0));
        ids
    }

    /// Brings the `changed` indices of a snapshot's record up to date.
    pub fn update(
        &mut self,
        ids: &SnapshotIds,
        step: u64,
        changed: &IdSet,
        generation: impl Fn(u32) -> u32,
    ) {
        let mut contents = lock(&ids.0);
        changed.iter().for_each(|index| contents.generations[index] = generation(index));
        (contents.step, contents.serial) = (step, Some(self.taken));
        self.taken += 1;
    }

    /// How many snapshots and saves have been made.
    pub fn next_serial(&self) -> u64 {
        self.taken
    }

    /// Counts a save, and returns its serial.
    pub fn add_file(&mut self) -> u64 {
        self.taken += 1;
        self.taken - 1
    }

    /// `None` unless the snapshot is of this world.
    pub fn serial_of(&self, ids: &SnapshotIds) -> Option<u64> {
        let is_own = self.list.iter().any(|own| own.as_ptr() == Arc::as_ptr(&ids.0));
        lock(&ids.0).serial.filter(|_| is_own)
    }

    pub(super) fn now(&self, steps_begun: u64) -> Moment {
        Moment { steps_begun, snapshots_taken: self.taken }
    }

    /// Whether a snapshot holds `entity`, or is from so shortly before it `went` that a rollback to
    /// it may spawn the entity again.
    pub(super) fn may_bring_back(&self, entity: Entity, went: Moment) -> bool {
        self.list.iter().filter_map(Weak::upgrade).any(|ids| {
            let contents = lock(&ids);
            let steps_between = went.steps_begun.saturating_sub(contents.step);
            contents.is_from_before(went)
                && (contents.generations[entity.index()] == entity.generation()
                    || (1..=LONGEST_ROLLBACK).contains(&steps_between))
        })
    }
}
