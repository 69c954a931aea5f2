//! A column holds the values of one component type, and tells its journals what happens to them.

use std::any::Any;

use tierra_jobs::{Pool, bumpalo::Bump};

use super::{
    Presence, SharedPage, SharedValues, may_be_shared,
    values::{PageWriter, Spot, ValuePage, Values},
};
use crate::base::id::{Audience, Entity, ID_PAGE, IdSet, Journal, PageMask, split};

/// About how long it takes to remove values from a full page.
const NANOS_PER_PAGE: usize = 790;

/// Removals from fewer pages than this are not worth requesting.
const LEAST_SCATTERED: usize = 8;
const MOVES_PER_REQUEST: usize = 256;
/// About how long it takes to insert a small value.
const NANOS_PER_INSERTION: usize = 5;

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
    /// Those on their way to a table, each with its index and that table. Kept for its memory.
    moving: Vec<(u32, u16, T)>,
}

/// What is to become of something that was set aside.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Fate {
    Wait,
    Return,
    Drop,
}

impl<T> Default for Column<T> {
    fn default() -> Self {
        Column {
            presence: Presence::default(),
            values: Values::default(),
            journal: Journal::default(),
            presence_journal: Journal::default(),
            journaled: 0,
            aside: Vec::new(),
            moving: Vec::new(),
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
        let (number, at) = split(index);
        let shared = || {
            self.values
                .page(number)?
                .shared
                .as_ref()
                .filter(|_| self.presence.holds(index))?
                .get(at)
        };
        self.values.own(number, at).or_else(shared)
    }

    /// The value that the entity's template has for it, whether or not its own hides that.
    #[inline]
    pub fn shared(&self, index: u32) -> Option<&T> {
        let (page, at) = split(index);
        let shared = self.values.page(page)?.shared.as_ref()?;
        self.presence.page(page).filter(|places| places.sharers().has(at))?;
        shared.values.get(at)
    }

    /// Counts as a change.
    #[inline]
    pub fn get_mut(&mut self, index: u32) -> Option<&mut T> {
        if !self.presence.owns(index) {
            self.unshare(index)?;
        }
        self.journal.record(index);
        self.values.edit_page(split(index).0);
        self.values.get_mut(index)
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
    #[inline]
    pub fn remove(&mut self, index: u32) -> Option<T> {
        let (page, at) = split(index);
        if !self.presence.owns(index) {
            self.unshare(index)?;
        }
        if self.shared(index).is_some() {
            let sharers = self.presence.page(page)?.sharers();
            self.presence.set_sharers(page, sharers.without(&PageMask::of([at])));
        }
        self.presence.toggle(index, false);
        self.journal.record(index);
        self.presence_journal.record(index);
        self.values.edit_page(page);
        Some(self.values.remove(index))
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
        self.values.edit_page(page);
        self.keep_written_copies(page);
        self.presence.set_sharers(page, sharers);
        let shared = &mut self.values.pages_mut()[page].shared;
        match shared {
            _ if sharers.is_empty() => *shared = None,
            // An entity that stays keeps the page to its template.
            Some(_) if !before.and(&sharers).without(changed).is_empty() => {}
            _ => *shared = Some(Box::new(SharedPage { values: values(), copies: Vec::new() })),
        }
        self.record_arrivals(page, &affected);
    }

    /// Gives an entity a copy of the value that it shares, if it does.
    #[inline]
    fn unshare(&mut self, index: u32) -> Option<()> {
        let (page, at) = split(index);
        self.shared(index)?;
        self.keep_written_copies(page);
        if !self.presence.owns(index) {
            let values = &self.values.page(page)?.shared.as_ref()?.values;
            self.add_own(index, (values.clone)(values.get(at)?));
        }
        Some(())
    }

    /// Makes own values of the copies that queries have written, and drops the others.
    #[inline(never)]
    fn keep_written_copies(&mut self, page: usize) {
        let Some(shared) = &mut self.values.pages_mut()[page].shared else { return };
        let mut copies = std::mem::take(&mut shared.copies);
        for (at, value) in copies.drain(..) {
            if self.values.pages_mut()[page]
                .written
                .as_ref()
                .is_some_and(|written| written[at] != 0)
            {
                self.add_own((page * ID_PAGE + at) as u32, value);
            }
        }
        self.values.pages_mut()[page].shared.as_mut().expect("found above").copies = copies;
    }

    #[inline]
    fn add_own(&mut self, index: u32, value: T) {
        self.presence.toggle(index, true);
        self.values.edit_page(split(index).0).add(split(index).1, value);
    }

    /// Tells both journals that these places have gained or lost values.
    #[inline]
    fn record_arrivals(&mut self, page: usize, places: &PageMask) {
        self.journal.record_page(page, places);
        self.presence_journal.record_page(page, places);
    }

    /// Tells those who draw or mirror a value, but no system and no snapshot, that it may look otherwise.
    pub fn redraw(&mut self, index: u32) {
        if self.presence.holds(index) {
            self.values.edit_page(split(index).0);
            self.journal.record_for_mirrors(index);
        }
    }

    /// Every index that has a value of its own, ascending, with the value.
    pub fn iter(&self) -> impl Iterator<Item = (u32, &T)> {
        let indices = self.presence.masks().flat_map(|(page, mask)| mask.indices(page));
        indices.filter_map(|index| Some((index, self.get(index)?)))
    }
}

impl<T: Send + Sync> Column<T> {
    /// [`Column::insert`] for many indices, which ascend, with a job for each page. It empties the list.
    pub fn insert_all(&mut self, list: &mut Vec<Listed<T>>, pool: &Pool) {
        let is_shared = |number| self.values.page(number).is_some_and(|page| page.shared.is_some());
        if by_page(list).any(|(number, _)| is_shared(number)) {
            return list
                .drain(..)
                .for_each(|(index, value)| drop(value.map(|it| self.insert(index, it))));
        }
        let nanos = list.len() * (NANOS_PER_INSERTION + size_of::<T>() / 16);
        let replaces =
            |number, own: &[Listed<T>]| !self.presence.mask(number).and(&places_of(own)).is_empty();
        if by_page(list).any(|(number, own)| replaces(number, own)) {
            let (count, mut writer) = (self.values.page_count(), self.values.writer());
            let jobs = by_page(list).filter(|&(number, _)| number < count);
            let jobs = jobs.map(|(number, own)| (writer.page(number).0, own));
            pool.for_each_if_worth(nanos, jobs, |(mut page, own)| {
                for (index, new) in own {
                    if let (Some(old), _) = page.own(split(*index).1) {
                        *old = new.take().expect("each is taken once");
                    }
                }
            });
        }
        for (number, own) in by_page(list) {
            let places = places_of(own);
            let added = places.without(self.presence.mask(number));
            self.values.edit_page(number);
            self.presence.toggle_all(number, &added, added.count(), true);
            self.journal.record_page(number, &places);
            self.presence_journal.record_page(number, &added);
        }
        let (mut pages, mut passed) = (self.values.pages_mut().iter_mut(), 0);
        let jobs = by_page(list).map(|(number, own)| {
            let skipped = number - std::mem::replace(&mut passed, number + 1);
            (pages.nth(skipped).expect("made above"), own)
        });
        pool.for_each_if_worth(nanos, jobs, |(page, own)| page.add_all(own));
        list.clear();
    }
}

/// An entity's index with its new value, until a job has taken that.
pub(super) type Listed<T> = (u32, Option<T>);

/// Cuts a list whose indices ascend where the pages end.
fn by_page<T>(mut list: &mut [Listed<T>]) -> impl Iterator<Item = (usize, &mut [Listed<T>])> {
    std::iter::from_fn(move || {
        let number = split(list.first()?.0).0;
        let len =
            list[..ID_PAGE.min(list.len())].partition_point(|&(index, _)| split(index).0 == number);
        Some((number, list.split_off_mut(..len)?))
    })
}

fn places_of<T>(own: &[Listed<T>]) -> PageMask {
    let [first, last] = [0, own.len() - 1].map(|position| split(own[position].0).1);
    match last - first + 1 == own.len() {
        true => PageMask::run(first, own.len()),
        false => PageMask::of(own.iter().map(|&(index, _)| split(index).1)),
    }
}

impl<T: Clone> Column<T> {
    /// Makes `values` the own values of the places `wanted` of a page, and leaves it no others, given that
    /// only the places `changed` differ.
    pub(super) fn restore_page(
        &mut self,
        number: usize,
        (wanted, values): (&PageMask, &[T]),
        changed: &PageMask,
    ) {
        let held = *self.presence.mask(number);
        let changed = changed.and(&wanted.or(&held));
        if changed.is_empty() {
            return;
        }
        let (lost, gained) = (held.without(wanted), wanted.without(&held));
        let is_whole =
            wanted.without(&changed).is_empty() && *wanted == PageMask::run(0, values.len());
        if let Some(plain) = self.values.edit_page(number).plain_mut().filter(|_| is_whole) {
            values.clone_into(plain);
        } else {
            lost.indices(number).for_each(|index| drop(self.values.remove(index)));
            for (at, rank) in wanted.ranked(changed.or(&gained)) {
                match self.values.get_mut((number * ID_PAGE + at) as u32) {
                    Some(value) => value.clone_from(&values[rank]),
                    None => self.values.pages_mut()[number].add(at, values[rank].clone()),
                }
            }
        }
        for (toggled, is_present) in [(lost, false), (gained, true)] {
            if !toggled.is_empty() {
                self.presence.toggle_all(number, &toggled, toggled.count(), is_present);
            }
        }
        self.record_arrivals(number, &changed);
    }
}

/// One page of a column of any type.
pub(crate) trait AnyPage: Send {
    /// The value of a place, after any earlier one. It counts as changed.
    fn value(&mut self, at: usize) -> Option<&mut dyn Any>;
}

impl<T: Send + Sync + 'static> AnyPage for PageWriter<'_, T> {
    fn value(&mut self, at: usize) -> Option<&mut dyn Any> {
        Some(self.lend(at)?.into_written())
    }
}

/// A column of any type.
pub(crate) trait AnyColumn: Any + Send + Sync {
    fn type_name(&self) -> &'static str;
    fn presence(&self) -> &Presence;
    fn presence_mut(&mut self) -> &mut Presence;
    /// The presence, and the [`Values`].
    fn parts_mut(&mut self) -> (&Presence, &mut (dyn Any + Send + Sync));
    fn get_any(&self, index: u32) -> Option<&dyn Any>;
    fn get_any_mut(&mut self, index: u32) -> Option<&mut dyn Any>;
    /// The journal, brought up to date.
    fn journal(&mut self) -> &mut Journal;
    fn presence_journal(&mut self) -> &mut Journal;
    fn add_reader(&mut self, audience: Audience) -> usize;
    /// Lends `visit` each of the ascending `pages`, up to the last that it has, for jobs to edit their own values.
    fn lend_pages<'a>(
        &'a mut self,
        pages: &mut dyn Iterator<Item = usize>,
        arena: &'a Bump,
        visit: &mut dyn FnMut(&'a mut dyn AnyPage),
    );
    /// Drops the values of `dead`, which is sorted.
    fn remove_all(&mut self, dead: &IdSet, pool: &Pool);
    /// Removes the values of `leaving` but keeps them, in case a rollback brings their entities back.
    /// `key_of` gives the entity under which the value of an index is kept.
    fn set_aside(&mut self, leaving: &IdSet, key_of: &dyn Fn(u32) -> Entity);
    /// Deals with the values that were set aside. One that returns does not replace a newer one.
    fn settle(&mut self, fate_of: &dyn Fn(Entity) -> Fate);

    fn can_be_packed(&self) -> bool;
    /// Takes out those values that it has of `moves`, which are indices with tables, and then appends them to
    /// those tables. Adds to `disturbed` the rows that have been refilled since the last time.
    fn repack(&mut self, moves: &[(u32, u16)], disturbed: &mut Vec<Spot>);
    /// Frees what packing a whole world has left unused.
    fn shrink(&mut self);
    /// These do what the methods of [`Values`] do.
    fn rows(&self, table: usize) -> usize;
    fn owner(&self, spot: Spot) -> Option<u32>;
    fn bring(&mut self, index: u32, to: Spot);
}

impl<T: Send + Sync + 'static> AnyColumn for Column<T> {
    fn type_name(&self) -> &'static str {
        std::any::type_name::<T>()
    }

