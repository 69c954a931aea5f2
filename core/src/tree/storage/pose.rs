//! Where animation joins a sweep. Sampled transforms go to scratch memory and straight on into the
//! world matrices; the stored locals stay the authored ones.

use std::ops::Range;

use fearless_simd::prelude::*;

use super::{
    address::{BLOCKS, SLOTS},
    joints::JointSlots,
    page::{LocalBlock, read_lane},
};
use crate::base::{
    id::bits,
    math::{
        lanes::{LANES, Row, Wide},
        trs::{ROTATION, SCALE, TRANSLATION, Trs},
    },
};

/// The floats of a transform that make its translation, its rotation and its scale.
pub(super) const PROPERTIES: [Range<usize>; 3] =
    [TRANSLATION..ROTATION, ROTATION..SCALE, SCALE..10];

/// Supplies the animated local transforms of rigs.
pub(crate) trait Poser: Sync {
    /// Whether any pose may differ from what the last sweep saw.
    fn has_moved(&self) -> bool;

    /// Whether the entity is a node of a rig other than its root.
    fn is_joint(&self, index: u32) -> bool;

    /// Whether any of these rigs may have an animated root.
    fn poses_a_root(&self, rigs: &[JointSlots]) -> bool;

    /// Appends the slots in `page` of the joints of the rig whose root has the index `rig`.
    fn find_joints(&self, rig: u32, page: usize, out: &mut Vec<JointSlots>);

    /// Writes the animated parts of `joints`.
    fn pose(&self, joints: &[JointSlots], page: &mut PagePose<'_, '_>);
}

/// Floats before the first slot of a channel and after its last, which a vector may reach.
const MARGIN: usize = LANES;

/// Room for the sampled values of one page, by slot.
#[repr(C, align(64))]
pub(super) struct Samples {
    /// An odd number of cache lines each keeps the floats of a slot out of each other's cache sets.
    channels: [[f32; SLOTS + 3 * MARGIN]; 10],
}

impl Samples {
    pub const EMPTY: Samples = Samples { channels: [[0.0; SLOTS + 3 * MARGIN]; 10] };

    #[inline(always)]
    pub fn row(&self, channel: usize, block: usize) -> &[f32; LANES] {
        &self.channels[channel][MARGIN..].as_chunks().0[block]
    }
}

/// The local transforms that one sweep of one page will use.
pub(crate) struct PagePose<'a, 's> {
    /// Only the roots of rigs will be computed.
    pub skips_joints: bool,
    pub(super) authored: &'a [LocalBlock; BLOCKS],
    pub(super) dirty: &'a mut [u8; SLOTS],
    pub(super) posed: &'a mut Posed<'s>,
}

/// What has been sampled for a page.
pub(super) struct Posed<'a> {
    pub samples: &'a mut Samples,
    /// For each block and property, the lanes that have a sample. The last block is never used.
    pub driven: [[u16; 3]; BLOCKS + 1],
}

impl<'a> Posed<'a> {
    pub fn new(samples: &'a mut Samples) -> Self {
        Posed { samples, driven: [[0; 3]; BLOCKS + 1] }
    }
}

impl PagePose<'_, '_> {
    /// Loads the authored values of one property for `lanes` of `joints`.
    pub fn read(&self, joints: &JointSlots, lanes: u16, property: usize, rows: &mut [Row]) {
        for lane in bits(lanes.into()).map(|lane| lane % LANES) {
            let slot = usize::from(joints.slots[lane]) % SLOTS;
            let from = &self.authored[slot / LANES][PROPERTIES[property].clone()];
            rows.iter_mut().zip(from).for_each(|(row, from)| row.0[lane] = from.0[slot % LANES]);
        }
    }

    /// Gives `lanes` of `joints` their values of one property. The joints at one depth of a rig have
    /// neighbouring slots, so those that are neighbours in the rig too are stored together.
    #[inline(always)]
    pub fn write<S: Simd, const N: usize>(
        &mut self,
        simd: S,
        (joints, lanes): (&JointSlots, u16),
        property: usize,
        rows: &[Row; N],
    ) {
        let Posed { samples, driven } = &mut *self.posed;
        let channels = &mut samples.channels[PROPERTIES[property].start..][..N];
        let width = S::f32s::LEN;
        // A run also ends where a vector does. It may span joints that are not driven.
        let breaks = u32::from(joints.breaks | !joints.lanes) | (u32::MAX / ((1 << width) - 1));
        let mut left = u32::from(lanes);
        while left != 0 {
            let lane = left.trailing_zeros() as usize % LANES;
            let later = breaks & !1 << lane;
            let run = left & (later - 1) & !later;
            left ^= run;

            let slot = usize::from(joints.slots[lane]) % SLOTS;
            let flags = run >> lane << (slot % LANES);
            driven[slot / LANES][property] |= flags as u16;
            if run >> lane == 1 {
                for i in 0..N {
                    channels[i][MARGIN + slot] = rows[i].0[lane];
                }
                continue;
            }
            driven[slot / LANES + 1][property] |= (flags >> LANES) as u16;
            let (first, start) = (lane / width * width, MARGIN + slot - lane % width);
            let end = (later.trailing_zeros() as usize - first).min(width);
            if (lane, end) == (first, width) {
                for i in 0..N {
                    Wide::read(simd, &rows[i].0[first..])
                        .0
                        .store_slice(&mut channels[i][start..start + width]);
                }
                continue;
            }
            let mask = ramp(simd, lane % width) & !ramp(simd, end);
            for i in 0..N {
                let old: S::u32s = Wide::read(simd, &channels[i][start..]).0.bitcast();
                let new: S::u32s = Wide::read(simd, &rows[i].0[first..]).0.bitcast();
                let merged: S::f32s = (old ^ (old ^ new) & mask).bitcast();
                merged.store_slice(&mut channels[i][start..start + width]);
            }
        }
    }

    /// Has `joints` swept, whether or not anything drives them.
    pub fn touch(&mut self, joints: &JointSlots) {
        bits(joints.lanes.into()).for_each(|lane| self.dirty[usize::from(joints.slots[lane])] = 1);
    }

    /// Changes the transform in `slot`, as it has been sampled so far. `edit` is also given the
    /// authored one.
    pub fn edit(&mut self, slot: usize, edit: impl FnOnce(&mut Trs<f32>, &Trs<f32>)) {
        let (Posed { samples, driven }, lane) = (&mut *self.posed, slot % LANES);
        let authored = read_lane(&self.authored[slot / LANES], lane);
        let mut local = authored;
        for (floats, driven) in PROPERTIES.into_iter().zip(&mut driven[slot / LANES]) {
            if *driven >> lane & 1 == 1 {
                floats.for_each(|i| local[i] = samples.channels[i][MARGIN + slot]);
            }
            *driven |= 1 << lane;
        }
        edit(&mut local, &authored);
        for (channel, float) in samples.channels.iter_mut().zip(local) {
            channel[MARGIN + slot] = float;
        }
    }
}

/// All bits set in the lanes from `first` on. Given a comparison in place of this load, the compiler
/// makes masked stores, which AMD's processors run many times slower than plain ones.
#[inline(always)]
fn ramp<S: Simd>(simd: S, first: usize) -> S::u32s {
    static RAMP: [[u32; LANES]; 2] = [[0; LANES], [u32::MAX; LANES]];
    S::u32s::from_slice(simd, &RAMP.as_flattened()[LANES - first..][..S::u32s::LEN])
}
