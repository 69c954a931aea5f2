//! Clips, their playbacks on rigs, and the poses that follow from them.
//!
//! A pose is derived data: a pure function of the authored transforms, the playbacks and a
//! clock: the simulation's, or the presentation's for cosmetic entities. Advancing time moves the
//! clock, and nothing is sampled until it is needed.

mod blend;
mod blend_rules;
mod bulk;
mod clip;
mod combine;
mod easing;
mod error;
mod events;
mod group;
mod interpolate;
mod jumps;
mod kernels;
mod keys;
mod leftover;
mod motion;
mod playback;
mod playhead;
mod pose;
mod reach;
mod rig;
mod rules;
mod running;
mod skeleton;
mod track;
mod tween;
mod value;

pub(crate) use blend::{Layer, Layers};
pub(crate) use blend_rules::Mode;
pub use clip::Clip;
pub(crate) use combine::{Share, combine};
pub use easing::Easing;
pub use error::ClipError;
pub(crate) use events::Notification;
pub use events::{MarkerReached, PlaybackEnded, PlaybackWrapped};
pub(crate) use group::Part;
pub use keys::{Keyframe, Keys};
pub(crate) use leftover::{Leftover, Leftovers, Returning, SavedPlace, WayBack};
pub(crate) use motion::Extraction;
pub use motion::{RootMotion, RootMoved};
pub use playback::{AttachedClips, JointMask, Playback, PlaybackId, PlaybackStatus};
pub(crate) use playback::{Range, Subject};
pub use playhead::LoopMode;
pub(crate) use playhead::{Playhead, nanoseconds};
pub(crate) use pose::{Poses, blend_part};
pub use reach::JointReach;
pub(crate) use rig::{Animation, AnimationState, MaterialValues, Rig};
pub use rig::{AnimationLod, MorphWeights};
pub(crate) use rules::{Action, Rule, Solver};
pub use rules::{Ik, IkTarget, JointOverride};
pub(crate) use running::{Animator, Binding, Fade, Owner, Running, Source};
pub(crate) use skeleton::Skeleton;
pub(crate) use track::Place;
pub use track::Track;
pub use tween::Tween;
pub(crate) use tween::TweenClip;
pub use value::Animatable;
pub(crate) use value::{Floats, Kind, Sample};
