//! Up to sixteen tracks of one property, a lane each, as they are sampled.

use super::{
    exact::{ExactKeys, ExactSegment},
    interpolate::{mix, short_slerp},
    packed::{PackedKeys, PackedSegment},
    timeline::Timeline,
    value::SampleKind,
};
use crate::base::math::{
    lanes::{Real, Row, load_rows},
    trs::{ROTATION, SCALE, TRANSLATION},
};

/// What a group drives.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Part {
    /// The translations (0), rotations (1) or scales (2) of the [`LANES`] nodes of `block`.
    Transform { block: usize, property: usize },
    /// The weights of [`LANES`] morph targets of one node.
    Morph { node: u32, block: usize },
}

impl Part {
    /// Where each property starts in a transform's floats.
    pub const CHANNELS: [usize; 3] = [TRANSLATION, ROTATION, SCALE];

    pub fn kind(self) -> SampleKind {
        match self {
            Part::Transform { property: 1, .. } => SampleKind::Rotation,
            Part::Transform { .. } => SampleKind::Vec3,
            Part::Morph { .. } => SampleKind::Scalar,
        }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Group {
    /// The lanes that have a track.
    pub lanes: u16,
    /// How many rows of values the clip's groups before this one have.
    pub first_row: usize,
    pub keys: GroupKeys,
}

#[derive(Clone, Debug)]
pub(crate) enum GroupKeys {
    Exact(ExactKeys),
    Packed(PackedKeys),
}

/// The keys on either side of one time.
pub(crate) enum Segment<'a> {
    Exact(ExactSegment<'a>),
    Constant(&'a [Row]),
    /// With how far it is from the one to the other.
    Packed(PackedSegment<'a>, f32),
}

/// What [`Segment`] comes to in the usual case, with the same bits. It is small enough to inline.
pub(crate) enum SimpleSegment<'a, const N: usize> {
    Constant(&'a [Row; N]),
    Exact([&'a [Row; N]; 2], &'a Row),
    Packed(PackedSegment<'a>, &'a Row),
}

/// Where one time falls among a group's keys, kept for the next group that has the same keys.
#[derive(Clone, Copy, Default)]
pub(crate) struct Cursor<'a> {
    times: &'a [f32],
    index: usize,
    /// In every lane. From one float, the compiler multiplies whole vectors whose other lanes hold anything,
    /// and denormals there are slow.
    fraction: Row,
}

impl<'a> Cursor<'a> {
    #[inline(always)]
    fn seek(&mut self, timeline: &'a Timeline, time: f32) -> usize {
        if !std::ptr::eq(self.times, &*timeline.times) {
            let (index, fraction) = timeline.locate(time);
            (self.times, self.index) = (&timeline.times, index);
            self.fraction.0.fill(fraction);
        }
        self.index
    }
}

impl Group {
    #[inline(always)]
    pub fn segment(&self, time: f32) -> Segment<'_> {
        match &self.keys {
            GroupKeys::Exact(keys) => Segment::Exact(keys.segment(time)),
            GroupKeys::Packed(PackedKeys::Constant(rows)) => Segment::Constant(rows),
            GroupKeys::Packed(PackedKeys::Varying { fields, offsets, records }) => {
                let (index, fraction) = records.timeline.locate(time);
                Segment::Packed(records.segment(index, fields, offsets), fraction)
            }
        }
    }

    /// The segment at `time`, if the values lie on straight lines or short arcs between keys that
    /// all lanes share. `cursor` must be new, or last have been used for the same `time`.
    #[inline(always)]
    pub fn simple_segment<'a: 'c, 'c, const N: usize>(
        &'a self,
        time: f32,
        cursor: &'c mut Cursor<'a>,
    ) -> Option<SimpleSegment<'c, N>> {
        match &self.keys {
            GroupKeys::Exact(keys) if keys.is_uniform => {
                let varies = !keys.timeline.times.is_empty();
                let [from, to] =
                    keys.gentle_ends(if varies { cursor.seek(&keys.timeline, time) } else { 0 })?;
                Some(match std::ptr::eq(from, to) {
                    true => SimpleSegment::Constant(from),
                    false => SimpleSegment::Exact([from, to], &cursor.fraction),
                })
            }
            GroupKeys::Exact(_) => None,
            GroupKeys::Packed(PackedKeys::Constant(rows)) => {
                rows.first_chunk().map(SimpleSegment::Constant)
            }
            GroupKeys::Packed(PackedKeys::Varying { fields, offsets, records }) => {
                let segment =
                    records.segment(cursor.seek(&records.timeline, time), fields, offsets);
                (N != 4 || segment.is_gentle)
                    .then_some(SimpleSegment::Packed(segment, &cursor.fraction))
            }
        }
    }
}

impl Segment<'_> {
    /// The values of the lanes from `first` on. `N` is the property's width; 4 means a rotation.
    #[inline(always)]
    pub fn sample<F: Real, const N: usize>(&self, like: F, first: usize) -> [F; N] {
        match self {
            Segment::Exact(segment) => segment.sample(like, first),
            Segment::Constant(rows) => load_rows(like, rows, first),
            Segment::Packed(segment, fraction) => {
                segment.sample(like.splat(*fraction), first, segment.is_gentle)
            }
        }
    }
}

impl<const N: usize> SimpleSegment<'_, N> {
    #[inline(always)]
    pub fn sample<F: Real>(&self, like: F, first: usize) -> [F; N] {
        match *self {
            SimpleSegment::Constant(rows) => load_rows(like, rows, first),
            SimpleSegment::Exact([from, to], fraction) => {
                let (from, to) = (load_rows(like, from, first), load_rows(like, to, first));
                let u = like.load(fraction, first);
                if N == 4 { short_slerp(from, to, u) } else { mix(from, to, u) }
            }
            SimpleSegment::Packed(ref segment, fraction) => {
                segment.sample(like.load(fraction, first), first, true)
            }
        }
    }
}
