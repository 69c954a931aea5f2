//! Clips: shared, unchanging tracks of keys, laid out for sampling. They know nothing of playbacks.

mod definition;
mod easing;
mod error;
mod group;
mod interpolate;
mod jumps;
mod keys;
mod mask;
mod pose_track;
mod reach;
mod seconds;
mod skeleton;
mod track;
mod tween;
mod value;

pub use definition::Clip;
pub(crate) use definition::Marker;
pub use easing::Easing;
pub use error::ClipError;
pub(crate) use group::{Cursor, Group, Part, Segment};
pub(crate) use interpolate::{add, move_towards, select};
pub(crate) use jumps::{Jumps, is_open, transform_tracks};
pub use keys::{Interpolation, Keyframe, Keys};
pub use mask::JointMask;
pub use pose_track::{Channel, PoseKey, PoseTrack};
pub use reach::JointReach;
pub(crate) use reach::morph_reach;
pub(crate) use seconds::{SECOND, nanoseconds, seconds};
pub(crate) use skeleton::Skeleton;
pub(crate) use track::Attribute;
pub use track::Track;
pub use tween::Tween;
pub(crate) use tween::TweenClip;
pub use value::Animatable;
pub(crate) use value::{Floats, Sample, SampleKind, power};
