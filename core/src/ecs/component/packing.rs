//! Packs the components that a game asks slices of. Entities that have the same ones among those types share a
//! table, which is the same rows in each of their columns.
//!
//! Edits leave that for later, and so need to know nothing of other columns: a new value is loose, and a removal
//! moves the last row of its own column into the gap. [`Packing::update`] mends both.

use std::{collections::BTreeMap, sync::atomic::Ordering::Relaxed};

use smallvec::SmallVec;

use super::{
    AnyColumn, Components, Presence,
    values::{LOOSE, Spot, TABLE_ROWS, TABLES},
};
use crate::base::id::{IdSet, Kind, bits};

/// A bit for each packed type that an entity has.
type Signature = u64;
/// Further types stay loose.
const MOST_TYPES: usize = 63;
/// In place of a type: the entities are cosmetic.
const COSMETIC: Signature = 1 << MOST_TYPES;

#[derive(Clone, Copy)]
struct Table {
    signature: Signature,
    rows: usize,
}

#[derive(Default)]
pub(crate) struct Packing {
    /// The position of each bit's column.
    columns: Vec<usize>,
    /// The first has the number 1.
    tables: Vec<Table>,
    numbers: BTreeMap<Signature, SmallVec<[usize; 1]>>,
    /// There were too many tables, so some entities are loose for good.
    has_overflowed: bool,
    // Scratch, kept for its memory.
    changed: IdSet,
    moves: Vec<(u32, u16)>,
    disturbed: Vec<Spot>,
}

/// Which tables a query matches.
#[derive(Clone, Copy)]
pub struct Demand {
    with: Signature,
    without: Signature,
    /// Tables tell all that the query asks.
    is_met: bool,
}

impl Demand {
    #[inline]
    pub(crate) fn new(sees_cosmetic: bool) -> Self {
        Demand { with: 0, without: if sees_cosmetic { 0 } else { COSMETIC }, is_met: true }
    }

    #[inline]
    pub(crate) fn add(&mut self, presence: &Presence, is_present: bool) {
        if is_present || presence.has_holders() {
            let bit = presence.packed_bit();
            self.is_met &= bit.is_some();
            *(if is_present { &mut self.with } else { &mut self.without }) |= 1 << bit.unwrap_or(0);
        }
    }

    /// For a test that no table tells.
    #[inline]
    pub(crate) fn refuse(&mut self) {
        self.is_met = false;
    }
}

impl Packing {
    /// The number and length of each table that `demand` matches, if those hold all that it matches.
    #[inline]
    pub fn matches(&self, demand: Demand) -> Option<impl Iterator<Item = (usize, usize)> + Send> {
        let Demand { with, without, is_met } = demand;
        let matching = (1..).zip(&self.tables).filter(move |(_, table)| {
            table.signature & with == with && table.signature & without == 0 && table.rows > 0
        });
        (is_met && with != 0 && !self.has_overflowed)
            .then(|| matching.map(|(number, table)| (number, table.rows)))
    }

    /// Packs the types that have been asked for, and the entities that have gained or lost one of those.
    #[inline]
    pub fn update(&mut self, components: &mut Components) {
        let is_due = |presence: &Presence| {
            presence.is_wanted.load(Relaxed) || !presence.unpacked.is_untouched()
        };
        if components.entries.iter().any(|column| is_due(column.presence())) {
            self.pack(&mut components.entries);
        }
    }

    fn pack(&mut self, all: &mut [Box<dyn AnyColumn>]) {
        profiling::scope!("pack components");
        let known = self.columns.len();
        self.changed.clear();
        for (position, column) in all.iter_mut().enumerate() {
            let can_join = column.can_be_packed() && self.columns.len() < MOST_TYPES;
            let presence = column.presence_mut();
            if std::mem::take(presence.is_wanted.get_mut()) && can_join {
                presence.bit = Some(self.columns.len() as u32);
                self.columns.push(position);
                presence.masks().for_each(|(page, mask)| self.changed.insert_page(page, &mask));
            }
            self.changed.insert_all(&presence.unpacked);
            presence.unpacked.clear();
        }
        self.changed.sort();
        self.plan_moves(all);
        self.columns
            .iter()
            .for_each(|&column| all[column].repack(&self.moves, &mut self.disturbed));
        self.align(all);
        if self.columns.len() > known {
            // A whole world may have passed through.
            self.moves = Vec::new();
            self.columns.iter().for_each(|&column| all[column].shrink());
        }
    }

    fn plan_moves(&mut self, all: &[Box<dyn AnyColumn>]) {
        let presences: SmallVec<[&Presence; 64]> =
            self.columns.iter().map(|&at| all[at].presence()).collect();
        let (changed, mut last) = (std::mem::take(&mut self.changed), LOOSE);
        self.moves.clear();
        for index in changed.iter() {
            let own =
                presences.iter().rfold(0, |all, it| all << 1 | Signature::from(it.owns(index)));
            if own != 0 {
                last = self.table_for(
                    own | if Kind::of(index) == Kind::Cosmetic { COSMETIC } else { 0 },
                    last,
                );
                self.moves.push((index, last as u16));
            }
        }
        self.changed = changed;
    }

    /// Promises a row of a table, which is likely to be the `last`.
    fn table_for(&mut self, signature: Signature, last: usize) -> usize {
        let tables = &mut self.tables;
        let suits = |&number: &usize| {
            number != LOOSE
                && tables[number - 1].signature == signature
                && tables[number - 1].rows < TABLE_ROWS
        };
        let found = Some(last)
            .filter(suits)
            .or_else(|| self.numbers.get(&signature)?.iter().copied().find(suits));
        let number = found.unwrap_or(tables.len() + 1);
        if number == TABLES {
            self.has_overflowed = true;
            return LOOSE;
        } else if found.is_none() {
            tables.push(Table { signature, rows: 0 });
            self.numbers.entry(signature).or_default().push(number);
        }
        tables[number - 1].rows += 1;
        number
    }

    /// Gives each table's other columns the order of its first. They can differ only in the disturbed rows.
    fn align(&mut self, all: &mut [Box<dyn AnyColumn>]) {
        let columns_of =
            |table: &Table| bits(table.signature & !COSMETIC).map(|bit| self.columns[bit]);
        for spot in self.disturbed.drain(..) {
            let mut columns = columns_of(&self.tables[spot.table() - 1]);
            if let Some(owner) = columns.next().and_then(|first| all[first].owner(spot)) {
                columns.for_each(|column| all[column].bring(owner, spot));
            }
        }
        for (number, table) in (1..).zip(&mut self.tables) {
            table.rows = columns_of(table).next().map_or(0, |first| all[first].rows(number));
        }
    }
}
