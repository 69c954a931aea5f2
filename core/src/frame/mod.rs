//! The frame: its phases in order, and the steps within it.

mod phases;
mod physics;
mod settings;

pub use phases::FrameReport;
pub use physics::Physics;
