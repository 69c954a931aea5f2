//! Where the values of one component type lie. Nothing here can be seen in a result.
//!
//! A value is *loose*, in a list of its page of ids, or *packed* in a table with those of other entities that have
//! the same types. Adding one appends it, and removing one moves the last of its list into the gap.
//!
//! **No two indices have the same spot.** Lending several values at once rests on that, so all that changes a
//! spot is in this module.
#![allow(unsafe_code)]

use std::{
    cell::UnsafeCell,
    marker::PhantomData,
    sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed},
};

use super::{Mut, SharedPage};
use crate::base::{
    id::{ID_PAGE, PageMask, bits, split},
    math::shared::{prefetch, prefetch_whole},
};

pub(super) const TABLE_ROWS: usize = 1 << 20;
/// Tables are numbered from 1 to below this.
pub(super) const TABLES: usize = (u32::MAX as usize) / TABLE_ROWS;
/// In place of a table's number.
pub(super) const LOOSE: usize = 0;

/// Fewer values of a page than this are not worth requesting.
const LEAST_REQUESTED: usize = 8;

/// A table, and a row of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Spot(u32);

impl Spot {
    /// In a table that never exists.
    const NONE: Spot = Spot(u32::MAX);

    #[inline(always)]
    fn new(table: usize, row: usize) -> Spot {
        assert!(table < TABLES && row < TABLE_ROWS);
        Spot((table * TABLE_ROWS + row) as u32)
    }

    #[inline(always)]
    pub(super) fn table(self) -> usize {
        self.0 as usize / TABLE_ROWS
    }

    #[inline(always)]
    fn row(self) -> usize {
        self.0 as usize % TABLE_ROWS
    }
}

type Spots = [Spot; ID_PAGE];

/// The spots of every plain page.
static PLAIN: Spots = {
    let (mut spots, mut at) = ([Spot::NONE; ID_PAGE], 0);
    while at < ID_PAGE {
        spots[at] = Spot(at as u32);
        at += 1;
    }
    spots
};

#[repr(transparent)]
struct Cell<T>(UnsafeCell<T>);

// SAFETY: a cell is written only through a `Writer`, which has its column to itself and lends each value once.
unsafe impl<T: Send + Sync> Sync for Cell<T> {}

struct Table<T> {
    cells: Vec<Cell<T>>,
    /// The index of each row's entity.
    owners: Vec<u32>,
    /// All of it has been lent to be written.
    is_written: AtomicBool,
}

struct Tables<T> {
    /// By number, so the first is empty.
    list: Vec<Table<T>>,
    /// That of the last query that was lent a whole table.
    revision: AtomicU64,
}

struct Map {
    spots: Spots,
    /// The place of each loose value.
    owners: Vec<u16>,
    /// The values were added in the order of their places, and none has moved.
    is_ordered: bool,
}

pub struct ValuePage<T> {
    loose: Vec<T>,
    /// Its first places have values, and no others do. Those are loose and in order, so it needs no map.
    is_plain: bool,
    /// Kept for its memory while the page is plain.
    map: Option<Box<Map>>,
    /// 1 for each place that a query has written, until the journal is told.
    pub(super) written: Option<Box<[u8; ID_PAGE]>>,
    pub(super) revision: u64,
    pub(super) shared: Option<Box<SharedPage<T>>>,
}

/// The part of a column that a query borrows exclusively.
pub struct Values<T> {
    pages: Vec<ValuePage<T>>,
    tables: Tables<T>,
    /// The rows into which a removal has moved another value, so that other columns may disagree there.
    disturbed: Vec<Spot>,
    /// Counts the occasions on which a value may have changed.
    pub(crate) revision: u64,
}

impl<T> ValuePage<T> {
    #[inline(always)]
    fn spots(&self) -> &Spots {
        self.map.as_ref().filter(|_| !self.is_plain).map_or(&PLAIN, |map| &map.spots)
    }

