use serde::{Deserialize, Serialize};
use tierra_core::Entity;

/// What a binding is on. An [`Entity`] converts to one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Owner {
    /// The world as a whole.
    Scene,
    /// One entity, whose bindings go when it does.
    Entity(Entity),
}

impl Owner {
    /// `None` for the scene.
    pub fn entity(self) -> Option<Entity> {
        let Owner::Entity(entity) = self else { return None };
        Some(entity)
    }
}

impl From<Entity> for Owner {
    fn from(entity: Entity) -> Self {
        Owner::Entity(entity)
    }
}
