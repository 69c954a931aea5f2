use super::{Mask, split};

/// A set of entity indices. Clearing and walking it cost the pages it has touched, and it keeps its
/// memory. Pages come in the order first touched, so no result may depend on that order.
#[derive(Debug, Default)]
pub(crate) struct IdSet {
    /// For each page, one more than its position in `masks`, or 0.
    positions: Vec<u32>,
    masks: Vec<(usize, Mask)>,
}

impl IdSet {
    /// Whether nothing was inserted since the set was last cleared.
    #[inline(always)]
    pub fn is_untouched(&self) -> bool {
        self.masks.is_empty()
    }

    pub fn len(&self) -> usize {
        self.masks.iter().map(|(_, mask)| mask.count()).sum()
    }

    #[inline(always)]
    pub fn page(&self, page: usize) -> &Mask {
        match self.positions.get(page) {
            Some(&position @ 1..) => &self.masks[position as usize - 1].1,
            _ => &Mask::EMPTY,
        }
    }

    #[inline(always)]
    pub fn contains(&self, index: u32) -> bool {
        let (page, at) = split(index);
        self.page(page).has(at)
    }

    #[inline]
    pub fn insert(&mut self, index: u32) {
        let (page, at) = split(index);
        self.page_mut(page).set(at, true);
    }

    #[inline]
    pub fn set(&mut self, index: u32, member: bool) {
        let (page, at) = split(index);
        if self.page(page).has(at) != member {
            self.page_mut(page).set(at, member);
        }
    }

    #[inline]
    pub fn insert_page(&mut self, page: usize, added: &Mask) {
        if !added.is_empty() {
            let mask = self.page_mut(page);
            *mask = mask.or(added);
        }
    }

    pub fn insert_all(&mut self, other: &IdSet) {
        other.pages().for_each(|(page, mask)| self.insert_page(page, mask));
    }

    pub fn remove_all(&mut self, other: &IdSet) {
        for (page, removed) in other.pages() {
            if let Some(&position @ 1..) = self.positions.get(page) {
                let mask = &mut self.masks[position as usize - 1].1;
                *mask = mask.without(removed);
            }
        }
    }

    /// Keeps of each page only what `allowed` gives for it.
    pub fn restrict<'a>(&mut self, allowed: impl Fn(usize) -> &'a Mask) {
        self.masks.iter_mut().for_each(|(page, mask)| *mask = mask.and(allowed(*page)));
    }

    pub fn copy_from(&mut self, other: &IdSet) {
        self.clear();
        self.insert_all(other);
    }

    pub fn clear(&mut self) {
        for (page, _) in self.masks.drain(..) {
            self.positions[page] = 0;
        }
    }

    pub fn pages(&self) -> impl ExactSizeIterator<Item = (usize, &Mask)> {
        self.masks.iter().map(|(page, mask)| (*page, mask))
    }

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
    pub fn zip_pages<'a, P>(
        &'a self,
        table: &'a mut [P],
    ) -> impl Iterator<Item = (usize, &'a Mask, &'a mut P)> {
        let (mut entries, mut passed) = (table.iter_mut(), 0);
        self.pages().map_while(move |(page, mask)| {
            let entry = entries.nth(page - passed)?;
            passed = page + 1;
            Some((page, mask, entry))
        })
    }

    #[inline]
    fn page_mut(&mut self, page: usize) -> &mut Mask {
        if self.positions.len() <= page {
            self.positions.resize(page + 1, 0);
        }
        if self.positions[page] == 0 {
            self.masks.push((page, Mask::EMPTY));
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
