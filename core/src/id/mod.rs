//! Entity ids, and the sets and tables that they index.
//!
//! Indices come in pages of [`ID_PAGE`]. Even pages hold simulated entities and odd pages cosmetic
//! ones, so that neither kind can disturb the other's ids or order.

mod allocator;
mod entity;
mod journal;
mod marks;
mod mask;
mod paged;
mod set;

pub(crate) use allocator::{FreeIds, Ids};
pub use entity::Entity;
pub(crate) use entity::{ID_PAGE, Kind, split};
pub(crate) use journal::{Audience, Journal};
pub(crate) use marks::{Marks, PageMarks};
pub(crate) use mask::{Mask, bits};
pub(crate) use paged::Paged;
pub(crate) use set::IdSet;
