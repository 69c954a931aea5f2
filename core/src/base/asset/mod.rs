//! Shared, named data such as meshes and clips.

mod entry;
mod handle;
mod merged;
mod table;
mod trie;

pub(crate) use entry::Entry as AssetEntry;
pub use handle::{Asset, Handle};
pub(crate) use handle::{handles_serialised_by, key_of, replacing_handles};
pub(crate) use merged::Merged;
pub use table::Assets;
