//! The neighbours of the eight entries of a block. They are near each other, so they share one walk through the
//! trees and one sort.

use fearless_simd::{f32x8, prelude::*, u8x64, u32x8, u32x16};
use tierra_core::{Aabb, addon::bits};

use super::{
    index::{Place, Trees},
    probe::{Around, BREADTH},
    query::reach_squared,
    tree::{Block, WIDTH},
};

/// As many as the walks through both trees can find.
const MOST: usize = 2 * BREADTH * WIDTH;
/// So many are sorted by counting, which no branch is mispredicted in.
const MOST_COUNTED: usize = 128;

/// The entries that are near any lane of a block. It is scratch for one block after another.
pub(super) struct Candidates {
    len: usize,
    /// As they were found: their ids, their places, and the lanes that each is near.
    ids: [u32; MOST + 16],
    places: [Place; MOST],
    lanes: [u8; MOST],
    /// Their positions in those, and their lanes again, in the order of their ids.
    order: [u16; MOST],
    sorted_lanes: [u8; MOST + 64],
    /// For each 64 of them in that order, and each lane, those that are near it.
    near: [[u64; WIDTH]; MOST / 64],
}

impl Candidates {
    pub const NONE: Candidates = Candidates {
        len: 0,
        ids: [0; _],
        places: [Place(0); _],
        lanes: [0; _],
        order: [0; _],
        sorted_lanes: [0; _],
        near: [[0; _]; _],
    };

    /// Finds those that are on `layers`, `are_seen`, and within `radius` of the centres of the `members`, which are bits
    /// for the lanes. Says `false` if there are too many.
    #[inline(always)]
    pub fn find<S: Simd>(
        &mut self,
        simd: S,
        trees: &Trees,
        (block, members): (&Block, u8),
        (radius, layers): (f32, u32),
        are_seen: impl Fn(u32) -> bool,
    ) -> bool {
        let (mut centers, mut region) = ([[0.0; WIDTH]; 3], Aabb::EMPTY);
        for lane in bits(members.into()) {
            let center = block.get(lane % WIDTH).bounds.center();
            (0..3).for_each(|axis| centers[axis][lane % WIDTH] = center[axis]);
            region = region.union(Aabb { min: center, max: center });
        }
        let [x, y, z] = &centers;
        let centers =
            [f32x8::from_slice(simd, x), f32x8::from_slice(simd, y), f32x8::from_slice(simd, z)];
        let (own_ids, limit, mut len) =
            (u32x8::from_slice(simd, &block.ids), reach_squared(region.center(), radius), 0);
        if limit < 0.0 {
            return false;
        }
        for (number, tree) in trees.trees.iter().enumerate() {
            let walk = tree.overlap_broadly(
                simd,
                &Around(region),
                (limit, layers),
                #[inline(always)]
                |other, slot| {
                    // A point's probe, with the points in the lanes.
                    let (lane, mut sum) = (slot % WIDTH, f32x8::splat(simd, 0.0));
                    for (axis, &centers) in centers.iter().enumerate() {
                        let below = f32x8::splat(simd, other.min[axis][lane]) - centers;
                        let gap = below.max(centers - other.max[axis][lane]).max(0.0);
                        sum += gap * gap;
                    }
                    let (id, at) = (other.ids[lane], len % MOST);
                    let lanes =
                        (sum.simd_le(limit) & !own_ids.simd_eq(id)).to_bitmask() as u8 & members;
                    (self.ids[at], self.places[at], self.lanes[at]) =
                        (id, Place::new(number, slot), lanes);
                    len += usize::from((lanes != 0) & are_seen(id));
                },
            );
            if walk.is_break() {
                return false;
            }
        }
        self.len = len;
        self.sort(simd);
        true
    }

    #[inline(always)]
    fn sort<S: Simd>(&mut self, simd: S) {
        let Candidates { len, ids, lanes, order, sorted_lanes, near, .. } = self;
        let len = *len;
        if len <= MOST_COUNTED {
            for first in (0..len).step_by(16) {
                let (some, mut ranks) =
                    (u32x16::from_slice(simd, &ids[first..][..16]), u32x16::splat(simd, 0));
                for &id in &ids[..len] {
                    ranks = some.simd_gt(id).select(ranks + 1, ranks);
                }
                for (at, &rank) in (first..len).zip(ranks.as_slice()) {
                    (order[rank as usize % MOST], sorted_lanes[rank as usize % MOST]) =
                        (at as u16, lanes[at % MOST]);
                }
            }
        } else {
            (0..len).for_each(|at| order[at] = at as u16);
            order[..len].sort_unstable_by_key(|&at| ids[usize::from(at)]);
            (0..len).for_each(|rank| sorted_lanes[rank] = lanes[usize::from(order[rank])]);
        }
        sorted_lanes[len..][..64].fill(0);
        for (near, lanes) in
            near.iter_mut().zip(sorted_lanes.as_chunks::<64>().0).take(len.div_ceil(64))
        {
            let lanes = u8x64::from_slice(simd, lanes);
            for (lane, near) in near.iter_mut().enumerate() {
                *near = !(lanes & (1 << lane)).simd_eq(0).to_bitmask();
            }
        }
    }

    /// Gives `visit` the place of each neighbour of a lane, in the order of their ids.
    #[inline(always)]
    pub fn for_each_near(&self, lane: usize, mut visit: impl FnMut(Place)) {
        for (near, order) in
            self.near.iter().zip(self.order.as_chunks::<64>().0).take(self.len.div_ceil(64))
        {
            bits(near[lane])
                .for_each(|bit| visit(self.places[usize::from(order[bit % 64]) % MOST]));
        }
    }
}
