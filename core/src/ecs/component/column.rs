//! A column holds the values of one component type, page by page, with no gaps and in the order of
//! their entities' indices. That order depends on the ids alone, so it is the same after any edits,
//! rollback or load.

use std::any::Any;

use tierra_jobs::Pool;

use super::{Presence, PresencePage, SharedPage, SharedValues};
use crate::base::id::{Audience, Entity, ID_PAGE, IdSet, Journal, PageMask, split};

/// About how long it takes to remove values from a full page.
const NANOS_PER_PAGE: usize = 790;
/// With more insertions and removals than this in a page, copying all of it is quicker.
const EDITS_PER_COPY: usize = 16;
/// The same for values that own memory, whose clones miss the cache.
const EDITS_PER_DEEP_COPY: usize = 256;
/// With more removals than this in a page, one pass over all of it is quicker.
const REMOVALS_PER_PASS: usize = 16;

pub(crate) struct Column<T> {
    pub presence: Presence,
    pub values: Values<T>,
    /// Hears of writes, insertions and removals.
    journal: Journal,
    /// Hears of insertions and removals, and of all that a restore replaces.
    presence_journal: Journal,
    /// Queries note their writes in each page's `written`. Those up to this revision have been
    /// passed on to the journal.
    journaled: u64,
    /// Values that were [set aside](AnyColumn::set_aside), each with its key and its index.
    aside: Vec<(Entity, u32, T)>,
}

/// What is to become of something that was set aside.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Fate {
    Wait,
    Return,
    Drop,
}

/// The part of a column that a query borrows exclusively.
pub(crate) struct Values<T> {
    pub pages: Vec<ValuePage<T>>,
    /// Counts the occasions on which a value may have changed.
    pub revision: u64,
}

pub struct ValuePage<T> {
    pub(crate) values: Vec<T>,
    /// 1 for each place that a query has written, until the journal is told.
    pub(crate) written: Option<Box<[u8; ID_PAGE]>>,
    pub(crate) revision: u64,
    pub(crate) shared: Option<Box<SharedPage<T>>>,
}

impl<T> Default for Column<T> {
    fn default() -> Self {
        Column {
            presence: Presence::default(),
            values: Values { pages: Vec::new(), revision: 0 },
            journal: Journal::default(),
            presence_journal: Journal::default(),
            journaled: 0,
            aside: Vec::new(),
        }
    }
}

impl<T> Column<T> {
    #[inline]
    pub fn is_empty(&self) -> bool {
        !self.presence.has_holders()
    }

    #[inline(always)]
    pub fn get(&self, index: u32) -> Option<&T> {
        let (page, at) = split(index);
        let places = self.presence.page(page)?;
        match places.mask.has(at) {
            true => Some(&self.values.pages[page].values[places.rank(at)]),
            false if places.sharers().has(at) => self.values.pages[page].shared.as_ref()?.get(at),
            false => None,
        }
    }

    /// The value that the entity's template has for it, whether or not its own hides that.
    #[inline]
    pub fn shared(&self, index: u32) -> Option<&T> {
        let (page, at) = split(index);
        self.presence.page(page).filter(|places| places.sharers().has(at))?;
        self.values.pages[page].shared.as_ref()?.values.get(at)
    }

    /// Counts as a change.
    #[inline]
    pub fn get_mut(&mut self, index: u32) -> Option<&mut T> {
        let (page, position) = self.presence.locate(index).or_else(|| self.unshare(index))?;
        self.journal.record(index);
        Some(&mut self.edit_page(page)[position])
    }

    #[inline]
    pub fn insert(&mut self, index: u32, value: T) -> Option<T> {
        if let Some(old) = self.get_mut(index) {
            return Some(std::mem::replace(old, value));
        }
        self.add_own(index, value);
        self.journal.record(index);
        self.presence_journal.record(index);
        None
    }

    /// The caller must also tell the hierarchy if this takes a shared value away.
    pub fn remove(&mut self, index: u32) -> Option<T> {
        let (page, position) = self.presence.locate(index).or_else(|| self.unshare(index))?;
        if self.shared(index).is_some() {
            let sharers = self.presence.page(page)?.sharers();
            self.presence.set_sharers(page, sharers.without(&PageMask::of([split(index).1])));
        }
        self.presence.toggle(index, false);
        self.journal.record(index);
        self.presence_journal.record(index);
        Some(self.edit_page(page).remove(position))
    }

    /// Says which places of a page have values from a template, and where those are. `changed` are
    /// the places whose entities may be others than at the last call.
    pub fn share(
        &mut self,
        page: usize,
        sharers: PageMask,
        changed: &PageMask,
        values: impl FnOnce() -> SharedValues<T>,
    ) {
        let before = self.presence.page(page).map_or(PageMask::EMPTY, |it| *it.sharers());
        let affected = before.differences(&sharers).or(&sharers.and(changed));
        if affected.is_empty() {
            return;
        }
        self.edit_page(page);
        self.keep_written_copies(page);
        self.presence.set_sharers(page, sharers);
        let shared = &mut self.values.pages[page].shared;
        match shared {
            _ if sharers.is_empty() => *shared = None,
            // An entity that stays keeps the page to its template.
            Some(_) if !before.and(&sharers).without(changed).is_empty() => {}
            _ => *shared = Some(Box::new(SharedPage { values: values(), copies: Vec::new() })),
        }
        self.journal.record_page(page, &affected);
        self.presence_journal.record_page(page, &affected);
    }

