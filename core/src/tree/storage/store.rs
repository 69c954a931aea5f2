use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use tierra_jobs::Pool;

use super::{
    address::{Address, SLOTS},
    page::{FILL, Matrices, Nodes, Page, STAGED, insert_sorted, write_lane},
};
use crate::base::math::{
    shared::{SharedBit, SharedBits, SharedRow, plain_rows, prefetch},
    slab::Slabs,
    trs::{Matrix, SCALE, Trs},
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

/// All pages.
#[derive(Default)]
pub(crate) struct Store {
    /// `None` for a vacant number, and while a job has the page.
    pub(super) pages: Vec<Option<Page>>,
    /// Page numbers that are not in use.
    pub(super) vacant: Vec<usize>,
    spare: Vec<Page>,
    /// The pages of the nodes that have no place yet.
    pub(super) staging: Vec<usize>,
    /// No staging slot before this one, counted through `staging`, is unused.
    pub(super) next_staged: usize,
    /// Pages with a dirty node.
    pub(super) dirty: SharedBits,
    /// Pages that lost nodes and have not been recounted.
    thinned: SharedBits,
    pub(super) revisions: Revisions,
    node_slabs: Slabs<Nodes>,
    pub(super) matrix_slabs: Slabs<Matrices>,
}

/// The local transforms of one page, which any thread may read or write.
#[derive(Clone, Copy)]
pub(crate) struct Locals<'a> {
    nodes: &'a Nodes,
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
        std::array::from_fn(|i| self.rows()[first + i].get(self.address.lane()))
    }

    #[inline(always)]
    pub fn write<const N: usize>(self, first: usize, values: [f32; N]) {
        for (row, value) in self.rows()[first..first + N].iter().zip(&values) {
            row.set(self.address.lane(), *value);
        }
        if values.iter().skip(SCALE.saturating_sub(first)).any(|&scale| scale != 1.0)
            && !self.locals.nodes.is_scaled.load(Relaxed)
        {
            self.locals.nodes.is_scaled.store(true, Relaxed);
        }
        self.mark_dirty();
    }

    /// [`Local::read`] for a walk in order, which also requests those floats of a block to come.
    #[inline(always)]
    pub fn read_on<const N: usize>(self, first: usize) -> [f32; N] {
        if self.address.lane() == 0
            && let Some(rows) = self.locals.nodes.locals.get(self.address.block() + 4)
        {
            rows[first..first + N].iter().for_each(prefetch);
        }
        self.read(first)
    }

    /// Starts loading it, to be read soon.
    #[inline(always)]
    pub fn request(self) {
        self.rows().iter().for_each(prefetch);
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
    fn rows(self) -> &'a [SharedRow; 10] {
        &self.locals.nodes.locals[self.address.block()]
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
        Locals { nodes: &self.page(page).nodes, page: self.dirty.bit(page) }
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
    #[inline(always)]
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
        self.occupy(address, index, local);
        address
    }

    /// Moves a placed node back to staging.
    #[inline]
    pub fn restage(&mut self, index: u32, from: Address) -> Address {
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
        let page = self.occupy(to, index, local);
        page.nodes.set_parent(to, parent);
        page.joints.iter_mut().for_each(|joints| joints.note_taken(to.slot()));
        self.carry_previous(from, to);
        if parent != Address::NONE && parent.page() != to.page() {
            insert_sorted(&mut self.page_mut(parent.page()).dependents, to.page() as u32);
        }
    }

    #[inline(always)]
    fn occupy(&mut self, address: Address, index: u32, local: Trs<f32>) -> &mut Page {
        self.dirty.insert(address.page());
        let page = self.page_mut(address.page());
        page.len += 1;
        page.nodes.occupy(address, index);
        *page.nodes.is_scaled.get_mut() |= local[SCALE..] != [1.0; 3];
        write_lane(&mut plain_rows(&mut page.nodes.locals)[address.block()], address.lane(), local);
        page
    }

    /// Has sweeps of this page ask for the pose of `rig`.
    #[inline]
    pub fn add_rig(&mut self, page: usize, rig: u32) {
        self.page_mut(page).joints.get_or_insert_default().add_rig(rig);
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
            None => self.spare.pop().unwrap_or_else(|| Page::new(&self.node_slabs)),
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
    pub fn allocate_spares(&mut self, count: usize, pool: &Pool) {
        let missing = count.saturating_sub(self.spare.len());
        if missing > 1 {
            let mut made: Vec<Option<Page>> = (0..missing).map(|_| None).collect();
            pool.for_each(&mut made, |page| *page = Some(Page::new(&self.node_slabs)));
            self.spare.extend(made.into_iter().flatten());
        }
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
