use serde::{Deserialize, Serialize};
use tierra_core::{Component, Handle, Layers, Mesh, glam::Vec3};

use super::{
    PhysicsError,
    error::{AMOUNT, Check},
};

/// The shape of a [`Collider`], centred on its entity and scaled with it.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the variants explain their fields")]
pub enum ColliderShape {
    /// A box with sides of these lengths.
    Cuboid { size: Vec3 },
    /// A ball.
    Sphere { radius: f32 },
    /// All that is within `radius` of a line of `length` along Y.
    Capsule { radius: f32, length: f32 },
    /// A cylinder along Y.
    Cylinder { radius: f32, height: f32 },
    /// The convex hull of a mesh's vertices, unposed.
    Hull(Handle<Mesh>),
    /// A mesh's triangles, unposed. They have no inside, so they suit scenery and not moving things.
    Triangles(Handle<Mesh>),
}

/// The component that gives an entity a solid shape. It is part of the nearest
/// [`Body`](super::Body) at or above the entity; with none, it is fixed scenery.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Collider {
    /// Its shape.
    pub shape: ColliderShape,
    /// Mass for each unit of volume. The default is 1.
    pub density: f32,
    /// A contact uses the mean of its two colliders' friction. The default is 0.5.
    pub friction: f32,
    /// Bounce, from 0 (the default) to 1. A contact uses the mean.
    pub restitution: f32,
    /// A sensor reports [contacts](super::Contact), but stops nothing and has no mass.
    pub sensor: bool,
    /// The layers that it is on.
    pub layers: Layers,
    /// Two colliders meet if each is on a layer that the other meets. The default is all.
    pub meets: Layers,
}

impl Component for Collider {}

impl Collider {
    /// A solid collider.
    pub const fn new(shape: ColliderShape) -> Self {
        Collider {
            shape,
            density: 1.0,
            friction: 0.5,
            restitution: 0.0,
            sensor: false,
            layers: Layers::DEFAULT,
            meets: Layers::ALL,
        }
    }

    /// Sets [`Collider::density`].
    #[must_use]
    pub const fn with_density(self, density: f32) -> Self {
        Collider { density, ..self }
    }

    /// Sets [`Collider::friction`].
    #[must_use]
    pub const fn with_friction(self, friction: f32) -> Self {
        Collider { friction, ..self }
    }

    /// Sets [`Collider::restitution`].
    #[must_use]
    pub const fn with_restitution(self, restitution: f32) -> Self {
        Collider { restitution, ..self }
    }

    /// Sets [`Collider::layers`] and [`Collider::meets`].
    #[must_use]
    pub const fn with_layers(self, layers: Layers, meets: Layers) -> Self {
        Collider { layers, meets, ..self }
    }

    /// Sets [`Collider::sensor`].
    #[must_use]
    pub const fn sensor(self) -> Self {
        Collider { sensor: true, ..self }
    }

    pub(super) fn check(&self, check: Check) -> Result<(), PhysicsError> {
        check.number("density", self.density, AMOUNT)?;
        check.number("friction", self.friction, AMOUNT)?;
        check.number("restitution", self.restitution, 0.0..=1.0).map(drop)
    }
}