    #[inline]
    fn map(&mut self) -> &mut Map {
        #[cold]
        fn fill(map: &mut Map, len: usize) {
            map.spots[..len].copy_from_slice(&PLAIN[..len]);
            map.spots[len..].fill(Spot::NONE);
            map.owners.clear();
            map.owners.extend(0..len as u16);
            map.is_ordered = true;
        }

        let map = self.map.get_or_insert_with(|| {
            Box::new(Map { spots: PLAIN, owners: Vec::new(), is_ordered: true })
        });
        if std::mem::take(&mut self.is_plain) {
            fill(map, self.loose.len());
        }
        map
    }

    /// For a place that has no value.
    #[inline]
    pub(super) fn add(&mut self, at: usize, value: T) {
        let row = self.loose.len();
        if !self.is_plain || at != row {
            let map = self.map();
            map.spots[at] = Spot::new(LOOSE, row);
            map.is_ordered &= map.owners.last() < Some(&(at as u16));
            map.owners.push(at as u16);
        }
        self.loose.push(value);
    }

    /// [`ValuePage::add`] for each of some ascending indices that is given a value, which it takes.
    #[inline]
    pub(super) fn add_all(&mut self, list: &mut [(u32, Option<T>)]) {
        let [Some(first), Some(last)] = [list.first(), list.last()].map(|it| Some(split(it?.0).1))
        else {
            return;
        };
        // A plain page that is given its next places stays plain, and none of them had a value to replace.
        if self.is_plain && first == self.loose.len() && last - first + 1 == list.len() {
            return self
                .loose
                .extend(list.iter_mut().map(|(_, value)| value.take().expect("it is new")));
        }
        if self.loose.is_empty() {
            self.loose.reserve(list.len());
        }
        for (index, value) in list {
            value.take().into_iter().for_each(|value| self.add(split(*index).1, value));
        }
    }

    /// For a place that has a loose value.
    #[inline]
    fn remove(&mut self, at: usize) -> T {
        if self.is_plain && at + 1 == self.loose.len() {
            return self.loose.swap_remove(at);
        }
        let map = self.map();
        let spot = std::mem::replace(&mut map.spots[at], Spot::NONE);
        assert_eq!(spot.table(), LOOSE);
        map.is_ordered = false;
        map.owners.swap_remove(spot.row());
        if let Some(&moved) = map.owners.get(spot.row()) {
            map.spots[usize::from(moved)] = spot;
        }
        self.loose.swap_remove(spot.row())
    }

    /// Drops the values of the places `lost`. None of the page's values may be packed.
    pub(super) fn drop_loose(&mut self, lost: &PageMask) {
        if lost.count() < self.loose.len() {
            return lost.places().for_each(|at| drop(self.remove(at)));
        }
        self.is_plain = true;
        self.loose.clear();
    }

    /// All of its values, if they are those of its first places, in order.
    pub(super) fn plain(&self) -> Option<&[T]> {
        self.is_plain.then_some(&self.loose)
    }

    pub(super) fn plain_mut(&mut self) -> Option<&mut Vec<T>> {
        self.is_plain.then_some(&mut self.loose)
    }
}

impl<T> Default for Values<T> {
    fn default() -> Self {
        let tables = Tables { list: Vec::new(), revision: AtomicU64::new(0) };
        Values { pages: Vec::new(), tables, disturbed: Vec::new(), revision: 0 }
    }
}

impl<T> Values<T> {
    #[inline(always)]
    pub(crate) fn page_count(&self) -> usize {
        self.pages.len()
    }

    /// The revision at which a value of this page may last have changed.
    pub(crate) fn page_revision(&self, number: usize) -> u64 {
        let page = &self.pages[number];
        page.revision.max(if page.is_plain { 0 } else { self.tables.revision.load(Relaxed) })
    }

    #[inline(always)]
    pub(super) fn page(&self, number: usize) -> Option<&ValuePage<T>> {
        self.pages.get(number)
    }

    /// The pages, for jobs that each take their own. Their order must stay.
    pub(super) fn pages_mut(&mut self) -> &mut [ValuePage<T>] {
        &mut self.pages
    }

