use std::sync::{
    Arc,
    atomic::{AtomicUsize, Ordering::Relaxed},
};

/// How many of a run's frames are done, for another thread to show. Clones share the count.
#[derive(Clone, Debug, Default)]
pub struct Progress(Arc<Counts>);

#[derive(Debug, Default)]
struct Counts {
    done: AtomicUsize,
    total: AtomicUsize,
}

impl Progress {
    /// `0..total`, which notes how far it has been taken.
    pub fn count(&self, total: usize) -> impl Iterator<Item = usize> + use<> {
        let counts = self.0.clone();
        counts.total.store(total, Relaxed);
        (0..total).inspect(move |&done| counts.done.store(done, Relaxed))
    }

    /// From 0 to 1; `None` while the scene is still being built.
    pub fn fraction(&self) -> Option<f32> {
        let (done, total) = (self.0.done.load(Relaxed), self.0.total.load(Relaxed));
        (total > 0).then(|| done.min(total) as f32 / total as f32)
    }
}
