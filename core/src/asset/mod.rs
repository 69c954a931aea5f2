//! Shared, named data such as meshes and clips.

mod handle;
mod table;

pub use handle::{Asset, Handle};
pub use table::Assets;
