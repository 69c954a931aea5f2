//! What the ids of worlds, prefabs, snapshots and spatial indices name. A freed pointer cannot be told from a
//! living one, so these are the API's only global state.

use std::sync::{Mutex, PoisonError, RwLock, TryLockError, TryLockResult};

use crate::status::{
    Outcome,
    TierraStatus::{TierraErrorBusy, TierraErrorLimit, TierraErrorStale},
    fail,
};

/// How many of one kind there can be at a time.
const SLOTS: usize = 1 << 14;

/// An id is a slot, and above it how often that has been filled.
pub(crate) struct Table<T> {
    slots: [RwLock<Slot<T>>; SLOTS],
    /// How many slots have ever been used, and those of them that are free.
    free: Mutex<(usize, Vec<usize>)>,
}

struct Slot<T> {
    id: u64,
    value: Option<Box<T>>,
}

/// What a table holds.
pub(crate) trait Named {
    /// What messages call it.
    const KIND: &str;
}

impl<T: Named> Table<T> {
    pub const fn new() -> Self {
        let slots = [const { RwLock::new(Slot { id: 0, value: None }) }; SLOTS];
        Table { slots, free: Mutex::new((0, Vec::new())) }
    }

    pub fn insert(&self, value: T) -> Outcome<u64> {
        let (used, free) = &mut *self.free.lock().unwrap_or_else(PoisonError::into_inner);
        let Some(position) = free.pop().or((*used < SLOTS).then_some(*used)) else {
            return fail(
                TierraErrorLimit,
                format_args!("there can be no more than {SLOTS} of a {}", T::KIND),
            );
        };
        *used = (*used).max(position + 1);
        let mut slot = self.slots[position].write().unwrap_or_else(PoisonError::into_inner);
        *slot =
            Slot { id: slot.id.max(position as u64) + SLOTS as u64, value: Some(Box::new(value)) };
        Ok(slot.id)
    }

    pub fn remove(&self, id: u64) -> Outcome {
        let mut slot = self.locked(self.slot(id)?.try_write())?;
        let is_named = slot.id == id;
        let value = slot.value.take_if(|_| is_named).map_or_else(|| self.stale(), Ok)?;
        drop(slot);
        self.free
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .1
            .push((id % SLOTS as u64) as usize);
        drop(value);
        Ok(())
    }

    /// Any number of threads may read at once.
    pub fn read<R>(&self, id: u64, work: impl FnOnce(&T) -> Outcome<R>) -> Outcome<R> {
        let slot = self.locked(self.slot(id)?.try_read())?;
        slot.value.as_deref().filter(|_| slot.id == id).map_or_else(|| self.stale(), work)
    }

    pub fn write<R>(&self, id: u64, work: impl FnOnce(&mut T) -> Outcome<R>) -> Outcome<R> {
        let mut slot = self.locked(self.slot(id)?.try_write())?;
        let is_named = slot.id == id;
        slot.value.as_deref_mut().filter(|_| is_named).map_or_else(|| self.stale(), work)
    }

    fn slot(&self, id: u64) -> Outcome<&RwLock<Slot<T>>> {
        if id < SLOTS as u64 { self.stale() } else { Ok(&self.slots[(id % SLOTS as u64) as usize]) }
    }

    /// Waiting could be for the very call whose callback this is.
    fn locked<G>(&self, attempt: TryLockResult<G>) -> Outcome<G> {
        match attempt {
            Ok(guard) => Ok(guard),
            Err(TryLockError::Poisoned(poisoned)) => Ok(poisoned.into_inner()),
            Err(TryLockError::WouldBlock) => {
                fail(TierraErrorBusy, format_args!("another call is using the {}", T::KIND))
            }
        }
    }

    #[cold]
    fn stale<R>(&self) -> Outcome<R> {
        fail(TierraErrorStale, format_args!("the {} was destroyed, or never created", T::KIND))
    }
}
