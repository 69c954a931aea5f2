use std::sync::atomic::{AtomicU8, Ordering::Relaxed};

use tierra_jobs::Pool;

use super::{
    history::History,
    page::{Address, FILL, Page, SLOTS, STAGED, insert_sorted},
};
use crate::math::{
    shared::{SharedBits, SharedRow},
    trs::{Matrix, Trs},
};

/// Empty pages kept for reuse: this many, and one for every 16 in use.
const SPARE_PAGES: usize = 12;
/// Surplus pages given back to the allocator in one frame.
const FREED_PER_FRAME: usize = 4;

/// All pages.
#[derive(Default)]
pub(crate) struct Store {
    /// `None` for a vacant number, and while a job has the page.
    pub(super) pages: Vec<Option<Page>>,
    vacant: Vec<usize>,
    spare: Vec<Page>,
    staging: Vec<usize>,
    /// No staging slot before this one, counted through `staging`, is unused.
    next_staged: usize,
    /// Pages with a dirty node.
    pub(super) dirty: SharedBits,
    /// Pages that lost nodes and have not been recounted.
    thinned: SharedBits,
    pub(super) history: History,
}

/// One node's local transform, which any thread may read or write.
#[derive(Clone, Copy)]
pub(crate) struct Local<'a> {
    rows: &'a [SharedRow; 10],
    dirty: &'a AtomicU8,
    dirty_pages: &'a SharedBits,
    address: Address,
}

