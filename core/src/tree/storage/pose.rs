//! Where animation joins a sweep, for the joints that have slots: the roots of rigs, and all nodes of a
//! rig from a file of version 1. Sampled transforms go to scratch memory and straight on into the
//! world matrices; the stored locals stay the authored ones.

use super::{
    address::{BLOCKS, SLOTS},
    joints::JointSlots,
    page::{LocalBlock, read_lane, write_lane},
};
use crate::base::{id::bits, math::lanes::LANES};

/// Supplies the animated local transforms of rigs.
pub(crate) trait Poser: Sync {
    /// Whether the pose of any stored node may differ from what the last sweep saw.
    fn has_moved(&self) -> bool;

    /// Whether no stored node is animated.
    fn is_idle(&self) -> bool;

    /// Appends the slots in `page` of the joints of the rig whose root has the index `rig`.
    fn find_joints(&self, rig: u32, page: usize, out: &mut Vec<JointSlots>);

    /// Writes the animated parts of `joints`.
    fn pose(&self, joints: &[JointSlots], page: &mut PagePose<'_, '_>);
}

/// Room for the sampled transforms of one page.
pub(super) type Samples = [LocalBlock; BLOCKS];

/// The local transforms that one sweep of one page will use.
pub(crate) struct PagePose<'a, 's> {
    pub(super) authored: &'a [LocalBlock; BLOCKS],
    pub(super) dirty: &'a mut [u8; SLOTS],
    pub(super) posed: &'a mut Posed<'s>,
}

/// What has been sampled for a page.
pub(super) struct Posed<'a> {
    pub samples: &'a mut Samples,
    /// For each block, the lanes that have a sample.
    pub driven: [u16; BLOCKS],
}

impl<'a> Posed<'a> {
    pub fn new(samples: &'a mut Samples) -> Self {
        Posed { samples, driven: [0; BLOCKS] }
    }
}

impl PagePose<'_, '_> {
    /// Loads the authored transforms of `joints`, each into its lane.
    pub fn read(&self, joints: &JointSlots, out: &mut LocalBlock) {
        for lane in bits(joints.lanes.into()).map(|lane| lane % LANES) {
            let slot = usize::from(joints.slots[lane]) % SLOTS;
            write_lane(out, lane, read_lane(&self.authored[slot / LANES], slot % LANES));
        }
    }

    /// Has the sweep use the transforms in the lanes of `locals` for `joints`.
    pub fn write(&mut self, joints: &JointSlots, locals: &LocalBlock) {
        for lane in bits(joints.lanes.into()).map(|lane| lane % LANES) {
            let slot = usize::from(joints.slots[lane]) % SLOTS;
            write_lane(
                &mut self.posed.samples[slot / LANES],
                slot % LANES,
                read_lane(locals, lane),
            );
            self.posed.driven[slot / LANES] |= 1 << (slot % LANES);
        }
    }

    /// Has `joints` swept, whether or not anything drives them.
    pub fn touch(&mut self, joints: &JointSlots) {
        bits(joints.lanes.into()).for_each(|lane| self.dirty[usize::from(joints.slots[lane])] = 1);
    }
}
