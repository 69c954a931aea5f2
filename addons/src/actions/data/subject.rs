use std::sync::Arc;

use serde::{Deserialize, Serialize};

use tierra_core::Entity;

/// The entity that an action, a condition or an overlap is about. An [`Entity`] converts to one.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Subject {
    /// The entity that has the binding.
    Owner,
    /// [`Firing::source`](crate::actions::Firing::source): the owner, or the descendant that it serves.
    Source,
    /// [`Firing::other`](crate::actions::Firing::other): what entered or left.
    Other,
    /// What a path of names leads to from the owner, such as `"turret/barrel"` or `"../door"`.
    /// This is how the nodes of a prefab refer to each other.
    Path(Arc<str>),
    /// The only entity in the world with this name.
    Named(Arc<str>),
    /// This entity. It is saved as RON by its name.
    Entity(Entity),
}

impl Subject {
    /// [`Subject::Path`].
    pub fn path(path: &str) -> Self {
        Subject::Path(path.into())
    }

    /// [`Subject::Named`].
    pub fn named(name: &str) -> Self {
        Subject::Named(name.into())
    }
}

impl From<Entity> for Subject {
    fn from(entity: Entity) -> Self {
        Subject::Entity(entity)
    }
}
