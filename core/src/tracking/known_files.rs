use std::collections::VecDeque;

use crate::math::hash::StableHasher;

/// How many files a world remembers having saved or loaded.
const MOST_KNOWN: usize = 1024;

/// Hashes of the save files whose ids mean what the world's do, oldest first.
#[derive(Default)]
pub(crate) struct KnownFiles(VecDeque<u64>);

impl KnownFiles {
    pub fn contains(&self, file: &[u8]) -> bool {
        self.0.contains(&hash(file))
    }

    pub fn add(&mut self, file: &[u8]) {
        let file = hash(file);
        self.0.retain(|&other| other != file);
        self.0.drain(..self.0.len().saturating_sub(MOST_KNOWN - 1));
        self.0.push_back(file);
    }

    pub fn clear(&mut self) {
        self.0.clear();
    }
}

fn hash(file: &[u8]) -> u64 {
    StableHasher::new(0).bytes(file).finish()
}
