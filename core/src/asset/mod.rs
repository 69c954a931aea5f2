//! Shared, named data such as meshes and clips.

mod handle;
mod table;
mod trie;

pub(crate) use handle::handles_serialised_by;
pub use handle::{Asset, Handle};
pub use table::Assets;
