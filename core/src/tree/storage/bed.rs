//! Lends pages to the jobs that fill them. Meanwhile all jobs can read the rest of the store.

use super::{
    address::Address,
    page::{FILL, Page},
    store::{Bed, Store},
};

/// A [`Bed`] in the hands of its job.
pub(crate) struct Filling<'a> {
    pub number: usize,
    pub page: &'a mut Page,
    store: &'a Store,
}

impl Store {
    /// The page `number`, with a share that starts at `first`.
    pub fn take_bed(&mut self, number: usize, first: usize) -> Bed {
        let page = self.pages[number].take().expect("an open page");
        Bed { number, tier: page.tier, page: Some(page), share: first..first }
    }

    /// The first page of `tier`, from number `*from` on, that can take `size` more nodes, or else a new one.
    pub fn find_bed(&mut self, (tier, size): (u32, usize), from: &mut usize, first: usize) -> Bed {
        let fits = |page: &Page| page.tier == tier && page.len + size <= FILL;
        let found = (*from..self.pages.len()).find(|&n| self.pages[n].as_ref().is_some_and(fits));
        *from = found.map_or(usize::MAX, |number| number + 1);
        if let Some(number) = found {
            return self.take_bed(number, first);
        }
        let (number, page) = self.open_number(tier);
        Bed { number, tier, page, share: first..first }
    }

    /// Takes back a page that has been [opened](Bed::open).
    pub fn return_bed(&mut self, Bed { number, page, .. }: Bed) {
        self.pages[number] = page;
        self.dirty.insert(number);
    }
}

impl Bed {
    /// How many nodes new trees may still add.
    pub fn room(&self) -> usize {
        FILL - self.page.as_ref().map_or(0, |page| page.len)
    }

    /// A new page is allocated here, so that a worker takes the page faults.
    pub fn open<'a>(&'a mut self, store: &'a Store) -> Filling<'a> {
        let page = self.page.get_or_insert_with(|| Page::new(&store.node_slabs, self.tier));
        Filling { number: self.number, page, store }
    }
}

impl Filling<'_> {
    /// Copies a staged node to a hole. Its staging slot lasts until [`Store::end_staging`].
    #[inline]
    pub fn place(&mut self, index: u32, from: Address, hole: usize, parent: Address) -> Address {
        let to = Address::new(self.number, hole);
        self.page.occupy(to, index, self.store.local(from).read(0));
        self.page.nodes.set_parent(to, parent);
        self.page.joints.iter_mut().for_each(|joints| joints.note_taken(hole));
        if let Some(matrix) = self.store.previous_to_carry(from) {
            self.page.set_previous(to, matrix, &self.store.matrix_slabs);
        }
        to
    }
}
