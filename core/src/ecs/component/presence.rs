use std::sync::{
    LazyLock,
    atomic::{AtomicBool, Ordering::Relaxed},
};

use crate::base::id::{IdSet, PageMask, split};

/// Which entities have a component.
#[derive(Default)]
pub struct Presence {
    pages: Vec<Option<Box<PresencePage>>>,
    /// A bit for each page in which any has one.
    occupied: Vec<u64>,
    len: usize,
    /// How many pages have an entity with a template's value.
    sharing_pages: usize,
    /// Its bit in the signatures of [packed](super::Packing) entities, once it has one.
    pub(super) bit: Option<u32>,
    /// From then on, who has gained or lost it since the last packing.
    pub(super) unpacked: IdSet,
    /// A query would have used slices, if it had a bit.
    pub(super) is_wanted: AtomicBool,
}

#[derive(Default)]
pub struct PresencePage {
    /// The places that have a value of their own.
    pub(crate) mask: PageMask,
    /// How many those are.
    len: usize,
    /// The places that have their template's value, and those that have either.
    shared: Option<Box<[PageMask; 2]>>,
}

impl PresencePage {
    /// The places that have a value, their own or a shared one.
    #[inline(always)]
    pub(crate) fn holders(&self) -> &PageMask {
        self.shared.as_ref().map_or(&self.mask, |masks| &masks[1])
    }

    /// The places that have a shared value, even if their own hides it.
    #[inline]
    pub(crate) fn sharers(&self) -> &PageMask {
        self.shared.as_ref().map_or(&PageMask::EMPTY, |masks| &masks[0])
    }
}

impl Presence {
    /// That of a type that no entity has had.
    pub(crate) fn nobody<'a>() -> &'a Presence {
        static NOBODY: LazyLock<Presence> = LazyLock::new(Presence::default);
        &NOBODY
    }

    pub(crate) fn has_holders(&self) -> bool {
        self.len + self.sharing_pages > 0
    }

    /// How many entities have a value of their own.
    pub(crate) fn len(&self) -> usize {
        self.len
    }

    #[inline(always)]
    pub(crate) fn page(&self, page: usize) -> Option<&PresencePage> {
        self.pages.get(page)?.as_deref()
    }

    /// A bit for each of the 64 pages from `64 * word` on that has any holder.
    #[inline(always)]
    pub(crate) fn occupied_pages(&self, word: usize) -> u64 {
        self.occupied.get(word).copied().unwrap_or(0)
    }

    #[inline(always)]
    pub(crate) fn mask(&self, page: usize) -> &PageMask {
        self.page(page).map_or(&PageMask::EMPTY, |page| &page.mask)
    }

    pub(crate) fn masks(&self) -> impl Iterator<Item = (usize, PageMask)> {
        (0..self.pages.len()).filter_map(|page| Some((page, self.page(page)?.mask)))
    }

    /// See [`PresencePage::holders`].
    #[inline(always)]
    pub(crate) fn holders(&self, page: usize) -> &PageMask {
        self.page(page).map_or(&PageMask::EMPTY, PresencePage::holders)
    }

    pub(crate) fn all_holders(&self) -> impl Iterator<Item = (usize, PageMask)> {
        (0..self.pages.len()).filter_map(|page| Some((page, *self.page(page)?.holders())))
    }

    #[inline]
    pub(crate) fn holds(&self, index: u32) -> bool {
        let (page, at) = split(index);
        self.holders(page).has(at)
    }

    /// Whether `index` has a value of its own.
    #[inline(always)]
    pub(crate) fn owns(&self, index: u32) -> bool {
        let (page, at) = split(index);
        self.mask(page).has(at)
    }

    /// Its bit, if all its values are packed. Asking has them packed by the next query that may write.
    #[inline]
    pub(crate) fn packed_bit(&self) -> Option<u32> {
        if self.bit.is_none() {
            self.is_wanted.store(true, Relaxed);
        }
        self.bit.filter(|_| self.unpacked.is_untouched())
    }

    pub(super) fn set_sharers(&mut self, number: usize, sharers: PageMask) {
        let page = self.page_mut(number);
        let was_sharing = !page.sharers().is_empty();
        page.shared.get_or_insert_default()[0] = sharers;
        self.sharing_pages =
            self.sharing_pages + usize::from(!sharers.is_empty()) - usize::from(was_sharing);
        self.sum_up(number);
    }

    /// Gives `index` a value or takes it away, which must be a change.
    #[inline]
    pub(super) fn toggle(&mut self, index: u32, present: bool) {
        let (number, at) = split(index);
        let step = if present { 1 } else { -1 };
        self.len = self.len.wrapping_add_signed(step);
        let page = self.page_mut(number);
        page.mask.set(at, present);
        page.len = page.len.wrapping_add_signed(step);
        if page.len <= 1 || page.shared.is_some() {
            self.sum_up(number);
        }
        if self.bit.is_some() {
            self.unpacked.insert(index);
        }
    }

    /// [`Presence::toggle`] for the `count` places `toggled`.
    pub(super) fn toggle_all(
        &mut self,
        number: usize,
        toggled: &PageMask,
        count: usize,
        present: bool,
    ) {
        let step = if present { count } else { count.wrapping_neg() };
        self.len = self.len.wrapping_add(step);
        let page = self.page_mut(number);
        (page.mask, page.len) = (page.mask.differences(toggled), page.len.wrapping_add(step));
        self.sum_up(number);
        if self.bit.is_some() {
            self.unpacked.insert_page(number, toggled);
        }
    }

    fn sum_up(&mut self, number: usize) {
        let PresencePage { mask, len, shared } = self.page_mut(number);
        let mut is_occupied = *len > 0;
        if let Some([sharers, holders]) = shared.as_deref_mut() {
            *holders = sharers.or(mask);
            is_occupied = !holders.is_empty();
        }
        let word = &mut self.occupied[number / 64];
        *word = *word & !(1 << (number % 64)) | u64::from(is_occupied) << (number % 64);
    }

    #[inline]
    fn page_mut(&mut self, number: usize) -> &mut PresencePage {
        if self.pages.len() <= number {
            self.pages.resize_with(number + 1, || None);
            self.occupied.resize(number / 64 + 1, 0);
        }
        self.pages[number].get_or_insert_default()
    }
}
