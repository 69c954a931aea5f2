use std::{
    ops::Range,
    sync::{
        OnceLock,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
};

use super::{
    address::{Address, BLOCKS, SLOTS},
    page::{Matrices, Nodes, Page, STAGED, Scales, insert_sorted, unit_scales},
};
use crate::base::{
    id::bits,
    math::{
        lanes::LANES,
        shared::{SharedBit, SharedBits, SharedRow, prefetch},
        slab::Slabs,
        trs::{Matrix, SCALE, Trs},
    },
};

/// Empty pages kept for reuse: this many, and one for every 64 in use.
const SPARE_PAGES: usize = 12;
/// Surplus pages given back to the allocator in one frame.
const FREED_PER_FRAME: usize = 4;

/// A revision is a number that only grows. Blocks are stamped with it when they move.
#[derive(Default)]
pub(super) struct Revisions {
    pub latest: AtomicU64,
    /// That of the last sweep in which anything moved.
    pub swept: u64,
    /// That which the pages' previous matrices are from, while they are kept.
    pub kept: Option<u64>,
}

/// A page that is out of the store, for a job to put nodes in.
pub(crate) struct Bed {
    pub number: usize,
    pub(super) tier: u32,
    /// `None` if it has yet to be allocated.
    pub(super) page: Option<Page>,
    /// Which of the caller's trees go there.
    pub share: Range<usize>,
}

/// All pages.
#[derive(Default)]
pub(crate) struct Store {
    /// `None` for a vacant number, and while a job has the page.
    pub(super) pages: Vec<Option<Page>>,
    /// Page numbers that are not in use.
    pub(super) vacant: Vec<usize>,
    spare: Vec<Page>,
    /// Scratch for [`Store::plant`], kept for its memory.
    pub(super) beds: Vec<Bed>,
    /// The pages of the nodes that have no place yet.
    pub(super) staging: Vec<usize>,
    /// No staging slot before this one, counted through `staging`, is unused.
    pub(super) next_staged: usize,
    /// Pages with a dirty node.
    pub(super) dirty: SharedBits,
    /// Pages that lost nodes and have not been recounted.
    thinned: SharedBits,
    pub(super) revisions: Revisions,
    pub(super) node_slabs: Slabs<Nodes>,
    pub(super) matrix_slabs: Slabs<Matrices>,
}

/// The local transforms of one page, which any thread may read or write.
#[derive(Clone, Copy)]
pub(crate) struct Locals<'a> {
    nodes: &'a Nodes,
    scales: &'a OnceLock<Box<Scales>>,
    page: SharedBit<'a>,
}

impl<'a> Locals<'a> {
    #[inline(always)]
    pub fn at(self, address: Address) -> Local<'a> {
        Local { locals: self, address }
    }
}

/// One node's local transform, which any thread may read or write.
#[derive(Clone, Copy)]
pub(crate) struct Local<'a> {
    locals: Locals<'a>,
    address: Address,
}

impl<'a> Local<'a> {
    /// `N` floats of the [`Trs`], from `first` on.
    #[inline(always)]
    pub fn read<const N: usize>(self, first: usize) -> [f32; N] {
        let (lane, mut values) = (self.address.lane(), [1.0; N]);
        let (placement, scale) = values.split_at_mut(N.min(SCALE.saturating_sub(first)));
        for (value, row) in placement.iter_mut().zip(&self.placement()[first.min(SCALE)..]) {
            *value = row.get(lane);
        }
        if !scale.is_empty()
            && let Some(rows) = self.scales()
        {
            for (value, row) in scale.iter_mut().zip(&rows[first.saturating_sub(SCALE)..]) {
                *value = row.get(lane);
            }
        }
        values
    }

    #[inline(always)]
    pub fn write<const N: usize>(self, first: usize, values: [f32; N]) {
        let (lane, (placement, scale)) =
            (self.address.lane(), values.split_at(N.min(SCALE.saturating_sub(first))));
        for (row, value) in self.placement()[first.min(SCALE)..].iter().zip(placement) {
            row.set(lane, *value);
        }
        if !scale.is_empty() && (self.scales().is_some() || scale.iter().any(|&scale| scale != 1.0))
        {
            let rows = &self.locals.scales.get_or_init(unit_scales)[self.address.block()];
            rows[first.saturating_sub(SCALE)..]
                .iter()
                .zip(scale)
                .for_each(|(row, value)| row.set(lane, *value));
        }
        self.mark_dirty();
    }