    fn presence(&self) -> &Presence {
        &self.presence
    }

    fn presence_mut(&mut self) -> &mut Presence {
        &mut self.presence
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
        if since != self.values.revision {
            self.values.spread_writes(self.journal.has_readers());
            for number in 0..self.values.page_count() {
                let page = &self.values.pages_mut()[number];
                if page.revision > since && page.written.is_some() {
                    self.keep_written_copies(number);
                    let written =
                        self.values.pages_mut()[number].written.as_mut().expect("checked above");
                    self.journal.record_page(number, &PageMask::take_bytes(written));
                }
            }
            self.journaled = self.values.revision;
        }
        &mut self.journal
    }

    fn presence_journal(&mut self) -> &mut Journal {
        &mut self.presence_journal
    }

    fn add_reader(&mut self, audience: Audience) -> usize {
        self.journal();
        self.journal.add_reader(audience, self.presence.all_holders())
    }

    fn lend_pages<'a>(
        &'a mut self,
        pages: &mut dyn Iterator<Item = usize>,
        arena: &'a Bump,
        visit: &mut dyn FnMut(&'a mut dyn AnyPage),
    ) {
        let (count, mut writer) = (self.values.page_count(), self.values.writer());
        pages
            .take_while(|&number| number < count)
            .for_each(|number| visit(arena.alloc(writer.page(number).0)));
    }

