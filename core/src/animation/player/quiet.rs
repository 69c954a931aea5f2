//! How long a playback goes without a marker, a wrap, its end or the end of its fade.
//!
//! A span may be too short, which costs a visit, but never too long.

use super::schedule::Span;
use crate::{
    animation::sample::{Course, LoopMode, Passage, Playhead, Running},
    base::asset::Assets,
};

/// More than a phase is off when it is worked out from a time of its clip.
const ROUNDING: i64 = 1000;

impl Running {
    /// The span around `clock` within which a pass has nothing to do for it, given that it does not
    /// need every pass. It holds for as long as the playback and its clips stay as they are.
    pub(super) fn quiet_span(&self, assets: &Assets, clock: i64, is_heard: bool) -> Span {
        let last = self.fade.map_or(i64::MAX, |fade| fade.end().saturating_sub(1));
        let fading = Span { last, ..Span::ALL };
        let minds_markers = is_heard || self.has_once_markers();
        if self.head.is_paused() || !minds_markers && self.head.mode != LoopMode::Once {
            return fading;
        }
        let progress = self.head.progress_at(clock);
        let (course, is_backward) = (self.course(assets), self.head.pace() < 0.0);
        let markers = minds_markers
            .then(|| self.markers(assets, course))
            .into_iter()
            .flatten()
            .map(|it| it.0);
        let clear = match self.stepped_passage(assets, course) {
            Some(own @ Passage { steps: Some((steps, direction)), .. }) => {
                let is_backward = is_backward != (direction < 0);
                let clear =
                    self.clear_way((own.course, own.progress(progress)), is_backward, markers);
                let [one, other] = [clear.first, clear.last]
                    .map(|it| steps.phase_at(it).saturating_mul(direction));
                let inner = Span {
                    first: one.min(other).saturating_add(ROUNDING),
                    last: one.max(other).saturating_sub(ROUNDING),
                };
                let is_safe =
                    [inner.first, inner.last].iter().all(|&end| clear.contains(own.progress(end)));
                if is_safe { inner } else { Span { first: progress, last: progress } }
            }
            _ => self.clear_way((course, progress), is_backward, markers),
        };
        fading.and(clocks_within(&self.head, clock, clear))
    }

    /// The span of progress around `progress` in which it meets nothing.
    fn clear_way(
        &self,
        (course, progress): (Course, i64),
        is_backward: bool,
        markers: impl Iterator<Item = i64>,
    ) -> Span {
        let (lap, along) = if course.loops() { course.lap(progress) } else { (0, progress) };
        let mut clear = match self.head.mode {
            _ if course.loops() => Span { first: 0, last: course.length - 1 },
            LoopMode::Once if is_backward => Span { first: 1, ..Span::ALL },
            LoopMode::Once => Span { last: course.length - 1, ..Span::ALL },
            _ => Span::ALL,
        };
        let [start, end] = [0, course.length].map(|along| course.time(lap, along));
        for time in markers {
            // A marker fires on arrival, so its own place lies on the far side of it.
            let place = if end < start { start - time } else { time - start };
            let border = place + i64::from(is_backward);
            match along < border {
                true => clear.last = clear.last.min(border - 1),
                false => clear.first = clear.first.max(border),
            }
        }
        let lap_start = progress.saturating_sub(along);
        let [first, last] = [clear.first, clear.last].map(|end| end.saturating_add(lap_start));
        Span { first, last }
    }
}

/// A span around `clock` in which the progress stays within `clear`; an empty one if it is outside.
fn clocks_within(head: &Playhead, clock: i64, clear: Span) -> Span {
    let (progress, pace) = (head.progress_at(clock), head.pace());
    if !clear.contains(progress) {
        return Span { first: i64::MAX, last: i64::MIN };
    } else if pace == 0.0 {
        return Span::ALL;
    }
    // Division only gives a guess. Progress is monotonic, so one look tells if a guess is safe.
    let reach = |bound: i64| {
        let room = bound.saturating_sub(progress);
        let guesses = [room, room - room / 65_536 - room.signum()];
        let mut clocks = guesses.into_iter().map(|room| (room as f64 / pace) as i64);
        let is_safe = |&time: &i64| clear.contains(head.progress_at(clock.saturating_add(time)));
        clock.saturating_add(clocks.find(is_safe).unwrap_or(0))
    };
    let (one, other) = (reach(clear.first), reach(clear.last));
    Span { first: one.min(other), last: one.max(other) }
}