    /// Gives an entity a copy of the value that it shares, if it does, and says where that is.
    #[inline]
    fn unshare(&mut self, index: u32) -> Option<(usize, usize)> {
        let (page, at) = split(index);
        self.shared(index)?;
        self.keep_written_copies(page);
        if self.presence.locate(index).is_none() {
            let values = &self.values.pages[page].shared.as_ref()?.values;
            self.add_own(index, (values.clone)(values.get(at)?));
        }
        self.presence.locate(index)
    }

    /// Makes own values of the copies that queries have written, and drops the others.
    #[inline(never)]
    fn keep_written_copies(&mut self, page: usize) {
        let Some(shared) = &mut self.values.pages[page].shared else { return };
        let mut copies = std::mem::take(&mut shared.copies);
        for (at, value) in copies.drain(..) {
            if self.values.pages[page].written.as_ref().is_some_and(|written| written[at] != 0) {
                self.add_own((page * ID_PAGE + at) as u32, value);
            }
        }
        self.values.pages[page].shared.as_mut().expect("found above").copies = copies;
    }

    #[inline]
    fn add_own(&mut self, index: u32, value: T) {
        let position = self.presence.toggle(index, true);
        self.edit_page(split(index).0).insert(position, value);
    }

    /// Tells those who draw or mirror a value, but no system and no snapshot, that it may look otherwise.
    pub fn redraw(&mut self, index: u32) {
        if self.presence.holds(index) {
            self.edit_page(split(index).0);
            self.journal.record_for_mirrors(index);
        }
    }

    /// Every index that has a value of its own, ascending, with the value.
    pub fn iter(&self) -> impl Iterator<Item = (u32, &T)> {
        let masks = self.presence.masks();
        masks.flat_map(|(page, mask)| mask.indices(page).zip(&self.values.pages[page].values))
    }

    #[inline]
    fn edit_page(&mut self, number: usize) -> &mut Vec<T> {
        let Values { pages, revision } = &mut self.values;
        if pages.len() <= number {
            let empty =
                || ValuePage { values: Vec::new(), written: None, revision: 0, shared: None };
            pages.resize_with(number + 1, empty);
        }
        *revision += 1;
        pages[number].revision = *revision;
        &mut pages[number].values
    }
}

impl<T: Clone> Column<T> {
    /// Makes this column's own values those of `source`, given that they differ
    /// only at the indices in `changed`.
    pub fn copy_from(&mut self, source: &Column<T>, changed: &IdSet) {
        for (page, changed) in changed.pages() {
            let (wanted, held) = (*source.presence.mask(page), *self.presence.mask(page));
            let changed = changed.and(&wanted.or(&held));
            if changed.is_empty() {
                continue;
            }
            let from = source.values.pages.get(page).map_or(&[][..], |page| &page.values);
            let toggled = wanted.differences(&held);
            let most =
                if std::mem::needs_drop::<T>() { EDITS_PER_DEEP_COPY } else { EDITS_PER_COPY };
            if toggled.count() > most || wanted.without(&changed).is_empty() {
                self.presence.set_mask(page, wanted);
                from.clone_into(self.edit_page(page));
            } else {
                self.copy_some(source, page, &toggled, &changed.and(&wanted).without(&toggled));
            }
            self.journal.record_page(page, &changed);
            self.presence_journal.record_page(page, &changed);
        }
    }

    fn copy_some(
        &mut self,
        source: &Column<T>,
        page: usize,
        toggled: &PageMask,
        rewritten: &PageMask,
    ) {
        for index in toggled.indices(page) {
            if let Some((_, position)) = source.presence.locate(index) {
                self.add_own(index, source.values.pages[page].values[position].clone());
            } else {
                let position = self.presence.toggle(index, false);
                self.edit_page(page).remove(position);
            }
        }
        if let Some(places) = source.presence.page(page) {
            let (to, from) = (self.edit_page(page), &source.values.pages[page].values);
            rewritten.places().map(|at| places.rank(at)).for_each(|i| to[i].clone_from(&from[i]));
        }
    }
}

/// A column of any type.
pub(crate) trait AnyColumn: Any + Send + Sync {
    fn type_name(&self) -> &'static str;
    fn presence(&self) -> &Presence;
    /// The presence, and the [`Values`].
    fn parts_mut(&mut self) -> (&Presence, &mut (dyn Any + Send + Sync));
    fn get_any(&self, index: u32) -> Option<&dyn Any>;
    fn get_any_mut(&mut self, index: u32) -> Option<&mut dyn Any>;
    /// The journal, brought up to date.
    fn journal(&mut self) -> &mut Journal;
    fn presence_journal(&mut self) -> &mut Journal;
    fn add_reader(&mut self, audience: Audience) -> usize;
    /// Drops the values of `dead`, which is sorted.
    fn remove_all(&mut self, dead: &IdSet, pool: &Pool);
    /// Removes the values of `leaving` but keeps them, in case a rollback brings their entities back.
    /// `key_of` gives the entity under which the value of an index is kept.
    fn set_aside(&mut self, leaving: &IdSet, key_of: &dyn Fn(u32) -> Entity);
    /// Deals with the values that were set aside. One that returns does not replace a newer one.
    fn settle(&mut self, fate_of: &dyn Fn(Entity) -> Fate);
}

