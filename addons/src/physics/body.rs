use serde::{Deserialize, Serialize};
use tierra_core::{Component, glam::Vec3};

use super::{
    PhysicsError,
    error::{AMOUNT, Check, SIGNED},
};

/// The resource that holds the acceleration of falling bodies. The default is 9.81 down Y.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Gravity(pub Vec3);

impl Default for Gravity {
    fn default() -> Self {
        Gravity(Vec3::new(0.0, -9.81, 0.0))
    }
}

/// What moves a [`Body`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum BodyKind {
    /// Gravity, contacts and impulses. Physics writes its transform; setting that teleports it.
    Dynamic,
    /// The game or an animation, through its transform. It pushes and carries dynamic bodies.
    Kinematic,
    /// Nothing. Setting its transform teleports it.
    Fixed,
}

/// The component that makes an entity a rigid body. Its shape and mass come from the
/// [`Collider`](super::Collider)s on it and beneath it. Vectors are in world space.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Body {
    /// What moves it.
    pub kind: BodyKind,
    /// Of a dynamic body's centre of mass. Physics reads it before each step and writes it after.
    pub velocity: Vec3,
    /// The axis of its spin, times radians a second. Read and written likewise.
    pub angular_velocity: Vec3,
    /// Momentum that the next step adds, and then clears.
    pub impulse: Vec3,
    /// Angular momentum that the next step adds, and then clears.
    pub angular_impulse: Vec3,
    /// What [`Gravity`] is multiplied by.
    pub gravity_scale: f32,
    /// How quickly it slows by itself, per second.
    pub damping: f32,
    /// How quickly its spin does.
    pub angular_damping: f32,
    /// Along which of X, Y and Z no force moves it.
    pub locked_translation: [bool; 3],
    /// About which of X, Y and Z no force turns it.
    pub locked_rotation: [bool; 3],
    /// Keeps it from passing through moving bodies at speed. No body passes through fixed ones.
    pub bullet: bool,
}

impl Component for Body {}

impl Body {
    /// A body at rest.
    pub const fn new(kind: BodyKind) -> Self {
        Body {
            kind,
            velocity: Vec3::ZERO,
            angular_velocity: Vec3::ZERO,
            impulse: Vec3::ZERO,
            angular_impulse: Vec3::ZERO,
            gravity_scale: 1.0,
            damping: 0.0,
            angular_damping: 0.0,
            locked_translation: [false; 3],
            locked_rotation: [false; 3],
            bullet: false,
        }
    }

    /// Sets [`Body::velocity`].
    #[must_use]
    pub const fn with_velocity(self, velocity: Vec3) -> Self {
        Body { velocity, ..self }
    }

    /// Sets [`Body::angular_velocity`].
    #[must_use]
    pub const fn with_angular_velocity(self, angular_velocity: Vec3) -> Self {
        Body { angular_velocity, ..self }
    }

    /// Sets [`Body::gravity_scale`].
    #[must_use]
    pub const fn with_gravity_scale(self, gravity_scale: f32) -> Self {
        Body { gravity_scale, ..self }
    }

    /// Sets [`Body::damping`] and [`Body::angular_damping`].
    #[must_use]
    pub const fn with_damping(self, damping: f32, angular_damping: f32) -> Self {
        Body { damping, angular_damping, ..self }
    }

    /// Sets [`Body::locked_translation`] and [`Body::locked_rotation`].
    #[must_use]
    pub const fn with_locks(self, translation: [bool; 3], rotation: [bool; 3]) -> Self {
        Body { locked_translation: translation, locked_rotation: rotation, ..self }
    }

    /// Sets [`Body::bullet`].
    #[must_use]
    pub const fn bullet(self) -> Self {
        Body { bullet: true, ..self }
    }

    pub(super) fn check(&self, check: Check) -> Result<(), PhysicsError> {
        check.vector("velocity", self.velocity, SIGNED)?;
        check.vector("angular velocity", self.angular_velocity, SIGNED)?;
        check.vector("impulse", self.impulse, SIGNED)?;
        check.vector("angular impulse", self.angular_impulse, SIGNED)?;
        check.number("gravity scale", self.gravity_scale, SIGNED)?;
        check.number("damping", self.damping, AMOUNT)?;
        check.number("angular damping", self.angular_damping, AMOUNT).map(drop)
    }
}
