//! Games' own data on entities.

/// A type that entities can carry, one value each.
///
/// ```
/// struct Health(u32);
/// impl tierra_core::Component for Health {}
/// ```
pub trait Component: Send + Sync + 'static {}
