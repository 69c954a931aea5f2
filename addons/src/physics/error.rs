use std::ops::RangeInclusive;

use tierra_core::{Entity, RegistryError, TimeError, glam::Vec3};

/// Lengths of shapes. Inertia grows with their fifth power, and has to fit an `f32`.
pub(super) const SIZE: RangeInclusive<f32> = 1e-6..=1e6;
pub(super) const AMOUNT: RangeInclusive<f32> = 0.0..=1e9;
pub(super) const SIGNED: RangeInclusive<f32> = -1e9..=1e9;

/// Why physics could not be installed, or left an entity out.
///
/// A fault of an entity is [refused](tierra_core::FrameReport::refused) once, when it appears. The
/// body or collider takes no part until it is put right.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum PhysicsError {
    /// A number is NaN or outside its range.
    #[error("the {what}{} must be from {min:?} to {max:?}, but is {value:?}", of(*entity))]
    #[allow(missing_docs, reason = "the message explains the fields")]
    OutOfRange { entity: Option<Entity>, what: &'static str, value: f32, min: f32, max: f32 },
    /// The entity's transform in the world, or relative to its body, has shear.
    #[error("{0} is sheared: it is turned beneath an ancestor that is scaled unevenly")]
    Sheared(Entity),
    /// A dynamic body could not turn without shear.
    #[error("dynamic body {0} lies beneath an ancestor that is scaled unevenly")]
    UnevenParent(Entity),
    /// A sphere, capsule or cylinder is scaled so that it is no longer round.
    #[error("the round collider of {0} is scaled unevenly; use a hull for such a shape")]
    Stretched(Entity),
    /// The world's assets lack the mesh of this entity's collider.
    #[error("the mesh of the collider of {0} is not among the world's assets")]
    MissingMesh(Entity),
    /// A hull's points all lie in one plane, or a mesh has no triangles.
    #[error("the mesh of the collider of {0} is flat, for a hull, or has no triangles")]
    EmptyShape(Entity),
    /// The motion of a body overflowed. It was stopped where it last was.
    #[error("the motion of {0} overflowed, so it was stopped")]
    Overflowed(Entity),
    /// Another type has the name of one of physics's.
    #[error(transparent)]
    Registry(#[from] RegistryError),
    /// The sub-step is zero, or physics is running.
    #[error(transparent)]
    Time(#[from] TimeError),
}

fn of(entity: Option<Entity>) -> String {
    entity.map(|entity| format!(" of {entity}")).unwrap_or_default()
}

/// Checks the numbers of an entity, or of the whole world.
#[derive(Clone, Copy)]
pub(super) struct Check(pub Option<Entity>);

impl Check {
    pub fn number(
        self,
        what: &'static str,
        value: f32,
        range: RangeInclusive<f32>,
    ) -> Result<f32, PhysicsError> {
        let (entity, min, max) = (self.0, *range.start(), *range.end());
        match range.contains(&value) {
            true => Ok(value),
            false => Err(PhysicsError::OutOfRange { entity, what, value, min, max }),
        }
    }

    pub fn vector(
        self,
        what: &'static str,
        vector: Vec3,
        range: RangeInclusive<f32>,
    ) -> Result<Vec3, PhysicsError> {
        for value in vector.to_array() {
            self.number(what, value, range.clone())?;
        }
        Ok(vector)
    }
}
