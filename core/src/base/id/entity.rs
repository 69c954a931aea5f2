use std::{fmt, num::NonZeroU32};

use serde::{Deserialize, Serialize};

/// How many entity indices make a page. Sets and tables of indices work a page at a time.
pub const ID_PAGE: usize = 1024;

/// The page that an index is in, and its place there.
#[inline(always)]
pub(crate) fn split(index: u32) -> (usize, usize) {
    (index as usize / ID_PAGE, index as usize % ID_PAGE)
}

/// Whether an entity is part of the simulation. The value is the parity of its page.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Simulated = 0,
    Cosmetic = 1,
}

impl Kind {
    #[inline(always)]
    pub fn of_page(page: usize) -> Kind {
        if page.is_multiple_of(2) { Kind::Simulated } else { Kind::Cosmetic }
    }

    #[inline(always)]
    pub fn of(index: u32) -> Kind {
        Kind::of_page(split(index).0)
    }
}

/// The id of a node in a [`World`](crate::World). Once its entity is despawned, it finds nothing.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Entity {
    index: u32,
    generation: NonZeroU32,
}

impl Entity {
    /// An id that no entity ever has.
    pub const NONE: Entity = Entity { index: 0, generation: NonZeroU32::MAX };

    /// `generation` is odd, as that of every living entity is.
    #[inline(always)]
    pub(crate) fn new(index: u32, generation: u32) -> Self {
        Entity { index, generation: NonZeroU32::MIN | generation }
    }

    /// A small number that no other living entity has, for indexing tables of your own.
    #[inline(always)]
    pub fn index(self) -> u32 {
        self.index
    }

    #[inline(always)]
    pub(crate) fn generation(self) -> u32 {
        self.generation.get()
    }

    /// Whether this entity only decorates the simulation: see
    /// [`World::spawn_cosmetic`](crate::World::spawn_cosmetic).
    #[inline]
    pub fn is_cosmetic(self) -> bool {
        Kind::of(self.index) == Kind::Cosmetic
    }

    /// Whether the entities that have this [index](Entity::index) are cosmetic.
    #[inline(always)]
    pub fn is_cosmetic_index(index: u32) -> bool {
        Kind::of(index) == Kind::Cosmetic
    }

    /// The id as one number, for scripts and other engines' user data.
    #[inline]
    pub fn to_bits(self) -> u64 {
        u64::from(self.generation()) << 32 | u64::from(self.index)
    }

    /// Undoes [`Entity::to_bits`]; `None` for a number that it never gives.
    #[inline]
    pub fn from_bits(bits: u64) -> Option<Self> {
        let generation = (bits >> 32) as u32;
        (generation % 2 == 1).then(|| Entity::new(bits as u32, generation))
    }
}

/// The index, `v`, and how many entities have had that index.
impl fmt::Display for Entity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}v{}", self.index, self.generation().div_ceil(2))
    }
}

impl fmt::Debug for Entity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
