//! Games' own data: components on entities, and resources beside them.

mod column;
mod presence;
mod table;

pub(crate) use column::{AnyColumn, Column, Fate, ValuePage, Values};
pub(crate) use presence::{Presence, PresencePage};
pub(crate) use table::{Components, TypeTable, short_name};

/// A type that entities can carry, one value each.
///
/// ```
/// struct Health(u32);
/// impl tierra_core::Component for Health {}
/// ```
pub trait Component: Send + Sync + 'static {}
