//! What a snapshot keeps of a column: each page's values with no gaps, in the order of their entities' indices.

use tierra_jobs::Pool;

use super::Column;
use crate::base::id::{IdSet, PageMask, split};

/// With more insertions and removals than this in a page, copying all of it is quicker.
const EDITS_PER_COPY: usize = 16;
/// The same for values that own memory, whose clones miss the cache.
const EDITS_PER_DEEP_COPY: usize = 256;

/// About how long copying takes, for a value that owns memory and for plain bytes.
const NANOS_PER_DEEP_COPY: usize = 10;
const BYTES_PER_NANO: usize = 8;

pub(crate) struct ColumnCopy<T> {
    pages: Vec<Option<Box<Page<T>>>>,
}

struct Page<T> {
    mask: PageMask,
    values: Vec<T>,
}

impl<T> Page<T> {
    fn empty() -> Box<Self> {
        Box::new(Page { mask: PageMask::EMPTY, values: Vec::new() })
    }
}

impl<T> Default for ColumnCopy<T> {
    fn default() -> Self {
        ColumnCopy { pages: Vec::new() }
    }
}

impl<T> ColumnCopy<T> {
    pub fn is_empty(&self) -> bool {
        self.masks().all(|(_, mask)| mask.is_empty())
    }

    pub fn masks(&self) -> impl Iterator<Item = (usize, &PageMask)> {
        (0..self.pages.len()).filter_map(|number| Some((number, &self.page(number)?.mask)))
    }

    pub fn get(&self, index: u32) -> Option<&T> {
        let (number, at) = split(index);
        self.page(number)
            .filter(|page| page.mask.has(at))
            .map(|page| &page.values[page.mask.rank(at)])
    }

    pub fn get_mut(&mut self, index: u32) -> Option<&mut T> {
        let (number, at) = split(index);
        let Page { mask, values } = &mut **self.pages.get_mut(number)?.as_mut()?;
        mask.has(at).then(|| &mut values[mask.rank(at)])
    }

    pub fn insert(&mut self, index: u32, value: T) {
        let (number, at) = split(index);
        let Page { mask, values } = self.page_mut(number);
        match mask.has(at) {
            true => values[mask.rank(at)] = value,
            false => values.insert(mask.rank(at), value),
        }
        mask.set(at, true);
    }

    /// Every index that has a value, ascending, with the value.
    pub fn iter(&self) -> impl Iterator<Item = (u32, &T)> {
        let pages = (0..self.pages.len()).filter_map(|number| Some((number, self.page(number)?)));
        pages.flat_map(|(number, page)| page.mask.indices(number).zip(&page.values))
    }

    pub fn values_mut(&mut self) -> impl Iterator<Item = &mut T> {
        self.pages.iter_mut().flatten().flat_map(|page| &mut page.values)
    }

    fn page(&self, number: usize) -> Option<&Page<T>> {
        self.pages.get(number)?.as_deref()
    }

    fn page_mut(&mut self, number: usize) -> &mut Page<T> {
        self.pages.resize_with(self.pages.len().max(number + 1), || None);
        self.pages[number].get_or_insert_with(Page::empty)
    }
}

impl<T: Clone + Send + Sync> ColumnCopy<T> {
    /// Makes it a copy of the own values of `live`, given that they differ only at the indices in `changed`,
    /// which is sorted.
    pub fn capture(&mut self, live: &Column<T>, changed: &IdSet, pool: &Pool) {
        if changed.is_untouched() {
            return;
        }
        self.pages.resize_with(self.pages.len().max(live.values.page_count()), || None);
        let nanos = changed.len()
            * if std::mem::needs_drop::<T>() {
                NANOS_PER_DEEP_COPY
            } else {
                size_of::<T>() / BYTES_PER_NANO
            };
        pool.for_each_if_worth(
            nanos,
            changed.zip_pages(&mut self.pages),
            |(number, changed, page)| {
                let wanted = live.presence.mask(number);
                let held = page.as_ref().map_or(PageMask::EMPTY, |page| page.mask);
                if changed.and(&wanted.or(&held)).is_empty() {
                    return;
                }
                let (Page { mask, values }, source) =
                    (&mut **page.get_or_insert_with(Page::empty), live.values.reader(number));
                let own =
                    |at| source.as_ref().and_then(|page| page.own(at)).expect("its mask has it");
                let (toggled, most) = (
                    wanted.differences(&held),
                    if std::mem::needs_drop::<T>() { EDITS_PER_DEEP_COPY } else { EDITS_PER_COPY },
                );
                *mask = *wanted;
                if toggled.count() <= most && !wanted.without(changed).is_empty() {
                    for at in toggled.places() {
                        match wanted.has(at) {
                            true => values.insert(wanted.rank(at), own(at).clone()),
                            false => drop(values.remove(wanted.rank(at))),
                        }
                    }
                    let rewritten = wanted.ranked(changed.without(&toggled));
                    rewritten.for_each(|(at, rank)| values[rank].clone_from(own(at)));
                } else if let Some(plain) =
                    source.as_ref().map_or(Some(&[][..]), |page| page.plain())
                {
                    plain.clone_into(values);
                } else {
                    let mut places = wanted.places();
                    values.truncate(wanted.count());
                    values
                        .iter_mut()
                        .zip(&mut places)
                        .for_each(|(value, at)| value.clone_from(own(at)));
                    values.extend(places.map(|at| own(at).clone()));
                }
            },
        );
    }

    /// The reverse of [`ColumnCopy::capture`].
    pub fn restore(&self, live: &mut Column<T>, changed: &IdSet) {
        for (number, changed) in changed.pages() {
            let (mask, values) =
                self.page(number).map_or((&PageMask::EMPTY, &[][..]), |it| (&it.mask, &it.values));
            live.restore_page(number, (mask, values), changed);
        }
    }
}
