//! Maths for a game's step, which gives the same bits on every machine.
//!
//! `+ − × ÷` and `sqrt` do so already, and so does the plain arithmetic of glam's `Vec2` and `Vec3`.
//! The standard library's `sin` or `powf` and most of glam's `Quat` do not: they depend on the
//! operating system and the processor. Use these in their place, and [`libm`] for `f64` and for rarer
//! functions. Angles are in radians.
//!
//! ```
//! use tierra_core::{glam::{Quat, Vec3}, math};
//!
//! // A turret turns towards its target, by a tenth of a radian in each step.
//! let target = Vec3::new(4.0, 0.0, 3.0);
//! let wanted = math::rotation_y(math::atan2(target.x, target.z));
//! let mut rotation = Quat::IDENTITY;
//! while rotation != wanted {
//!     rotation = math::turn_towards(rotation, wanted, 0.1);
//! }
//! assert!(math::rotate(rotation, Vec3::Z * 5.0).abs_diff_eq(target, 1e-5));
//! ```

pub(crate) mod between;
mod flags;
pub(crate) mod hash;
pub(crate) mod lanes;
pub(crate) mod map;
pub(crate) mod quads;
mod rotation;
mod scalar;
pub(crate) mod shared;
mod simd;
pub(crate) mod slab;
pub(crate) mod stream;
mod transform;
pub(crate) mod trs;

pub(crate) use flags::take_flags;
pub use libm;
pub use rotation::*;
pub use scalar::*;
pub use simd::{SimdError, SimdLevel};
pub use transform::Transform;
