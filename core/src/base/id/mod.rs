//! Entity ids, and the sets and tables that they index.
//!
//! Indices come in pages of [`ID_PAGE`]. Even pages hold simulated entities and odd pages cosmetic
//! ones, so that neither kind can disturb the other's ids or order.

mod allocator;
mod entity;
mod journal;
mod marks;
mod mask;
mod set;
mod table;

pub(crate) use allocator::{FreeIds, Ids, RETIRED};
pub use entity::{Entity, ID_PAGE};
pub(crate) use entity::{Kind, split};
pub(crate) use journal::{Audience, Journal};
pub(crate) use marks::{Marks, PageMarks};
pub use mask::{PageMask, bits};
pub use set::IdSet;
pub use table::IdTable;
