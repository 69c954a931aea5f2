//! Spatial queries, picking, input and actions, through the public API.

mod actions;
#[allow(dead_code, reason = "the world's tests use the rest")]
#[path = "../../../core/tests/world/common.rs"]
mod common;
mod crowding;
mod feet;
mod log;
mod mistakes;
mod overlaps;
mod picking;
mod pointer;
mod spatial;
mod text;
