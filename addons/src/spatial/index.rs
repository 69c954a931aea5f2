//! Two trees: a settled one that only loses entries, and an active one for what is new or moving.
//!
//! The active tree is refitted, and built again once that has made it slow. Entries that have come
//! to rest there are settled when rebuilding around them has cost more than settling will.

use std::{any::Any, sync::Mutex};

use tierra_core::jobs::Pool;

use super::{
    build::Builder,
    tree::{Entry, Tree, WIDTH},
};
use tierra_core::addon::{IdSet, IdTable};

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

/// How many entries ahead their blocks are requested. Those of neighbouring ids are far apart.
const LOOKAHEAD: usize = 8;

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
    pub fn plus(self, slots: usize) -> Self {
        Place(self.0 + 2 * slots as u32)
    }

    #[inline(always)]
    fn split(self) -> (usize, usize) {
        (self.0 as usize % 2, self.0 as usize / 2)
    }
}

/// What queries read.
#[derive(Default)]
pub(super) struct Trees {
    pub trees: [Tree; 2],
    /// Buffers for long results, kept for their memory.
    pub spare: Mutex<Vec<Vec<u64>>>,
    pub spare_results: Mutex<Vec<Box<dyn Any + Send>>>,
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

/// What only updates need.
pub(super) struct Upkeep {
    places: IdTable<Place>,
    builder: Builder,
    holes: [usize; 2],
    /// Since the active tree was built: who moved, how often, and its cost and size then.
    movers: IdSet,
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
            movers: IdSet::default(),
            moves: 0,
            built: (0.0, 0),
            wasted: 0,
        }
    }
}

impl Upkeep {
    /// Adds, moves or, if it has no layers, removes each entry. [`Upkeep::finish`] must follow.
    pub fn put_all(&mut self, trees: &mut Trees, entries: &[Entry]) {
        for (position, entry) in entries.iter().enumerate() {
            let soon = entries.get(position + LOOKAHEAD).map(|soon| self.places[soon.id]);
            if let Some((tree, slot)) = soon.filter(|&place| place != Place::NONE).map(Place::split)
            {
                trees.trees[tree].levels[0][slot / WIDTH].prefetch();
            }
            self.put(trees, entry);
        }
    }

    #[inline]
    fn put(&mut self, trees: &mut Trees, entry: &Entry) {
        let place = self.places[entry.id];
        if place != Place::NONE {
            let (tree, slot) = place.split();
            if trees.get(place) == *entry {
                return;
            }
            self.movers.insert(entry.id);
            if tree == ACTIVE && entry.layers != 0 {
                self.moves += 1;
                return trees.trees[ACTIVE].set(slot, entry);
            }
            trees.trees[tree].set(slot, &Entry::NONE);
            self.holes[tree] += 1;
            self.places[entry.id] = Place::NONE;
        }
        if entry.layers != 0 {
            self.places[entry.id] = Place::new(ACTIVE, trees.trees[ACTIVE].push(entry));
        }
    }

    pub fn finish(&mut self, trees: &mut Trees, pool: &Pool) {
        let [settled, active] = &mut trees.trees;
        settled.refit();
        active.refit();
        let (cost, size) = self.built;
        let reshaped = active.slots - size + self.holes[ACTIVE] > FEW + size / 4;
        let worn = active.slots > FEW
            && (active.cost() > cost * WEAR || self.moves > active.slots * MOVES_PER_ENTRY);
        let hollow = self.holes[SETTLED] * 2 > settled.slots;
        if !(reshaped || worn || hollow) {
            return;
        }

        profiling::scope!("rebuild spatial index");
        let resting = active.entries().filter(|entry| !self.movers.contains(entry.id)).count();
        self.wasted += resting;
        let settles = hollow || resting > settled.slots || self.wasted > settled.slots * PATIENCE;
        let stays = |entry: &Entry| !settles || self.movers.contains(entry.id);
        if settles {
            let resting = active.entries().filter(|entry| !stays(entry));
            self.builder.entries.extend(settled.entries().chain(resting));
            self.builder.build(settled, pool);
            record(&mut self.places, SETTLED, settled);
            (self.holes[SETTLED], self.wasted) = (0, 0);
        }
        self.builder.entries.extend(active.entries().filter(stays));
        self.builder.build(active, pool);
        record(&mut self.places, ACTIVE, active);
        (self.holes[ACTIVE], self.moves, self.built) = (0, 0, (active.cost(), active.slots));
        self.movers.clear();
    }
}

fn record(places: &mut IdTable<Place>, number: usize, tree: &Tree) {
    (0..tree.slots).for_each(|slot| places[tree.get(slot).id] = Place::new(number, slot));
}
