use std::{
    sync::atomic::{AtomicU64, Ordering::Relaxed},
    time::Duration,
};

use web_time::Instant;

/// Names one of a world's [`Counters`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Counter(usize);

impl Counter {
    /// The vertices of all that was drawn.
    pub const VERTICES: Counter = Counter(0);
    /// The indices that were drawn.
    pub const INDICES: Counter = Counter(1);
    /// The joints of the skins that were drawn.
    pub const BONES: Counter = Counter(2);
    /// The particles alive, which the game adds itself.
    pub const PARTICLES: Counter = Counter(3);
    /// The time from the start of a frame to its end.
    pub const FRAME: Counter = Counter(4);
    /// The time spent advancing playbacks.
    pub const ANIMATIONS: Counter = Counter(5);
    /// The time spent in the physics plug-in.
    pub const PHYSICS: Counter = Counter(6);
    /// The time spent sampling poses and storing world transforms.
    pub const PROPAGATION: Counter = Counter(7);
    /// The time between propagation and the frame's last phase, in which the host draws.
    pub const RENDER: Counter = Counter(8);

    /// The counter of the `n`-th phase.
    pub(crate) const fn of_phase(n: usize) -> Counter {
        Counter(Self::RENDER.0 + 1 + n)
    }
}

const COUNTS: [&str; 4] = ["vertices", "indices", "bones", "particles"];
const DURATIONS: [&str; 17] = [
    "frame",
    "animations",
    "physics",
    "propagation",
    "render",
    "input",
    "before animations",
    "every frame",
    "before step",
    "update",
    "after animations",
    "before physics",
    "after physics",
    "after step",
    "cameras",
    "before render",
    "after render",
];

/// What a counter has measured. Durations are in milliseconds. All is 0 until a frame has ended.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Reading {
    /// The value of the last frame.
    pub current: f64,
    /// The least value of any frame.
    pub min: f64,
    /// The greatest value of any frame.
    pub max: f64,
    /// The sum over all frames.
    pub total: f64,
    /// How many frames were measured.
    pub frames: u64,
    /// `total / frames`.
    pub average: f64,
    /// The average over the frames of the last full second.
    pub last_second: f64,
}

struct Meter {
    name: String,
    is_duration: bool,
    /// This frame's count, or its nanoseconds.
    open: AtomicU64,
    reading: Reading,
    /// The total and the frames when the running second began.
    second_start: (f64, u64),
}

/// Counts and durations, summed over each frame. Any thread can add to them; a system asks for
/// `&Counters`. They are no part of the simulation.
///
/// ```
/// let mut world = tierra_core::World::new();
/// let paths = world.counters_mut().add_count("paths found");
/// world.counters().add(paths, 3);
/// world.frame(std::time::Duration::ZERO).check()?;
/// assert_eq!(world.counters().read(paths).current, 3.0);
/// # Ok::<(), tierra_core::Refusal>(())
/// ```
pub struct Counters {
    meters: Vec<Meter>,
    enabled: bool,
    into_second: Duration,
}

impl Default for Counters {
    fn default() -> Self {
        let mut counters =
            Counters { meters: Vec::new(), enabled: true, into_second: Duration::ZERO };
        counters.meters.extend(COUNTS.map(|name| Meter::new(name, false)));
        counters.meters.extend(DURATIONS.map(|name| Meter::new(name, true)));
        counters
    }
}

impl Counters {
    /// Adds a counter for [`Counters::add`].
    pub fn add_count(&mut self, name: &str) -> Counter {
        self.meters.push(Meter::new(name, false));
        Counter(self.meters.len() - 1)
    }

    /// Adds a counter for [`Counters::time`].
    pub fn add_duration(&mut self, name: &str) -> Counter {
        self.meters.push(Meter::new(name, true));
        Counter(self.meters.len() - 1)
    }

    /// Switches measuring on or off. The readings stay as they are while it is off.
    pub fn set_enabled(&mut self, enabled: bool) {
        self.enabled = enabled;
    }

    /// Adds to this frame's count.
    #[inline]
    pub fn add(&self, counter: Counter, amount: u64) {
        if let Some(meter) = self.meters.get(counter.0).filter(|_| self.enabled) {
            meter.open.fetch_add(amount, Relaxed);
        }
    }

    /// Adds the time until the stopwatch is dropped to this frame's duration.
    pub fn time(&self, counter: Counter) -> Stopwatch<'_> {
        Stopwatch { counters: self, counter, start: self.start() }
    }

    /// What a counter has measured up to the end of the last frame.
    pub fn read(&self, counter: Counter) -> Reading {
        self.meters.get(counter.0).map(|meter| meter.reading).unwrap_or_default()
    }

    /// Every counter, with its name and whether it measures a duration.
    pub fn iter(&self) -> impl Iterator<Item = (Counter, &str, bool)> {
        self.meters
            .iter()
            .enumerate()
            .map(|(i, meter)| (Counter(i), &*meter.name, meter.is_duration))
    }

    pub(crate) fn start(&self) -> Option<Instant> {
        self.enabled.then(Instant::now)
    }

    pub(crate) fn stop(&self, counter: Counter, start: Option<Instant>) {
        if let Some(start) = start {
            self.add(counter, start.elapsed().as_nanos() as u64);
        }
    }

    /// Closes a frame that took `delta` of the host's time.
    pub(crate) fn end_frame(&mut self, delta: Duration) {
        if !self.enabled {
            return;
        }
        self.into_second = self.into_second.saturating_add(delta);
        let second_is_full = self.into_second >= Duration::from_secs(1);
        self.into_second = Duration::new(0, self.into_second.subsec_nanos());
        self.meters.iter_mut().for_each(|meter| meter.end_frame(second_is_full));
    }
}

impl Meter {
    fn new(name: &str, is_duration: bool) -> Self {
        let (open, reading) = (AtomicU64::new(0), Reading::default());
        Meter { name: name.into(), is_duration, open, reading, second_start: (0.0, 0) }
    }

    fn end_frame(&mut self, second_is_full: bool) {
        let value =
            std::mem::take(self.open.get_mut()) as f64 / if self.is_duration { 1e6 } else { 1.0 };
        let reading = &mut self.reading;
        reading.current = value;
        reading.min = if reading.frames == 0 { value } else { reading.min.min(value) };
        reading.max = reading.max.max(value);
        reading.total += value;
        reading.frames += 1;
        reading.average = reading.total / reading.frames as f64;
        if second_is_full {
            let (total, frames) =
                std::mem::replace(&mut self.second_start, (reading.total, reading.frames));
            reading.last_second = (reading.total - total) / (reading.frames - frames) as f64;
        }
    }
}

/// Measures a duration until it is dropped: see [`Counters::time`].
#[must_use = "it stops when dropped"]
pub struct Stopwatch<'a> {
    counters: &'a Counters,
    counter: Counter,
    start: Option<Instant>,
}

impl Drop for Stopwatch<'_> {
    fn drop(&mut self) {
        self.counters.stop(self.counter, self.start);
    }
}
