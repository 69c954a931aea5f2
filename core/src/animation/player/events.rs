use std::sync::Arc;

use glam::{Quat, Vec3};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::playback::PlaybackId;
use crate::{base::id::Entity, ecs::component::Event};

/// The event sent when a playback reaches or passes a [marker](crate::Clip::with_marker). A
/// playback at weight 0 sends none.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct MarkerReached {
    /// The playback.
    pub playback: PlaybackId,
    /// The marker's name.
    pub name: Arc<str>,
    /// 1, unless a single pass covered more than 64 whole laps, which are then reported together.
    pub count: u64,
    /// The playback's weight after this pass, or 1 if it has none.
    #[serde(default = "full_weight")]
    #[serde(serialize_with = "write_if_named", deserialize_with = "read_weight")]
    pub weight: f32,
    /// Whether the playback is being faded to weight 0, as by another's cross-fade. The blow of an
    /// attack that was cut short in this way is stale.
    #[serde(default, serialize_with = "write_if_named", deserialize_with = "read_flag")]
    pub fading_out: bool,
}

fn full_weight() -> f32 {
    1.0
}

/// For a field that save files of version 1 lack. They hold a game's types, and any events in those,
/// by position, so it takes no room in a format that has no names.
fn write_if_named<S: Serializer>(value: &impl Serialize, to: S) -> Result<S::Ok, S::Error> {
    if to.is_human_readable() { value.serialize(to) } else { to.serialize_unit() }
}

fn read_if_named<'de, D: Deserializer<'de>, T: Deserialize<'de>>(
    from: D,
    otherwise: T,
) -> Result<T, D::Error> {
    match from.is_human_readable() {
        true => T::deserialize(from),
        false => <()>::deserialize(from).map(|()| otherwise),
    }
}

fn read_weight<'de, D: Deserializer<'de>>(from: D) -> Result<f32, D::Error> {
    read_if_named(from, full_weight())
}

fn read_flag<'de, D: Deserializer<'de>>(from: D) -> Result<bool, D::Error> {
    read_if_named(from, false)
}

/// The event sent when a looping playback passes from one lap to another.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct PlaybackWrapped {
    /// The playback.
    pub playback: PlaybackId,
    /// 1, unless a single pass covered more than 64 whole laps, which are then reported together.
    pub count: u64,
}

/// The event sent when a playback finishes or is stopped. A despawn sends none.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct PlaybackEnded {
    /// The playback.
    pub playback: PlaybackId,
    /// Whether it reached its end, rather than being stopped or faded out.
    pub finished: bool,
}

/// The event sent for the root motion of each pass, blended over a rig's playbacks.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct RootMoved {
    /// The rig's root.
    pub root: Entity,
    /// The travel, in the root's own space as it was before the pass.
    pub translation: Vec3,
    /// The turn that follows it.
    pub rotation: Quat,
}

impl Event for MarkerReached {}
impl Event for PlaybackWrapped {}
impl Event for PlaybackEnded {}
impl Event for RootMoved {}

/// An event that waits until all values are written.
pub(crate) enum Notification {
    Marker(MarkerReached),
    Wrapped(PlaybackWrapped),
    Ended(PlaybackEnded),
    Moved(RootMoved),
}

impl Notification {
    pub fn entity(&self) -> Entity {
        match self {
            Notification::Marker(event) => event.playback.root,
            Notification::Wrapped(event) => event.playback.root,
            Notification::Ended(event) => event.playback.root,
            Notification::Moved(event) => event.root,
        }
    }
}
