//! All simulation state as a value: to roll back to, to hash, to compare and to save.

mod asset_names;
mod capture;
mod checksum;
mod container;
mod diff;
mod error;
mod file_diff;
mod format;
mod identity;
mod loading;
mod models;
mod node_matching;
mod nodes;
mod readers;
mod recorded_sums;
mod recording;
mod renumbering;
mod save;
mod saved_type;
mod shared_nodes;
mod system_state;
mod version_1;

pub use capture::{Snapshot, SnapshotError};
pub use diff::Difference;
pub use error::SaveError;
pub use recording::Recording;
