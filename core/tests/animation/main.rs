//! Where animation meets frames, rollback, physics and drawing.

#[allow(dead_code, reason = "the world's tests use the rest")]
#[path = "../world/common.rs"]
mod common;

mod cosmetic;
mod jumps;
mod leftovers;
mod mistakes;
mod scenes;
mod schedule;
