//! The keys of a clip, for a renderer that samples them itself.

use glam::Vec4;

use super::{
    definition::Clip,
    keys::{Curve, Interpolation},
    track::Attribute,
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
    curve: &'a Curve,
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
    /// Those of a clip, in the order of their nodes.
    pub fn all_of(clip: &'a Clip) -> impl Iterator<Item = PoseTrack<'a>> {
        clip.tracks().iter().filter_map(|track| {
            let channel = match track.place {
                Attribute::Transform(part) => Channel::Transform(part),
                Attribute::MorphWeight(target) => Channel::MorphWeight(target),
                _ => return None,
            };
            Some(PoseTrack { node: track.node, channel, curve: &track.curve })
        })
    }

    /// Its keys in order of time, without their easing. A track that never changes has one.
    pub fn keys(self) -> impl ExactSizeIterator<Item = PoseKey> + Clone + use<'a> {
        let (curve, width) = (self.curve, self.curve.kind.width());
        let vector =
            |floats: &[f32]| Vec4::from_array(Sample::new(SampleKind::Rotation, floats).first());
        (0..if curve.is_constant() { 1 } else { curve.times.len() }).map(move |key| {
            let (arriving, leaving) =
                curve.tangents(key).split_at_checked(width).unwrap_or_default();
            PoseKey {
                time: curve.times[key],
                value: vector(curve.value(key)),
                tangents: [vector(arriving), vector(leaving)],
                interpolation: curve.leg(key).interpolation,
            }
        })
    }
}
