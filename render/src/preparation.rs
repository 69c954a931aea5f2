use std::sync::{
    Arc, OnceLock,
    atomic::{AtomicBool, AtomicU32, Ordering::Relaxed},
};

use crate::RenderError;

/// The work that [`Renderer::prepare`](crate::Renderer::prepare) has started. It goes on if this is dropped.
#[derive(Clone, Debug, Default)]
pub struct Preparation(pub(crate) Arc<Status>);

#[derive(Debug, Default)]
pub(crate) struct Status {
    /// The bits of a float.
    pub progress: AtomicU32,
    pub is_cancelled: AtomicBool,
    pub result: OnceLock<Result<(), RenderError>>,
}

impl Preparation {
    /// How much is done, from 0 to 1.
    pub fn progress(&self) -> f32 {
        if self.is_finished() { 1.0 } else { f32::from_bits(self.0.progress.load(Relaxed)) }
    }

    /// Whether the renderer's next frame will have all of it.
    pub fn is_finished(&self) -> bool {
        self.0.result.get().is_some()
    }

    /// Waits until it is finished. The error is the first thing that could not be drawn; the rest is ready all the same.
    pub fn wait(&self) -> Result<(), RenderError> {
        self.0.result.wait().clone()
    }
}