    fn remove_all(&mut self, dead: &IdSet, pool: &Pool) {
        if self.presence.len() == 0 {
            return;
        }
        // Those of a crowd that thins out are far apart.
        if dead.pages().len() >= LEAST_SCATTERED && dead.len() < dead.pages().len() * ID_PAGE / 16 {
            let lost = |(page, dead)| self.presence.mask(page).and(dead).indices(page);
            self.values.request_removals(dead.pages().flat_map(lost));
        }
        if self.values.has_tables() {
            for (number, dead) in dead.pages() {
                self.presence
                    .mask(number)
                    .and(dead)
                    .indices(number)
                    .for_each(|index| drop(self.remove(index)));
            }
            return;
        }
        let presence = &self.presence;
        let remove = |(number, dead, page): (usize, &PageMask, &mut ValuePage<T>)| {
            let lost = presence.mask(number).and(dead);
            if !lost.is_empty() {
                page.drop_loose(&lost);
            }
        };
        let nanos = dead.pages().len().min(presence.len() / ID_PAGE) * NANOS_PER_PAGE;
        pool.for_each_if_worth(nanos, dead.zip_pages(self.values.pages_mut()), remove);
        for (number, dead) in dead.pages() {
            let lost = self.presence.mask(number).and(dead);
            if !lost.is_empty() {
                self.values.edit_page(number);
                self.presence.toggle_all(number, &lost, lost.count(), false);
                self.record_arrivals(number, &lost);
            }
        }
    }

