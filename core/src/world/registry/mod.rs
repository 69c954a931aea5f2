//! The types that are simulation state, and how snapshots and save files hold their values. What
//! is known of their fields is in [`reflection`](crate::reflection).

mod builtin;
mod conversion;
pub(crate) mod encoding;
mod prototype;
mod register;
mod stored;
mod table;

pub(crate) use stored::{Stored, StoredAt, StoredColumn, StoredResource};
pub use table::RegistryError;
pub(crate) use table::{Entry, Registry, Role};