    /// Counts as a change.
    #[inline]
    pub(super) fn edit_page(&mut self, number: usize) -> &mut ValuePage<T> {
        if self.pages.len() <= number {
            self.pages.resize_with(number + 1, || ValuePage {
                loose: Vec::new(),
                is_plain: true,
                map: None,
                written: None,
                revision: 0,
                shared: None,
            });
        }
        self.revision += 1;
        self.pages[number].revision = self.revision;
        &mut self.pages[number]
    }

    #[inline(always)]
    pub(crate) fn reader(&self, number: usize) -> Option<PageReader<'_, T>> {
        let page = self.pages.get(number)?;
        Some(PageReader {
            page,
            spots: page.spots(),
            loose: &page.loose,
            tables: &self.tables.list,
        })
    }

    /// The value that a place has of its own.
    #[inline(always)]
    pub(crate) fn own(&self, number: usize, at: usize) -> Option<&T> {
        match self.pages.get(number)?.plain() {
            Some(values) => values.get(at),
            None => self.reader(number)?.own(at),
        }
    }

    /// See [`request`].
    #[inline]
    pub(crate) fn request(&self, matches: &PageMatches, word: usize) -> bool {
        let page = self.pages.get(matches.number);
        page.is_some_and(|page| request(page, &self.tables.list, matches, word))
    }

    /// Starts loading what removing the values of some indices touches. It takes two rounds, since the spots tell
    /// where the rest is.
    pub(super) fn request_removals(&self, indices: impl Iterator<Item = u32> + Clone) {
        let spots =
            indices.map(split).filter_map(|(number, at)| Some((self.pages.get(number)?, at)));
        spots.clone().for_each(|(page, at)| prefetch(&page.spots()[at]));
        for (page, at) in spots {
            let spot = page.spots()[at];
            match self.tables.list.get(spot.table()).filter(|_| spot.table() != LOOSE) {
                Some(table) => {
                    table.cells.get(spot.row()).inspect(|cell| prefetch_whole(*cell));
                    table.owners.get(spot.row()).inspect(|owner| prefetch(*owner));
                }
                None => {
                    page.loose.get(spot.row()).inspect(|value| prefetch_whole(*value));
                    page.map
                        .as_ref()
                        .and_then(|map| map.owners.get(spot.row()))
                        .inspect(|owner| prefetch(*owner));
                }
            }
        }
    }

    /// Counts as a change.
    #[inline]
    pub(crate) fn writer(&mut self) -> Writer<'_, T> {
        self.revision += 1;
        let Values { pages, tables, revision, .. } = self;
        Writer { pages, first: 0, tables: Some(tables), revision: *revision, is_whole: true }
    }

    /// Does not count as a change.
    #[inline]
    pub(super) fn get_mut(&mut self, index: u32) -> Option<&mut T> {
        let (number, at) = split(index);
        let page = self.pages.get_mut(number)?;
        match page.spots()[at] {
            spot if spot.table() == LOOSE => page.loose.get_mut(spot.row()),
            spot => Some(self.tables.list.get_mut(spot.table())?.cells[spot.row()].0.get_mut()),
        }
    }

    /// For an index that has a value. Does not count as a change.
    #[inline]
    pub(super) fn remove(&mut self, index: u32) -> T {
        let (number, at) = split(index);
        let spot = self.pages[number].spots()[at];
        if spot.table() == LOOSE {
            return self.pages[number].remove(at);
        }
        let table = &mut self.tables.list[spot.table()];
        table.owners.swap_remove(spot.row());
        let (value, moved) =
            (table.cells.swap_remove(spot.row()), table.owners.get(spot.row()).copied());
        self.set_spot(index, Spot::NONE);
        if let Some(moved) = moved {
            self.set_spot(moved, spot);
            self.disturbed.push(spot);
        }
        value.0.into_inner()
    }

    pub(super) fn has_tables(&self) -> bool {
        !self.tables.list.is_empty()
    }

    /// Appends to a table, or to its page, the value of an index that has none.
    #[inline]
    pub(super) fn pack(&mut self, index: u32, table: usize, value: T) {
        if table == LOOSE {
            return self.pages[split(index).0].add(split(index).1, value);
        }
        let list = &mut self.tables.list;
        if list.len() <= table {
            let empty =
                || Table { cells: Vec::new(), owners: Vec::new(), is_written: false.into() };
            list.resize_with(table + 1, empty);
        }
        let spot = Spot::new(table, list[table].cells.len());
        list[table].cells.push(Cell(UnsafeCell::new(value)));
        list[table].owners.push(index);
        self.set_spot(index, spot);
    }

    /// Frees the memory of the loose values that have all been packed.
    pub(super) fn shrink(&mut self) {
        for page in &mut self.pages {
            page.loose.shrink_to_fit();
            page.map.iter_mut().for_each(|map| map.owners.shrink_to_fit());
        }
    }

    pub(super) fn take_disturbed(&mut self, out: &mut Vec<Spot>) {
        out.append(&mut self.disturbed);
    }

    pub(super) fn rows(&self, table: usize) -> usize {
        self.tables.list.get(table).map_or(0, |table| table.owners.len())
    }

    pub(super) fn owner(&self, spot: Spot) -> Option<u32> {
        self.tables.list[spot.table()].owners.get(spot.row()).copied()
    }

    /// Swaps the value of `index` to another row of its table.
    pub(super) fn bring(&mut self, index: u32, to: Spot) {
        if self.owner(to) != Some(index) {
            let from = self.pages[split(index).0].spots()[split(index).1];
            assert_eq!(from.table(), to.table(), "all columns have an entity in the same table");
            let table = &mut self.tables.list[to.table()];
            table.cells.swap(from.row(), to.row());
            table.owners.swap(from.row(), to.row());
            let other = table.owners[from.row()];
            self.set_spot(index, to);
            self.set_spot(other, from);
        }
    }

    /// Forgets which tables were lent to be written, having marked their values as written if `marks`.
    pub(super) fn spread_writes(&mut self, marks: bool) {
        for table in &mut self.tables.list {
            if std::mem::take(table.is_written.get_mut()) && marks {
                for (number, at) in table.owners.iter().copied().map(split) {
                    let page = &mut self.pages[number];
                    page.written.get_or_insert_with(|| Box::new([0; ID_PAGE]))[at] = 1;
                    page.revision = self.revision;
                }
            }
        }
    }

    pub(crate) fn table(&self, number: usize) -> &[T] {
        let cells = &self.tables.list[number].cells;
        // SAFETY: a cell has the layout of its value, and no `Writer` exists while `self` is shared.
        unsafe { std::slice::from_raw_parts(cells.as_ptr().cast(), cells.len()) }
    }

    #[inline]
    fn set_spot(&mut self, index: u32, spot: Spot) {
        let map = self.pages[split(index).0].map();
        (map.spots[split(index).1], map.is_ordered) = (spot, false);
    }
}

