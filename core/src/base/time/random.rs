use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::base::math::hash::mix;

/// Seeded random numbers (SplitMix64) that are the same on every platform.
///
/// Every world has one as a resource, seeded with 0, which rolls back with the rest. It is not for
/// secrets.
///
/// ```
/// use tierra_core::{Random, World};
///
/// let mut world = World::new();
/// world.insert_resource(Random::new(42));
/// let die = world.resource_mut::<Random>().unwrap().below(6) + 1;
/// assert!((1..=6).contains(&die));
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Random {
    state: u64,
}

impl Random {
    /// A source whose numbers follow from `seed`.
    pub const fn new(seed: u64) -> Self {
        Random { state: seed }
    }

    /// An independent source for `key`, which leaves this one as it is. In a parallel query, fork
    /// by [entity](crate::Entity::to_bits) from a source that moves on each step.
    #[inline]
    pub fn fork(&self, key: u64) -> Random {
        Random::new(mix(mix(self.state) ^ key))
    }

    /// 64 random bits.
    #[inline]
    pub fn next_u64(&mut self) -> u64 {
        self.state = self.state.wrapping_add(0x9e37_79b9_7f4a_7c15);
        mix(self.state)
    }

    /// A whole number below `bound`, or 0 if that is 0.
    #[inline]
    pub fn below(&mut self, bound: usize) -> usize {
        ((u128::from(self.next_u64()) * bound as u128) >> 64) as usize
    }

    /// A number from 0 up to but not including 1.
    #[inline]
    pub fn unit(&mut self) -> f32 {
        (self.next_u64() >> 40) as f32 / (1 << 24) as f32
    }

    /// A number between the ends of `range`.
    #[inline]
    pub fn range(&mut self, range: Range<f32>) -> f32 {
        range.start + (range.end - range.start) * self.unit()
    }
}
