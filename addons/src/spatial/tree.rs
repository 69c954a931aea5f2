//! A bounding volume hierarchy without pointers: lane `i` of block `b` holds the box around block
//! `8b + i` of the level below, and the lanes of level 0 are the entries.

use glam::Vec3;

use tierra_core::{
    Aabb,
    addon::{bits, prefetch},
    jobs::Pool,
};

pub(super) const WIDTH: usize = 8;
/// About how long it takes to put the box around a block.
const NANOS_PER_BLOCK: usize = 25;
/// The blocks of entries that one job encloses.
const BLOCKS_PER_JOB: usize = 512;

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
    pub fn get(&self, lane: usize) -> Entry {
        let (layers, id, generation) = (self.layers[lane], self.ids[lane], self.generations[lane]);
        Entry { bounds: self.bounds(lane), layers, id, generation }
    }

    #[inline(always)]
    pub fn set(&mut self, lane: usize, entry: &Entry) {
        self.set_bounds(lane, entry.bounds, entry.layers);
        (self.ids[lane], self.generations[lane]) = (entry.id, entry.generation);
    }

    #[inline(always)]
    fn enclose(&mut self, lane: usize, below: &Block) {
        let least =
            |row: [f32; WIDTH]| row.into_iter().fold(row[0], |a, b| if b < a { b } else { a });
        let most =
            |row: [f32; WIDTH]| row.into_iter().fold(row[0], |a, b| if b > a { b } else { a });
        let bounds = Aabb { min: below.min.map(least).into(), max: below.max.map(most).into() };
        self.set_bounds(lane, bounds, below.layers.iter().fold(0, |all, layers| all | layers));
        self.ids[lane] = below.ids.into_iter().fold(u32::MAX, u32::min);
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
    /// A bit for each block of entries that changed since the last [`Tree::refit`].
    marked: Vec<u64>,
    /// Scratch, kept for its memory.
    changed: Vec<u32>,
    /// The summed [`cost`] of the inner boxes, which is about what a query pays.
    cost: f64,
}

/// Some consecutive slots of a [`Tree`].
pub(super) struct Leaves<'a> {
    pub first: usize,
    pub blocks: &'a mut [Block],
    marked: &'a mut [u64],
}

impl Leaves<'_> {
    /// `slot` counts from the first.
    #[inline(always)]
    pub fn set(&mut self, slot: usize, entry: &Entry) {
        let block = slot / WIDTH;
        self.blocks[block].set(slot % WIDTH, entry);
        self.marked[block / 64] |= 1 << (block % 64);
    }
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
        self.levels[0][slot / WIDTH].get(slot % WIDTH)
    }

    /// The entries in the slots that are `wanted`, but for the holes.
    pub fn entries_at(&self, wanted: impl Fn(usize) -> bool) -> impl Iterator<Item = Entry> {
        let slots = (0..self.slots).filter(move |&slot| wanted(slot));
        slots.map(|slot| self.get(slot)).filter(|entry| entry.layers != 0)
    }

    /// A [`Tree::refit`] must follow.
    #[inline(always)]
    pub fn set(&mut self, slot: usize, entry: &Entry) {
        Leaves { first: 0, blocks: &mut self.levels[0], marked: &mut self.marked }.set(slot, entry);
    }

    /// Cuts the entries into at most so many `parts`, for jobs to edit. A [`Tree::refit`] must follow.
    pub fn leaves(&mut self, parts: usize) -> impl Iterator<Item = Leaves<'_>> {
        let words = self.marked.len().div_ceil(parts).max(1);
        let blocks =
            self.levels.first_mut().map_or(&mut [][..], |leaves| leaves).chunks_mut(words * 64);
        let parts = blocks.zip(self.marked.chunks_mut(words)).enumerate();
        parts.map(move |(part, (blocks, marked))| Leaves {
            first: part * words * 64 * WIDTH,
            blocks,
            marked,
        })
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
    pub fn refit(&mut self, pool: &Pool) {
        let Tree { levels, marked, changed, .. } = self;
        if marked.iter().map(|word| word.count_ones() as usize).sum::<usize>()
            > self.slots / WIDTH / 4
        {
            return self.refit_all(pool);
        }
        for (first, word) in (0..).step_by(64).zip(marked) {
            changed.extend(bits(std::mem::take(word)).map(|bit| first + bit as u32));
        }
        for level in 1..self.height {
            let [below, above] = levels.get_disjoint_mut([level - 1, level]).expect("two levels");
            for block in changed.iter_mut() {
                let (above, lane) = (&mut above[*block as usize / WIDTH], *block as usize % WIDTH);
                let before = cost(above.bounds(lane));
                above.enclose(lane, &below[*block as usize]);
                self.cost += cost(above.bounds(lane)) - before;
                *block /= WIDTH as u32;
            }
            changed.dedup();
        }
        changed.clear();
    }

    pub(super) fn refit_all(&mut self, pool: &Pool) {
        self.marked.fill(0);
        self.cost = 0.0;
        for level in 1..self.height {
            let [below, above] =
                self.levels.get_disjoint_mut([level - 1, level]).expect("two levels");
            let jobs = below.chunks(BLOCKS_PER_JOB).zip(above.chunks_mut(BLOCKS_PER_JOB / WIDTH));
            pool.for_each_if_worth(below.len() * NANOS_PER_BLOCK, jobs, |(below, above)| {
                for (position, block) in below.iter().enumerate() {
                    above[position / WIDTH].enclose(position % WIDTH, block);
                }
            });
            let lanes = 0..below.len();
            self.cost +=
                lanes.map(|lane| cost(above[lane / WIDTH].bounds(lane % WIDTH))).sum::<f64>();
        }
    }
}
