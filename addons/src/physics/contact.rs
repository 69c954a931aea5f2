use serde::{Deserialize, Serialize};
use tierra_core::{Entity, Event, glam::Vec3};

/// The event of two colliders beginning or ceasing to touch.
///
/// Each beginning is followed by an end, also when a collider is removed or despawned; the entity
/// named may then be gone.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Contact {
    /// Whether they began to touch, or else ceased.
    pub began: bool,
    /// The entities that have the colliders, the lower id first.
    pub colliders: [Entity; 2],
    /// The entity that has each one's [`Body`](super::Body), if any does.
    pub bodies: [Option<Entity>; 2],
    /// Whether either is a sensor.
    pub sensor: bool,
    /// Where in the world two solid colliders began to touch.
    pub point: Option<Vec3>,
    /// The unit vector there that points out of the first and into the second.
    pub normal: Option<Vec3>,
}

impl Event for Contact {}

impl Contact {
    /// The collider that `entity` touched, if `entity` is one of the colliders or has it in its body.
    pub fn other(&self, entity: Entity) -> Option<Entity> {
        let is_own =
            |&side: &usize| self.colliders[side] == entity || self.bodies[side] == Some(entity);
        (0..2).find(is_own).map(|side| self.colliders[1 - side])
    }
}