    /// [`Local::read`] for a walk in order, which also requests those floats of a block to come.
    #[inline(always)]
    pub fn read_on<const N: usize>(self, first: usize) -> [f32; N] {
        if self.address.lane() == 0
            && let Some(rows) = self.locals.nodes.placements.get(self.address.block() + 4)
        {
            rows.iter().skip(first).take(N).for_each(prefetch);
        }
        self.read(first)
    }

    /// Starts loading it, to be read soon.
    #[inline(always)]
    pub fn request(self) {
        self.placement().iter().chain(self.scales().into_iter().flatten()).for_each(prefetch);
    }

    #[inline(always)]
    pub fn mark_dirty(self) {
        self.locals.nodes.dirty[self.address.slot()].store(1, Relaxed);
        self.locals.page.set();
    }

    #[inline(always)]
    pub fn is_dirty(self) -> bool {
        self.locals.nodes.dirty[self.address.slot()].load(Relaxed) != 0
    }

    #[inline(always)]
    fn placement(self) -> &'a [SharedRow; SCALE] {
        &self.locals.nodes.placements[self.address.block()]
    }

    #[inline(always)]
    fn scales(self) -> Option<&'a [SharedRow; 3]> {
        Some(&self.locals.scales.get()?[self.address.block()])
    }
}

impl Store {
    #[inline(always)]
    pub fn page(&self, number: usize) -> &Page {
        self.pages[number].as_ref().expect("a node's page exists")
    }

    #[inline(always)]
    pub fn page_mut(&mut self, number: usize) -> &mut Page {
        self.pages[number].as_mut().expect("a node's page exists")
    }

    pub fn pages(&self) -> impl Iterator<Item = (usize, &Page)> {
        self.pages.iter().enumerate().filter_map(|(number, page)| Some((number, page.as_ref()?)))
    }

