//! Tierra's thread pool, job graph, frame arenas and ordered queues.
//!
//! Nothing here lets timing or the number of threads reach a result: work is split into pieces
//! that the caller chooses, and what the pieces produce is merged in their order.
//!
//! ```
//! use tierra_jobs::{OrderedQueue, Pool};
//!
//! let numbers: Vec<u32> = (0..1000).collect();
//! let mut squares = OrderedQueue::new();
//! squares.reserve_jobs(10);
//! Pool::new(4).for_each(numbers.chunks(100).enumerate(), |(job, chunk)| {
//!     squares.writer(job).extend(chunk.iter().map(|n| n * n));
//! });
//!
//! let mut merged = Vec::new();
//! squares.drain_into(&mut merged);
//! assert!(merged.is_sorted() && merged.len() == 1000);
//! ```

mod access;
mod arena;
mod float_mode;
mod graph;
mod handout;
mod pool;
mod queue;
mod scheduler;

pub use access::{Access, Region};
pub use arena::{Arena, FrameArenas};
pub use float_mode::with_standard_floats;
pub use graph::{Cycle, JobGraph};
pub use pool::Pool;
pub use queue::{OrderedQueue, QueueWriter};
pub use scheduler::Scheduler;
pub use {bumpalo, rayon};
