use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::timing::{Mode, TimeError, Timing};

/// The part of time that is simulation state.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct TimeState {
    pub step: u64,
    pub elapsed: Duration,
    pub scale: f32,
    pub animations_enabled: bool,
    pub physics_enabled: bool,
    /// Time that has not made a whole sub-step of physics yet.
    pub physics_remainder: Duration,
    /// What the length of each step is multiplied by.
    #[serde(default = "full_speed")]
    pub speed: f32,
}

fn full_speed() -> f32 {
    1.0
}

impl Default for TimeState {
    fn default() -> Self {
        TimeState {
            step: 0,
            elapsed: Duration::ZERO,
            scale: 1.0,
            animations_enabled: true,
            physics_enabled: true,
            physics_remainder: Duration::ZERO,
            speed: 1.0,
        }
    }
}

/// A world's clocks. A system asks for `&Time`.
///
/// A step that is to replay exactly uses only [`Time::delta`], [`Time::step`], [`Time::elapsed`],
/// [`Time::scale`] and [`Time::simulation_speed`]; the rest depends on frames.
#[derive(Clone, Debug, Default)]
pub struct Time {
    pub(crate) state: TimeState,
    timing: Timing,
    frame: u64,
    frame_delta: Duration,
    real_delta: Duration,
    remainder: Duration,
    pub(crate) paused: bool,
    pub(crate) step_requested: bool,
    pub(crate) in_step: bool,
    /// The steps that this frame has yet to run.
    pub(crate) steps_due: u32,
    /// The steps that have run at least once.
    pub(crate) steps_seen: u64,
    pub(crate) confirmed: Option<u64>,
    pub(crate) confirmer: Option<std::sync::Weak<()>>,
    /// Frames run the replayed steps as their due ones, and not in a burst before those.
    pub(crate) replays_are_due: bool,
    /// The last two steps are not a motion to draw, as after a restore or in a pause.
    shows_last_step: bool,
    /// The step fraction that goes with the steps which have run.
    drawn_fraction: f32,
    /// The simulation's speed when the running step began.
    step_speed: f32,
}

impl Time {
    /// Within a step, the time that it simulates; elsewhere, the frame's.
    #[inline]
    pub fn delta(&self) -> Duration {
        if self.in_step { scaled(self.step_length(), self.step_speed) } else { self.frame_delta }
    }

    /// [`Time::delta`] in seconds.
    #[inline]
    pub fn delta_seconds(&self) -> f32 {
        self.delta().as_secs_f32()
    }

    /// The id of the step that is running, or else of the next. Ids count from 0.
    #[inline]
    pub fn step(&self) -> u64 {
        self.state.step
    }

    /// The sum of the steps that have finished.
    pub fn elapsed(&self) -> Duration {
        self.state.elapsed
    }

    /// What animation's share of each step is multiplied by.
    pub fn scale(&self) -> f32 {
        self.state.scale
    }

    /// See [`World::set_simulation_speed`](crate::World::set_simulation_speed).
    pub fn simulation_speed(&self) -> f32 {
        self.state.speed
    }

    /// The length of a step in sixtieths of a second.
    pub fn animation_ratio(&self) -> f32 {
        self.step_length().as_secs_f32() * 60.0
    }

    /// The delta that the host gave this frame, before any limit.
    pub fn real_delta(&self) -> Duration {
        self.real_delta
    }

    /// Whether a step is running.
    #[inline]
    pub fn is_in_step(&self) -> bool {
        self.in_step
    }

    /// How many frames have begun.
    pub fn frame(&self) -> u64 {
        self.frame
    }

    /// In lockstep, the time that is carried over to the next frame.
    pub fn remainder(&self) -> Duration {
        self.remainder
    }

    /// In lockstep, how far the next step has come, from 0 to 1; otherwise 1.
    pub fn step_fraction(&self) -> f32 {
        match self.timing.mode {
            Mode::Lockstep(step) => self.remainder.div_duration_f32(step).min(1.0),
            _ => 1.0,
        }
    }

    /// How far from the step before the last to the last things are drawn.
    pub fn drawn_fraction(&self) -> f32 {
        if self.shows_last_step { 1.0 } else { self.drawn_fraction }
    }

    /// Whether this step has run before and was rolled back.
    #[inline]
    pub fn is_replaying(&self) -> bool {
        self.state.step < self.steps_seen
    }

    /// Whether frames run no steps for now.
    pub fn is_paused(&self) -> bool {
        self.paused
    }

