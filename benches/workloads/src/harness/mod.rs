//! Timing, checking and reporting, whatever the workload.

mod case;
mod check;
mod command;
mod heap;
mod progress;
mod report;
mod system;
mod timer;

pub use case::{Case, DT, WARM_UP};
pub use check::Check;
pub use command::main;
pub use heap::CountingAllocator;
pub use progress::Progress;
pub use report::{Report, quantile};
pub use system::{cores, rss_mb};
pub use timer::{Sample, Timer, millis};
