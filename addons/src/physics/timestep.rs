//! Cuts a step of any length into passes of rapier that are short enough to be stable.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use tierra_core::Time;

use super::{PhysicsError, error::Check};

/// A sixtieth of a second, with room for a frame that is a little late.
const LONGEST_PASS: Duration = Duration::from_millis(19);
/// Less time is held over, as motion within it would be lost in rounding.
const SHORTEST_PASS: Duration = Duration::from_micros(100);
const LONGEST_STEP: Duration = Duration::from_secs(60);
/// rapier solves a pass in slices of equal length: this many, unless they would be too fine.
const SLICES: u32 = 4;
const FINE_SLICE: Duration = Duration::from_millis(1);
/// The solver starts each slice from the impulses of the last, so a stack shakes if their lengths
/// keep jumping. After a short step they grow back by only one part in this many for each step.
const REGROWTH: u32 = 32;

/// One run of rapier's pipeline.
#[derive(Clone, Copy)]
pub(super) struct Pass {
    pub seconds: f32,
    pub slices: u32,
    /// The part of their remaining way that kinematic bodies go.
    pub share: f32,
}

impl Pass {
    /// Only finds the contacts.
    pub const INSTANT: Pass = Pass { seconds: 0.0, slices: 1, share: 0.0 };
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Timestep {
    /// The world's step that last ran physics, and how much of it was left for later sub-steps.
    progress: Option<(u64, Duration)>,
    held_over: Duration,
    longest_slice: Option<Duration>,
}

impl Timestep {
    /// The passes for a step, or a sub-step, of `delta`. `None` if it is too short for any.
    pub fn cut(
        &mut self,
        time: &Time,
        delta: Duration,
        faults: &mut Vec<PhysicsError>,
    ) -> Option<impl Iterator<Item = Pass> + use<>> {
        let range = 0.0..=LONGEST_STEP.as_secs_f32();
        faults.extend(Check(None).number("seconds of a step", delta.as_secs_f32(), range).err());
        let later = self.rest_of_step(time, delta).as_secs_f32();
        self.held_over = self.held_over.saturating_add(delta).min(LONGEST_STEP);
        if self.held_over < SHORTEST_PASS {
            return None;
        }
        let length = std::mem::take(&mut self.held_over);
        let usual = (length.min(LONGEST_PASS) / SLICES + Duration::from_nanos(1)).max(FINE_SLICE);
        let longest = self
            .longest_slice
            .map_or(usual, |last| usual.min(last.saturating_add(last / REGROWTH)));
        self.longest_slice = Some(longest);
        let count = |part: Duration| length.as_nanos().div_ceil(part.as_nanos()) as u32;
        let (total, passes) = (count(longest.max(FINE_SLICE)), count(LONGEST_PASS));
        let slice = length.as_secs_f32() / total as f32;
        let mut left = total;
        Some((1..=passes).rev().map(move |passes_left| {
            let slices = left / passes_left;
            let seconds = slices as f32 * slice;
            let share = seconds / (left as f32 * slice + later);
            left -= slices;
            Pass { seconds, slices, share }
        }))
    }

    /// How much of the world's step is left for the sub-steps after one of `delta`.
    fn rest_of_step(&mut self, time: &Time, delta: Duration) -> Duration {
        let left = self.progress.filter(|&(step, _)| step == time.step());
        let left = left.map_or(time.delta(), |(_, left)| left).saturating_sub(delta);
        self.progress = Some((time.step(), left));
        if left > delta / 2 { left } else { Duration::ZERO }
    }
}
