use std::time::{Duration, Instant};

use super::{Case, CountingAllocator};

/// Measures one frame.
pub struct Timer<'a> {
    case: &'a Case,
    allocations: Option<usize>,
    parallel: Option<Duration>,
    start: Instant,
    edited: Option<Instant>,
}

/// What a [`Timer`] measured.
#[derive(Clone, Copy, Default)]
pub struct Sample {
    /// The whole frame.
    pub total_ms: f64,
    /// Propagation alone, where it can be told apart.
    pub propagate_ms: Option<f64>,
    /// The percentage of the frame that was outside parallel sections.
    pub serial_pct: Option<f64>,
    /// Heap allocations, on any thread.
    pub allocations: Option<usize>,
}

impl<'a> Timer<'a> {
    /// Starts the frame.
    pub fn start(case: &'a Case) -> Self {
        let allocations = CountingAllocator::allocations();
        let parallel = case.parallel_time.as_ref().map(|time| time());
        Timer { case, allocations, parallel, start: Instant::now(), edited: None }
    }

    /// Marks the point where the edits are made and propagation begins.
    pub fn edited(&mut self) {
        self.edited = Some(Instant::now());
    }

    /// Ends the frame.
    pub fn stop(self) -> Sample {
        let end = Instant::now();
        let parallel = self.case.parallel_time.as_ref().zip(self.parallel);
        let parallel_ms = parallel.map(|(time, before)| to_millis(time() - before));
        let total_ms = to_millis(end - self.start);
        Sample {
            total_ms,
            propagate_ms: self.edited.map(|edited| to_millis(end - edited)),
            serial_pct: parallel_ms.map(|ms| 100.0 * (1.0 - ms / total_ms.max(1e-6))),
            allocations: CountingAllocator::allocations().zip(self.allocations).map(|(a, b)| a - b),
        }
    }
}

/// The milliseconds since an instant.
pub fn millis(since: Instant) -> f64 {
    to_millis(since.elapsed())
}

fn to_millis(time: Duration) -> f64 {
    time.as_secs_f64() * 1e3
}
