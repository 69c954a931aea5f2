//! The animation workloads. Joint `j`'s parent is `(j - 1) / 2`; joint 0 is the rig's root.

use std::f32::consts::TAU;

use crate::{
    harness::{Case, Check, DT, Report, Sample, Timer, rss_mb},
    math::{Local, Pose, axis_angle, local},
};

/// The workloads that [`run_crowd`] knows.
pub const CROWD_WORKLOADS: [&str; 2] = ["crowd", "crowd_blend"];

const RIGS: usize = 2000;
/// The joints of each rig.
pub const JOINTS: usize = 64;
/// Evenly spaced keys in each track, the first at 0 and the last at [`CLIP_SECONDS`].
pub const KEYS: usize = 31;
/// The length of both clips.
pub const CLIP_SECONDS: f32 = 2.0;

/// What an engine's animation system must do.
pub trait Crowd {
    /// Advances by [`DT`], samples, blends and computes world matrices. Returns the
    /// milliseconds that the last step took, where it can be told apart.
    fn frame(&mut self) -> Option<f64>;
    /// The stored world position. It must evaluate nothing.
    fn position(&self, rig: usize, joint: usize) -> Option<[f32; 3]>;
    /// See [`Report::state_hash`].
    fn state_hash(&self) -> Option<u64> {
        None
    }
}

/// Key `k` of `joint` in `clip` (0 or 1). No track is constant.
pub fn key(clip: usize, joint: usize, k: usize) -> Local {
    let wave = TAU * k as f32 / (KEYS - 1) as f32 + 0.37 * joint as f32 + 2.0 * clip as f32;
    let [x, y, z] = local(joint).translation;
    let axis = [[0.6, 0.8, 0.0], [0.0, 0.6, 0.8], [0.8, 0.0, 0.6]][(joint + clip) % 3];
    Local {
        translation: [x, y + 0.1 * wave.sin(), z + 0.1 * wave.cos()],
        rotation: axis_angle(axis, 0.8 * wave.sin()),
    }
}

/// The model of a joint's local transform, `seconds` into a looping clip.
pub(crate) fn sample(clip: usize, joint: usize, seconds: f64) -> Pose {
    let at = (seconds / f64::from(CLIP_SECONDS)).fract() * (KEYS - 1) as f64;
    let [a, b] = [0, 1].map(|n| Pose::from(key(clip, joint, at as usize + n)));
    a.lerp(b, at.fract())
}

/// Where in the clip `rig` starts, in seconds. Neighbours are far apart.
pub fn phase(rig: usize) -> f32 {
    (rig as f64 * 0.618_033_988_749_895).fract() as f32 * CLIP_SECONDS
}

/// Runs one of [`CROWD_WORKLOADS`]. `new` gets the numbers of rigs and of equally weighted clips.
pub fn run_crowd<C: Crowd>(case: &Case, new: impl Fn(usize, usize) -> C) -> Report {
    let (rigs, clips) = (case.scaled(RIGS), if case.workload == "crowd_blend" { 2 } else { 1 });
    let (mut report, rss_before) = (Report::new(rigs * JOINTS), rss_mb());
    let (mut crowd, mut frames) = (new(rigs, clips), 0);
    for (frame, is_timed) in case.frames(100) {
        let timer = Timer::start(case);
        let propagate_ms = crowd.frame();
        let sample = Sample { propagate_ms, ..timer.stop() };
        if is_timed {
            report.add(sample);
        }
        frames = frame;
    }
    report.memory(rss_before);

    // Wide enough for ozz's 16-bit keys; being one frame late is several times as much.
    let mut check = Check::new(3e-3);
    for rig in 0..rigs {
        let seconds = f64::from(phase(rig)) + frames as f64 * f64::from(DT);
        let mut world: Vec<Pose> = Vec::with_capacity(JOINTS);
        for joint in 0..JOINTS {
            let sample = |clip| sample(clip, joint, seconds);
            let pose = if clips == 2 { sample(0).lerp(sample(1), 0.5) } else { sample(0) };
            world.push(if joint == 0 { pose } else { world[(joint - 1) / 2].then(pose) });
            check.node(crowd.position(rig, joint), Some(world[joint].t));
        }
    }
    (report.check, report.state_hash) = (Some(check), crowd.state_hash());
    report.weigh(crowd);
    report
}
