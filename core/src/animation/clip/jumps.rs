//! Where tracks make a transform jump, so that it is not drawn on a way that it never took.

use super::{
    keys::{Curve, Interpolation},
    track::Track,
    value::{Sample, SampleKind},
};

/// A smaller difference is rounding.
const LEAST_JUMP: f32 = 1e-4;
/// A loop is seamless if its ends differ by less than this part of its track's whole swing.
const SEAM: f32 = 0.01;

/// The jumps in the transform tracks of a clip. Tracks go by their positions in it.
#[derive(Clone, Debug)]
pub(crate) struct Jumps {
    /// At step keys and repeated times, in order of time.
    pub keys: Vec<(f32, u32)>,
    /// The tracks that do not end where they start.
    pub open: Vec<u32>,
}

impl Jumps {
    pub fn of(tracks: &[Track], duration: f32) -> Self {
        let (mut keys, mut open) = (Vec::new(), Vec::new());
        for (position, Track { curve, .. }) in transform_tracks(tracks) {
            let value = |key| Sample::new(curve.kind, curve.value(key));
            for key in 1..curve.times.len() {
                let is_abrupt = curve.leg(key - 1).interpolation == Interpolation::Step
                    || curve.times[key - 1] == curve.times[key];
                if is_abrupt && value(key - 1).jumps_to(&value(key)) {
                    keys.push((curve.times[key], position));
                }
            }
            if is_open(curve, &curve.sample(0.0), &curve.sample(duration)) {
                open.push(position);
            }
        }
        keys.sort_by(|a, b| a.0.total_cmp(&b.0));
        Jumps { keys, open }
    }
}

pub(crate) fn transform_tracks(tracks: &[Track]) -> impl Iterator<Item = (u32, &Track)> {
    (0..).zip(tracks).filter(|(_, track)| track.place.transform_part().is_some())
}

pub(crate) fn is_open(curve: &Curve, start: &Sample, end: &Sample) -> bool {
    let values = (0..curve.times.len()).map(|key| Sample::new(curve.kind, curve.value(key)));
    let swing = || values.fold(0.0, |most, value| start.distance(&value).max(most));
    start.jumps_to(end) && start.distance(end) > SEAM * swing()
}

impl Sample {
    /// Whether going to `other` in no time could be seen.
    pub(crate) fn jumps_to(&self, other: &Sample) -> bool {
        self.distance(other) > LEAST_JUMP
    }

    fn distance(&self, other: &Sample) -> f32 {
        let pairs = || self.floats.iter().zip(other.floats).take(self.kind.width());
        let apart = |sign: f32| pairs().fold(0.0, |most, (a, b)| (a - sign * b).abs().max(most));
        // A quaternion and its negative are the same rotation.
        if self.kind == SampleKind::Rotation { apart(1.0).min(apart(-1.0)) } else { apart(1.0) }
    }
}
