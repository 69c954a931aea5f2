//! What a playback reports of its progress: its status, and the markers and wraps that it passes.

use smallvec::SmallVec;

use super::{
    events::{MarkerReached, Notification, PlaybackWrapped},
    playback::{PlaybackId, PlaybackStatus},
};
use crate::{
    animation::{
        clip::{Marker, seconds},
        sample::{Course, Passage, Running, Stretch},
    },
    base::{asset::Assets, id::Entity},
};

impl Running {
    pub fn status(&self, root: Entity, assets: &Assets, clock: i64) -> PlaybackStatus {
        let course = self.course(assets);
        let (lap, along) = course.lap(self.head.progress_at(clock));
        let leader = (0..self.source.count()).find(|&index| self.source.is_leading(index));
        let [from, to] = [0, course.length].map(|along| seconds(course.time(0, along)));
        PlaybackStatus {
            range: [from.min(to), from.max(to)],
            id: PlaybackId { root, serial: self.serial },
            clip: leader.and_then(|index| self.source.handle(index)),
            time: seconds(course.time(lap, along)),
            lap,
            weight: self.weight_at(clock),
            fading_out: self.is_fading_out(),
            paused: self.head.is_paused(),
        }
    }

    /// That of the clip whose markers count, if it goes by sync markers.
    pub(super) fn stepped_passage<'a>(
        &'a self,
        assets: &'a Assets,
        course: Course,
    ) -> Option<Passage<'a>> {
        let leader = (0..self.source.count())
            .find(|&index| self.source.is_phased() && self.source.is_leading(index))?;
        Some(self.passage(course, self.source.clip(leader, assets)?))
            .filter(|passage| passage.steps.is_some())
    }

    /// The time of the clock at which its weight runs out; `None` if that is 0 already.
    fn shown_until(&self) -> Option<i64> {
        match self.fade {
            Some(_) if !self.is_fading_out() => Some(i64::MAX),
            _ if self.weight == Some(0.0) => None,
            Some(fade) => (fade.length > 0).then(|| fade.end()),
            None => Some(i64::MAX),
        }
    }

    /// Whether it has to note the markers that it passes, even if nobody listens.
    pub(super) fn has_once_markers(&self) -> bool {
        self.extras.as_ref().is_some_and(|extras| extras.fired.is_some())
    }

    /// The markers that count, each with its time on its clip's course, and its clip and position.
    pub(super) fn markers<'a>(
        &'a self,
        assets: &'a Assets,
        course: Course,
    ) -> impl Iterator<Item = (i64, (u32, u32), &'a Marker)> {
        let leading = self.source.clips(assets).filter(|clip| self.source.is_leading(clip.0));
        leading.flat_map(move |(index, clip)| {
            (0..).zip(&clip.markers).map(move |(position, marker)| {
                let time = self.passage(course, clip).course_time(marker.time);
                (time, (index as u32, position), marker)
            })
        })
    }

    /// Reports the markers and wraps between two readings of the clock, in travel order. Returns
    /// the once-only markers among them.
    pub fn crossings(
        &self,
        root: Entity,
        assets: &Assets,
        clocks: [i64; 2],
        mut report: impl FnMut(Notification),
    ) -> SmallVec<[(u32, u32); 4]> {
        let playback = PlaybackId { root, serial: self.serial };
        let earlier =
            self.extras.as_ref().and_then(|extras| extras.fired.as_deref()).unwrap_or_default();
        let (mut fired, course) = (SmallVec::new(), self.course(assets));
        let mut visit = |stretch, count, is_shown: bool| {
            let Stretch::Run { from, to, includes_from } = stretch else {
                return report(Notification::Wrapped(PlaybackWrapped { playback, count }));
            };
            let mut met = SmallVec::<[_; 8]>::new();
            for (time, key, marker) in
                is_shown.then(|| self.markers(assets, course)).into_iter().flatten()
            {
                if (from.min(to)..=from.max(to)).contains(&time) && (includes_from || time != from)
                {
                    met.push((time.abs_diff(from), key, marker));
                }
            }
            met.sort_unstable_by_key(|&(distance, key, _)| (distance, key));
            for (_, key, marker) in met {
                if !earlier.contains(&key) && !fired.contains(&key) {
                    fired.extend(marker.once.then_some(key));
                    let (name, count) = (marker.name.clone(), if marker.once { 1 } else { count });
                    let (weight, fading_out) =
                        (self.weight_at(clocks[1]).unwrap_or(1.0), self.is_fading_out());
                    let reached = MarkerReached { playback, name, count, weight, fading_out };
                    report(Notification::Marker(reached));
                }
            }
        };
        let stepped = self.stepped_passage(assets, course);
        let mut travel = |clocks: [i64; 2], is_shown| {
            let progress = clocks.map(|clock| self.head.progress_at(clock));
            let (course, progress) = stepped.map_or((course, progress), |own| {
                (own.course, progress.map(|it| own.progress(it)))
            });
            course.travel(progress, self.head.fresh, |it, count| visit(it, count, is_shown));
        };
        match self.shown_until() {
            Some(end) if end >= clocks[1] => travel(clocks, true),
            Some(end) if end > clocks[0] => {
                travel([clocks[0], end], true);
                travel([end, clocks[1]], false);
            }
            _ => travel(clocks, false),
        }
        fired
    }
}
