//! Two trees: a settled one that only loses entries, and an active one for what is new or moving.
//!
//! The active tree is refitted, and built again once that has made it slow. Entries that have come
//! to rest there are settled when rebuilding around them has cost more than settling will.

use std::{
    any::Any,
    sync::{
        Mutex,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
};

use crossbeam_queue::ArrayQueue;
use tierra_core::{addon::IdTable, jobs::Pool};

use super::{
    build::Builder,
    tree::{Entry, Leaves, Tree, WIDTH},
};

pub(super) const SETTLED: usize = 0;
pub(super) const ACTIVE: usize = 1;

/// How much dearer queries may get before the active tree is built again.
const WEAR: f64 = 1.25;
/// One huge box can hide all wear, so it is also built again after this many moves for each entry.
const MOVES_PER_ENTRY: usize = 32;
/// A tree with no more entries than this is quick in any order.
const FEW: usize = 64;
/// How many times the cost of settling is wasted first. Settling is rare, as it makes a long frame.
const PATIENCE: usize = 8;

/// The blocks of so many entries are requested together. Those of neighbouring ids are far apart.
const TURN: usize = 16;
/// About how long it takes to move an entry.
const NANOS_PER_MOVE: usize = 20;
/// If more long results than this are held at once, the rest are freed.
const MOST_SPARE: usize = 256;

/// A tree and a slot in it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Place(pub u32);

impl Place {
    const NONE: Place = Place(u32::MAX);

    #[inline(always)]
    pub fn new(tree: usize, slot: usize) -> Self {
        Place((slot * 2 + tree) as u32)
    }

    #[inline(always)]
    fn split(self) -> (usize, usize) {
        (self.0 as usize % 2, self.0 as usize / 2)
    }
}

/// What queries read.
pub(super) struct Trees {
    pub trees: [Tree; 2],
    /// Buffers for long results, kept for their memory.
    pub spare: ArrayQueue<Vec<u64>>,
    pub spare_results: Mutex<Vec<Box<dyn Any + Send>>>,
}

impl Default for Trees {
    fn default() -> Self {
        Trees {
            trees: Default::default(),
            spare: ArrayQueue::new(MOST_SPARE),
            spare_results: Mutex::default(),
        }
    }
}

impl Clone for Trees {
    fn clone(&self) -> Self {
        Trees { trees: self.trees.clone(), ..Trees::default() }
    }
}

impl Trees {
    #[inline(always)]
    pub fn get(&self, place: Place) -> Entry {
        let (tree, slot) = place.split();
        self.trees[tree].get(slot)
    }
}

/// The new boxes of one page of ids.
#[derive(Default)]
pub(super) struct Changes {
    /// Those that stay in the active tree, and their slots.
    moves: Vec<Entry>,
    slots: Vec<u32>,
    others: Vec<Entry>,
}

/// What only updates need.
pub(super) struct Upkeep {
    places: IdTable<Place>,
    builder: Builder,
    holes: [usize; 2],
    /// Since the active tree was built: the lanes of each block that moved, how often, and its cost and size then.
    movers: Vec<u8>,
    moves: usize,
    built: (f64, usize),
    /// Entries at rest that were part of a build of the active tree, since the last settling.
    wasted: usize,
}

impl Default for Upkeep {
    fn default() -> Self {
        Upkeep {
            places: IdTable::new(Place::NONE),
            builder: Builder::default(),
            holes: [0; 2],
            movers: Vec::new(),
            moves: 0,
            built: (0.0, 0),
            wasted: 0,
        }
    }
}

impl Upkeep {
    /// Makes `out` the changes that add, move or, if it has no layers, remove each entry.
    #[inline]
    pub fn sort_out(&self, entries: impl Iterator<Item = Entry>, out: &mut Changes) {
        let Changes { moves, slots, others } = out;
        moves.clear();
        slots.clear();
        others.clear();
        entries.for_each(|entry| match self.places[entry.id] {
            place if place != Place::NONE && place.split().0 == ACTIVE && entry.layers != 0 => {
                moves.push(entry);
                slots.push(place.split().1 as u32);
            }
            _ => others.push(entry),
        });
    }

    /// [`Upkeep::finish`] must follow.
    pub fn put_all<'a>(
        &mut self,
        trees: &mut Trees,
        all: impl Iterator<Item = &'a Changes> + Clone + Sync,
        pool: &Pool,
    ) {
        // Each job goes through all slots, and takes those in its own part of the tree.
        let nanos = all.clone().map(|it| it.moves.len()).sum::<usize>() * NANOS_PER_MOVE;
        let parts = if nanos < Pool::WORTH_SHARING_NANOS { 1 } else { pool.threads() };
        let (mut movers, moves) = (&mut self.movers[..], AtomicUsize::new(0));
        let jobs = trees.trees[ACTIVE].leaves(parts).map(|leaves| {
            (movers.split_off_mut(..leaves.blocks.len()).expect("one for each block"), leaves)
        });
        pool.for_each_if_worth(nanos, jobs, |(movers, mut leaves)| {
            moves.fetch_add(all.clone().map(|it| move_own(&mut leaves, movers, it)).sum(), Relaxed);
        });
        self.moves += moves.into_inner();
        all.flat_map(|it| &it.others).for_each(|entry| self.replace(trees, entry));
    }

    fn replace(&mut self, trees: &mut Trees, entry: &Entry) {
        let place = self.places[entry.id];
        if place != Place::NONE {
            let (tree, slot) = place.split();
            if trees.get(place) == *entry {
                return;
            }
            trees.trees[tree].set(slot, &Entry::NONE);
            self.holes[tree] += 1;
            self.places[entry.id] = Place::NONE;
        }
        if entry.layers != 0 {
            let slot = trees.trees[ACTIVE].push(entry);
            self.places[entry.id] = Place::new(ACTIVE, slot);
            self.movers.resize(slot / WIDTH + 1, 0);
            self.movers[slot / WIDTH] |= u8::from(place != Place::NONE) << (slot % WIDTH);
        }
    }

    pub fn finish(&mut self, trees: &mut Trees, pool: &Pool) {
        let [settled, active] = &mut trees.trees;
        settled.refit(pool);
        active.refit(pool);
        let (cost, size) = self.built;
        let reshaped = active.slots - size + self.holes[ACTIVE] > FEW + size / 4;
        let worn = active.slots > FEW
            && (active.cost() > cost * WEAR || self.moves > active.slots * MOVES_PER_ENTRY);
        let hollow = self.holes[SETTLED] * 2 > settled.slots;
        if !(reshaped || worn || hollow) {
            return;
        }

        profiling::scope!("rebuild spatial index");
        let has_moved = |slot: usize| self.movers[slot / WIDTH] >> (slot % WIDTH) & 1 == 1;
        let resting = active.entries_at(|slot| !has_moved(slot)).count();
        self.wasted += resting;
        let settles = hollow || resting > settled.slots || self.wasted > settled.slots * PATIENCE;
        if settles {
            let resting = active.entries_at(|slot| !has_moved(slot));
            self.builder.entries.extend(settled.entries_at(|_| true).chain(resting));
            self.builder.build(settled, pool);
            record(&mut self.places, SETTLED, settled);
            (self.holes[SETTLED], self.wasted) = (0, 0);
        }
        self.builder.entries.extend(active.entries_at(|slot| !settles || has_moved(slot)));
        self.builder.build(active, pool);
        record(&mut self.places, ACTIVE, active);
        (self.holes[ACTIVE], self.moves, self.built) = (0, 0, (active.cost(), active.slots));
        self.movers.clear();
        self.movers.resize(active.slots.div_ceil(WIDTH), 0);
    }
}

/// Makes those of the moves that are among `leaves`, and returns how many changed anything.
fn move_own(
    leaves: &mut Leaves<'_>,
    movers: &mut [u8],
    Changes { moves, slots, .. }: &Changes,
) -> usize {
    let (mut turn, mut next, mut changed) = ([(0, 0); TURN], 0, 0);
    while next < slots.len() {
        let mut count = 0;
        while count < TURN && next < slots.len() {
            turn[count] = (next, (slots[next] as usize).wrapping_sub(leaves.first));
            (count, next) = (count + usize::from(turn[count].1 / WIDTH < movers.len()), next + 1);
        }
        turn[..count].iter().for_each(|&(_, slot)| leaves.blocks[slot / WIDTH].prefetch());
        for &(position, slot) in &turn[..count] {
            if leaves.blocks[slot / WIDTH].get(slot % WIDTH) != moves[position] {
                leaves.set(slot, &moves[position]);
                movers[slot / WIDTH] |= 1 << (slot % WIDTH);
                changed += 1;
            }
        }
    }
    changed
}

fn record(places: &mut IdTable<Place>, number: usize, tree: &Tree) {
    (0..tree.slots).for_each(|slot| places[tree.get(slot).id] = Place::new(number, slot));
}
