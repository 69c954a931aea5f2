//! Tierra's C API. `include/tierra.h` is generated from this crate, and `docs/c-api.md` is the guide.
//!
//! A Rust program needs only [`with_world`], to give its own systems to a world that a C host runs.

// Every function is exported by name. Pointers are followed only by `memory`, but for the callbacks.
#![allow(unsafe_code)]
#![allow(
    clippy::missing_safety_doc,
    reason = "all share the rules for pointers that head the header"
)]
#![warn(clippy::disallowed_methods)]

// Each module uses only those listed before it.
mod status;

mod geometry;
mod memory;
mod scratch;
mod table;

mod events;
mod layout;
mod moves;
mod scheduler;

mod prefab;
mod world;

mod components;
mod contents;
mod transforms;

mod animator;
mod feeds;
mod playback;
mod poses;
mod query;
mod snapshots;
mod spatial;
mod tree;

pub use self::{
    animator::*, components::*, contents::*, events::*, feeds::*, geometry::*, layout::*, moves::*,
    playback::*, poses::*, prefab::*, query::*, scheduler::*, snapshots::*, spatial::*, status::*,
    transforms::*, tree::*, world::*,
};
