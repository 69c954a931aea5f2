use std::collections::VecDeque;

use crate::base::math::hash::StableHasher;

/// How many files a world remembers having saved or loaded.
const MOST_KNOWN: usize = 1024;

/// The hashes of the save files that a world has written or loaded, oldest first, each with a number
/// that tells when.
#[derive(Default)]
pub(crate) struct KnownFiles(VecDeque<(u64, u64)>);

impl KnownFiles {
    pub fn serial_of(&self, file: &[u8]) -> Option<u64> {
        let file = hash(file);
        self.0.iter().find(|known| known.0 == file).map(|known| known.1)
    }

    pub fn add(&mut self, file: &[u8], serial: u64) {
        let file = hash(file);
        self.0.retain(|known| known.0 != file);
        self.0.drain(..self.0.len().saturating_sub(MOST_KNOWN - 1));
        self.0.push_back((file, serial));
    }
}

fn hash(file: &[u8]) -> u64 {
    StableHasher::new(0).bytes(file).finish()
}
