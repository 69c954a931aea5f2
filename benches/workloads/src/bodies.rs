//! The workloads on components: a million roots, each with a velocity.

use crate::{
    harness::{Case, Check, Report, Timer, rss_mb},
    math::local,
};

/// The workloads that [`run_bodies`] knows.
pub const BODY_WORKLOADS: [&str; 2] = ["movers", "iterate"];

const BODIES: usize = 1_000_000;

/// Body `i` starts at `local(i)` and adds `velocity(i)` to its position in every frame.
///
/// In `movers` the position is its transform's translation, which a parallel system changes before
/// propagation. In `iterate` it is a second plain component, which one thread changes.
pub trait Bodies {
    /// Moves them all.
    fn frame(&mut self);
    /// The stored world position, or the plain component.
    fn position(&self, body: usize) -> Option<[f32; 3]>;
    /// See [`Report::state_hash`].
    fn state_hash(&self) -> Option<u64> {
        None
    }
}

/// How far body `i` moves in a frame.
pub fn velocity(i: usize) -> [f32; 3] {
    [(i % 5) as f32 / 64.0, 1.0 / 32.0, (i % 13) as f32 / -128.0]
}

/// Runs one of [`BODY_WORKLOADS`]. `new` gets the number of bodies.
pub fn run_bodies<B: Bodies>(case: &Case, new: impl Fn(usize) -> B) -> Report {
    let count = case.scaled(BODIES);
    let (mut report, rss_before) = (Report::new(count), rss_mb());
    let (mut bodies, mut frames) = (new(count), 0.0);
    for (frame, is_timed) in case.frames(100) {
        let timer = Timer::start(case);
        bodies.frame();
        let sample = timer.stop();
        if is_timed {
            report.add(sample);
        }
        frames = frame as f64;
    }
    report.memory(rss_before);

    let mut check = Check::new(1e-4);
    for body in 0..count {
        let (start, step) = (local(body).translation, velocity(body));
        let want = [0, 1, 2].map(|axis| f64::from(start[axis]) + frames * f64::from(step[axis]));
        check.node(bodies.position(body), Some(want));
    }
    (report.check, report.state_hash) = (Some(check), bodies.state_hash());
    report.weigh(bodies);
    report
}