    #[inline(always)]
    pub fn local(&self, address: Address) -> Local<'_> {
        self.locals(address.page()).at(address)
    }

    #[inline(always)]
    pub fn locals(&self, page: usize) -> Locals<'_> {
        let Page { nodes, scales, .. } = self.page(page);
        Locals { nodes, scales, page: self.dirty.bit(page) }
    }

    /// The matrix that the last sweep of its page left for this node.
    #[inline(always)]
    pub fn world(&self, address: Address) -> Matrix<f32> {
        self.page(address.page()).world(address).expect("a clean node has been swept")
    }

    /// Whether any node is dirty; staged ones always are.
    #[inline(always)]
    pub fn is_dirty(&self) -> bool {
        !self.dirty.is_empty()
    }

    #[inline(always)]
    pub fn is_staged(&self, address: Address) -> bool {
        self.pages[address.page()].as_ref().is_some_and(|page| page.tier == STAGED)
    }

    pub fn staged_count(&self) -> usize {
        self.staging.iter().map(|&number| self.page(number).len).sum()
    }

    /// How many blocks the staging pages have.
    pub fn staging_blocks(&self) -> usize {
        self.staging.len() * BLOCKS
    }

    /// The entity indices in some of those.
    pub fn staged_entities(&self, blocks: Range<usize>) -> impl Iterator<Item = u32> {
        blocks.flat_map(|block| {
            let (nodes, block) = (&self.page(self.staging[block / BLOCKS]).nodes, block % BLOCKS);
            bits(nodes.used_lanes(block).into())
                .map(move |lane| nodes.entities[block * LANES + lane])
        })
    }

    /// Stores a node that has no place yet.
    #[inline(always)]
    pub fn stage(&mut self, index: u32, local: Trs<f32>) -> Address {
        let address = loop {
            let (position, slot) = (self.next_staged / SLOTS, self.next_staged % SLOTS);
            if position == self.staging.len() {
                let number = self.open_staging_page();
                self.staging.push(number);
            }
            let number = self.staging[position];
            if let Some(slot) = self.page(number).hole_from(slot) {
                self.next_staged = position * SLOTS + slot + 1;
                break Address::new(number, slot);
            }
            self.next_staged = (position + 1) * SLOTS;
        };
        self.dirty.insert(address.page());
        self.page_mut(address.page()).occupy(address, index, local);
        address
    }

    /// Stages a node that has had its place at `from`, whose page has not been closed since.
    #[inline]
    pub fn restage(&mut self, index: u32, from: Address, local: Trs<f32>) -> Address {
        let to = self.stage(index, local);
        if let Some(matrix) = self.previous_to_carry(from) {
            let page = self.pages[to.page()].as_mut().expect("just staged");
            page.set_previous(to, matrix, &self.matrix_slabs);
        }
        to
    }

    /// Has sweeps of `parent`'s page go on to the page `number`, which holds a child of it.
    #[inline]
    pub fn add_dependent(&mut self, parent: Address, number: usize) {
        insert_sorted(&mut self.page_mut(parent.page()).dependents, number as u32);
    }

    #[inline(always)]
    pub(super) fn previous_to_carry(&self, from: Address) -> Option<Matrix<f32>> {
        self.revisions.kept?;
        self.previous(from)
    }

    /// Drops the staging pages, whose nodes have all been placed.
    pub fn end_staging(&mut self) {
        while let Some(number) = self.staging.pop() {
            self.close_page(number);
        }
        self.next_staged = 0;
    }

    /// Frees slots, from any thread. [`Store::recount`] must follow.
    pub fn slot_freer(&self) -> SlotFreer<'_> {
        SlotFreer { store: self, word: 0, slots: 0 }
    }

    /// Catches up with the slots that were freed, and closes the pages that they emptied.
    pub fn recount(&mut self) {
        let mut thinned = std::mem::take(&mut self.thinned);
        thinned.drain(|number| {
            let Some(page) = &mut self.pages[number] else { return };
            page.len = page.nodes.used.iter().map(|w| w.load(Relaxed).count_ones() as usize).sum();
            page.pinned = false;
            page.joints.iter_mut().for_each(|joints| joints.note_departures());
            if page.tier == STAGED {
                self.next_staged = 0;
            } else if page.len == 0 {
                self.close_page(number);
            }
        });
        self.thinned = thinned;
    }

    /// An empty page for staging, by number.
    fn open_staging_page(&mut self) -> usize {
        let (number, spare) = self.open_number(STAGED);
        self.pages[number] = Some(spare.unwrap_or_else(|| Page::new(&self.node_slabs, STAGED)));
        number
    }

    /// The number for a new page, and a spare one if there is any.
    pub(super) fn open_number(&mut self, tier: u32) -> (usize, Option<Page>) {
        // Staging needs no world matrices, so it leaves the pages that have them to the tiers.
        let fits = self.spare.iter().rposition(|page| page.worlds.is_none() == (tier == STAGED));
        let spare =
            fits.map(|position| self.spare.swap_remove(position)).or_else(|| self.spare.pop());
        let number = self.vacant.pop().unwrap_or_else(|| {
            self.pages.push(None);
            self.pages.len() - 1
        });
        self.dirty.cover(number);
        self.thinned.cover(number);
        (number, spare.map(|page| Page { tier, ..page }))
    }

    fn close_page(&mut self, number: usize) {
        let mut page = self.pages[number].take().expect("an open page");
        page.clear();
        self.spare.push(page);
        self.vacant.push(number);
    }

    /// Frees a few spare pages, if there are more than is useful.
    pub fn trim(&mut self) {
        let useful = SPARE_PAGES + (self.pages.len() - self.vacant.len()) / 64;
        self.spare.truncate(useful.max(self.spare.len().saturating_sub(FREED_PER_FRAME)));
    }
}

/// Frees slots with one atomic operation for each run of them in the same word.
pub(crate) struct SlotFreer<'a> {
    store: &'a Store,
    /// The address of the slots in `slots`, divided by 64.
    word: u32,
    slots: u64,
}

impl SlotFreer<'_> {
    #[inline(always)]
    pub fn free(&mut self, address: Address) {
        if address.0 / 64 != self.word {
            self.flush();
            self.word = address.0 / 64;
        }
        self.slots |= 1 << (address.0 % 64);
    }

    #[inline(always)]
    fn flush(&mut self) {
        if self.slots != 0 {
            let first = Address(self.word * 64);
            let used = &self.store.page(first.page()).nodes.used[first.slot() / 64];
            used.fetch_and(!std::mem::take(&mut self.slots), Relaxed);
            self.store.thinned.insert(first.page());
        }
    }
}

impl Drop for SlotFreer<'_> {
    fn drop(&mut self) {
        self.flush();
    }
}
