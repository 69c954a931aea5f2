//! Transforms, and the exact arithmetic that the simulation's kernels share.

pub(crate) mod hash;
pub(crate) mod lanes;
pub(crate) mod map;
mod transform;
pub(crate) mod trs;

pub use transform::Transform;
