use crate::base::id::{PageMask, split};

/// Which entities have a component, and so where each one's value is.
#[derive(Default)]
pub struct Presence {
    pages: Vec<Option<Box<PresencePage>>>,
    len: usize,
    /// How many pages have an entity with a template's value.
    sharing_pages: usize,
}

#[derive(Default)]
pub struct PresencePage {
    /// The places that have a value of their own.
    pub(crate) mask: PageMask,
    /// The places that have their template's value, and those that have either.
    shared: Option<Box<[PageMask; 2]>>,
    /// The set bits before each word.
    ranks: [u16; PageMask::WORDS],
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

    #[inline]
    fn update_holders(&mut self) {
        if let Some([sharers, holders]) = self.shared.as_deref_mut() {
            *holders = sharers.or(&self.mask);
        }
    }

    /// How many places before `at` have a value.
    #[inline(always)]
    pub(crate) fn rank(&self, at: usize) -> usize {
        let word = at / 64 % PageMask::WORDS;
        let below = self.mask.0[word] & !(!0 << (at % 64));
        usize::from(self.ranks[word]) + below.count_ones() as usize
    }
}

impl Presence {
    pub(crate) const NOBODY: &Presence = &Presence { pages: Vec::new(), len: 0, sharing_pages: 0 };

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

    pub(super) fn set_sharers(&mut self, number: usize, sharers: PageMask) {
        let page = self.page_mut(number);
        let was_sharing = !page.sharers().is_empty();
        page.shared.get_or_insert_default()[0] = sharers;
        page.update_holders();
        self.sharing_pages =
            self.sharing_pages + usize::from(!sharers.is_empty()) - usize::from(was_sharing);
    }

    /// The page of the own value of `index` and its position there, if it has one.
    #[inline(always)]
    pub(crate) fn locate(&self, index: u32) -> Option<(usize, usize)> {
        let (number, at) = split(index);
        let page = self.page(number)?;
        page.mask.has(at).then(|| (number, page.rank(at)))
    }

    /// Gives `index` a value or takes it away, which must be a change; returns its position.
    #[inline]
    pub(super) fn toggle(&mut self, index: u32, present: bool) -> usize {
        let (number, at) = split(index);
        let step = if present { 1 } else { -1 };
        self.len = self.len.wrapping_add_signed(step.into());
        let page = self.page_mut(number);
        page.mask.set(at, present);
        page.update_holders();
        for (word, rank) in page.ranks.iter_mut().enumerate() {
            *rank = rank.wrapping_add_signed(if word > at / 64 { step } else { 0 });
        }
        page.rank(at)
    }

    pub(super) fn set_mask(&mut self, number: usize, mask: PageMask) {
        let page = self.page_mut(number);
        let before = std::mem::replace(&mut page.mask, mask).count();
        page.update_holders();
        let mut count = 0;
        for (rank, word) in page.ranks.iter_mut().zip(mask.0) {
            *rank = count;
            count += word.count_ones() as u16;
        }
        self.len = self.len + usize::from(count) - before;
    }

    #[inline]
    fn page_mut(&mut self, number: usize) -> &mut PresencePage {
        if self.pages.len() <= number {
            self.pages.resize_with(number + 1, || None);
        }
        self.pages[number].get_or_insert_default()
    }
}
