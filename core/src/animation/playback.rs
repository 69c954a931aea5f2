use serde::{Deserialize, Serialize};

use super::Clip;
use crate::{asset::Handle, hierarchy::EntityError, id::Entity};

/// What a playback does when it reaches the end of its clip.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum LoopMode {
    /// It ends, and the last pose stays.
    #[default]
    Once,
    /// It starts again.
    Cycle,
    /// It holds the last pose and keeps running, so it still counts in blends.
    Constant,
}

/// How to play a clip: see [`World::play`](crate::World::play).
#[derive(Clone, Copy, Debug, PartialEq)]
#[must_use]
pub struct Playback {
    clip: Handle<Clip>,
    mode: LoopMode,
    speed: f32,
    phase: f32,
    weight: Option<f32>,
}

impl Playback {
    /// Plays `clip` once, from its start, at its own speed.
    pub fn new(clip: Handle<Clip>) -> Self {
        Playback { clip, mode: LoopMode::Once, speed: 1.0, phase: 0.0, weight: None }
    }

    /// Sets what happens at the end.
    pub fn looping(self, mode: LoopMode) -> Self {
        Playback { mode, ..self }
    }

    /// Multiplies its pace. With a negative speed it starts at the end and plays backwards.
    pub fn speed(self, speed: f32) -> Self {
        Playback { speed, ..self }
    }

    /// Starts it this many seconds in.
    pub fn phase(self, seconds: f32) -> Self {
        Playback { phase: seconds, ..self }
    }

    /// Blends it with the rig's other weighted playbacks, and with the authored pose as far as
    /// their weights fall short of 1. Clamped to `0..=1`. Without a weight, the latest started wins.
    pub fn weight(self, weight: f32) -> Self {
        Playback { weight: Some(weight), ..self }
    }

    pub(crate) fn clip(&self) -> Handle<Clip> {
        self.clip
    }
}

/// Names a running playback.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct PlaybackId {
    pub(crate) root: Entity,
    pub(crate) serial: u64,
}

/// Why a playback could not be started or changed. Nothing has changed.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum PlayError {
    /// The entity is gone.
    #[error(transparent)]
    Entity(#[from] EntityError),
    /// Clips play on the root of an instance of a rigged prefab.
    #[error("{0} is not the root of a rig: spawn it from a prefab that has clips")]
    NotARig(Entity),
    /// The world's assets lack the clip.
    #[error("the clip {0:?} is not among the world's assets")]
    MissingClip(Handle<Clip>),
    /// The clip was made for a larger rig.
    #[error("clip `{clip}` drives node {node}, which this rig does not have")]
    MissingNode {
        /// The clip's name.
        clip: String,
        /// The index in the track.
        node: u32,
    },
    /// The named setting is infinite or NaN.
    #[error("the {0} of a playback is infinite or NaN")]
    NotFinite(&'static str),
    /// The playback has ended or was stopped.
    #[error("that playback of {} is no longer running", .0.root)]
    Ended(PlaybackId),
}

fn finite(setting: &'static str, value: f32) -> Result<f32, PlayError> {
    value.is_finite().then_some(value).ok_or(PlayError::NotFinite(setting))
}

#[inline]
fn nanoseconds(seconds: f32) -> i64 {
    (f64::from(seconds) * 1e9 + 0.5) as i64
}

/// A playback's state. Its progress is a function of the world's animation clock, so the passing
/// of time changes nothing here, and neither costs a write nor enters a snapshot.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Running {
    pub serial: u64,
    pub clip: Handle<Clip>,
    pub mode: LoopMode,
    pub weight: Option<f32>,
    speed: f32,
    /// It started with a negative speed, and counts from the end of the clip.
    reversed: bool,
    /// Nanoseconds of clip travelled when the clock read `anchor`.
    progress: i64,
    /// `None` until its first animation pass.
    pub anchor: Option<i64>,
}

impl Running {
    pub fn new(playback: Playback, serial: u64) -> Result<Self, PlayError> {
        let mut running = Running {
            serial,
            clip: playback.clip,
            mode: playback.mode,
            weight: None,
            speed: finite("speed", playback.speed)?,
            reversed: playback.speed < 0.0,
            progress: nanoseconds(finite("phase", playback.phase)?),
            anchor: None,
        };
        playback.weight.map_or(Ok(()), |weight| running.set_weight(weight))?;
        Ok(running)
    }

    pub fn set_weight(&mut self, weight: f32) -> Result<(), PlayError> {
        self.weight = Some(finite("weight", weight)?.clamp(0.0, 1.0));
        Ok(())
    }

    pub fn set_speed(&mut self, speed: f32, clock: i64) -> Result<(), PlayError> {
        let speed = finite("speed", speed)?;
        (self.progress, self.speed) = (self.progress_at(clock), speed);
        self.anchor = self.anchor.map(|_| clock);
        Ok(())
    }

    /// Clip time travelled for each unit of the clock.
    #[inline]
    fn pace(&self) -> f64 {
        f64::from(if self.reversed { -self.speed } else { self.speed })
    }

    #[inline]
    fn progress_at(&self, clock: i64) -> i64 {
        let elapsed = self.anchor.map_or(0, |anchor| clock.saturating_sub(anchor));
        self.progress.saturating_add((elapsed as f64 * self.pace()) as i64)
    }

    /// Where it is in a clip of this duration, in seconds.
    #[inline]
    pub fn time(&self, clock: i64, duration: f32) -> f32 {
        let (length, progress) = (nanoseconds(duration), self.progress_at(clock));
        let travelled = match self.mode {
            LoopMode::Cycle if length > 0 => progress.rem_euclid(length),
            _ => progress.clamp(0, length),
        };
        let at = if self.reversed { length - travelled } else { travelled };
        if at == length { duration } else { (at as f64 * 1e-9) as f32 }
    }

    pub fn has_finished(&self, clock: i64, duration: f32) -> bool {
        let progress = self.progress_at(clock);
        self.mode == LoopMode::Once
            && (progress >= nanoseconds(duration) || progress <= 0 && self.pace() < 0.0)
    }
}

/// The playbacks of a rig, in the order started. A rig with none has no animator.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Animator {
    pub playbacks: Vec<Running>,
}

impl Clone for Animator {
    fn clone(&self) -> Self {
        Animator { playbacks: self.playbacks.clone() }
    }

    /// Reuses the allocation, which snapshots count on.
    fn clone_from(&mut self, source: &Self) {
        self.playbacks.clone_from(&source.playbacks);
    }
}
