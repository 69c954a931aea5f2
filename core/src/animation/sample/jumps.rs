//! Finds the nodes that a playback makes jump as its clock advances.

use super::{
    playhead::{LoopMode, Stretch},
    running::Running,
};
use crate::{
    animation::clip::{Jumps, TransformTrack, is_open},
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

        let (mask, motion) =
            (extras.and_then(|it| it.mask.as_ref()), extras.and_then(|it| it.motion.as_ref()));
        let mut report = |track: &TransformTrack<'_>| {
            let is_replaced = motion.is_some_and(|taken| taken.motion.replaces(track));
            if !is_replaced && mask.is_none_or(|mask| mask.contains(track.node)) {
                report(track.node);
            }
        };

        for (_, clip) in self.source.clips(assets).filter(|it| self.source.share(it.0) > 0.0) {
            let (Jumps { keys, open }, passage) = (&clip.jumps, self.passage(course, clip));
            let (course, progress) =
                (passage.course, progress.map(|progress| passage.progress(progress)));
            let time = |time| passage.clip_time(time);
            if !keys.is_empty() {
                course.travel(progress, false, |stretch, _| {
                    let Stretch::Run { from, to, .. } = stretch else { return };
                    let [first, end] = [from.min(to), from.max(to)]
                        .map(|at| keys.partition_point(|key| key.0 <= time(at)));
                    keys[first..end]
                        .iter()
                        .filter_map(|key| clip.transform_track(key.1))
                        .for_each(|it| report(&it));
                });
            }
            if self.head.mode != LoopMode::Cycle
                || course.lap(progress[0]).0 == course.lap(progress[1]).0
            {
                continue;
            }
            let ends = [0, course.length].map(|along| time(course.time(0, along)));
            let mut check = |track: &TransformTrack<'_>| {
                let [start, end] = ends.map(|time| track.keys.sample(time));
                let end = match motion.filter(|taken| taken.takes_from(track)) {
                    Some(taken) => taken.remainder(&end, &start),
                    None => end,
                };
                if is_open(track.keys, &start, &end) {
                    report(track);
                }
            };
            match ends.contains(&0.0) && ends.contains(&clip.duration()) {
                true => open
                    .iter()
                    .filter_map(|&number| clip.transform_track(number))
                    .for_each(|it| check(&it)),
                false => clip.transform_tracks().for_each(|(_, track)| check(&track)),
            }
        }
    }
}
