//! Lets several queries and systems borrow parts of one `&mut World` at once. Each column and resource is lent
//! either to many readers or to one writer, which is checked as it is lent.
#![allow(unsafe_code)]

use std::{
    any::Any,
    cell::RefCell,
    marker::PhantomData,
    ptr::NonNull,
    sync::atomic::{
        AtomicUsize,
        Ordering::{Acquire, Relaxed, Release},
    },
};

type Value = dyn Any + Send + Sync;

/// In place of a number of readers.
const WRITTEN: usize = usize::MAX;

/// A value that is to be lent.
pub(super) struct Slot<'w> {
    value: Option<NonNull<Value>>,
    readers: AtomicUsize,
    borrow: PhantomData<&'w mut Value>,
}

// SAFETY: the value is `Send` and `Sync`, and `readers` guards it as a lock would.
unsafe impl Sync for Slot<'_> {}

impl<'w> Slot<'w> {
    #[inline]
    pub fn new(value: Option<&'w mut Value>) -> Self {
        Slot { value: value.map(NonNull::from), readers: AtomicUsize::new(0), borrow: PhantomData }
    }

    /// Lends it to a reader for good.
    #[inline]
    pub fn share(&self) -> Option<&'w Value> {
        let value = self.value?;
        self.readers
            .fetch_update(Acquire, Relaxed, |readers| {
                readers.checked_add(1).filter(|&n| n < WRITTEN)
            })
            .ok()?;
        // SAFETY: the slot has the value to itself for `'w`, and lends it to no writer while it counts a reader.
        Some(unsafe { value.as_ref() })
    }

    /// Lends it to a writer for good.
    #[inline]
    pub fn take(&self) -> Option<&'w mut Value> {
        let mut value = self.value?;
        self.readers.compare_exchange(0, WRITTEN, Acquire, Relaxed).ok()?;
        // SAFETY: the slot has the value to itself for `'w`, and lends it to nobody else while it is written.
        Some(unsafe { value.as_mut() })
    }
}

/// Borrows from slots, and gives everything back when it is dropped. No borrow outlives it.
pub(crate) struct Lease<'a> {
    slots: &'a [Slot<'a>],
    /// The positions of those that it has borrowed from.
    held: RefCell<&'a mut Vec<usize>>,
}

impl<'a> Lease<'a> {
    /// `scratch` is only used for its memory.
    #[inline]
    pub(super) fn new(slots: &'a [Slot<'a>], scratch: &'a mut Vec<usize>) -> Self {
        scratch.clear();
        Lease { slots, held: RefCell::new(scratch) }
    }
}

/// A [`Lease`], whatever its lifetime.
pub(super) trait Lend {
    fn share(&self, position: usize) -> Option<&Value>;
    #[expect(clippy::mut_from_ref, reason = "it is checked as it is lent")]
    fn take(&self, position: usize) -> Option<&mut Value>;
}

impl Lend for Lease<'_> {
    fn share(&self, position: usize) -> Option<&Value> {
        self.slots[position].share().inspect(|_| self.held.borrow_mut().push(position))
    }

    fn take(&self, position: usize) -> Option<&mut Value> {
        self.slots[position].take().inspect(|_| self.held.borrow_mut().push(position))
    }
}

impl Drop for Lease<'_> {
    #[inline]
    fn drop(&mut self) {
        for &position in self.held.get_mut().iter() {
            let readers = &self.slots[position].readers;
            match readers.load(Relaxed) {
                WRITTEN => readers.store(0, Release),
                _ => _ = readers.fetch_sub(1, Release),
            }
        }
    }
}
