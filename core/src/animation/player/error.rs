use super::playback::PlaybackId;
use crate::{
    animation::clip::{Clip, ClipError, nanoseconds},
    base::{asset::Handle, id::Entity},
    ecs::reflection::PropertyError,
    tree::hierarchy::EntityError,
};

/// Why a playback could not be started or changed. Nothing has changed.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum PlayError {
    /// The entity is gone.
    #[error(transparent)]
    Entity(#[from] EntityError),
    /// A track's path is unknown, or names something that its node lacks or that has another type.
    #[error(transparent)]
    Property(#[from] PropertyError),
    /// A tween's values or easing are unsound.
    #[error(transparent)]
    Tween(#[from] ClipError),
    /// A clip that drives other nodes than 0 plays on the root of an instance of a rigged prefab.
    #[error("{0} is not the root of a rig: spawn it from a prefab that has clips")]
    NotARig(Entity),
    /// Overrides and IK are for the nodes of a rig, and IK needs the joints that it turns.
    #[error("{0} is not a joint of a rig, or has too few joints above it")]
    NotAJoint(Entity),
    /// The world's assets lack the clip.
    #[error("the clip {0:?} is not among the world's assets")]
    MissingClip(Handle<Clip>),
    /// The entity has no [`AttachedClips`](crate::AttachedClips), or the blend space no points.
    #[error("there are no clips to play on {0}")]
    NoClips(Entity),
    /// The clip was made for a larger rig.
    #[error(
        "clip `{clip}` drives node {node}, which this rig does not have; a clip of another model must be retargeted"
    )]
    MissingNode {
        /// The clip's name.
        clip: String,
        /// The index in the track.
        node: u32,
    },
    /// The clip belongs to a prefab with other nodes: see [`Prefab::retarget`](crate::Prefab::retarget).
    #[error("clip `{clip}` was made for another skeleton, so retarget it: its node {node} is {}, but this rig's is {}", joint(.wanted), joint(.found))]
    OtherSkeleton {
        /// The clip's name.
        clip: String,
        /// The first node that differs.
        node: u32,
        /// Its name in the clip's prefab.
        wanted: Option<String>,
        /// Its name in this rig.
        found: Option<String>,
    },
    /// No part of the range lies in the clip, as when it is given in frames.
    #[error("the range from {from} s to {to} s lies outside the clip, which lasts {duration} s")]
    RangeOutside {
        /// Where it starts.
        from: f32,
        /// Where it ends.
        to: f32,
        /// The clip's duration.
        duration: f32,
    },
    /// No range has this name.
    #[error("there is no range `{name}`; the ranges are {known:?}")]
    MissingRange {
        /// The name asked for.
        name: String,
        /// The names that there are.
        known: Vec<String>,
    },
    /// Laps cannot build on each other for the named track.
    #[error("{0} is a matrix, which cannot loop relatively")]
    RelativeMatrix(String),
    /// The named setting is infinite or NaN, or is a duration below 0.
    #[error("the {0} is infinite, NaN or out of range")]
    NotFinite(&'static str),
    /// A tween is saved with the world, and a function cannot be.
    #[error("a tween cannot save a custom easing: give it to the keys of a clip instead")]
    CustomEasing,
    /// The simulation must not depend on a cosmetic entity.
    #[error("{0} is cosmetic, so a simulated joint cannot follow it")]
    CosmeticTarget(Entity),
    /// A registered resource is simulation state, which no cosmetic entity may change.
    #[error(
        "{entity} is cosmetic, so it cannot animate `{path}`, which is simulation state; play this on a simulated entity, or keep the value in a component"
    )]
    CosmeticWrite {
        /// The entity that it was to play on.
        entity: Entity,
        /// The track's path.
        path: String,
    },
    /// Its points do not make a blend space, for this reason.
    #[error("the blend space is unsound: {0}")]
    BadBlendSpace(&'static str),
    /// The sync markers of this clip do not repeat in one order, or not in that of the blend's other clips.
    #[error(
        "the sync markers of clip `{0}` must repeat in one order, which all clips of a blend share"
    )]
    OutOfStep(String),
    /// Only a blend space has a position.
    #[error("that playback of {} is not a blend space", .0.root)]
    NotABlendSpace(PlaybackId),
    /// The playback has ended or was stopped.
    #[error("that playback of {} is no longer running", .0.root)]
    Ended(PlaybackId),
}

fn joint(name: &Option<String>) -> String {
    name.as_ref().map_or("unnamed".into(), |name| format!("`{name}`"))
}

pub(super) fn finite(setting: &'static str, value: f32) -> Result<f32, PlayError> {
    value.is_finite().then_some(value).ok_or(PlayError::NotFinite(setting))
}

/// In nanoseconds.
pub(super) fn duration(setting: &'static str, seconds: f32) -> Result<i64, PlayError> {
    let valid = (0.0..f32::INFINITY).contains(&seconds);
    valid.then(|| nanoseconds(seconds)).ok_or(PlayError::NotFinite(setting))
}
