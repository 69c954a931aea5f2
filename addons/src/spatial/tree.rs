//! A bounding volume hierarchy without pointers: lane `i` of block `b` holds the box around block
//! `8b + i` of the level below, and the lanes of level 0 are the entries.

use glam::Vec3;

use tierra_core::{Aabb, addon::prefetch};

pub(super) const WIDTH: usize = 8;

/// A box in a [`Tree`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Entry {
    pub bounds: Aabb,
    /// No query finds an entry without layers, which is what an unused lane holds.
    pub layers: u32,
    /// An entity's index, or a triangle's number.
    pub id: u32,
    pub generation: u32,
}

impl Entry {
    pub const NONE: Entry = Entry { bounds: Aabb::EMPTY, layers: 0, id: u32::MAX, generation: 0 };
}

#[derive(Clone, Copy)]
#[repr(C, align(32))]
pub(super) struct Block {
    pub min: [[f32; WIDTH]; 3],
    pub max: [[f32; WIDTH]; 3],
    pub layers: [u32; WIDTH],
    /// Above level 0, the lowest id in each box.
    pub ids: [u32; WIDTH],
    generations: [u32; WIDTH],
}

impl Block {
    pub const EMPTY: Block = Block {
        min: [[f32::INFINITY; WIDTH]; 3],
        max: [[f32::NEG_INFINITY; WIDTH]; 3],
        layers: [0; WIDTH],
        ids: [u32::MAX; WIDTH],
        generations: [0; WIDTH],
    };

    /// Starts loading it, so that the children of a block wait for memory side by side.
    #[inline(always)]
    pub fn prefetch(&self) {
        for row in [&self.min[0], &self.min[2], &self.max[1]] {
            prefetch(row);
        }
        prefetch(&self.layers);
        prefetch(&self.generations);
    }

    #[inline(always)]
    fn bounds(&self, lane: usize) -> Aabb {
        let corner =
            |rows: &[[f32; WIDTH]; 3]| Vec3::new(rows[0][lane], rows[1][lane], rows[2][lane]);
        Aabb { min: corner(&self.min), max: corner(&self.max) }
    }

    #[inline(always)]
    fn set_bounds(&mut self, lane: usize, bounds: Aabb, layers: u32) {
        for axis in 0..3 {
            (self.min[axis][lane], self.max[axis][lane]) = (bounds.min[axis], bounds.max[axis]);
        }
        self.layers[lane] = layers;
    }

    #[inline(always)]
    pub fn set(&mut self, lane: usize, entry: &Entry) {
        self.set_bounds(lane, entry.bounds, entry.layers);
        (self.ids[lane], self.generations[lane]) = (entry.id, entry.generation);
    }

    #[inline(always)]
    fn union(&self) -> (Aabb, u32) {
        let least =
            |row: [f32; WIDTH]| row.into_iter().fold(row[0], |a, b| if b < a { b } else { a });
        let most =
            |row: [f32; WIDTH]| row.into_iter().fold(row[0], |a, b| if b > a { b } else { a });
        let min = Vec3::new(least(self.min[0]), least(self.min[1]), least(self.min[2]));
        let max = Vec3::new(most(self.max[0]), most(self.max[1]), most(self.max[2]));
        (Aabb { min, max }, self.layers.iter().fold(0, |all, layers| all | layers))
    }
}

/// Entries sit in numbered slots, which they keep until the tree is built again.
#[derive(Clone, Default)]
pub(super) struct Tree {
    /// The first `height` are in use, and the last of those is one block.
    pub(super) levels: Vec<Vec<Block>>,
    pub(super) height: usize,
    /// Slots that have been used, holes included.
    pub(super) slots: usize,
    /// A bit for each block of entries that changed since the last [`Tree::refit`], and a list.
    marked: Vec<u64>,
    changed: Vec<u32>,
    /// The summed [`cost`] of the inner boxes, which is about what a query pays.
    cost: f64,
}