/// The places of one page that a query visits.
pub struct PageMatches {
    pub(crate) number: usize,
    pub(crate) places: PageMask,
    pub(crate) count: usize,
}

/// Starts loading the share of one `word` of the values that match, and says whether they need it. The processor
/// cannot foresee those that are out of order, and would drop most of a request for a whole page.
#[inline(never)]
fn request<T>(
    page: &ValuePage<T>,
    tables: &[Table<T>],
    matches: &PageMatches,
    word: usize,
) -> bool {
    let (spots, loose, count) = (&page.spots()[64 * word..][..64], &page.loose[..], matches.count);
    let is_ordered = page.is_plain || page.map.as_ref().is_some_and(|map| map.is_ordered);
    if is_ordered || size_of::<T>() == 0 || count < LEAST_REQUESTED {
        return false;
    }
    if count <= loose.len() && size_of_val(loose) <= count * 64 {
        let [start, end] = [word, word + 1].map(|word| word * loose.len() / PageMask::WORDS);
        spots.iter().step_by(64 / size_of::<Spot>()).for_each(prefetch);
        prefetch_whole(&loose[start..end]);
        return true;
    }
    bits(matches.places.0[word]).map(|at| spots[at]).for_each(|spot| match spot.table() {
        LOOSE => _ = loose.get(spot.row()).map(prefetch),
        table => _ = tables.get(table).and_then(|table| table.cells.get(spot.row())).map(prefetch),
    });
    true
}

