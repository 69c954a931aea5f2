//! Where animation meets frames, rollback, physics and drawing.

#[allow(dead_code, reason = "the world's tests use the rest")]
#[path = "../world/common.rs"]
mod common;

mod compression;
mod cosmetic;
mod in_parallel;
mod in_step;
mod jumps;
mod leftovers;
mod limbs;
mod mistakes;
mod retargeting;
mod scenes;
mod schedule;
