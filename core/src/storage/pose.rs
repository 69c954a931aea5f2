//! Where animation joins a sweep. Sampled transforms go to scratch memory and straight on into the
//! world matrices; the stored locals stay the authored ones.

use super::page::{Address, BLOCKS, LocalBlock, SLOTS, read_lane, write_lane};
use crate::math::{lanes::LANES, trs::Trs};

/// Supplies the animated local transforms of rigs.
pub(crate) trait Poser: Sync {
    /// Whether any pose may differ from what the last sweep saw.
    fn has_moved(&self) -> bool;

    /// Whether the entity is a node of a rig other than its root.
    fn is_joint(&self, index: u32) -> bool;

    /// Whether any of `rigs` may have an animated root.
    fn poses_a_root(&self, rigs: &[u32]) -> bool;

    /// Writes the animated parts of the joints that `rig` has in `page`. Returns false if the page
    /// need not ask again, because the rig is gone.
    fn pose(&self, rig: u32, page: &mut PagePose<'_>) -> bool;
}

/// The local transforms that one sweep of one page will use.
pub(crate) struct PagePose<'a> {
    pub(super) number: usize,
    /// Only the roots of rigs will be computed.
    pub skips_joints: bool,
    pub(super) authored: &'a [LocalBlock; BLOCKS],
    pub(super) posed: &'a mut [LocalBlock; BLOCKS],
    /// The blocks of `posed` that are in use.
    pub(super) posed_blocks: u128,
    pub(super) dirty: &'a mut [u8; SLOTS],
}

impl PagePose<'_> {
    /// Prepares the node at `address` for writing and returns its slot, if it is in this page.
    #[inline(always)]
    pub fn open(&mut self, address: Address) -> Option<usize> {
        if address.page() != self.number {
            return None;
        }
        let block = address.block();
        if self.posed_blocks >> block & 1 == 0 {
            self.posed_blocks |= 1 << block;
            self.posed[block] = self.authored[block];
        }
        self.dirty[address.slot()] = 1;
        Some(address.slot())
    }

    /// One of the ten floats of the authored transform in `slot`.
    #[inline(always)]
    pub fn authored(&self, slot: usize, channel: usize) -> f32 {
        self.authored[slot / LANES % BLOCKS][channel].0[slot % LANES]
    }

    pub fn edit(&mut self, slot: usize, edit: impl FnOnce(&mut Trs<f32>)) {
        let block = &mut self.posed[slot / LANES];
        let mut local = read_lane(block, slot % LANES);
        edit(&mut local);
        write_lane(block, slot % LANES, local);
    }

    #[inline(always)]
    pub fn set(&mut self, slot: usize, channel: usize, value: f32) {
        self.posed[slot / LANES % BLOCKS][channel].0[slot % LANES] = value;
    }
}
