//! Where a playback is. Progress is a function of an animation clock, so the passing of
//! time changes nothing here, and neither costs a write nor enters a snapshot.

use serde::{Deserialize, Serialize};

/// With more whole laps than this in one pass, they are reported together.
const MOST_LAPS: i64 = 64;

/// What a playback does when it reaches the end of its range.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum LoopMode {
    /// It ends, and the last value stays.
    #[default]
    Once,
    /// It starts again.
    Cycle,
    /// It holds the last value and keeps running, so it still counts in blends.
    Constant,
    /// It starts again from where the last lap left each value.
    Relative,
    /// It goes back at the same pace, and forth again.
    Yoyo,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Playhead {
    pub mode: LoopMode,
    /// Where it starts and where it heads, before clamping to the clip.
    range: [i64; 2],
    /// It started with a negative speed.
    reversed: bool,
    speed: f32,
    /// Multiplies the speed, for a blend space.
    tempo: f32,
    /// Nanoseconds of clip travelled, and of the clock passed, when the clock read `anchor`.
    progress: i64,
    age: i64,
    /// `None` until its first pass.
    anchor: Option<i64>,
    paused: bool,
    /// It was put where it is, so the markers at that very place have yet to fire.
    pub fresh: bool,
}

/// A playhead's range in a clip.
#[derive(Clone, Copy)]
pub(crate) struct Course {
    mode: LoopMode,
    start: i64,
    direction: i64,
    pub length: i64,
}

/// Part of a playhead's journey in one pass.
pub(crate) enum Stretch {
    /// From one time of the clip to another, which is included.
    Run {
        from: i64,
        to: i64,
        includes_from: bool,
    },
    Wrap,
}

impl Playhead {
    pub fn new(mode: LoopMode, [from, to]: [i64; 2], speed: f32, progress: i64) -> Self {
        let reversed = speed < 0.0;
        let range = if reversed { [to, from] } else { [from, to] };
        let (tempo, age, anchor, paused, fresh) = (1.0, 0, None, false, true);
        Playhead { mode, range, reversed, speed, tempo, progress, age, anchor, paused, fresh }
    }

    /// The course of a loop over all of a clip.
    pub fn whole_cycle(length: i64) -> Course {
        Course { mode: LoopMode::Cycle, start: 0, direction: 1, length }
    }

    /// Whether it loops over all of its clips, which is when their sync markers count.
    #[inline]
    pub fn cycles_whole(&self) -> bool {
        self.mode == LoopMode::Cycle && matches!(self.range, [0, i64::MAX] | [i64::MAX, 0])
    }

    /// 1 if its progress is towards the end of its clips, else -1.
    #[inline]
    pub fn direction(&self) -> i64 {
        if self.range[1] < self.range[0] { -1 } else { 1 }
    }

    /// Goes on from where `leader` is, at once.
    pub fn take_phase_of(&mut self, leader: &Playhead, clock: i64) {
        self.progress =
            leader.progress_at(clock).saturating_mul(leader.direction() * self.direction());
        (self.anchor, self.fresh) = (leader.anchor.map(|_| clock), leader.fresh);
    }

    /// Goes on from where it is, at the pace of `leader`.
    pub fn keep_pace_with(&mut self, leader: &Playhead, clock: i64) {
        let own = self.settle(clock);
        (own.speed, own.tempo) = (leader.speed, leader.tempo);
    }

    pub fn speed(&self) -> f32 {
        self.speed
    }

    pub fn has_begun(&self) -> bool {
        self.anchor.is_some()
    }

    #[inline]
    pub fn is_paused(&self) -> bool {
        self.paused
    }

    /// Whether [`Playhead::begin`] has anything to do.
    pub fn is_due(&self) -> bool {
        !self.paused && (self.fresh || self.anchor.is_none())
    }

    /// Starts it running from `clock` on, unless it began earlier than that.
    pub fn begin(&mut self, clock: i64) {
        self.fresh = false;
        self.anchor = self.anchor.or(Some(clock));
    }

    pub fn set_speed(&mut self, speed: f32, clock: i64) {
        self.settle(clock).speed = speed;
    }

    pub fn set_tempo(&mut self, tempo: f32, clock: i64) {
        self.settle(clock).tempo = tempo;
    }

    pub fn set_paused(&mut self, paused: bool, clock: i64) {
        self.settle(clock).paused = paused;
    }

