//! How far an import has come.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// Counts images, meshes and clips.
#[derive(Debug, Default)]
pub(crate) struct Progress {
    done: AtomicUsize,
    total: AtomicUsize,
}

impl Progress {
    pub fn expect(&self, steps: usize) {
        self.total.fetch_add(steps, Relaxed);
    }

    pub fn advance(&self) {
        self.done.fetch_add(1, Relaxed);
    }

    pub fn fraction(&self) -> f32 {
        (self.done.load(Relaxed) as f32 / self.total.load(Relaxed).max(1) as f32).min(1.0)
    }
}
