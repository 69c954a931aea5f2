//! Allocates the big, equal blocks that pages are made of from slabs that the system can back with
//! huge pages. A million nodes otherwise take some 30,000 address translations, and missing them
//! costs more than the arithmetic.
#![allow(unsafe_code)]

use std::{
    alloc::{self, Layout},
    marker::PhantomData,
    ops::{Deref, DerefMut},
    ptr::NonNull,
    sync::{Arc, Mutex, MutexGuard, PoisonError, Weak},
};

const HUGE_PAGE: usize = 2 << 20;

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Memory for some cells. It goes back to the allocator with the last of them.
struct Slab {
    memory: NonNull<u8>,
    layout: Layout,
    /// The offsets of the cells that no box owns.
    free: Mutex<Vec<usize>>,
}

// SAFETY: a slab only owns its memory; each cell is reached through the one box that has it.
unsafe impl Send for Slab {}
// SAFETY: as above, and the free list is behind a mutex.
unsafe impl Sync for Slab {}

impl Slab {
    /// A slab of one cell, or of as many as fill a huge page.
    fn new(cell: Layout, huge: bool) -> Slab {
        assert!((1..=HUGE_PAGE).contains(&cell.size()) && cell.align() <= HUGE_PAGE);
        let layout = match huge {
            true => Layout::from_size_align(HUGE_PAGE, HUGE_PAGE).expect("a power of two"),
            false => cell,
        };
        // SAFETY: the layout's size is not zero.
        let memory = unsafe { alloc::alloc(layout) };
        let memory = NonNull::new(memory).unwrap_or_else(|| alloc::handle_alloc_error(layout));
        #[cfg(target_os = "linux")]
        if huge {
            // SAFETY: the range is ours, and this advice changes no contents. It may be refused.
            unsafe { libc::madvise(memory.as_ptr().cast(), HUGE_PAGE, libc::MADV_HUGEPAGE) };
        }
        let offsets = (0..layout.size() / cell.size()).rev().map(|i| i * cell.size());
        Slab { memory, layout, free: Mutex::new(offsets.collect()) }
    }
}

impl Drop for Slab {
    fn drop(&mut self) {
        // SAFETY: it was allocated with this layout, and every box kept the slab alive.
        unsafe { alloc::dealloc(self.memory.as_ptr(), self.layout) };
    }
}

/// A source of [`SlabBox`]es, for any thread.
pub(crate) struct Slabs<T> {
    slabs: Mutex<Vec<Weak<Slab>>>,
    kind: PhantomData<fn() -> T>,
}

impl<T> Default for Slabs<T> {
    fn default() -> Self {
        Slabs { slabs: Mutex::default(), kind: PhantomData }
    }
}

impl<T> Slabs<T> {
    /// Moves what `make` returns into a cell. Such values own nothing, and are never dropped.
    #[inline]
    pub fn boxed(&self, make: impl FnOnce() -> T) -> SlabBox<T> {
        const { assert!(!std::mem::needs_drop::<T>()) };
        let (slab, offset) = self.take_cell();
        // SAFETY: the offset is that of a cell inside the slab, aligned for `T` because the slab is
        // and sizes are multiples of alignments. It was off the free list, so nobody else has it.
        let value = unsafe {
            let value = slab.memory.add(offset).cast::<T>();
            value.write(make());
            value
        };
        SlabBox { value, slab, kind: PhantomData }
    }

    fn take_cell(&self) -> (Arc<Slab>, usize) {
        let take = |slab: Arc<Slab>| {
            let offset = lock(&slab.free).pop()?;
            Some((slab, offset))
        };
        let mut slabs = lock(&self.slabs);
        if let Some(cell) = slabs.iter().rev().filter_map(Weak::upgrade).find_map(take) {
            return cell;
        }
        // Small worlds stay small: cells come singly until they would fill a huge page.
        slabs.retain(|slab| slab.strong_count() > 0);
        let slab =
            Arc::new(Slab::new(Layout::new::<T>(), slabs.len() * size_of::<T>() >= HUGE_PAGE));
        slabs.push(Arc::downgrade(&slab));
        take(slab).expect("a new slab has a cell")
    }
}

/// Owns a `T` in a slab, as a `Box` would on the heap.
pub(crate) struct SlabBox<T> {
    value: NonNull<T>,
    slab: Arc<Slab>,
    kind: PhantomData<T>,
}

// SAFETY: it owns its value as a `Box` does.
unsafe impl<T: Send> Send for SlabBox<T> {}
// SAFETY: as above.
unsafe impl<T: Sync> Sync for SlabBox<T> {}

impl<T> Deref for SlabBox<T> {
    type Target = T;

    #[inline(always)]
    fn deref(&self) -> &T {
        // SAFETY: the cell was initialised, lives as long as `slab`, and is this box's alone.
        unsafe { self.value.as_ref() }
    }
}

impl<T> DerefMut for SlabBox<T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut T {
        // SAFETY: as for `deref`, and the box is borrowed exclusively.
        unsafe { self.value.as_mut() }
    }
}

impl<T> Drop for SlabBox<T> {
    fn drop(&mut self) {
        lock(&self.slab.free).push(self.value.addr().get() - self.slab.memory.addr().get());
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cells_do_not_overlap_outlive_their_source_and_are_reused() {
        let slabs = Slabs::<[u32; 30_000]>::default();
        let mut boxes: Vec<_> = (0..60).map(|n| slabs.boxed(|| [n; 30_000])).collect();
        let freed = boxes.remove(40).as_ptr();
        let refills: Vec<_> = (0..20).map(|_| slabs.boxed(|| [99; 30_000])).collect();
        assert!(refills.iter().any(|cell| cell.as_ptr() == freed));
        drop(slabs);
        assert!((0..60).filter(|&n| n != 40).zip(&boxes).all(|(n, cell)| **cell == [n; 30_000]));
    }
}
