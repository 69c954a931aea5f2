//! Which entities the snapshots that still exist could bring back.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};

use crate::{
    id::{Entity, IdSet, Paged},
    world::timeline::LONGEST_ROLLBACK,
};

/// The generation of each index in one snapshot, which shares it with the world that it is of.
#[derive(Default)]
pub(crate) struct Roster(Arc<Mutex<Contents>>);

#[derive(Default)]
struct Contents {
    generations: Paged<u32>,
    step: u64,
    /// How many snapshots the world had taken before; `None` for a state from a file.
    serial: Option<u64>,
}

#[derive(Default)]
pub(crate) struct Rosters {
    list: Vec<Weak<Mutex<Contents>>>,
    taken: u64,
}

/// When an entity went.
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

impl Roster {
    pub(super) fn is_from_before(&self, moment: Moment) -> bool {
        lock(&self.0).is_from_before(moment)
    }
}

impl Rosters {
    pub fn is_empty(&self) -> bool {
        self.list.iter().all(|roster| roster.strong_count() == 0)
    }

    /// Gives a snapshot that is new to this world its roster.
    pub fn add(&mut self) -> Roster {
        let roster = Roster::default();
        self.list.retain(|roster| roster.strong_count() > 0);
        self.list.push(Arc::downgrade(&roster.0));
        roster
    }

    /// Brings the `changed` indices of a roster up to date.
    pub fn update(
        &mut self,
        roster: &Roster,
        step: u64,
        changed: &IdSet,
        generation: impl Fn(u32) -> u32,
    ) {
        let mut contents = lock(&roster.0);
        changed.iter().for_each(|index| contents.generations[index] = generation(index));
        (contents.step, contents.serial) = (step, Some(self.taken));
        self.taken += 1;
    }

    pub(super) fn now(&self, steps_begun: u64) -> Moment {
        Moment { steps_begun, snapshots_taken: self.taken }
    }

    /// Whether a snapshot holds `entity`, or is from so shortly before it `went` that a rollback to
    /// it may spawn the entity again.
    pub(super) fn may_bring_back(&self, entity: Entity, went: Moment) -> bool {
        self.list.iter().filter_map(Weak::upgrade).any(|roster| {
            let contents = lock(&roster);
            let steps_between = went.steps_begun.saturating_sub(contents.step);
            contents.is_from_before(went)
                && (contents.generations[entity.index()] == entity.generation()
                    || (1..=LONGEST_ROLLBACK).contains(&steps_between))
        })
    }
}
