//! The state of playbacks, and the poses and values that follow from it. Nothing here changes a
//! playback.

mod active_clip;
mod blend;
mod blend_rules;
mod blocks;
mod bulk;
mod caches;
mod combine;
mod joint_rules;
mod jumps;
mod kernels;
mod lanes;
mod motion;
mod passage;
mod plane;
mod playhead;
mod playing;
mod pose;
mod reach;
mod reader;
mod revisions;
mod rig;
mod running;
mod source;
mod state;

pub(crate) use active_clip::{ActiveClip, ActiveClips};
pub(crate) use blend_rules::Mode;
pub(crate) use combine::{Share, combine};
pub use joint_rules::{Ik, IkTarget, JointOverride};
pub(crate) use joint_rules::{JointRule, RuleKind, Solver};
pub(crate) use motion::Extraction;
pub use motion::RootMotion;
pub(crate) use passage::Passage;
pub(crate) use plane::{MOST_POINTS, Plane};
pub use playhead::LoopMode;
pub(crate) use playhead::{Course, Playhead, Stretch};
pub use playing::{ClipTiming, ClipWeight, PlayingClip};
pub(crate) use pose::{Poses, blend_part, sample_part};
pub(crate) use reader::PoseReader;
pub(crate) use rig::{Rig, RigNodes};
pub(crate) use running::{BoundTrack, Fade, Playlist, Running, TrackTarget};
pub(crate) use source::Source;
pub(crate) use state::{Animation, AnimationState};
pub use state::{AnimationLod, MorphWeights};