impl Local<'_> {
    /// `N` floats of the [`Trs`], from `first` on.
    #[inline(always)]
    pub fn read<const N: usize>(self, first: usize) -> [f32; N] {
        std::array::from_fn(|i| self.rows[first + i].get(self.address.lane()))
    }

    #[inline(always)]
    pub fn write<const N: usize>(self, first: usize, values: [f32; N]) {
        for (row, value) in self.rows[first..first + N].iter().zip(values) {
            row.set(self.address.lane(), value);
        }
        self.mark_dirty();
    }

    #[inline(always)]
    pub fn mark_dirty(self) {
        self.dirty.store(1, Relaxed);
        self.dirty_pages.insert(self.address.page());
    }

    #[inline(always)]
    pub fn is_dirty(self) -> bool {
        self.dirty.load(Relaxed) != 0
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
        let nodes = &self.page(address.page()).nodes;
        Local {
            rows: &nodes.locals[address.block()],
            dirty: &nodes.dirty[address.slot()],
            dirty_pages: &self.dirty,
            address,
        }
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
        self.page(address.page()).tier == STAGED
    }

    pub fn staged_count(&self) -> usize {
        self.staging.iter().map(|&number| self.page(number).len).sum()
    }

    pub fn staged_entities(&self) -> impl Iterator<Item = u32> {
        self.staging.iter().flat_map(|&number| self.page(number).entities())
    }

    /// Stores a node that has no place yet.
    #[inline]
    pub fn stage(&mut self, index: u32, local: Trs<f32>) -> Address {
        let address = loop {
            let (position, slot) = (self.next_staged / SLOTS, self.next_staged % SLOTS);
            if position == self.staging.len() {
                let number = self.open_page(STAGED);
                self.staging.push(number);
            }
            let number = self.staging[position];
            if let Some(slot) = self.page(number).hole_from(slot) {
                self.next_staged = position * SLOTS + slot + 1;
                break Address::new(number, slot);
            }
            self.next_staged = (position + 1) * SLOTS;
        };
        let page = self.page_mut(address.page());
        page.len += 1;
        page.nodes.occupy(address, index);
        self.local(address).write(0, local);
        address
    }

    /// Moves a placed node back to staging.
    #[inline]
    pub fn lift(&mut self, index: u32, from: Address) -> Address {
        let to = self.stage(index, self.local(from).read(0));
        self.carry_previous(from, to);
        let page = self.page_mut(from.page());
        *page.nodes.used[from.slot() / 64].get_mut() &= !(1 << (from.slot() % 64));
        page.len -= 1;
        self.thinned.insert(from.page());
        to
    }

    /// Copies a staged node to the hole at `to`. Its staging slot lasts until [`Store::end_staging`].
    #[inline]
    pub fn place(&mut self, index: u32, from: Address, to: Address, parent: Address) {
        let local = self.local(from).read::<10>(0);
        let page = self.page_mut(to.page());
        page.len += 1;
        page.nodes.occupy(to, index);
        page.nodes.set_parent(to, parent);
        self.local(to).write(0, local);
        self.carry_previous(from, to);
        if parent != Address::NONE && parent.page() != to.page() {
            insert_sorted(&mut self.page_mut(parent.page()).dependents, to.page() as u32);
        }
    }

    /// Has sweeps of this page ask for the pose of `rig`.
    #[inline]
    pub fn add_rig(&mut self, page: usize, rig: u32) {
        insert_sorted(&mut self.page_mut(page).rigs, rig);
    }

    /// Drops the staging pages, whose nodes have all been placed.
    pub fn end_staging(&mut self) {
        while let Some(number) = self.staging.pop() {
            self.close_page(number);
        }
        self.next_staged = 0;
    }

    /// Frees a slot, from any thread. [`Store::recount`] must follow.
    #[inline(always)]
    pub fn vacate(&self, address: Address) {
        let used = &self.page(address.page()).nodes.used[address.slot() / 64];
        used.fetch_and(!(1 << (address.slot() % 64)), Relaxed);
        self.thinned.insert(address.page());
    }

    /// Catches up with the slots that were freed, and closes the pages that they emptied.
    pub fn recount(&mut self) {
        let mut thinned = std::mem::take(&mut self.thinned);
        thinned.drain(|number| {
            let Some(page) = &mut self.pages[number] else { return };
            page.len = page.nodes.used.iter().map(|w| w.load(Relaxed).count_ones() as usize).sum();
            page.pinned = false;
            if page.tier == STAGED {
                self.next_staged = 0;
            } else if page.len == 0 {
                self.close_page(number);
            }
        });
        self.thinned = thinned;
    }

    /// The first page of `tier`, from number `*from` on, that can take `size` more nodes.
    pub fn page_with_room(&self, tier: u32, size: usize, from: &mut usize) -> Option<usize> {
        let fits = |page: &Page| page.tier == tier && page.len + size <= FILL;
        let found = (*from..self.pages.len()).find(|&n| self.pages[n].as_ref().is_some_and(fits));
        *from = found.map_or(usize::MAX, |number| number + 1);
        found
    }

    /// An empty page, by number.
    pub fn open_page(&mut self, tier: u32) -> usize {
        // Staging needs no world matrices, so it leaves the pages that have them to the tiers.
        let fits = self.spare.iter().rposition(|page| page.worlds.is_none() == (tier == STAGED));
        let mut page = match fits {
            Some(position) => self.spare.swap_remove(position),
            None => self.spare.pop().unwrap_or_else(Page::new),
        };
        page.tier = tier;
        let number = self.vacant.pop().unwrap_or_else(|| {
            self.pages.push(None);
            self.pages.len() - 1
        });
        self.dirty.cover(number);
        self.thinned.cover(number);
        self.pages[number] = Some(page);
        number
    }

    fn close_page(&mut self, number: usize) {
        let mut page = self.pages[number].take().expect("an open page");
        page.clear();
        self.spare.push(page);
        self.vacant.push(number);
    }

    /// Allocates in parallel until `count` pages are spare: most of a big spawn is page faults.
    pub fn stock_up(&mut self, count: usize, pool: &Pool) {
        let missing = count.saturating_sub(self.spare.len());
        if missing > 1 {
            let mut made: Vec<Option<Page>> = (0..missing).map(|_| None).collect();
            pool.for_each(&mut made, |page| *page = Some(Page::new()));
            self.spare.extend(made.into_iter().flatten());
        }
    }

    /// Frees a few spare pages, if there are more than is useful.
    pub fn trim(&mut self) {
        let useful = SPARE_PAGES + (self.pages.len() - self.vacant.len()) / 16;
        self.spare.truncate(useful.max(self.spare.len().saturating_sub(FREED_PER_FRAME)));
    }
}
