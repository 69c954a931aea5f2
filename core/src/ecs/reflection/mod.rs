//! What the engine knows about types at run time: their names and fields, the paths into them, and
//! the plain values at the ends of those. Tracks, actions, the inspector and diffs all ask here.

mod describe;
mod hash;
mod mismatch;
mod property;
mod table;
mod value;
pub(crate) mod walk;

pub use describe::{Description, Saved};
pub(crate) use describe::{TypeInfo, values_differ};
pub(crate) use hash::{fingerprint, hash, hash_rarely};
pub(crate) use mismatch::Mismatch;
pub(crate) use property::Root;
pub use property::{Property, PropertyError};
pub(crate) use table::Reflection;
pub use value::{Value, ValueKind, ValueType};
