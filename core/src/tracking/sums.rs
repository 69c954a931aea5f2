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
    tree::{hierarchy::Hierarchy, instances::PageState},
};

/// About how many nanoseconds copying or hashing a node takes.
pub(crate) const NANOS_PER_NODE: usize = 12;
const SHARED_JOBS: usize = 16;

#[derive(Default)]
pub(crate) struct NodeSums {
    /// The readers of the journals of moves and of edits.
    readers: Option<[usize; 2]>,
    hashes: IdTable<u64>,
    total: u64,
    /// The two [hashes](PageState::hashes) of each page of shared nodes.
    shared_hashes: Vec<[u64; 2]>,
    shared_totals: [u64; 2],
    /// Scratch, kept for its memory.
    changed: [IdSet; 2],
    rehashed: Vec<(usize, [u64; 2])>,
    pages: [PageState; SHARED_JOBS],
}

/// The hashes of the values of one registered type.
#[derive(Default)]
pub(crate) struct ValueSums {
    reader: Option<usize>,
    pub hashes: IdTable<u64>,
    pub total: u64,
}

impl NodeSums {
    /// Hashes the nodes that have changed. Returns the sum for all, and that for the names and graphics
    /// in their templates.
    pub fn update(&mut self, hierarchy: &mut Hierarchy, pool: &Pool) -> [u64; 2] {
        let [changed, edited] = &mut self.changed;
        let [moves, edits] = *self.readers.get_or_insert_with(|| {
            // Dead indices count too, by their generations.
            let pages: Vec<_> =
                hierarchy.alive_pages().map(|(page, _)| (page, PageMask::FULL)).collect();
            let edits = hierarchy.edits().add_reader(Audience::Capture, pages.into_iter());
            [hierarchy.add_move_reader(Audience::Capture), edits]
        });
        hierarchy.moves().take(moves, changed);
        hierarchy.edits().take(edits, edited);
        changed.insert_all(edited);
        let is_shared = |page| hierarchy.instances().page(page).is_some();
        let was_shared = |page| self.shared_hashes.get(page).is_some_and(|&old| old != [0; 2]);
        let pages =
            changed.pages().map(|(page, _)| page).filter(|&it| is_shared(it) || was_shared(it));
        self.rehashed.extend(pages.map(|page| (page, [0; 2])));
        let nanos = self.rehashed.len() * PageState::NANOS_PER_COPY;
        let share = self
            .rehashed
            .len()
            .div_ceil(SHARED_JOBS)
            .max(Pool::WORTH_SHARING_NANOS / PageState::NANOS_PER_COPY / 2);
        pool.for_each_if_worth(
            nanos,
            self.rehashed.chunks_mut(share).zip(&mut self.pages),
            |(own, state)| {
                for (page, hashes) in own.iter_mut().filter(|(page, _)| is_shared(*page)) {
                    hierarchy.copy_shared_page(*page, state);
                    *hashes = state.hashes(*page);
                }
            },
        );
        for (page, new) in self.rehashed.drain(..) {
            self.shared_hashes.resize(self.shared_hashes.len().max(page + 1), [0; 2]);
            let old = std::mem::replace(&mut self.shared_hashes[page], new);
            self.shared_totals =
                [0, 1].map(|i| self.shared_totals[i].wrapping_add(new[i]).wrapping_sub(old[i]));
        }
        // Before a restore, a page of shared nodes may have had nodes with slots.
        changed.retain_pages(|page, _| !is_shared(page) || self.hashes.page(page).is_some());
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
        [self.total.wrapping_add(self.shared_totals[0]), self.shared_totals[1]]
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
