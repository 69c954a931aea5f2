//! Workloads, timing and checking, defined once so that every engine does the same work.
//!
//! An engine implements [`Scene`], [`Crowd`], [`Bodies`] or [`Population`] and calls [`main`]. Edits are generated
//! outside the timed region, and every node's final position is checked against an `f64` model.
//! Tierra's own side is the module `engine`, behind the feature `tierra`.
//!
//! This crate serves Tierra's benchmarks and `tierra stress`. Its API is not stable.

mod harness;
mod math;
mod model;

mod bodies;
mod crowd;
mod population;
mod scene;
mod shapes;

#[cfg(feature = "tierra")]
pub mod engine;

pub use bodies::{BODY_WORKLOADS, Bodies, run_bodies, velocity};
pub use crowd::{CLIP_SECONDS, CROWD_WORKLOADS, Crowd, JOINTS, KEYS, key, phase, run_crowd};
pub use harness::{
    Case, Check, CountingAllocator, DT, Progress, Report, Sample, Timer, WARM_UP, cores, main,
    millis, quantile, rss_mb,
};
pub use math::{Lcg, Local, local};
pub use model::Shape;
pub use population::{KINDS, Member, POPULATION_WORKLOADS, Payload, Population, run_population};
pub use scene::{Reads, SCENE_WORKLOADS, Scene, run_aged, run_reads, run_scene};
pub use shapes::{Nodes, run_extreme, run_mixed, run_siblings};
