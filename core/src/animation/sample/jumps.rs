//! Finds the nodes that a playback makes jump as its clock advances.

use super::{
    playhead::{LoopMode, Stretch},
    running::Running,
};
use crate::{
    animation::clip::{Jumps, Track, is_open, transform_tracks},
    base::asset::Assets,
};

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
