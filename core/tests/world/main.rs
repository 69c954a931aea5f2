//! The world, through its public API.

mod animation;
mod common;
mod events;
mod frame;
mod hierarchy;
mod mirror;
mod queries;
mod random_edits;
mod registry;
mod systems;
