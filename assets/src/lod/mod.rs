//! Levels of detail made by simplifying a mesh.

mod queue;
mod simplify;

pub use queue::{Simplification, SimplificationQueue, Simplified, SimplifyError};
