//! Snapshots, rollback and save files. `make test-release` runs these fully optimised.

#[path = "../world/common.rs"]
#[allow(dead_code, reason = "the world's tests use the rest")]
mod common;
mod cosmetic_children;
mod features;
mod files;
mod game;
mod guards;
mod pinned;
mod pinned_blends;
mod presentation;
mod rollback;
mod snapshots;
