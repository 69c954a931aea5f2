//! The one list of a world's types, their fields and its named functions. Snapshots, diffs, save
//! files, tracks and actions all find things through it.

mod builtin;
mod conversion;
mod describe;
pub(crate) mod encoding;
mod property;
mod stored;
mod table;

pub use describe::{Description, Saved};
pub use property::{Property, PropertyError};
pub(crate) use stored::{Place, Stored, StoredColumn, StoredResource};
pub use table::RegistryError;
pub(crate) use table::{Entry, Registry, Role};
