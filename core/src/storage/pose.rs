//! Where animation joins a sweep. Sampled transforms go to scratch memory and straight on into the
//! world matrices; the stored locals stay the authored ones.

use std::ops::Range;

use super::{
    address::{BLOCKS, SLOTS},
    page::{LocalBlock, read_lane},
    seating::Seats,
};
use crate::{
    id::bits,
    math::{
        lanes::{LANES, Row},
        take_flags,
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
    fn poses_a_root(&self, rigs: &[Seats]) -> bool;

    /// Appends the seats that the rig whose root has this index has in page `page`.
    fn seat(&self, rig: u32, page: usize, out: &mut Vec<Seats>);

    /// Writes the animated parts of the joints in `seats`.
    fn pose(&self, seats: &[Seats], page: &mut PagePose<'_>);
}

/// Room for the sampled values of one page, by slot.
#[repr(C, align(64))]
pub(super) struct Samples {
    /// The padding keeps the floats of one slot out of each other's cache sets.
    channels: [[f32; SLOTS + LANES]; 10],
    /// For each property, 1 in the slots that have a sample. All 0 between pages.
    driven: [[u8; SLOTS]; 3],
}

impl Samples {
    pub const EMPTY: Samples =
        Samples { channels: [[0.0; SLOTS + LANES]; 10], driven: [[0; SLOTS]; 3] };
}

/// The local transforms that one sweep of one page will use.
pub(crate) struct PagePose<'a> {
    /// Only the roots of rigs will be computed.
    pub skips_joints: bool,
    pub(super) authored: &'a [LocalBlock; BLOCKS],
    pub(super) samples: &'a mut Samples,
    pub(super) dirty: &'a mut [u8; SLOTS],
}

/// A finished [`PagePose`].
pub(super) struct Posed<'a> {
    channels: &'a [[f32; SLOTS + LANES]; 10],
    /// For each block and property, the lanes that have a sample.
    pub driven: [[u16; 3]; BLOCKS],
}

impl<'a> PagePose<'a> {
    /// Loads the authored values of one property for `lanes` of `seats`.
    #[inline(always)]
    pub fn read<const N: usize>(&self, seats: &Seats, lanes: u16, property: usize) -> [Row; N] {
        let mut rows = [Row::default(); N];
        for lane in bits(lanes.into()).map(|lane| lane % LANES) {
            let slot = usize::from(seats.slots[lane]) % SLOTS;
            let from = &self.authored[slot / LANES][PROPERTIES[property].start..];
            (0..N).for_each(|i| rows[i].0[lane] = from[i].0[slot % LANES]);
        }
        rows
    }

    /// Gives `lanes` of `seats` their values of one property.
    #[inline(always)]
    pub fn write<const N: usize>(
        &mut self,
        seats: &Seats,
        lanes: u16,
        property: usize,
        rows: &[Row; N],
    ) {
        let Samples { channels, driven } = self.samples;
        let (channels, driven) =
            (&mut channels[PROPERTIES[property].start..][..N], &mut driven[property]);
        let mut write = |lane: usize| {
            let slot = usize::from(seats.slots[lane]) % SLOTS;
            driven[slot] = 1;
            (0..N).for_each(|i| channels[i][slot] = rows[i].0[lane]);
        };
        match lanes {
            u16::MAX => (0..LANES).for_each(write),
            _ => bits(lanes.into()).for_each(|lane| write(lane % LANES)),
        }
    }

    /// Has the nodes of `seats` swept, whether or not anything drives them.
    pub fn touch(&mut self, seats: &Seats) {
        bits(seats.lanes.into()).for_each(|lane| self.dirty[usize::from(seats.slots[lane])] = 1);
    }

    /// Changes the transform in `slot`, as it has been sampled so far.
    pub fn edit(&mut self, slot: usize, edit: impl FnOnce(&mut Trs<f32>)) {
        let Samples { channels, driven } = self.samples;
        let mut local = read_lane(&self.authored[slot / LANES], slot % LANES);
        for (floats, driven) in PROPERTIES.into_iter().zip(driven) {
            if std::mem::replace(&mut driven[slot], 1) == 1 {
                floats.for_each(|i| local[i] = channels[i][slot]);
            }
        }
        edit(&mut local);
        channels.iter_mut().zip(local).for_each(|(channel, float)| channel[slot] = float);
    }
}

impl Samples {
    pub fn finish(&mut self) -> Posed<'_> {
        let mut driven = [[0; 3]; BLOCKS];
        for (property, flags) in self.driven.iter_mut().enumerate() {
            for (flags, blocks) in flags.as_chunks_mut().0.iter_mut().zip(driven.chunks_mut(4)) {
                let word = take_flags(flags);
                (0..4).for_each(|i| blocks[i][property] = (word >> (i * LANES)) as u16);
            }
        }
        Posed { channels: &self.channels, driven }
    }
}

impl Posed<'_> {
    #[inline(always)]
    pub fn row(&self, channel: usize, block: usize) -> &[f32; LANES] {
        &self.channels[channel].as_chunks().0[block]
    }
}
