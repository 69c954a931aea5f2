//! All simulation state as a value: to roll back to, to hash, to compare and to save.

mod attachments;
mod capture;
mod checksum;
mod container;
mod diff;
mod format;
mod history;
mod recording;
mod save;

pub use capture::{Snapshot, SnapshotError};
pub use container::SaveError;
pub use diff::Difference;
pub use recording::Recording;
