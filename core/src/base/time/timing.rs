use std::time::Duration;

/// How frames turn into steps: see [`World::set_timing`](crate::World::set_timing).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
pub struct Timing {
    pub(super) mode: Mode,
    pub(super) max_delta: Duration,
    pub(super) max_steps: u32,
    pub(super) max_backlog: Duration,
    pub(super) interpolated: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Mode {
    Variable,
    Constant(Duration),
    Lockstep(Duration),
}

/// A setting of time that makes no sense. Nothing has changed.
#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum TimeError {
    /// The named setting would keep time from passing.
    #[error("the {0} must be more than zero")]
    Zero(&'static str),
    /// A time scale is negative, infinite or NaN.
    #[error("the time scale must be finite and not negative, but is {0}")]
    Scale(f32),
    /// A simulation speed is negative, above 1,000 or NaN.
    #[error("the simulation's speed must be from 0 to 1,000, but is {0}")]
    Speed(f32),
    /// The physics plug-in cannot be replaced from inside its own part of a step.
    #[error("physics cannot be replaced while it runs")]
    PhysicsRunning,
}

impl Timing {
    /// A sixtieth of a second, to the nanosecond.
    pub const DEFAULT_STEP: Duration = Duration::from_nanos(16_666_667);

    /// One step a frame, as long as the frame. The default.
    pub const fn variable() -> Self {
        Timing {
            mode: Mode::Variable,
            max_delta: Duration::from_secs(1),
            max_steps: 4,
            max_backlog: Duration::MAX,
            interpolated: false,
        }
    }

    /// One step of `delta` a frame, whatever time has passed.
    pub const fn constant(delta: Duration) -> Self {
        Timing { mode: Mode::Constant(delta), ..Self::variable() }
    }

    /// As many steps of exactly `step` as the time passed holds; the rest carries over. The state
    /// after each step then does not depend on how time fell into frames.
    pub const fn lockstep(step: Duration) -> Self {
        Timing { mode: Mode::Lockstep(step), ..Self::variable() }
    }

    /// The most time that one frame counts. The default is a second.
    pub const fn max_delta(self, max_delta: Duration) -> Self {
        Timing { max_delta, ..self }
    }

    /// In lockstep, the most steps in one frame. The default is 4.
    pub const fn max_steps(self, max_steps: u32) -> Self {
        Timing { max_steps, ..self }
    }

    /// In lockstep, drops the time that would carry over beyond this (part of a step always does), and
    /// [reports](crate::FrameReport::dropped) it. By default all is carried over.
    pub const fn max_backlog(self, max_backlog: Duration) -> Self {
        Timing { max_backlog, ..self }
    }

    /// In lockstep, draws entities between where the last two steps left them, so that motion is
    /// smooth at any frame rate. It costs 96 bytes an entity and shows them one step late.
    pub const fn interpolated(self) -> Self {
        Timing { interpolated: true, ..self }
    }

    pub(super) fn check(&self) -> Result<(), TimeError> {
        match self.mode {
            Mode::Lockstep(Duration::ZERO) => Err(TimeError::Zero("lockstep step")),
            Mode::Lockstep(_) if self.max_steps == 0 => {
                Err(TimeError::Zero("most steps in a frame"))
            }
            _ => Ok(()),
        }
    }
}

impl Default for Timing {
    fn default() -> Self {
        Self::variable()
    }
}
