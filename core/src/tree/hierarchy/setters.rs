//! Writes a node's rotation, alone or in its transform, refusing what is not one.

use glam::Quat;

use super::{EntityError, Hierarchy};
use crate::base::{
    id::Entity,
    math::{
        Transform,
        trs::{self, ROTATION},
    },
};

impl Hierarchy {
    #[inline]
    pub fn set_transform(&self, entity: Entity, transform: Transform) -> Result<(), EntityError> {
        let written = self.try_write(entity, 0, transform.to_trs());
        written.map_err(|error| explain(error, transform.rotation))
    }

    #[inline]
    pub fn set_rotation(&self, entity: Entity, rotation: Quat) -> Result<(), EntityError> {
        let unit = trs::to_unit(rotation.to_array()).unwrap_or([f32::NAN; 4]);
        self.try_write(entity, ROTATION, unit).map_err(|error| explain(error, rotation))
    }
}

/// A rotation of no length has become NaN by the time that it is written.
#[cold]
fn explain(error: EntityError, rotation: Quat) -> EntityError {
    match error {
        EntityError::NotFinite(entity) => EntityError::of_bad_transform(entity, rotation),
        other => other,
    }
}
