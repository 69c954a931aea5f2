//! The keys of one track, however they are kept.

use super::{
    group::Segment,
    keys::{Curve, Interpolation, Leg},
    packed::PackedKeys,
    track::{Attribute, Track},
    value::{Sample, SampleKind},
};

#[derive(Clone, Copy, Debug)]
pub(crate) enum TrackKeys<'a> {
    Listed(&'a Curve),
    /// One lane of a group.
    Packed(&'a PackedKeys, usize, SampleKind),
}

/// A track that drives a transform or a part of one.
#[derive(Clone, Copy)]
pub(crate) struct TransformTrack<'a> {
    pub node: u32,
    /// The translation (0), rotation (1) or scale (2), if it drives all of that.
    pub property: Option<usize>,
    pub keys: TrackKeys<'a>,
}

impl<'a> TransformTrack<'a> {
    pub fn of(track: &'a Track) -> Option<Self> {
        let property =
            if let Attribute::Transform(property) = track.place { Some(property) } else { None };
        let keys = TrackKeys::Listed(&track.curve);
        track.place.transform_part().map(|_| TransformTrack { node: track.node, property, keys })
    }
}

impl<'a> TrackKeys<'a> {
    pub fn kind(self) -> SampleKind {
        match self {
            TrackKeys::Listed(curve) => curve.kind,
            TrackKeys::Packed(.., kind) => kind,
        }
    }

    pub fn times(self) -> &'a [f32] {
        match self {
            TrackKeys::Listed(curve) => &curve.times,
            TrackKeys::Packed(keys, lane, _) => keys.times(lane).unwrap_or(&[0.0]),
        }
    }

    pub fn value(self, key: usize) -> Sample {
        match self {
            TrackKeys::Listed(curve) => Sample::new(curve.kind, curve.value(key)),
            TrackKeys::Packed(..) => self.sample_segment(key + 1, 0.0),
        }
    }

    /// How a key leads to the next.
    pub fn interpolation(self, key: usize) -> Interpolation {
        match self {
            TrackKeys::Listed(curve) => curve.leg(key).interpolation,
            TrackKeys::Packed(..) => Interpolation::Linear,
        }
    }

    pub fn sample(self, time: f32) -> Sample {
        let (index, fraction) = match self {
            TrackKeys::Listed(curve) => return curve.sample(time),
            TrackKeys::Packed(PackedKeys::Varying { records, .. }, ..) => {
                records.timeline.locate(time)
            }
            TrackKeys::Packed(PackedKeys::Constant(_), ..) => (0, 0.0),
        };
        self.sample_segment(index, fraction)
    }

    pub fn to_curve(self) -> Curve {
        if let TrackKeys::Listed(curve) = self {
            return curve.clone();
        }
        let floats = |key| self.value(key).floats.into_iter().take(self.kind().width());
        let leg = Leg { interpolation: Interpolation::Linear, easing: None };
        Curve::new(
            self.kind(),
            self.times().into(),
            (0..self.times().len()).flat_map(floats).collect(),
            leg,
        )
    }

    fn sample_segment(self, index: usize, fraction: f32) -> Sample {
        let TrackKeys::Packed(keys, lane, kind) = self else {
            unreachable!("a curve samples itself")
        };
        let segment = match keys {
            PackedKeys::Constant(rows) => Segment::Constant(rows),
            PackedKeys::Varying { fields, offsets, records } => {
                Segment::Packed(records.segment(index, fields, offsets), fraction)
            }
        };
        match kind {
            SampleKind::Rotation => Sample::new(kind, &segment.sample::<f32, 4>(0.0, lane)),
            _ => Sample::new(kind, &segment.sample::<f32, 3>(0.0, lane)),
        }
    }
}
