//! Where tracks make a transform jump, so that it is not drawn on a way that it never took.

use super::{
    LoopMode, Running, Track,
    keys::{Curve, Interpolation},
    playhead::Stretch,
    value::{Kind, Sample},
};
use crate::asset::Assets;

/// A smaller difference is rounding.
const LEAST_JUMP: f32 = 1e-4;
/// A loop is seamless if its ends differ by less than this part of its track's whole swing.
const SEAM: f32 = 0.01;

/// The jumps in the transform tracks of a clip. Tracks go by their positions in it.
#[derive(Clone, Debug)]
pub(super) struct Jumps {
    /// At step keys and repeated times, in order of time.
    keys: Vec<(f32, u32)>,
    /// The tracks that do not end where they start.
    open: Vec<u32>,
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

fn transform_tracks(tracks: &[Track]) -> impl Iterator<Item = (u32, &Track)> {
    (0..).zip(tracks).filter(|(_, track)| track.place.transform_part().is_some())
}

fn is_open(curve: &Curve, start: &Sample, end: &Sample) -> bool {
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
        if self.kind == Kind::Rotation { apart(1.0).min(apart(-1.0)) } else { apart(1.0) }
    }
}

impl Running {
    /// Reports the nodes whose transforms it makes jump between two readings of the clock.
    pub fn jumps(&self, assets: &Assets, clocks: [i64; 2], mut report: impl FnMut(u32)) {
        let is_weightless = |clock| self.weight_at(clock) == Some(0.0);
        if !self.is_active() || clocks.into_iter().all(is_weightless) {
            return;
        }
        let (course, extras) = (self.course(assets), self.extras.as_deref());
        let progress = clocks.map(|clock| self.head.progress_at(clock));
        let wraps = self.head.mode == LoopMode::Cycle
            && course.lap(progress[0]).0 != course.lap(progress[1]).0;
        let (mask, motion) =
            (extras.and_then(|it| it.mask.as_ref()), extras.and_then(|it| it.motion.as_ref()));
        let mut report = |track: &Track| {
            let is_replaced = motion.is_some_and(|taken| taken.motion.replaces(track));
            if !is_replaced && mask.is_none_or(|mask| mask.contains(track.node)) {
                report(track.node);
            }
        };

        for (_, clip) in self.source.clips(assets).filter(|it| self.source.share(it.0) > 0.0) {
            let (Jumps { keys, open }, tracks) = (&clip.jumps, clip.tracks());
            let time = |time| self.source.clip_time(time, clip);
            if !keys.is_empty() {
                course.travel(progress, false, |stretch, _| {
                    let Stretch::Run { from, to, .. } = stretch else { return };
                    let [first, end] = [from.min(to), from.max(to)]
                        .map(|at| keys.partition_point(|key| key.0 <= time(at)));
                    keys[first..end].iter().for_each(|key| report(&tracks[key.1 as usize]));
                });
            }
            if !wraps {
                continue;
            }
            let ends = [0, course.length].map(|along| time(course.time(0, along)));
            let mut check = |track: &Track| {
                let [start, end] = ends.map(|time| track.curve.sample(time));
                let end = match motion.filter(|taken| taken.takes_from(track)) {
                    Some(taken) => taken.remainder(&end, &start),
                    None => end,
                };
                if is_open(&track.curve, &start, &end) {
                    report(track);
                }
            };
            match ends.contains(&0.0) && ends.contains(&clip.duration()) {
                true => open.iter().for_each(|&position| check(&tracks[position as usize])),
                false => transform_tracks(tracks).for_each(|(_, track)| check(track)),
            }
        }
    }
}
