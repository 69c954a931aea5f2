use super::{PageMask, split};

/// A set of [entity indices](super::Entity::index), as a [`PageMask`] for each page of ids.
///
/// Clearing and walking it cost only the pages that it has touched, and it keeps its memory. Pages
/// come in the order in which they were first touched: [sort](IdSet::sort) it if a result depends
/// on the order.
#[derive(Debug, Default)]
pub struct IdSet {
    /// For each page, one more than its position in `masks`, or 0.
    positions: Vec<u32>,
    masks: Vec<(usize, PageMask)>,
}

impl IdSet {
    /// Whether nothing was inserted since the set was last cleared. It takes constant time.
    #[inline(always)]
    pub fn is_untouched(&self) -> bool {
        self.masks.is_empty()
    }

    /// Whether it has no members.
    pub fn is_empty(&self) -> bool {
        self.masks.iter().all(|(_, mask)| mask.is_empty())
    }

    /// How many members it has. They are counted page by page.
    pub fn len(&self) -> usize {
        self.masks.iter().map(|(_, mask)| mask.count()).sum()
    }

    /// The members in the page with this number.
    #[inline(always)]
    pub fn page(&self, page: usize) -> &PageMask {
        match self.positions.get(page) {
            Some(&position @ 1..) => &self.masks[position as usize - 1].1,
            _ => &PageMask::EMPTY,
        }
    }

    /// A bit for each of the 64 pages from `64 * word` on that has been touched.
    #[inline]
    pub(crate) fn touched_pages(&self, word: usize) -> u64 {
        let positions =
            self.positions.get(64 * word..).filter(|_| !self.is_untouched()).unwrap_or_default();
        positions.iter().take(64).rfold(0, |pages, &position| pages << 1 | u64::from(position > 0))
    }

    /// Whether `index` is a member.
    #[inline(always)]
    pub fn contains(&self, index: u32) -> bool {
        let (page, at) = split(index);
        self.page(page).has(at)
    }

    /// Adds `index`.
    #[inline]
    pub fn insert(&mut self, index: u32) {
        let (page, at) = split(index);
        self.page_mut(page).set(at, true);
    }

    /// Adds or removes `index`.
    #[inline]
    pub fn set(&mut self, index: u32, member: bool) {
        let (page, at) = split(index);
        if self.page(page).has(at) != member {
            self.page_mut(page).set(at, member);
        }
    }

    /// Adds the members of `added` to the page with this number.
    #[inline]
    pub fn insert_page(&mut self, page: usize, added: &PageMask) {
        if !added.is_empty() {
            let mask = self.page_mut(page);
            *mask = mask.or(added);
        }
    }

    /// Adds all members of `other`.
    pub fn insert_all(&mut self, other: &IdSet) {
        other.pages().for_each(|(page, mask)| self.insert_page(page, mask));
    }

    /// Removes all members of `other`.
    pub fn remove_all(&mut self, other: &IdSet) {
        if !self.is_untouched() {
            other.pages().for_each(|(page, removed)| self.remove_page(page, removed));
        }
    }

    /// Removes the members of `removed` from the page with this number.
    pub fn remove_page(&mut self, page: usize, removed: &PageMask) {
        if let Some(&position @ 1..) = self.positions.get(page) {
            let mask = &mut self.masks[position as usize - 1].1;
            *mask = mask.without(removed);
        }
    }

    /// Keeps of each page only what `allowed` gives for it.
    pub fn restrict<'a>(&mut self, allowed: impl Fn(usize) -> &'a PageMask) {
        self.masks.iter_mut().for_each(|(page, mask)| *mask = mask.and(allowed(*page)));
    }

    /// Keeps only the pages for which `keeps` is true, in their order.
    pub(crate) fn retain_pages(&mut self, mut keeps: impl FnMut(usize, &PageMask) -> bool) {
        let (positions, mut kept) = (&mut self.positions, 0);
        self.masks.retain(|(page, mask)| {
            let is_kept = keeps(*page, mask);
            kept += u32::from(is_kept);
            positions[*page] = if is_kept { kept } else { 0 };
            is_kept
        });
    }

    /// Makes the set equal to `other`, reusing its memory.
    pub fn copy_from(&mut self, other: &IdSet) {
        self.clear();
        self.insert_all(other);
    }

    /// Removes all members, and keeps the memory.
    pub fn clear(&mut self) {
        for (page, _) in self.masks.drain(..) {
            self.positions[page] = 0;
        }
    }

    /// The number and the members of each page that was touched. Some may be empty.
    pub fn pages(&self) -> impl ExactSizeIterator<Item = (usize, &PageMask)> + Clone {
        self.masks.iter().map(|(page, mask)| (*page, mask))
    }

    /// [`IdSet::pages`], to be edited.
    pub(crate) fn pages_mut(&mut self) -> impl Iterator<Item = (usize, &mut PageMask)> {
        self.masks.iter_mut().map(|(page, mask)| (*page, mask))
    }

    /// All members, page by page.
    pub fn iter(&self) -> impl Iterator<Item = u32> {
        self.pages().flat_map(|(page, mask)| mask.indices(page))
    }

    /// Makes [`IdSet::pages`] and [`IdSet::iter`] ascend until the next insertion.
    pub fn sort(&mut self) {
        self.masks.sort_unstable_by_key(|&(page, _)| page);
        for (position, (page, _)) in (1..).zip(&self.masks) {
            self.positions[*page] = position;
        }
    }

    /// Pairs the masks of a sorted set with their entries in `table`, which is indexed by page.
    pub(crate) fn zip_pages<'a, P>(
        &'a self,
        table: &'a mut [P],
    ) -> impl Iterator<Item = (usize, &'a PageMask, &'a mut P)> {
        let (mut entries, mut passed) = (table.iter_mut(), 0);
        self.pages().map_while(move |(page, mask)| {
            let entry = entries.nth(page - passed)?;
            passed = page + 1;
            Some((page, mask, entry))
        })
    }

    /// Has [`IdSet::pages`] give a page, even if it is empty.
    pub(crate) fn touch(&mut self, page: usize) {
        self.page_mut(page);
    }

    #[inline]
    fn page_mut(&mut self, page: usize) -> &mut PageMask {
        if self.positions.len() <= page {
            self.positions.resize(page + 1, 0);
        }
        if self.positions[page] == 0 {
            self.masks.push((page, PageMask::EMPTY));
            self.positions[page] = self.masks.len() as u32;
        }
        &mut self.masks[self.positions[page] as usize - 1].1
    }
}

impl FromIterator<u32> for IdSet {
    fn from_iter<I: IntoIterator<Item = u32>>(indices: I) -> Self {
        let mut set = IdSet::default();
        indices.into_iter().for_each(|index| set.insert(index));
        set
    }
}
