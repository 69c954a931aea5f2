//! The world, through its public API.

mod animation;
mod common;
mod hierarchy;
mod random_edits;
