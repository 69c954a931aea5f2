//! How each vector of a block gets at its parents, worked out once for each change of layout so
//! that the kernel's loads wait for nothing.
//!
//! In depth order a vector's parents are nearly always neighbours: they lie in one *window*, a
//! vector's width of lanes in one block from the start of a quad, which a load and a permutation
//! fetch. A *split* window takes two loads.

use super::address::{Address, SLOTS};
use crate::base::{
    id::bits,
    math::{lanes::LANES, quads::QUAD},
};

/// A plan stays right when nodes leave; their lanes then compute something that nobody reads.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Plan {
    /// For each vector, four bits: the lane whose parent starts its window.
    leads: u16,
    /// For each vector, a bit for having any node; four above it, one for having its parents in
    /// the order of its own lanes; and four above that, one for a split window.
    flags: u16,
    /// Lanes whose parent is outside their window.
    pub strays: u16,
    /// Lanes whose parent is in their own vector, and so has to be computed first.
    pub late: u16,
}

#[inline(always)]
fn window_from(lead: u32, width: usize) -> Address {
    let lane = Address(lead).lane();
    Address(lead - lane as u32 + (lane / QUAD * QUAD).min(LANES - width) as u32)
}

impl Plan {
    /// For the block at `own`, whose lanes `used` have these `parents`, cut into vectors of `width`.
    #[inline(always)]
    pub fn new(own: Address, used: u16, parents: &[u32; LANES], width: usize) -> Plan {
        let mut plan = Plan::default();
        for (vector, first) in (0..LANES).step_by(width).enumerate() {
            let lanes = used & (((1u32 << width) - 1) << first) as u16;
            let start = own.0 + first as u32;
            let late = lanes & lanes_where(|lane| parents[lane].wrapping_sub(start) < width as u32);
            // The first lane in use is never late: its parent comes before it.
            let Some(lead) = bits((lanes & !late).into()).next() else { continue };
            let window = window_from(parents[lead], width).0;
            let place = |lane: usize| parents[lane].wrapping_sub(window) as usize;
            let near = lanes & !late & lanes_where(|lane| place(lane) < width);
            let in_order = near & !lanes_where(|lane| place(lane) + first == lane) == 0;
            // Every lane of the roots' parent is the same.
            let is_aligned = in_order || parents[lead] == Address::NONE.0;

            let strays = lanes & !late & !near;
            let is_split = strays != 0
                && window != parents[lead]
                && parents[lead] != Address::NONE.0
                && Address(parents[lead]).slot() + width < SLOTS
                && lanes
                    & !late
                    & !lanes_where(|lane| parents[lane].wrapping_sub(parents[lead]) < width as u32)
                    == 0;

            plan.leads |= (lead as u16) << (4 * vector);
            plan.flags |= (1 | u16::from(is_aligned) << 4 | u16::from(is_split) << 8) << vector;
            plan.strays |= if is_split { 0 } else { strays };
            plan.late |= late;
        }
        plan
    }

    /// Where the window of a vector starts; `None` if it has no node.
    #[inline(always)]
    pub fn window(self, vector: usize, width: usize, parents: &[u32; LANES]) -> Option<Address> {
        (self.flags >> vector & 1 == 1).then(|| window_from(parents[self.lead(vector)], width))
    }

    /// The lane whose parent is the first of a vector's.
    #[inline(always)]
    pub fn lead(self, vector: usize) -> usize {
        usize::from(self.leads >> (4 * vector)) % LANES
    }

    #[inline(always)]
    pub fn is_split(self, vector: usize) -> bool {
        self.flags >> (vector + 8) & 1 == 1
    }

    #[inline(always)]
    pub fn is_aligned(self, vector: usize) -> bool {
        self.flags >> (vector + 4) & 1 == 1
    }
}

#[inline(always)]
fn lanes_where(holds: impl Fn(usize) -> bool) -> u16 {
    (0..LANES).fold(0, |lanes, lane| lanes | u16::from(holds(lane)) << lane)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::time::Random;

    /// Covers 16 lanes too, on processors that cannot run them.
    #[test]
    fn every_lane_is_given_its_own_parent_at_every_width() {
        let (mut random, own) = (Random::new(0), Address::new(3, 160));
        for width in [4, 8, 16].repeat(2000) {
            let (used, reach) = (random.next_u64() as u16, 1 + random.below(40));
            let parents = std::array::from_fn(|lane| {
                let parent = own.0 + lane as u32 - 1 - random.below(reach) as u32;
                let is_hole = parent >= own.0 && used >> (parent - own.0) & 1 == 0;
                if is_hole { Address::NONE.0 } else { parent }
            });
            let plan = Plan::new(own, used, &parents, width);
            for lane in bits(used.into()) {
                let (vector, parent) = (lane / width, parents[lane]);
                let is_late =
                    parent != Address::NONE.0 && parent >= own.0 + (vector * width) as u32;
                assert_eq!(plan.late >> lane & 1 == 1, is_late);
                if plan.is_split(vector) && !is_late {
                    let lead = parents[plan.lead(vector)];
                    assert!(
                        ((parent - lead) as usize) < width
                            && !Address(lead).lane().is_multiple_of(width)
                    );
                } else if (plan.late | plan.strays) >> lane & 1 == 0 {
                    let window = plan.window(vector, width, &parents).unwrap();
                    let place = (parent - window.0) as usize;
                    assert!(place < width && window.lane() + width <= LANES);
                    assert!(
                        !plan.is_aligned(vector)
                            || place == lane % width
                            || parent == Address::NONE.0
                    );
                }
            }
        }
    }
}