    fn set_aside(&mut self, leaving: &IdSet, key_of: &dyn Fn(u32) -> Entity) {
        for (number, leaving) in leaving.pages() {
            if self.values.page(number).is_some_and(|page| page.shared.is_some()) {
                self.keep_written_copies(number);
            }
            let lost = self.presence.mask(number).and(leaving);
            if !lost.is_empty() {
                self.aside.extend(
                    lost.indices(number)
                        .map(|index| (key_of(index), index, self.values.remove(index))),
                );
                self.values.edit_page(number);
                self.presence.toggle_all(number, &lost, lost.count(), false);
                self.record_arrivals(number, &lost);
            }
        }
    }

    fn settle(&mut self, fate_of: &dyn Fn(Entity) -> Fate) {
        let mut aside = std::mem::take(&mut self.aside);
        for (key, index, value) in aside.extract_if(.., |(key, ..)| fate_of(*key) != Fate::Wait) {
            if fate_of(key) == Fate::Return && !self.presence.owns(index) {
                self.insert(index, value);
            }
        }
        self.aside = aside;
    }

    fn can_be_packed(&self) -> bool {
        !may_be_shared::<T>()
    }

    fn repack(&mut self, moves: &[(u32, u16)], disturbed: &mut Vec<Spot>) {
        // A table that was written says so of those who are in it now.
        self.values.spread_writes(self.journal.has_readers());
        for moves in moves.chunks(MOVES_PER_REQUEST) {
            let own = moves.iter().filter(|&&(index, _)| self.presence.owns(index));
            self.values.request_removals(own.clone().map(|&(index, _)| index));
            self.moving
                .extend(own.map(|&(index, table)| (index, table, self.values.remove(index))));
        }
        self.moving
            .drain(..)
            .for_each(|(index, table, value)| self.values.pack(index, table.into(), value));
        self.values.take_disturbed(disturbed);
    }

    fn shrink(&mut self) {
        self.moving = Vec::new();
        self.values.shrink();
    }

    fn rows(&self, table: usize) -> usize {
        self.values.rows(table)
    }

    fn owner(&self, spot: Spot) -> Option<u32> {
        self.values.owner(spot)
    }

    fn bring(&mut self, index: u32, to: Spot) {
        self.values.bring(index, to);
    }
}
