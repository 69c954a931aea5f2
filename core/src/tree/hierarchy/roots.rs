use super::tree::Hierarchy;
use crate::base::id::{Audience, IdSet};

/// The entities that have no parent, as a bit for each index. It costs nothing until first updated.
#[derive(Default)]
pub(crate) struct Roots {
    words: Vec<u64>,
    count: usize,
    reader: Option<usize>,
    edited: IdSet,
}

impl Roots {
    pub fn count(&self) -> usize {
        self.count
    }

    /// Catches up with the edits since the last call.
    pub fn update(&mut self, hierarchy: &mut Hierarchy) {
        let reader = *self.reader.get_or_insert_with(|| hierarchy.add_edit_reader(Audience::Frame));
        hierarchy.edits().take(reader, &mut self.edited);
        for index in self.edited.iter() {
            let is_root = hierarchy.is_alive(index) && hierarchy.links().parent(index).is_none();
            let (at, bit) = (index as usize / 64, 1 << (index % 64));
            self.words.resize(self.words.len().max(at + 1), 0);
            if is_root != (self.words[at] & bit != 0) {
                self.words[at] ^= bit;
                self.count = if is_root { self.count + 1 } else { self.count - 1 };
            }
        }
    }

    /// The least root whose index is `start` or more.
    pub fn first_from(&self, start: u32) -> Option<u32> {
        let first = start as usize / 64;
        self.words.iter().enumerate().skip(first).find_map(|(at, &word)| {
            let word = if at == first { word & !0 << (start % 64) } else { word };
            (word != 0).then(|| at as u32 * 64 + word.trailing_zeros())
        })
    }

    /// The greatest root whose index is less than `end`.
    pub fn last_before(&self, end: u32) -> Option<u32> {
        let last = end as usize / 64;
        self.words.iter().enumerate().take(last + 1).rev().find_map(|(at, &word)| {
            let word = if at == last { word & !(!0 << (end % 64)) } else { word };
            (word != 0).then(|| at as u32 * 64 + word.ilog2())
        })
    }
}
