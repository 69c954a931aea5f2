//! Levels of detail made by simplifying a mesh.

mod queue;
mod simplify;
mod task;

pub use queue::Simplified;
pub use task::{Simplification, SimplifyError};