/// The values of one page.
pub struct PageReader<'a, T> {
    page: &'a ValuePage<T>,
    spots: &'a Spots,
    loose: &'a [T],
    tables: &'a [Table<T>],
}

impl<'a, T> PageReader<'a, T> {
    /// The value that a place has of its own.
    #[inline(always)]
    pub(crate) fn own(&self, at: usize) -> Option<&'a T> {
        let spot = self.spots[at % ID_PAGE];
        if spot.table() == LOOSE {
            return self.loose.get(spot.row());
        }
        let cell = self.tables.get(spot.table())?.cells.get(spot.row())?;
        // SAFETY: the reader shares the whole `Values`, so no `Writer` exists.
        Some(unsafe { &*cell.0.get() })
    }

    #[inline(always)]
    pub(crate) fn shared(&self) -> Option<&'a SharedPage<T>> {
        self.page.shared.as_deref()
    }

    /// See [`ValuePage::plain`].
    #[inline(always)]
    pub(crate) fn plain(&self) -> Option<&'a [T]> {
        self.page.plain()
    }
}

/// The sole right to the values of some pages, packed or not.
pub struct Writer<'w, T> {
    pages: &'w mut [ValuePage<T>],
    /// The number of the first of those.
    first: usize,
    tables: Option<&'w Tables<T>>,
    revision: u64,
    /// It has given none of the column's pages away.
    is_whole: bool,
}

impl<'w, T> Writer<'w, T> {
    /// For a type that no entity has had.
    pub(crate) fn empty() -> Self {
        Writer { pages: &mut [], first: 0, tables: None, revision: 0, is_whole: true }
    }

    #[inline(always)]
    pub(crate) fn reborrow(&mut self) -> Writer<'_, T> {
        Writer { pages: self.pages, ..*self }
    }

    /// Takes the pages before `end` off the front.
    #[inline(always)]
    pub(crate) fn split(&mut self, end: usize) -> Self {
        let count = (end - self.first).min(self.pages.len());
        let (pages, first) =
            (self.pages.split_off_mut(..count).expect("it has as many"), self.first);
        (self.first, self.is_whole) = (first + count, false);
        Writer { pages, first, ..*self }
    }

    /// See [`request`].
    #[inline]
    pub(crate) fn request(&self, matches: &PageMatches, word: usize) -> bool {
        let tables = self.tables.map_or(&[][..], |tables| &tables.list);
        let page = self.pages.get(matches.number - self.first);
        page.is_some_and(|page| request(page, tables, matches, word))
    }

    #[inline(always)]
    pub(crate) fn shared_mut(&mut self, number: usize) -> Option<&mut SharedPage<T>> {
        self.pages.get_mut(number - self.first)?.shared.as_deref_mut()
    }

    /// Takes a page, and gives up those before it.
    #[inline(always)]
    pub(crate) fn page(
        &mut self,
        number: usize,
    ) -> (PageWriter<'w, T>, Option<&'w mut SharedPage<T>>) {
        let Writer { pages, first, .. } = self.split(number + 1);
        let ValuePage { loose, is_plain, map, written, revision, shared } =
            &mut pages[number - first];
        *revision = self.revision;
        let writer = PageWriter {
            spots: map.as_ref().filter(|_| !*is_plain).map_or(&PLAIN, |map| &map.spots),
            is_plain: *is_plain,
            loose: loose.as_mut_slice(),
            tables: self.tables.map_or(&[], |tables| &tables.list),
            written: written.get_or_insert_with(|| Box::new([0; ID_PAGE])).as_mut_ptr(),
            next: 0,
            borrow: PhantomData,
        };
        (writer, shared.as_deref_mut())
    }

    /// # Panics
    /// If it has given a page away.
    #[inline]
    pub(crate) fn into_tables(self) -> TableWriter<'w, T> {
        assert!(self.is_whole);
        self.tables.inspect(|tables| tables.revision.store(self.revision, Relaxed));
        TableWriter { tables: self.tables.map_or(&[], |tables| &tables.list), next: 0 }
    }
}