    /// Goes to a time of the clip, in the same lap.
    pub fn seek(&mut self, time: i64, course: Course, clock: i64) {
        let (lap, _) = course.lap(self.settle(clock).progress);
        let distance = time.saturating_sub(course.start).saturating_mul(course.direction);
        let along = course.mirror(lap, distance.clamp(0, course.length));
        // The very end of a lap would count as the start of the next.
        let along = along.min(course.length - i64::from(course.loops()));
        self.progress = lap.saturating_mul(course.length).saturating_add(along);
        self.fresh = true;
    }

    pub fn rewind(&mut self) {
        (self.progress, self.age, self.anchor, self.fresh) = (0, 0, None, true);
    }

    /// Clip time travelled for each unit of the clock.
    #[inline]
    pub fn pace(&self) -> f64 {
        f64::from(if self.reversed { -self.speed } else { self.speed }) * f64::from(self.tempo)
    }

    #[inline]
    pub fn progress_at(&self, clock: i64) -> i64 {
        self.progress.saturating_add((self.elapsed(clock) as f64 * self.pace()) as i64)
    }

    /// The clock at which it had a progress, that progress, and the pace at which it goes on from there.
    pub fn line(&self) -> (i64, i64, f64) {
        match self.anchor.filter(|_| !self.paused) {
            Some(anchor) => (anchor, self.progress, self.pace()),
            None => (0, self.progress, 0.0),
        }
    }

    /// How long it has run, whatever its speed.
    pub fn age_at(&self, clock: i64) -> i64 {
        self.age.saturating_add(self.elapsed(clock))
    }

    #[inline]
    pub fn course(&self, clip_length: i64) -> Course {
        let [start, end] = self.range.map(|time| time.clamp(0, clip_length));
        let direction = if end < start { -1 } else { 1 };
        Course { mode: self.mode, start, direction, length: (end - start).abs() }
    }

    pub fn has_finished(&self, course: Course, clock: i64) -> bool {
        let progress = self.progress_at(clock);
        self.mode == LoopMode::Once
            && !self.paused
            && (progress >= course.length && self.pace() >= 0.0
                || progress <= 0 && self.pace() < 0.0)
    }

    #[inline]
    fn elapsed(&self, clock: i64) -> i64 {
        self.anchor.filter(|_| !self.paused).map_or(0, |anchor| clock.saturating_sub(anchor).max(0))
    }

    fn settle(&mut self, clock: i64) -> &mut Self {
        (self.progress, self.age) = (self.progress_at(clock), self.age_at(clock));
        self.anchor = self.anchor.map(|_| clock);
        self
    }
}

impl Course {
    #[inline]
    pub fn loops(&self) -> bool {
        self.length > 0 && !matches!(self.mode, LoopMode::Once | LoopMode::Constant)
    }

    /// The lap that `progress` lies in, and how far into it.
    #[inline]
    pub fn lap(&self, progress: i64) -> (i64, i64) {
        match self.loops() {
            true => (progress.div_euclid(self.length), progress.rem_euclid(self.length)),
            false => (0, progress.clamp(0, self.length)),
        }
    }

    /// The time of the clip that lies `along` into a lap.
    #[inline]
    pub fn time(&self, lap: i64, along: i64) -> i64 {
        self.start + self.direction * self.mirror(lap, along)
    }

    #[inline]
    fn mirror(&self, lap: i64, along: i64) -> i64 {
        if self.mode == LoopMode::Yoyo && lap & 1 == 1 { self.length - along } else { along }
    }

    /// Reports the way from one progress to another in order, each stretch with a repeat count.
    pub(crate) fn travel(
        &self,
        [from, to]: [i64; 2],
        fresh: bool,
        mut report: impl FnMut(Stretch, u64),
    ) {
        let ((mut lap, along), (last, goal)) = (self.lap(from), self.lap(to));
        let step = if to < from { -1 } else { 1 };
        let (entry, exit) = if to < from { (self.length, 0) } else { (0, self.length) };
        let run = |lap, from, includes_from| Stretch::Run {
            from: self.time(lap, from),
            to: self.time(lap, if lap == last { goal } else { exit }),
            includes_from,
        };
        // A yoyo turns on the spot, and repeats itself only every second lap.
        let (jumps, period) = if self.mode == LoopMode::Yoyo { (false, 2) } else { (true, 1) };
        report(run(lap, along, fresh), 1);
        while lap != last {
            let whole = last.abs_diff(lap) - 1;
            let (laps, count) =
                if whole > MOST_LAPS as u64 { (period, whole / period) } else { (1, 1) };
            for _ in 0..laps {
                lap += step;
                report(Stretch::Wrap, count);
                report(run(lap, entry, jumps), count);
            }
            lap = lap.wrapping_add((laps * (count - 1)).cast_signed().wrapping_mul(step));
        }
    }
}
