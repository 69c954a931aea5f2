//! What a world remembers from one snapshot, checksum or save to the next, so that each costs only
//! what has changed. All of it is derived data.

mod history;
mod known_files;
mod sums;

pub(crate) use history::{History, Since, Version};
pub(crate) use known_files::KnownFiles;
pub(crate) use sums::{NANOS_PER_NODE, NodeSums, ValueSums, hash_backlogs};

use crate::base::id::IdSet;

#[derive(Default)]
pub(crate) struct Tracking {
    pub history: History,
    pub node_sums: NodeSums,
    /// For each entry of the registry.
    pub value_sums: Vec<ValueSums>,
    pub known_files: KnownFiles,
    /// Scratch sets, kept for their memory.
    pub changed: IdSet,
    pub lost: IdSet,
}
