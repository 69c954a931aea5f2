#![expect(unsafe_code, reason = "an allocator cannot be written without it")]

use std::{
    alloc::{GlobalAlloc, Layout, System},
    sync::atomic::{AtomicUsize, Ordering::Relaxed},
};

static ALLOCATIONS: AtomicUsize = AtomicUsize::new(0);
static LIVE_BYTES: AtomicUsize = AtomicUsize::new(0);

/// The system's allocator, counted. A program that installs it gets `allocations` and
/// `heap_bytes_per_node` in its reports.
pub struct CountingAllocator;

impl CountingAllocator {
    /// Allocations and reallocations on all threads so far; `None` if it is not installed.
    pub fn allocations() -> Option<usize> {
        Some(ALLOCATIONS.load(Relaxed)).filter(|&count| count > 0)
    }

    /// The bytes that are allocated now; `None` if it is not installed.
    pub fn live_bytes() -> Option<usize> {
        Self::allocations().map(|_| LIVE_BYTES.load(Relaxed))
    }
}

fn count(block: *mut u8, size: usize, old_size: usize) -> *mut u8 {
    if !block.is_null() {
        ALLOCATIONS.fetch_add(1, Relaxed);
        LIVE_BYTES.fetch_add(size.wrapping_sub(old_size), Relaxed);
    }
    block
}

// SAFETY: each method hands its arguments to `System` and returns what that gives.
unsafe impl GlobalAlloc for CountingAllocator {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller has the same contract.
        count(unsafe { System.alloc(layout) }, layout.size(), 0)
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller has the same contract.
        count(unsafe { System.alloc_zeroed(layout) }, layout.size(), 0)
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: the caller has the same contract, and `System` made the block.
        count(unsafe { System.realloc(block, layout, size) }, size, layout.size())
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        LIVE_BYTES.fetch_sub(layout.size(), Relaxed);
        // SAFETY: the caller has the same contract, and `System` made the block.
        unsafe { System.dealloc(block, layout) }
    }
}
