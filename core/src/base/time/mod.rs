//! Time, per-frame figures and chance.

mod clock;
mod counters;
mod random;
mod timing;

pub use clock::Time;
pub(crate) use clock::{TimeState, scaled};
pub use counters::{Counter, Counters, Reading, Stopwatch};
pub use random::Random;
pub use timing::{TimeError, Timing};
