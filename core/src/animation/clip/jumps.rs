//! Where tracks make a transform jump, so that it is not drawn on a way that it never took.

use super::{
    keys::Interpolation,
    track_keys::{TrackKeys, TransformTrack},
    value::{Sample, SampleKind},
};

/// A smaller difference is rounding.
const LEAST_JUMP: f32 = 1e-4;
/// A loop is seamless if its ends differ by less than this part of its track's whole swing.
const SEAM: f32 = 0.01;

/// The jumps in the transform tracks of a clip. Tracks go by their numbers in it.
#[derive(Clone, Debug, Default)]
pub(crate) struct Jumps {
    /// At step keys and repeated times, in order of time.
    pub keys: Vec<(f32, u32)>,
    /// The tracks that do not end where they start.
    pub open: Vec<u32>,
}

impl Jumps {
    pub fn of<'a>(tracks: impl Iterator<Item = (u32, TransformTrack<'a>)>, duration: f32) -> Self {
        let (mut abrupt, mut open) = (Vec::new(), Vec::new());
        for (number, TransformTrack { keys, .. }) in tracks {
            let times = keys.times();
            for key in 1..times.len() {
                let is_abrupt = keys.interpolation(key - 1) == Interpolation::Step
                    || times[key - 1] == times[key];
                if is_abrupt && keys.value(key - 1).jumps_to(&keys.value(key)) {
                    abrupt.push((times[key], number));
                }
            }
            if is_open(keys, &keys.sample(0.0), &keys.sample(duration)) {
                open.push(number);
            }
        }
        abrupt.sort_by(|a, b| a.0.total_cmp(&b.0));
        Jumps { keys: abrupt, open }
    }
}

pub(crate) fn is_open(keys: TrackKeys<'_>, start: &Sample, end: &Sample) -> bool {
    let values = (0..keys.times().len()).map(|key| keys.value(key));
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
