//! The shapes that search a [`Tree`], and the two ways of walking it.
//!
//! A probe measures inner boxes and entries by one formula that is monotonic in floating point, so
//! no rounding can hide an entry inside a box, and results do not depend on the tree's shape.

use std::ops::ControlFlow;

use fearless_simd::{f32x8, prelude::*, u32x8};
use glam::{Vec3, Vec4};

use super::{
    Ray,
    tree::{Block, Tree, WIDTH},
};
use tierra_core::{Aabb, addon::bits};

/// Enough for the deepest tree that 32-bit slots allow.
const STACK: usize = 11 * (WIDTH - 1) + 1;

pub(super) const BREADTH: usize = 64;

pub(super) trait Probe {
    /// A number for each box that is no greater than that of any box within it; NaN for a miss.
    fn measure<S: Simd>(&self, simd: S, block: &Block) -> f32x8<S>;
}

#[inline(always)]
fn load<S: Simd>(simd: S, row: &[f32; WIDTH]) -> f32x8<S> {
    f32x8::from_slice(simd, row)
}

/// The squared distance from a finite point.
impl Probe for Vec3 {
    #[inline(always)]
    fn measure<S: Simd>(&self, simd: S, block: &Block) -> f32x8<S> {
        Around(Aabb { min: *self, max: *self }).measure(simd, block)
    }
}

/// The squared distance from a finite box.
pub(super) struct Around(pub Aabb);

impl Probe for Around {
    #[inline(always)]
    fn measure<S: Simd>(&self, simd: S, block: &Block) -> f32x8<S> {
        let mut sum = f32x8::splat(simd, 0.0);
        for axis in 0..3 {
            let below = load(simd, &block.min[axis]) - self.0.max[axis];
            let above = f32x8::splat(simd, self.0.min[axis]) - load(simd, &block.max[axis]);
            let gap = below.max(above).max(0.0);
            sum += gap * gap;
        }
        sum
    }
}

/// The widest gap along an axis, from a box that is not NaN.
impl Probe for Aabb {
    #[inline(always)]
    fn measure<S: Simd>(&self, simd: S, block: &Block) -> f32x8<S> {
        let mut gap = f32x8::splat(simd, 0.0);
        for axis in 0..3 {
            gap = gap.max(load(simd, &block.min[axis]) - self.max[axis]);
            gap = gap.max(f32x8::splat(simd, self.min[axis]) - load(simd, &block.max[axis]));
        }
        gap
    }
}

/// 1 for a box that is wholly behind one of the planes, and otherwise 0.
impl Probe for [Vec4] {
    #[inline(always)]
    fn measure<S: Simd>(&self, simd: S, block: &Block) -> f32x8<S> {
        let mut outside = f32x8::splat(simd, 0.0);
        for plane in self {
            let mut height = f32x8::splat(simd, plane.w);
            for axis in 0..3 {
                let corner = if plane[axis] < 0.0 { &block.min } else { &block.max };
                height += load(simd, &corner[axis]) * plane[axis];
            }
            outside = height.simd_lt(0.0).select(f32x8::splat(simd, 1.0), outside);
        }
        outside
    }
}

/// The distance at which a ray enters.
pub(super) struct Slabs {
    origin: Vec3,
    inverse: Vec3,
}

impl Slabs {
    pub fn new(origin: Vec3, direction: Vec3) -> Self {
        Slabs { origin, inverse: direction.recip() }
    }

    /// `None` for a ray that goes nowhere.
    pub fn of(ray: Ray) -> Option<Self> {
        ray.is_valid().then(|| Slabs::new(ray.origin, ray.direction))
    }
}

impl Probe for Slabs {
    #[inline(always)]
    fn measure<S: Simd>(&self, simd: S, block: &Block) -> f32x8<S> {
        let (mut enter, mut leave) = (f32x8::splat(simd, 0.0), f32x8::splat(simd, f32::INFINITY));
        for axis in 0..3 {
            let (origin, inverse) = (self.origin[axis], self.inverse[axis]);
            let (near, far) =
                if inverse < 0.0 { (&block.max, &block.min) } else { (&block.min, &block.max) };
            // A ray that runs along a face gives NaN, which these selects pass over.
            let near = (load(simd, &near[axis]) - origin) * inverse;
            let far = (load(simd, &far[axis]) - origin) * inverse;
            enter = near.simd_gt(enter).select(near, enter);
            leave = far.simd_lt(leave).select(far, leave);
        }
        let hits = enter.simd_le(leave) & enter.simd_lt(f32::INFINITY);
        hits.select(enter, f32x8::splat(simd, f32::NAN))
    }
}

/// The lanes that measure at most `limit` and are on one of `layers`.
#[inline(always)]
fn lanes<S: Simd>(simd: S, block: &Block, measures: f32x8<S>, limit: f32, layers: u32) -> u64 {
    let elsewhere = (u32x8::from_slice(simd, &block.layers) & layers).simd_eq(0);
    (measures.simd_le(limit) & !elsewhere).to_bitmask()
}

