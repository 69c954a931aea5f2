//! Where animation joins a sweep, for the joints that have slots: the roots of rigs, and all nodes of a
//! rig from a file of version 1. Sampled transforms go to scratch memory and straight on into the
//! world matrices; the stored locals stay the authored ones.

use std::sync::atomic::{AtomicU8, AtomicU16, Ordering::Relaxed};

use super::{
    address::{BLOCKS, SLOTS},
    joints::JointSlots,
    page::{Authored, LocalBlock, read_local, write_lane},
};
use crate::base::{
    id::bits,
    math::{
        lanes::LANES,
        shared::{SharedRow, plain_rows},
    },
};

/// Supplies the animated local transforms of rigs.
pub(crate) trait Poser: Sync {
    /// Whether the pose of any stored node may differ from what the last sweep saw.
    fn has_moved(&self) -> bool;

    /// Whether no stored node is animated.
    fn is_idle(&self) -> bool;

    /// Appends the slots in `page` of the joints of the rig whose root has the index `rig`.
    fn find_joints(&self, rig: u32, page: usize, out: &mut Vec<JointSlots>);

    /// Writes the animated parts of `joints`. Other threads may be doing those of other joints.
    fn pose(&self, joints: &[JointSlots], page: &PagePose<'_>);
}

/// Room for the sampled transforms of one page.
pub(super) type Samples = [[SharedRow; 10]; BLOCKS];

/// The local transforms that one sweep of one page will use.
pub(crate) struct PagePose<'a> {
    authored: Authored<'a>,
    dirty: &'a [AtomicU8; SLOTS],
    samples: &'a Samples,
    driven: [AtomicU16; BLOCKS],
}

/// What has been sampled for a page.
pub(super) struct Posed<'a> {
    pub samples: &'a [LocalBlock; BLOCKS],
    /// For each block, the lanes that have a sample.
    pub driven: [u16; BLOCKS],
}

impl<'a> Posed<'a> {
    /// Has `pose` fill in `samples` for a page with these authored transforms and dirty flags.
    pub fn by(
        pose: impl FnOnce(&PagePose<'_>),
        (authored, dirty): (Authored<'_>, &[AtomicU8; SLOTS]),
        samples: &'a mut Samples,
    ) -> Self {
        let page =
            PagePose { authored, dirty, samples, driven: [const { AtomicU16::new(0) }; BLOCKS] };
        pose(&page);
        Posed { driven: page.driven.map(AtomicU16::into_inner), samples: plain_rows(samples) }
    }
}

impl PagePose<'_> {
    /// Loads the authored transforms of `joints`, each into its lane.
    pub fn read(&self, joints: &JointSlots, out: &mut LocalBlock) {
        for lane in bits(joints.lanes.into()).map(|lane| lane % LANES) {
            let slot = usize::from(joints.slots[lane]) % SLOTS;
            write_lane(out, lane, read_local(self.authored.block(slot / LANES), slot % LANES));
        }
    }

    /// Has the sweep use the transforms in the lanes of `locals` for `joints`.
    pub fn write(&self, joints: &JointSlots, locals: &LocalBlock) {
        for lane in bits(joints.lanes.into()).map(|lane| lane % LANES) {
            let slot = usize::from(joints.slots[lane]) % SLOTS;
            for (row, local) in self.samples[slot / LANES].iter().zip(locals) {
                row.set(slot % LANES, local.0[lane]);
            }
            self.driven[slot / LANES].fetch_or(1 << (slot % LANES), Relaxed);
        }
    }

    /// Has `joints` swept, whether or not anything drives them.
    pub fn touch(&self, joints: &JointSlots) {
        bits(joints.lanes.into())
            .for_each(|lane| self.dirty[usize::from(joints.slots[lane])].store(1, Relaxed));
    }
}
