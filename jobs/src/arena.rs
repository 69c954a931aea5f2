use std::{
    ops::Deref,
    sync::{Mutex, MutexGuard, PoisonError},
};

use bumpalo::Bump;

/// Bump arenas for memory that lives no longer than a frame: one for each worker that asks.
///
/// ```
/// let mut arenas = tierra_jobs::FrameArenas::new();
/// tierra_jobs::Pool::new(2).for_each_with(0..100, || arenas.lease(), |arena, n| {
///     assert_eq!(arena.alloc_slice_fill_copy(n, 0u8).len(), n);
/// });
/// arenas.reset();
/// ```
#[derive(Debug, Default)]
pub struct FrameArenas {
    // Leased rather than indexed by thread: a worker that waits may start a second job.
    idle: Mutex<Vec<Bump>>,
}

impl FrameArenas {
    /// No arenas yet; they are made as workers ask.
    pub fn new() -> Self {
        Self::default()
    }

    /// An arena that is the caller's alone until it is dropped.
    pub fn lease(&self) -> Arena<'_> {
        Arena { bump: self.idle().pop().unwrap_or_default(), home: self }
    }

    /// Empties every arena and keeps its memory for the next frame.
    pub fn reset(&mut self) {
        self.idle().iter_mut().for_each(Bump::reset);
    }

    fn idle(&self) -> MutexGuard<'_, Vec<Bump>> {
        self.idle.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// One worker's arena, leased from [`FrameArenas`].
#[derive(Debug)]
pub struct Arena<'a> {
    bump: Bump,
    home: &'a FrameArenas,
}

impl Arena<'_> {
    /// Frees what this arena holds without waiting for the frame to end.
    pub fn clear(&mut self) {
        self.bump.reset();
    }
}

impl Deref for Arena<'_> {
    type Target = Bump;

    fn deref(&self) -> &Bump {
        &self.bump
    }
}

impl Drop for Arena<'_> {
    fn drop(&mut self) {
        self.home.idle().push(std::mem::take(&mut self.bump));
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
