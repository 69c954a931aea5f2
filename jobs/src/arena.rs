use std::{fmt, ops::Deref};

use bumpalo::Bump;
use crossbeam_utils::atomic::AtomicCell;

/// If more arenas than this are in use at once, the rest are freed when they come back.
const MOST_IDLE: usize = 256;

/// Bump arenas for memory that lives no longer than a frame: one for each worker that asks.
///
/// ```
/// let mut arenas = tierra_jobs::FrameArenas::new();
/// tierra_jobs::Pool::new(2).for_each_with(0..100, || arenas.lease(), |arena, n| {
///     assert_eq!(arena.alloc_slice_fill_copy(n, 0u8).len(), n);
/// });
/// arenas.reset();
/// ```
pub struct FrameArenas {
    // Leased rather than indexed by thread: a worker that waits may start a second job.
    idle: Box<[AtomicCell<Option<Box<Bump>>>]>,
}

impl Default for FrameArenas {
    fn default() -> Self {
        FrameArenas { idle: (0..MOST_IDLE).map(|_| AtomicCell::default()).collect() }
    }
}

impl fmt::Debug for FrameArenas {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("FrameArenas").finish_non_exhaustive()
    }
}

impl FrameArenas {
    /// No arenas yet; they are made as workers ask.
    pub fn new() -> Self {
        Self::default()
    }

    /// An arena that is the caller's alone until it is dropped.
    pub fn lease(&self) -> Arena<'_> {
        Arena {
            bump: Some(self.idle.iter().find_map(AtomicCell::take).unwrap_or_default()),
            home: self,
        }
    }

    /// Empties every arena and keeps its memory for the next frame.
    pub fn reset(&mut self) {
        for cell in &mut self.idle {
            let mut bump = std::mem::take(cell).into_inner();
            bump.iter_mut().for_each(|bump| bump.reset());
            *cell = AtomicCell::new(bump);
        }
    }
}

/// One worker's arena, leased from [`FrameArenas`].
#[derive(Debug)]
pub struct Arena<'a> {
    /// `None` once it has gone home.
    bump: Option<Box<Bump>>,
    home: &'a FrameArenas,
}

impl Arena<'_> {
    /// Frees what this arena holds without waiting for the frame to end.
    pub fn clear(&mut self) {
        self.bump.iter_mut().for_each(|bump| bump.reset());
    }
}

impl Deref for Arena<'_> {
    type Target = Bump;

    fn deref(&self) -> &Bump {
        self.bump.as_ref().expect("it is leased")
    }
}

impl Drop for Arena<'_> {
    fn drop(&mut self) {
        // It takes the first place, where the next lease looks, and the others move down.
        let bump = self.bump.take();
        self.home.idle.iter().try_fold(bump, |bump, cell| cell.swap(bump).map(Some));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_next_frame_reuses_the_memory() {
        let mut arenas = FrameArenas::new();
        let address = |arenas: &FrameArenas| arenas.lease().alloc([0u8; 100]).as_ptr();
        let first = address(&arenas);
        assert_ne!(address(&arenas), first);
        arenas.reset();
        assert_eq!(address(&arenas), first);
    }

    #[test]
    fn two_leases_never_share_an_arena() {
        let arenas = FrameArenas::new();
        arenas.lease().alloc(1u8);
        let (used, fresh) = (arenas.lease(), arenas.lease());
        assert!(used.allocated_bytes() > 0);
        assert_eq!(fresh.allocated_bytes(), 0);
    }
}
