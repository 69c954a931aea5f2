//! Transforms, and the exact arithmetic and bit handling that the kernels share.

pub(crate) mod between;
mod flags;
pub(crate) mod hash;
pub(crate) mod lanes;
pub(crate) mod map;
pub(crate) mod shared;
mod simd;
pub(crate) mod slab;
pub(crate) mod stream;
mod transform;
pub(crate) mod trs;

pub(crate) use flags::take_flags;
pub use simd::{SimdError, SimdLevel};
pub use transform::Transform;