/// Lends the values of one page, each with the byte that marks it as written. Places must ascend.
pub struct PageWriter<'a, T> {
    spots: &'a Spots,
    is_plain: bool,
    loose: *mut [T],
    tables: &'a [Table<T>],
    /// The first of a byte for each place.
    written: *mut u8,
    /// The places before this have been lent or passed.
    next: usize,
    borrow: PhantomData<&'a mut T>,
}

// SAFETY: its pointers stand for exclusive references to values and to bytes.
unsafe impl<T: Send + Sync> Send for PageWriter<'_, T> {}
// SAFETY: as above, and nothing is reached through a shared reference to it.
unsafe impl<T: Send + Sync> Sync for PageWriter<'_, T> {}

impl<'a, T> PageWriter<'a, T> {
    /// A writer of the places that this has yet to pass, which it passes none of.
    #[inline(always)]
    pub(crate) fn reborrow(&mut self) -> PageWriter<'_, T> {
        PageWriter { borrow: PhantomData, ..*self }
    }

    /// The value that a place has of its own.
    #[inline(always)]
    pub(crate) fn own(&mut self, at: usize) -> (Option<&'a mut T>, &'a mut u8) {
        let at = at % ID_PAGE;
        assert!(std::mem::replace(&mut self.next, at + 1) <= at);
        let spot = self.spots[at];
        let value = match spot.table() {
            LOOSE => (spot.row() < self.loose.len())
                .then(|| self.loose.cast::<T>().wrapping_add(spot.row())),
            table => {
                self.tables.get(table).and_then(|table| Some(table.cells.get(spot.row())?.0.get()))
            }
        };
        // SAFETY: both are in bounds. This writer has the page to itself for `'a` and lends each place once,
        // and no other place of any page has this spot.
        unsafe { (value.map(|value| &mut *value), &mut *self.written.add(at)) }
    }

    /// [`PageWriter::own`], as a value that marks itself.
    #[inline(always)]
    pub(crate) fn lend(&mut self, at: usize) -> Option<Mut<'a, T>> {
        let (value, written) = self.own(at);
        Some(Mut::new(value?, written))
    }

    #[inline(always)]
    pub(crate) fn is_plain(&self) -> bool {
        self.is_plain
    }

    /// The values of `len` places of a plain page.
    #[inline(always)]
    pub(crate) fn run(&mut self, start: usize, len: usize) -> (&'a mut [T], &'a mut [u8]) {
        let end = start.saturating_add(len);
        assert!(self.is_plain && self.next <= start && end <= self.loose.len().min(ID_PAGE));
        self.next = end;
        // SAFETY: as for `own`. In a plain page, a place's row is the place.
        unsafe {
            let values = std::slice::from_raw_parts_mut(self.loose.cast::<T>().add(start), len);
            (values, std::slice::from_raw_parts_mut(self.written.add(start), len))
        }
    }
}

/// Lends whole tables, whose numbers must ascend.
pub struct TableWriter<'a, T> {
    tables: &'a [Table<T>],
    next: usize,
}

impl<'a, T> TableWriter<'a, T> {
    #[inline]
    pub(crate) fn take(&mut self, number: usize) -> &'a mut [T] {
        let table = &self.tables[number];
        assert!(std::mem::replace(&mut self.next, number + 1) <= number);
        table.is_written.store(true, Relaxed);
        // SAFETY: a cell has the layout of its value, and may be written through a shared reference. This
        // writer has the whole column to itself for `'a`, and lends each table once.
        unsafe {
            std::slice::from_raw_parts_mut(
                table.cells.as_ptr().cast::<T>().cast_mut(),
                table.cells.len(),
            )
        }
    }
}
