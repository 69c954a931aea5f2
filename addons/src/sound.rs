//! What the simulation asks of an audio back end.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use tierra_core::{Entity, Event};

/// The event that asks an audio back end to play or stop a sound.
///
/// A back end reads it with [`World::subscribe_confirmed`](tierra_core::World::subscribe_confirmed), so
/// that a replayed step does not repeat it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct SoundRequest {
    /// The name under which the back end knows the sound.
    pub sound: Arc<str>,
    /// The entity that it comes from; `None` for a sound with no position.
    pub source: Option<Entity>,
    /// Whether to stop the sound instead of playing it.
    pub stop: bool,
}

impl Event for SoundRequest {}

impl SoundRequest {
    /// Plays a sound once.
    pub fn play(sound: impl Into<Arc<str>>) -> Self {
        SoundRequest { sound: sound.into(), source: None, stop: false }
    }

    /// Stops a sound.
    pub fn stop(sound: impl Into<Arc<str>>) -> Self {
        SoundRequest { stop: true, ..Self::play(sound) }
    }

    /// Sets [`SoundRequest::source`].
    #[must_use]
    pub fn at(self, source: Entity) -> Self {
        SoundRequest { source: Some(source), ..self }
    }
}
