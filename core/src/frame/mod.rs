//! The frame: its phases in order, and the steps within it.

mod phases;
mod physics;
mod settings;

pub use physics::Physics;
