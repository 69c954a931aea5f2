//! All that a playback touches, in three folders, each of which uses only those before it.
//!
//! A rig's pose is derived data: a pure function of its authored transforms, its playbacks and a
//! clock, which is the simulation's or, for cosmetic entities, the presentation's. Advancing time
//! moves the clock, and `sample` computes a pose only when it is needed. Other tracks, such as those
//! on a light or a material, are written by the `player` in each pass.

mod clip;

mod sample;

mod player;

pub use clip::{
    Animatable, Clip, ClipError, Easing, JointMask, JointReach, Keyframe, Keys, Track, Tween,
};
pub(crate) use clip::{Attribute, Curve, Floats, Leg, Sample, SampleKind, Skeleton, TrackKeys};

/// What the `drawing` module shows of animation.
pub(crate) mod for_drawing {
    pub use super::{
        clip::{Channel, Interpolation, PoseKey, PoseTrack, sync_spans},
        sample::{ClipTiming, ClipWeight, PlayingClip},
    };
}
pub use player::{
    AttachedClips, MarkerReached, PlayError, Playback, PlaybackEnded, PlaybackId, PlaybackStatus,
    PlaybackWrapped, RootMoved,
};
/// What the `addon` module shows of animation.
pub(crate) mod for_addons {
    pub use super::player::{LayerProgress, Steering};
}
pub(crate) use player::{
    Heard, Leftovers, MaterialValues, Notification, Player, PlayerState, Returning, arc,
};
pub(crate) use sample::{
    Animation, AnimationState, BoundTrack, Playlist, PoseReader, Poses, Rig, RigNodes, Running,
    TrackTarget,
};
pub use sample::{AnimationLod, Ik, IkTarget, JointOverride, LoopMode, MorphWeights, RootMotion};
