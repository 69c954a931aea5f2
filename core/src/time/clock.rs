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
        }
    }
}

/// A world's clocks. A system asks for `&Time`.
///
/// A step that is to replay exactly uses only [`Time::delta`], [`Time::step`], [`Time::elapsed`]
/// and [`Time::scale`]; the rest depends on frames.
#[derive(Clone, Debug, Default)]
pub struct Time {
    pub(crate) state: TimeState,
    timing: Timing,
    frame: u64,
    frame_delta: Duration,
    remainder: Duration,
    pub(crate) paused: bool,
    pub(crate) step_requested: bool,
    pub(crate) in_step: bool,
    /// The steps that this frame has yet to run.
    pub(crate) steps_due: u32,
    /// The steps that have run at least once.
    pub(crate) steps_seen: u64,
    pub(crate) confirmed: Option<u64>,
}

impl Time {
    /// Within a step, its length; elsewhere, the frame's.
    #[inline]
    pub fn delta(&self) -> Duration {
        if self.in_step { self.step_length() } else { self.frame_delta }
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

    /// The length of a step in sixtieths of a second.
    pub fn animation_ratio(&self) -> f32 {
        self.step_length().as_secs_f32() * 60.0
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

    /// Whether this step has run before and was rolled back.
    #[inline]
    pub fn is_replaying(&self) -> bool {
        self.state.step < self.steps_seen
    }

    /// Whether frames run no steps for now.
    pub fn is_paused(&self) -> bool {
        self.paused
    }

    /// Whether steps have a fixed length and frames run as many as are due.
    pub fn is_lockstep(&self) -> bool {
        matches!(self.timing.mode, Mode::Lockstep(_))
    }

    pub(crate) fn is_interpolated(&self) -> bool {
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
        self.frame += 1;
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

    pub(crate) fn end_step(&mut self) {
        self.state.elapsed = self.state.elapsed.saturating_add(self.step_length());
        self.state.step += 1;
        self.steps_seen = self.steps_seen.max(self.state.step);
    }
}
