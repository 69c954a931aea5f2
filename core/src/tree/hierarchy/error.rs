use glam::Quat;

use crate::base::{id::Entity, math::Transform};

/// Why a request about an entity was refused. Nothing has changed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum EntityError {
    /// This id outlived its entity, or comes from another world.
    #[error("entity {0} has been despawned")]
    Despawned(Entity),
    /// `parent` is `child` or lies beneath it.
    #[error("{parent} cannot be the parent of {child}: it is that entity or lies beneath it")]
    Cycle {
        /// The entity to be moved.
        child: Entity,
        /// The parent that was asked for.
        parent: Entity,
    },
    /// Only reparenting moves a child that has a parent.
    #[error("{child} is already a child of {parent}; reparent it to move it")]
    HasParent {
        /// The entity to be added.
        child: Entity,
        /// The parent that it has.
        parent: Entity,
    },
    /// Part of a transform is infinite or NaN.
    #[error("a transform{} is infinite or NaN", .0.map_or(String::new(), |e| format!(" for {e}")))]
    NotFinite(Option<Entity>),
    /// No local transform gives this entity the world transform that was asked for.
    #[error(
        "no local transform gives {0} that world transform: it would need shear, or the parent has a scale of zero"
    )]
    Unreachable(Entity),
    /// The simulation may not depend on a cosmetic entity.
    #[error("cosmetic entity {0} cannot have a simulated child")]
    CosmeticParent(Entity),
    /// A batch of this many instances would take the world past 2³⁰ entities.
    #[error("{0} instances would take the world past 2^30 entities")]
    TooMany(usize),
    /// A prefab has an asset with the name of another prefab's, but other contents.
    #[error("another prefab has brought a different {0}; give each its own name")]
    AssetClash(&'static str),
    /// A rotation is all zeros.
    #[error("a rotation{} has no length", .0.map_or(String::new(), |e| format!(" for {e}")))]
    ZeroRotation(Option<Entity>),
    /// Part of a tint is infinite or NaN.
    #[error("a tint for {0} is infinite or NaN")]
    TintNotFinite(Entity),
    /// Strict linking is on, and this entity has no graphic.
    #[error("{0} has no graphic, and strict linking is on")]
    NoGraphic(Entity),
}

impl EntityError {
    /// For a transform with this rotation that cannot be stored.
    #[cold]
    pub(crate) fn of_bad_transform(entity: Option<Entity>, rotation: Quat) -> Self {
        match rotation.to_array() == [0.0; 4] {
            true => EntityError::ZeroRotation(entity),
            false => EntityError::NotFinite(entity),
        }
    }
}

impl Transform {
    /// The error that a world would refuse it with, which names `entity` if that exists yet.
    #[inline]
    pub fn check(&self, entity: Option<Entity>) -> Result<(), EntityError> {
        match self.is_finite() && self.rotation.to_array() != [0.0; 4] {
            true => Ok(()),
            false => Err(EntityError::of_bad_transform(entity, self.rotation)),
        }
    }
}
