use std::sync::Arc;

use serde::{Deserialize, Serialize};
use tierra_core::{Entity, Event};

/// The event sent when a layer of a character's animator starts in a state, or starts to fade to it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct StateEntered {
    /// The character.
    pub entity: Entity,
    /// The layer's name.
    pub layer: Arc<str>,
    /// The state's name.
    pub state: Arc<str>,
}

/// The event sent just before [`StateEntered`], for the state that is being left.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct StateLeft {
    /// The character.
    pub entity: Entity,
    /// The layer's name.
    pub layer: Arc<str>,
    /// The state's name.
    pub state: Arc<str>,
}

impl Event for StateEntered {}
impl Event for StateLeft {}
