use std::ops::{Index, IndexMut};

use super::{ID_PAGE, IdSet, PageMask, split};
use crate::base::math::slab::{SlabBox, Slabs};

/// A value for each [entity index](super::Entity::index), read and written as `table[index]`.
///
/// Memory is taken a page of ids at a time, when one is first written. Every other index holds the
/// default. The table knows nothing of despawns: [reset](IdTable::reset) an index when its entity dies.
pub struct IdTable<T> {
    pages: Vec<Option<SlabBox<[T; ID_PAGE]>>>,
    slabs: Slabs<[T; ID_PAGE]>,
    default: T,
}

impl<T: Copy> IdTable<T> {
    /// A table in which every index holds `default`.
    pub fn new(default: T) -> Self {
        IdTable { pages: Vec::new(), slabs: Slabs::default(), default }
    }

    /// Whether nothing was ever written.
    #[inline(always)]
    pub(crate) fn is_unused(&self) -> bool {
        self.pages.is_empty()
    }

    /// The values of the page with this number, if any of them was ever written.
    #[inline(always)]
    pub fn page(&self, page: usize) -> Option<&[T; ID_PAGE]> {
        self.pages.get(page)?.as_deref()
    }

    /// The numbers of the pages that exist.
    pub(crate) fn page_numbers(&self) -> impl Iterator<Item = usize> {
        (0..self.pages.len()).filter(|&page| self.pages[page].is_some())
    }

    /// The pages that the sorted `set` touches, each with its number and its mask.
    pub(crate) fn pages_of<'a>(
        &'a mut self,
        set: &'a IdSet,
    ) -> impl Iterator<Item = (usize, &'a PageMask, &'a mut [T; ID_PAGE])> {
        for (page, _) in set.pages() {
            if self.page(page).is_none() {
                self.add_page(page);
            }
        }
        set.zip_pages(&mut self.pages)
            .filter_map(|(page, mask, values)| Some((page, mask, values.as_deref_mut()?)))
    }

    /// Sets `index` back to the default, without making a page for it.
    #[inline]
    pub fn reset(&mut self, index: u32) {
        let (page, at) = split(index);
        if let Some(Some(values)) = self.pages.get_mut(page) {
            values[at] = self.default;
        }
    }

    /// [`IdTable::reset`] for some places of a page.
    pub(crate) fn reset_all(&mut self, page: usize, places: &PageMask) {
        if let Some(Some(values)) = self.pages.get_mut(page) {
            places.places().for_each(|at| values[at] = self.default);
        }
    }

    /// Sets a whole page back to the default, and frees it.
    pub(crate) fn remove_page(&mut self, page: usize) {
        self.pages.get_mut(page).map(Option::take);
    }

    #[cold]
    fn add_page(&mut self, page: usize) {
        self.pages.resize_with(self.pages.len().max(page + 1), || None);
        self.pages[page] = Some(self.slabs.boxed(|| [self.default; ID_PAGE]));
    }
}

impl<T: Copy + Default> Default for IdTable<T> {
    fn default() -> Self {
        IdTable::new(T::default())
    }
}

impl<T: Copy> Index<u32> for IdTable<T> {
    type Output = T;

    #[inline(always)]
    fn index(&self, index: u32) -> &T {
        let (page, at) = split(index);
        self.page(page).map_or(&self.default, |values| &values[at])
    }
}

impl<T: Copy> IndexMut<u32> for IdTable<T> {
    #[inline(always)]
    fn index_mut(&mut self, index: u32) -> &mut T {
        let (page, at) = split(index);
        if self.page(page).is_none() {
            self.add_page(page);
        }
        &mut self.pages[page].as_mut().expect("just added")[at]
    }
}
