//! The keys of a clip, for a renderer that samples them itself.

use glam::Vec4;

use super::{
    definition::Clip,
    keys::Interpolation,
    seconds::seconds,
    track::Attribute,
    track_keys::TrackKeys,
    value::{Sample, SampleKind},
};

/// What a [`PoseTrack`] drives on its node.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Channel {
    /// Its translation (0), rotation (1) or scale (2).
    Transform(usize),
    /// The weight of this morph target.
    MorphWeight(u32),
}

/// A track that is part of a rig's pose.
#[derive(Clone, Copy, Debug)]
pub struct PoseTrack<'a> {
    /// The node that it drives.
    pub node: u32,
    /// What it drives there.
    pub channel: Channel,
    keys: TrackKeys<'a>,
}

/// One key of a [`PoseTrack`]. Values of fewer than four floats end in zeros.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct PoseKey {
    /// In seconds.
    pub time: f32,
    /// A rotation of a spline need not have unit length.
    pub value: Vec4,
    /// The rates per second on arriving and on leaving.
    pub tangents: [Vec4; 2],
    /// How it leads to the next key.
    pub interpolation: Interpolation,
}

impl<'a> PoseTrack<'a> {
    /// Those of a clip, in any order.
    pub fn all_of(clip: &'a Clip) -> impl Iterator<Item = PoseTrack<'a>> {
        let packed = clip.packed_tracks().map(|(node, part, keys)| PoseTrack {
            node,
            channel: Channel::Transform(part),
            keys,
        });
        let listed = clip.listed.iter().filter_map(|track| {
            let channel = match track.place {
                Attribute::Transform(part) => Channel::Transform(part),
                Attribute::MorphWeight(target) => Channel::MorphWeight(target),
                _ => return None,
            };
            Some(PoseTrack { node: track.node, channel, keys: TrackKeys::Listed(&track.curve) })
        });
        listed.chain(packed)
    }

    /// Its keys in order of time, without their easing. A track that never changes has one.
    pub fn keys(self) -> impl ExactSizeIterator<Item = PoseKey> + Clone + use<'a> {
        let (keys, curve) =
            (self.keys, if let TrackKeys::Listed(curve) = self.keys { Some(curve) } else { None });
        let vector =
            |floats: &[f32]| Vec4::from_array(Sample::new(SampleKind::Rotation, floats).first());
        (0..if curve.is_some_and(|it| it.is_constant()) { 1 } else { keys.times().len() }).map(
            move |key| {
                let tangents =
                    curve.and_then(|it| it.tangents(key).split_at_checked(it.kind.width()));
                let (arriving, leaving) = tangents.unwrap_or_default();
                PoseKey {
                    time: keys.times()[key],
                    value: Vec4::from_array(keys.value(key).first()),
                    tangents: [vector(arriving), vector(leaving)],
                    interpolation: keys.interpolation(key),
                }
            },
        )
    }
}

/// The seconds at which each span between two [sync markers](Clip::with_sync_marker) starts and ends, in the order
/// that a [stepped](crate::drawing::ClipTiming::is_stepped) lap takes them. Those beyond the duration wrap.
pub fn sync_spans(clip: &Clip) -> impl Iterator<Item = [f32; 2]> {
    let times = clip.steps.iter().flat_map(|steps| steps.times.array_windows());
    times.map(|span: &[i64; 2]| span.map(seconds))
}
