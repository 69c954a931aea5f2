//! Writes that go around the cache. An ordinary write first reads its cache line from memory, which
//! is a third of the traffic of a sweep that is too big for the cache.
#![allow(unsafe_code, reason = "such writes have no safe form")]

use super::quads::Quads;

/// Blocks that can only be written. It must be dropped, not forgotten, before they are read.
pub(crate) struct Stream<'a> {
    unwritten: &'a mut [Quads],
    /// The number of the first of those.
    next: usize,
}

impl<'a> Stream<'a> {
    /// `blocks` are numbered from `first` on.
    #[inline(always)]
    pub fn new(blocks: &'a mut [Quads], first: usize) -> Self {
        Stream { unwritten: blocks, next: first }
    }

    /// # Panics
    /// Unless the numbers ascend, so that no block is written twice.
    #[inline(always)]
    pub fn write(&mut self, number: usize, block: &Quads) {
        let rest = &mut std::mem::take(&mut self.unwritten)[number - self.next..];
        let (to, later) = rest.split_first_mut().expect("a block of this stream");
        (self.unwritten, self.next) = (later, number + 1);
        #[cfg(target_arch = "x86_64")]
        for (to, from) in to.0.iter_mut().zip(&block.0) {
            use std::arch::x86_64::{_mm_load_ps, _mm_stream_ps};
            for (to, from) in to.0.as_chunks_mut::<4>().0.iter_mut().zip(from.0.as_chunks::<4>().0)
            {
                // SAFETY: SSE is part of every x86-64 processor, and the quarters of a `Row` are
                // aligned. Nothing else can reach this block before `drop` has run its fence.
                unsafe { _mm_stream_ps(to.as_mut_ptr(), _mm_load_ps(from.as_ptr())) };
            }
        }
        #[cfg(not(target_arch = "x86_64"))]
        {
            *to = *block;
        }
    }
}

impl Drop for Stream<'_> {
    fn drop(&mut self) {
        #[cfg(target_arch = "x86_64")]
        // SAFETY: SSE is part of every x86-64 processor.
        unsafe {
            std::arch::x86_64::_mm_sfence();
        }
    }
}