/// Like a surface area, but not zero for a line.
#[inline(always)]
fn cost(bounds: Aabb) -> f64 {
    let span = bounds.size().as_dvec3().element_sum().max(0.0);
    span * span
}

impl Tree {
    pub fn cost(&self) -> f64 {
        self.cost
    }

    #[inline(always)]
    pub fn get(&self, slot: usize) -> Entry {
        let (block, lane) = (&self.levels[0][slot / WIDTH], slot % WIDTH);
        let (layers, id, generation) =
            (block.layers[lane], block.ids[lane], block.generations[lane]);
        Entry { bounds: block.bounds(lane), layers, id, generation }
    }

    /// Every entry but the holes.
    pub fn entries(&self) -> impl Iterator<Item = Entry> {
        (0..self.slots).map(|slot| self.get(slot)).filter(|entry| entry.layers != 0)
    }

    /// A [`Tree::refit`] must follow.
    #[inline(always)]
    pub fn set(&mut self, slot: usize, entry: &Entry) {
        let block = slot / WIDTH;
        self.levels[0][block].set(slot % WIDTH, entry);
        let (word, bit) = (&mut self.marked[block / 64], 1 << (block % 64));
        if *word & bit == 0 {
            *word |= bit;
            self.changed.push(block as u32);
        }
    }

    /// Adds an entry after all others, wherever it lies. A [`Tree::refit`] must follow.
    pub fn push(&mut self, entry: &Entry) -> usize {
        let slot = self.slots;
        self.slots += 1;
        if slot.is_multiple_of(WIDTH) {
            self.fit_levels();
            // If the tree grew a level, that has yet to hear of the old top.
            self.set(0, &self.get(0));
        }
        self.set(slot, entry);
        slot
    }

    /// Makes the tree `slots` holes, for the caller to fill before [`Tree::refit_all`].
    pub(super) fn reset(&mut self, slots: usize) -> &mut [Block] {
        self.levels.iter_mut().for_each(Vec::clear);
        self.marked.clear();
        self.changed.clear();
        (self.slots, self.cost) = (slots, 0.0);
        self.fit_levels();
        self.levels.first_mut().map_or(&mut [], |leaves| leaves)
    }

    fn fit_levels(&mut self) {
        let mut lanes = self.slots;
        self.marked.resize(lanes.div_ceil(WIDTH * 64), 0);
        self.height = 0;
        while lanes > usize::from(self.height > 0) {
            lanes = lanes.div_ceil(WIDTH);
            self.levels.resize_with(self.levels.len().max(self.height + 1), Vec::new);
            self.levels[self.height].resize(lanes, Block::EMPTY);
            self.height += 1;
        }
    }

    /// Brings the boxes above the changed entries up to date.
    pub fn refit(&mut self) {
        if self.changed.len() > self.slots / WIDTH / 4 {
            return self.refit_all();
        }
        let mut changed = std::mem::take(&mut self.changed);
        changed.sort_unstable();
        changed.iter().for_each(|&block| self.marked[block as usize / 64] = 0);
        for level in 1..self.height {
            for block in &mut changed {
                self.enclose(level, *block as usize);
                *block /= WIDTH as u32;
            }
            changed.dedup();
        }
        changed.clear();
        self.changed = changed;
    }

    pub(super) fn refit_all(&mut self) {
        self.marked.fill(0);
        self.changed.clear();
        for level in 1..self.height {
            (0..self.levels[level - 1].len()).for_each(|block| self.enclose(level, block));
        }
    }

    /// Updates the lane of `level` that stands for `block` of the level below.
    #[inline(always)]
    fn enclose(&mut self, level: usize, block: usize) {
        let below = &self.levels[level - 1][block];
        let ((bounds, layers), lowest) =
            (below.union(), below.ids.into_iter().fold(u32::MAX, u32::min));
        let (above, lane) = (&mut self.levels[level][block / WIDTH], block % WIDTH);
        self.cost += cost(bounds) - cost(above.bounds(lane));
        above.set_bounds(lane, bounds, layers);
        above.ids[lane] = lowest;
    }
}
