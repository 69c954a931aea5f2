//! The world, through its public API.

mod addons;
mod animation;
mod batches;
mod between_steps;
mod characters;
mod common;
mod derives;
mod events;
mod frame;
mod hierarchy;
mod instances;
mod math;
mod mirror;
mod mistakes;
mod phases;
mod playing;
mod queries;
mod random_edits;
mod registry;
mod rig_edits;
mod slices;
mod spawning;
mod system_state;
mod systems;
mod trimming;
