//! The checksum is a sum of hashes, one for each node and value. So it depends on no order or
//! layout, and only the hashes of what changed are worked out again.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use tierra_jobs::Pool;

use crate::{
    base::{
        id::{Audience, ID_PAGE, IdSet, IdTable, Journal, Kind, PageMask},
        math::hash::StableHasher,
    },
    ecs::component::AnyColumn,
    tree::hierarchy::Hierarchy,
};

/// About how many nanoseconds copying or hashing a node takes.
pub(crate) const NANOS_PER_NODE: usize = 12;

#[derive(Default)]
pub(crate) struct NodeSums {
    /// The readers of the journals of moves and of edits.
    readers: Option<[usize; 2]>,
    hashes: IdTable<u64>,
    total: u64,
    changed: [IdSet; 2],
}

/// The hashes of the values of one registered type.
#[derive(Default)]
pub(crate) struct ValueSums {
    reader: Option<usize>,
    pub hashes: IdTable<u64>,
    pub total: u64,
}

impl NodeSums {
    /// Hashes the nodes that have changed, and returns the sum for all.
    pub fn update(&mut self, hierarchy: &mut Hierarchy, pool: &Pool) -> u64 {
        let [changed, edited] = &mut self.changed;
        let [moves, edits] = *self.readers.get_or_insert_with(|| {
            // Dead indices count too, by their generations.
            let pages: Vec<_> =
                hierarchy.ids().alive_pages().map(|(page, _)| (page, PageMask::FULL)).collect();
            let edits = hierarchy.edits().add_reader(Audience::Capture, pages.into_iter());
            [hierarchy.add_move_reader(Audience::Capture), edits]
        });
        hierarchy.moves().take(moves, changed);
        hierarchy.edits().take(edits, edited);
        changed.insert_all(edited);
        changed.sort();

        let total = AtomicU64::new(self.total);
        let rehash = |(page, mask, hashes): (usize, &PageMask, &mut [u64; ID_PAGE])| {
            let mut shift = 0u64;
            hierarchy.visit_states(page, mask, hashes, |index, state, old| {
                let hash = state.hash(index);
                shift = shift.wrapping_add(hash).wrapping_sub(std::mem::replace(old, hash));
            });
            total.fetch_add(shift, Relaxed);
        };
        let nanos = changed.len() * NANOS_PER_NODE;
        pool.for_each_if_worth(nanos, self.hashes.pages_of(changed), rehash);
        self.total = total.into_inner();
        self.total
    }
}

impl ValueSums {
    /// Makes `changed` the entities of `column` that must be hashed again.
    pub fn find_changed(&mut self, column: &mut dyn AnyColumn, changed: &mut IdSet) {
        let reader = *self.reader.get_or_insert_with(|| column.add_reader(Audience::Capture));
        column.journal().take(reader, changed);
        if self.hashes.is_unused() {
            let masks = column.presence().masks();
            let simulated = masks.filter(|&(page, _)| Kind::of_page(page) == Kind::Simulated);
            simulated.for_each(|(page, mask)| changed.insert_page(page, &mask));
        }
    }

    /// Has the next checksum hash every value.
    pub fn start_afresh(&mut self) {
        (self.hashes, self.total) = (IdTable::default(), 0);
    }
}

/// A hash of the changes that the step's systems have yet to see.
pub(crate) fn hash_backlogs(journal: &mut Journal) -> u64 {
    let pages = (0..)
        .zip(journal.step_backlogs())
        .flat_map(|(reader, set)| set.pages().map(move |page| (reader, page)));
    pages.filter(|(_, (_, mask))| !mask.is_empty()).fold(0, |sum, (reader, (page, mask))| {
        let mut hasher = StableHasher::new(reader);
        hasher.word(page as u64);
        mask.0.iter().for_each(|&word| _ = hasher.word(word));
        sum.wrapping_add(hasher.finish())
    })
}
