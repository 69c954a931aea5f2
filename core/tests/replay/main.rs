//! Snapshots, rollback and save files. CI runs these in both the debug and the release profile.

#[path = "../world/common.rs"]
#[allow(dead_code, reason = "the world's tests use the rest")]
mod common;
mod files;
mod game;
mod pinned;
mod rollback;
mod snapshots;
