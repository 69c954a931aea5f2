use serde::{Deserialize, Serialize};

use super::readers::Reader;
use crate::world::registry::{Role, encoding::Blob};

/// All that a save file holds of one registered type.
#[derive(Serialize, Deserialize)]
pub(super) struct Type {
    pub role: Role,
    pub name: String,
    pub version: u32,
    pub values: Vec<Blob>,
    /// For a component, the index of each value's entity, ascending.
    pub entities: Vec<u32>,
    /// For an event, the step that sent each value.
    pub steps: Vec<u64>,
    /// The systems that read the event, or look for changes of the component.
    pub readers: Vec<Reader>,
    /// If the values are postcard from a file of version 1, the fields that the type listed then.
    #[serde(skip)]
    pub listed: Option<Vec<String>>,
}