/// How far a search still looks: up to a measure, and at exactly that measure up to an id. The id
/// keeps a crowd on one spot from being searched whole.
#[derive(Clone, Copy)]
pub(super) struct Limit {
    pub measure: f32,
    pub id: u32,
}

impl Limit {
    #[inline(always)]
    pub fn at(measure: f32) -> Self {
        Limit { measure, id: u32::MAX }
    }

    /// A number in the order of measures and then ids, for a measure that is not negative.
    #[inline(always)]
    pub fn key(self) -> u64 {
        u64::from(self.measure.abs().to_bits()) << 32 | u64::from(self.id)
    }
}

impl Tree {
    /// Gives `visit` each block that may have entries which measure at most `limit`, with its first slot and the
    /// lanes that do.
    #[inline(always)]
    pub fn overlap<'a, S: Simd>(
        &'a self,
        simd: S,
        probe: &(impl Probe + ?Sized),
        limit: f32,
        layers: u32,
        mut visit: impl FnMut(&'a Block, usize, u64) -> ControlFlow<()>,
    ) -> ControlFlow<()> {
        let (mut stack, mut len) = ([(0, 0); STACK], usize::from(self.height > 0));
        stack[0].0 = self.height.saturating_sub(1) as u32;
        while len > 0 {
            len -= 1;
            let (level, number) = stack[len];
            let (block, first) =
                (&self.levels[level as usize][number as usize], number * WIDTH as u32);
            let lanes = lanes(simd, block, probe.measure(simd, block), limit, layers);
            if level == 0 {
                visit(block, first as usize, lanes)?;
                continue;
            }
            for below in bits(lanes).map(|lane| first + lane as u32) {
                self.levels[level as usize - 1][below as usize].prefetch();
                stack[len] = (level - 1, below);
                len += 1;
            }
        }
        ControlFlow::Continue(())
    }

    /// Gives `visit` the block and slot of each entry that measures at most `limit`. It goes a level at a time, so that
    /// no block's test waits for another's, and breaks off if a level has more than [`BREADTH`] blocks to look at.
    #[inline(always)]
    pub fn overlap_broadly<S: Simd>(
        &self,
        simd: S,
        probe: &impl Probe,
        (limit, layers): (f32, u32),
        mut visit: impl FnMut(&Block, usize),
    ) -> ControlFlow<()> {
        let (mut fronts, mut len) = ([[0; BREADTH]; 2], 1);
        let [mut front, mut next] = fronts.each_mut();
        for (level, blocks) in self.levels[..self.height].iter().enumerate().rev() {
            let mut hits = [0; BREADTH];
            for (hits, &number) in hits.iter_mut().zip(&front[..len]) {
                let block = &blocks[number as usize];
                *hits = lanes(simd, block, probe.measure(simd, block), limit, layers) as u8;
            }
            let words =
                hits.as_chunks().0.iter().zip(front.as_chunks::<8>().0).take(len.div_ceil(8));
            len = 0;
            for (&hits, numbers) in words {
                for bit in bits(u64::from_le_bytes(hits)) {
                    let number = numbers[bit / WIDTH % 8] as usize;
                    let below = number * WIDTH + bit % WIDTH;
                    if level == 0 {
                        visit(&blocks[number], below);
                        continue;
                    }
                    let Some(free) = next.get_mut(len) else { return ControlFlow::Break(()) };
                    (*free, len) = (below as u32, len + 1);
                }
            }
            (front, next) = (next, front);
        }
        ControlFlow::Continue(())
    }

    /// Gives `visit` the slot and measure of the entries within `limit`, the lowest mostly
    /// first. `visit` may lower the limit.
    #[inline(always)]
    pub fn search<S: Simd>(
        &self,
        simd: S,
        probe: &impl Probe,
        limit: &mut Limit,
        layers: u32,
        mut visit: impl FnMut(usize, f32, &mut Limit),
    ) {
        // Heights, where 0 is an entry.
        let (mut stack, mut len) = ([(0, 0, 0); STACK], usize::from(self.height > 0));
        stack[0].1 = self.height as u32;
        while len > 0 {
            len -= 1;
            let (key, height, number) = stack[len];
            if key > limit.key() {
                continue;
            } else if height == 0 {
                visit(number as usize, f32::from_bits((key >> 32) as u32), limit);
                continue;
            }
            let block = &self.levels[height as usize - 1][number as usize];
            let (measures, first) = (probe.measure(simd, block), len);
            for lane in bits(lanes(simd, block, measures, limit.measure, layers)) {
                let lowest = Limit { measure: measures[lane % WIDTH], id: block.ids[lane % WIDTH] };
                let (key, mut at) = (lowest.key(), len);
                while at > first && stack[at - 1].0 < key {
                    stack[at] = stack[at - 1];
                    at -= 1;
                }
                let below = number * WIDTH as u32 + lane as u32;
                if height > 1 {
                    self.levels[height as usize - 2][below as usize].prefetch();
                }
                stack[at] = (key, height - 1, below);
                len += 1;
            }
        }
    }
}
