//! Carries clips from one skeleton to another.

mod body;
mod fit;
mod map;
mod names;
mod tracks;

pub use map::JointMap;
