//! What the ids of worlds, prefabs, snapshots and spatial indices name. A freed pointer cannot be told from a
//! living one, so these are the API's only global state.

use std::sync::{
    Mutex, PoisonError, RwLock, TryLockError, TryLockResult,
    atomic::{AtomicU64, Ordering::Relaxed},
};

use crate::status::{
    Outcome,
    TierraStatus::{TierraErrorBusy, TierraErrorLimit, TierraErrorStale},
    fail,
};

/// How many of one kind there can be at a time.
const SLOTS: usize = 1 << 14;

/// An id is a slot, above it how often that has been filled, and above that a letter for its kind.
pub(crate) struct Table<T> {
    slots: [Slot<T>; SLOTS],
    /// How many slots have ever been used, and those of them that are free.
    free: Mutex<(usize, Vec<usize>)>,
}

struct Slot<T> {
    /// It changes only under the lock. It is outside, so that a stale id cannot make the slot's next value busy.
    id: AtomicU64,
    value: RwLock<Option<Box<T>>>,
}

/// What a table holds.
pub(crate) trait Named {
    /// What messages call it.
    const KIND: &str;
    /// The top byte of its ids.
    const LETTER: u8;
}

impl<T: Named> Table<T> {
    pub const fn new() -> Self {
        let slots = [const { Slot { id: AtomicU64::new(0), value: RwLock::new(None) } }; SLOTS];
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
        let (slot, first) = (&self.slots[position], u64::from(T::LETTER) << 56 | position as u64);
        let mut held = slot.value.write().unwrap_or_else(PoisonError::into_inner);
        let id = slot.id.load(Relaxed).max(first) + SLOTS as u64;
        slot.id.store(id, Relaxed);
        *held = Some(Box::new(value));
        Ok(id)
    }

    pub fn remove(&self, id: u64) -> Outcome {
        let value = self.lock(id, RwLock::try_write)?.take().map_or_else(|| self.stale(), Ok)?;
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
        self.lock(id, RwLock::try_read)?.as_deref().map_or_else(|| self.stale(), work)
    }

    pub fn write<R>(&self, id: u64, work: impl FnOnce(&mut T) -> Outcome<R>) -> Outcome<R> {
        self.lock(id, RwLock::try_write)?.as_deref_mut().map_or_else(|| self.stale(), work)
    }

    /// Waiting could be for the very call whose callback this is.
    fn lock<'a, G>(
        &'a self,
        id: u64,
        attempt: impl FnOnce(&'a RwLock<Option<Box<T>>>) -> TryLockResult<G>,
    ) -> Outcome<G> {
        let slot = &self.slots[(id % SLOTS as u64) as usize];
        let check = || if id != 0 && slot.id.load(Relaxed) == id { Ok(()) } else { self.stale() };
        check()?;
        let guard = match attempt(&slot.value) {
            Ok(guard) => guard,
            Err(TryLockError::Poisoned(poisoned)) => poisoned.into_inner(),
            Err(TryLockError::WouldBlock) => {
                return fail(
                    TierraErrorBusy,
                    format_args!("another call is using the {}", T::KIND),
                );
            }
        };
        check().map(|()| guard)
    }

    #[cold]
    fn stale<R>(&self) -> Outcome<R> {
        fail(TierraErrorStale, format_args!("the {} was destroyed, or never created", T::KIND))
    }
}
