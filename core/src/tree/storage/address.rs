use crate::base::math::lanes::LANES;

/// Blocks of [`LANES`] slots in a page: one bit each in a `u128`.
pub(super) const BLOCKS: usize = 128;
pub(crate) const SLOTS: usize = BLOCKS * LANES;

/// A page and a slot in it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Address(pub(super) u32);

impl Address {
    /// The parent of a root.
    pub const NONE: Address = Address(u32::MAX);

    #[inline(always)]
    pub fn new(page: usize, slot: usize) -> Self {
        Address((page * SLOTS + slot) as u32)
    }

    #[inline(always)]
    pub fn plus(self, slots: usize) -> Self {
        Address(self.0.wrapping_add(slots as u32))
    }

    #[inline(always)]
    pub fn page(self) -> usize {
        self.0 as usize / SLOTS
    }

    #[inline(always)]
    pub fn slot(self) -> usize {
        self.0 as usize % SLOTS
    }

    #[inline(always)]
    pub(super) fn block(self) -> usize {
        self.slot() / LANES
    }

    #[inline(always)]
    pub(super) fn lane(self) -> usize {
        self.0 as usize % LANES
    }
}
