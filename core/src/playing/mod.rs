//! Starts, steers and advances playbacks, and writes the tracks that are not part of a pose.

mod bind;
mod control;
mod cross_fade;
mod error;
mod ik;
mod joints;
mod jumps;
mod launch;
mod material;
mod pass;
mod returning;
mod start;
mod writes;

pub use error::PlayError;
pub use start::Reach;