    /// The length of every step, in lockstep.
    pub fn lockstep(&self) -> Option<Duration> {
        if let Mode::Lockstep(step) = self.timing.mode { Some(step) } else { None }
    }

    /// Whether steps have a fixed length and frames run as many as are due.
    pub fn is_lockstep(&self) -> bool {
        self.lockstep().is_some()
    }

    /// Whether entities are drawn between their last two steps.
    pub fn is_interpolated(&self) -> bool {
        self.timing.interpolated && self.is_lockstep()
    }

    pub(crate) fn set_timing(&mut self, timing: Timing) -> Result<(), TimeError> {
        timing.check()?;
        self.timing = timing;
        if !self.is_lockstep() {
            self.remainder = Duration::ZERO;
        }
        Ok(())
    }

    #[inline]
    pub(crate) fn step_length(&self) -> Duration {
        match self.timing.mode {
            Mode::Variable => self.frame_delta,
            Mode::Constant(length) | Mode::Lockstep(length) => length,
        }
    }

    /// Works out the steps that are due, and returns the backlog that was dropped.
    pub(crate) fn begin_frame(&mut self, delta: Duration) -> Duration {
        (self.frame, self.real_delta) = (self.frame + 1, delta);
        self.frame_delta = delta.min(self.timing.max_delta);
        self.steps_due = u32::from(std::mem::take(&mut self.step_requested) || !self.paused);
        let (Mode::Lockstep(step), false) = (self.timing.mode, self.paused) else {
            return Duration::ZERO;
        };
        let held = self.remainder.saturating_add(self.frame_delta);
        let step = step.as_nanos();
        self.steps_due = (held.as_nanos() / step).min(self.timing.max_steps.into()) as u32;
        let left = held.as_nanos() - u128::from(self.steps_due) * step;
        let kept = left.min(self.timing.max_backlog.as_nanos().max(left % step));
        self.remainder = Duration::from_nanos_u128(kept);
        Duration::from_nanos_u128(left - kept)
    }

    /// The time that this frame shows passing; `None` in a pause.
    pub(crate) fn cosmetic_delta(&self) -> Option<Duration> {
        let delta = if self.is_lockstep() { self.frame_delta } else { self.step_length() };
        (!self.paused).then(|| scaled(delta, self.state.speed))
    }

    /// Counts a step that is about to run, and says whether drawing is to interpolate across it: it
    /// is, if no other step is expected before the frame is drawn.
    pub(crate) fn take_due_step(&mut self) -> bool {
        let is_catching_up = self.is_replaying() && !self.replays_are_due;
        self.steps_due = self.steps_due.saturating_sub(u32::from(!is_catching_up));
        let more_to_replay = is_catching_up && self.state.step + 1 < self.steps_seen;
        let is_last = self.steps_due == 0 && !more_to_replay;
        let interpolates = is_last && self.frame > 0 && self.is_interpolated();
        if interpolates {
            (self.shows_last_step, self.drawn_fraction) = (false, self.step_fraction());
        }
        interpolates
    }

    /// Moves the drawn time on, unless due steps have yet to run.
    pub(crate) fn update_drawn_fraction(&mut self) {
        if self.steps_due == 0 {
            self.drawn_fraction = self.step_fraction();
        }
    }

    /// Things stand still in a pause, and when due steps did not run, as while waiting for a peer.
    pub(crate) fn end_due_steps(&mut self) {
        self.shows_last_step |= std::mem::take(&mut self.steps_due) > 0 || self.paused;
    }

    pub(crate) fn restore(&mut self, state: TimeState) {
        (self.state, self.shows_last_step, self.replays_are_due) = (state, true, false);
    }

    /// A change of speed within the step takes effect in the next, so that all of it has one delta.
    pub(crate) fn begin_step(&mut self) {
        (self.in_step, self.step_speed) = (true, self.state.speed);
    }

    pub(crate) fn end_step(&mut self) {
        let delta = scaled(self.step_length(), self.step_speed);
        self.state.elapsed = self.state.elapsed.saturating_add(delta);
        self.state.step += 1;
        self.steps_seen = self.steps_seen.max(self.state.step);
    }
}

/// `time` multiplied by `factor`, to the nearest nanosecond.
#[inline]
pub(crate) fn scaled(time: Duration, factor: f32) -> Duration {
    match factor {
        1.0 => time,
        _ => Duration::from_nanos((time.as_nanos() as f64 * f64::from(factor) + 0.5) as u64),
    }
}
