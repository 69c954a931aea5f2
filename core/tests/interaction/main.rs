//! Spatial queries, picking, input and actions, through the public API.

#[allow(dead_code, reason = "the world's tests use the rest")]
#[path = "../world/common.rs"]
mod common;
mod picking;
mod spatial;
