use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{PlaybackId, RootMoved};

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
    pub weight: f32,
    /// Whether the playback is being faded to weight 0, as by another's cross-fade. The blow of an
    /// attack that was cut short in this way is stale.
    #[serde(default)]
    pub fading_out: bool,
}

fn full_weight() -> f32 {
    1.0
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

/// An event that waits until all values are written.
pub(crate) enum Notification {
    Marker(MarkerReached),
    Wrapped(PlaybackWrapped),
    Ended(PlaybackEnded),
    Moved(RootMoved),
}
