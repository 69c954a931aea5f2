use std::{path::PathBuf, sync::Arc, time::Duration};

use super::{Progress, cores};

/// Untimed frames before the timed ones.
pub const WARM_UP: usize = 5;
/// The seconds that pass in a frame.
pub const DT: f32 = 1.0 / 60.0;

/// One run: a workload under one tuning of an engine.
#[derive(Clone)]
pub struct Case {
    /// The workload's name.
    pub workload: String,
    /// Options joined by `+`.
    pub variant: String,
    /// Timed frames, if not the workload's default.
    pub frames: Option<usize>,
    /// The scene's size, as a multiple of the usual.
    pub scale: f64,
    /// How many threads the engine may use.
    pub threads: usize,
    /// The glTF file, for a workload that needs one.
    pub model: Option<PathBuf>,
    /// The name of a SIMD level, for an engine that has a choice.
    pub simd: Option<String>,
    /// Steps to restore and replay in each frame, for a workload that can.
    pub rollback: usize,
    /// How long the engine has spent in parallel sections so far, if it can tell.
    pub parallel_time: Option<Arc<dyn Fn() -> Duration + Send + Sync>>,
    /// How far the run has come.
    pub progress: Progress,
}

impl Case {
    /// The largest [`Case::scale`]: a hundred million nodes.
    pub const MAX_SCALE: f64 = 100.0;

    /// `workload` at its usual size, on all cores.
    pub fn new(workload: &str) -> Self {
        Case {
            workload: workload.into(),
            variant: String::new(),
            frames: None,
            scale: 1.0,
            threads: cores(),
            model: None,
            simd: None,
            rollback: 0,
            parallel_time: None,
            progress: Progress::default(),
        }
    }

    /// Whether the variant has this option.
    pub fn has(&self, option: &str) -> bool {
        self.variant.split('+').any(|o| o == option)
    }

    /// `count` at this scale, and at least 1.
    pub fn scaled(&self, count: usize) -> usize {
        ((count as f64 * self.scale).round() as usize).max(1)
    }

    /// Each frame's number from 1, and whether it is timed: [`WARM_UP`] frames are not, and then
    /// `usual` are, unless the case asks for another number.
    pub fn frames(&self, usual: usize) -> impl Iterator<Item = (usize, bool)> + use<> {
        let all = self.progress.count(WARM_UP + self.frames.unwrap_or(usual));
        all.map(|done| (done + 1, done >= WARM_UP))
    }

    /// Reads a [`Case::scale`] from a command line.
    pub fn parse_scale(text: &str) -> Result<f64, String> {
        let scale = text.parse().ok().filter(|&scale| scale > 0.0 && scale <= Self::MAX_SCALE);
        scale.ok_or_else(|| format!("a scale is above 0 and at most {}", Self::MAX_SCALE))
    }
}
