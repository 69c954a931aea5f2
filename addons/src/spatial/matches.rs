use std::fmt;

use super::index::{Place, Trees};
use tierra_core::{Aabb, Entity};

/// Results that need no more than the stack.
const INLINE: usize = 32;

/// An entity that a [`Spatial`](crate::spatial::Spatial) query found.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Found {
    /// The entity.
    pub entity: Entity,
    /// Its world box, whose [centre](Aabb::center) is the cheap way to a neighbour's position.
    pub bounds: Aabb,
}

/// What a [`Spatial`](crate::spatial::Spatial) query found, as an iterator. Once a game has run for a while,
/// it allocates nothing.
pub struct Matches<'a> {
    trees: &'a Trees,
    /// Each is a rank to sort by, above a [`Place`]. They move to `spilled` if they do not fit.
    inline: [u64; INLINE],
    spilled: Vec<u64>,
    len: usize,
    next: usize,
}

impl<'a> Matches<'a> {
    #[inline(always)]
    pub(super) fn new(trees: &'a Trees) -> Self {
        Matches { trees, inline: [0; INLINE], spilled: Vec::new(), len: 0, next: 0 }
    }

    #[inline(always)]
    pub(super) fn push(&mut self, rank: u32, place: Place) {
        let key = u64::from(rank) << 32 | u64::from(place.0);
        match self.inline.get_mut(self.len) {
            Some(free) => *free = key,
            None => self.spill(key),
        }
        self.len += 1;
    }

    #[inline(never)]
    fn spill(&mut self, key: u64) {
        if self.spilled.is_empty() {
            self.spilled = self.trees.spare.pop().unwrap_or_default();
            self.spilled.extend(self.inline);
        }
        self.spilled.push(key);
    }

    pub(super) fn sort_by_index(&mut self) {
        let trees = self.trees;
        self.keys().sort_unstable_by_key(|&key| trees.get(Place(key as u32)).id);
    }

    #[inline(always)]
    pub(super) fn keys(&mut self) -> &mut [u64] {
        if self.len <= INLINE { &mut self.inline[..self.len] } else { &mut self.spilled }
    }
}

impl Trees {
    #[inline(always)]
    pub(super) fn found(&self, place: Place) -> Found {
        let entry = self.get(place);
        let entity = Entity::from_bits(u64::from(entry.generation) << 32 | u64::from(entry.id));
        Found { entity: entity.unwrap_or(Entity::NONE), bounds: entry.bounds }
    }
}

impl Iterator for Matches<'_> {
    type Item = Found;

    #[inline(always)]
    fn next(&mut self) -> Option<Found> {
        let next = self.next;
        let key = *self.keys().get(next)?;
        self.next += 1;
        Some(self.trees.found(Place(key as u32)))
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.len - self.next, Some(self.len - self.next))
    }
}

impl ExactSizeIterator for Matches<'_> {}

impl Drop for Matches<'_> {
    #[inline]
    fn drop(&mut self) {
        if self.len > INLINE {
            self.spilled.clear();
            self.trees.spare.force_push(std::mem::take(&mut self.spilled));
        }
    }
}

impl fmt::Debug for Matches<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Matches").field("left", &self.len()).finish_non_exhaustive()
    }
}
