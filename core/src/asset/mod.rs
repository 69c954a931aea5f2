//! Shared, named data such as meshes and clips.

mod handle;
mod origin;
mod table;
mod trie;

pub use handle::{Asset, Handle};
pub(crate) use handle::{handles_serialised_by, key_of, replacing_handles};
pub use table::Assets;
pub(crate) use table::Entry as AssetEntry;
