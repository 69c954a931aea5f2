//! Clips, their playbacks on rigs, and the poses that follow from them.
//!
//! A pose is derived data: a pure function of the authored transforms, the playbacks and the
//! animation clock. Advancing time moves the clock, and nothing is sampled until it is needed.

mod blend;
mod clip;
mod group;
mod interpolate;
mod playback;
mod pose;
mod rig;
mod track;

pub use clip::{Clip, ClipError};
pub(crate) use playback::{Animator, Running};
pub use playback::{LoopMode, PlayError, Playback, PlaybackId};
pub(crate) use pose::Poses;
pub use rig::MorphWeights;
pub(crate) use rig::{Animation, AnimationState, Rig};
pub use track::{Keys, Track};