impl<T: Send + Sync + 'static> AnyColumn for Column<T> {
    fn type_name(&self) -> &'static str {
        std::any::type_name::<T>()
    }

    fn presence(&self) -> &Presence {
        &self.presence
    }

    fn parts_mut(&mut self) -> (&Presence, &mut (dyn Any + Send + Sync)) {
        (&self.presence, &mut self.values)
    }

    fn get_any(&self, index: u32) -> Option<&dyn Any> {
        Some(self.get(index)?)
    }

    fn get_any_mut(&mut self, index: u32) -> Option<&mut dyn Any> {
        Some(self.get_mut(index)?)
    }

    fn journal(&mut self) -> &mut Journal {
        let since = self.journaled;
        let pages = if since == self.values.revision { 0 } else { self.values.pages.len() };
        for number in 0..pages {
            let page = &self.values.pages[number];
            if page.revision > since && page.written.is_some() {
                self.keep_written_copies(number);
                let written = self.values.pages[number].written.as_mut().expect("checked above");
                self.journal.record_page(number, &PageMask::take_bytes(written));
            }
        }
        self.journaled = self.values.revision;
        &mut self.journal
    }

    fn presence_journal(&mut self) -> &mut Journal {
        &mut self.presence_journal
    }

    fn add_reader(&mut self, audience: Audience) -> usize {
        self.journal();
        self.journal.add_reader(audience, self.presence.all_holders())
    }

    fn remove_all(&mut self, dead: &IdSet, pool: &Pool) {
        if self.presence.len() == 0 {
            return;
        }
        let (presence, Values { pages, revision }) = (&self.presence, &mut self.values);
        *revision += 1;
        let remove = |(number, dead, page): (usize, &PageMask, &mut ValuePage<T>)| {
            let Some(places) = presence.page(number) else { return };
            let lost = places.mask.and(dead);
            if !lost.is_empty() {
                take_places(&mut page.values, places, &lost, drop);
                page.revision = *revision;
            }
        };
        let nanos = dead.pages().len().min(presence.len() / ID_PAGE) * NANOS_PER_PAGE;
        pool.for_each_if_worth(nanos, dead.zip_pages(pages), remove);

        for (number, dead) in dead.pages() {
            let held = *self.presence.mask(number);
            let lost = held.and(dead);
            if !lost.is_empty() {
                self.presence.set_mask(number, held.without(dead));
                self.journal.record_page(number, &lost);
                self.presence_journal.record_page(number, &lost);
            }
        }
    }

    fn set_aside(&mut self, leaving: &IdSet, key_of: &dyn Fn(u32) -> Entity) {
        for (number, leaving) in leaving.pages() {
            if self.values.pages.get(number).is_some_and(|page| page.shared.is_some()) {
                self.keep_written_copies(number);
            }
            let Some(places) = self.presence.page(number) else { continue };
            let (held, lost) = (places.mask, places.mask.and(leaving));
            if lost.is_empty() {
                continue;
            }
            let (mut indices, values) =
                (lost.indices(number), &mut self.values.pages[number].values);
            take_places(values, places, &lost, |value| {
                let index = indices.next().expect("one for each position");
                self.aside.push((key_of(index), index, value));
            });
            self.edit_page(number);
            self.presence.set_mask(number, held.without(&lost));
            self.journal.record_page(number, &lost);
            self.presence_journal.record_page(number, &lost);
        }
    }

    fn settle(&mut self, fate_of: &dyn Fn(Entity) -> Fate) {
        let mut aside = std::mem::take(&mut self.aside);
        for (key, index, value) in aside.extract_if(.., |(key, ..)| fate_of(*key) != Fate::Wait) {
            if fate_of(key) == Fate::Return && self.presence.locate(index).is_none() {
                self.insert(index, value);
            }
        }
        self.aside = aside;
    }
}

/// Removes the values of the places `lost` and hands them to `take`, in order.
fn take_places<T>(values: &mut Vec<T>, page: &PresencePage, lost: &PageMask, take: impl FnMut(T)) {
    let mut positions = lost.places().map(|at| page.rank(at)).peekable();
    if lost.count() <= REMOVALS_PER_PASS {
        return positions.enumerate().map(|(gone, at)| values.remove(at - gone)).for_each(take);
    }
    let Some(&first) = positions.peek() else { return };
    let mut next = first..;
    let is_listed = |_: &mut T| {
        let position = next.next();
        positions.next_if(|&listed| Some(listed) == position).is_some()
    };
    values.extract_if(first.., is_listed).for_each(take);
}
