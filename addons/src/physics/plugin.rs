use std::time::Duration;

use tierra_core::{World, describe};

use super::{
    Body, Collider, Contact, Gravity, PhysicsError,
    state::State,
    stepper::Stepper,
    version_1::{self, Unread},
};

/// Rigid-body physics for a world, by rapier.
///
/// ```
/// use tierra_addons::physics::{Body, BodyKind, Collider, ColliderShape, Rapier};
/// use tierra_core::{Timing, Transform, World};
///
/// let mut world = World::new();
/// Rapier::install(&mut world, None)?;
/// let ball = world.spawn(Transform::IDENTITY)?;
/// world.insert(ball, Body::new(BodyKind::Dynamic))?;
/// world.insert(ball, Collider::new(ColliderShape::Sphere { radius: 0.5 }))?;
///
/// world.frame(Timing::DEFAULT_STEP).check()?;
/// assert!(world.transform(ball)?.translation.y < 0.0);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug)]
#[non_exhaustive]
pub struct Rapier;

impl Rapier {
    /// Registers physics's types, inserts [`Gravity`] unless it is there, and makes rapier the
    /// world's [plug-in](World::set_physics), with this `substep`. It needs none to be stable, as
    /// it cuts long steps by itself.
    pub fn install(world: &mut World, substep: Option<Duration>) -> Result<(), PhysicsError> {
        world.register_component(describe!(Body {
            kind,
            velocity,
            angular_velocity,
            impulse,
            angular_impulse,
            gravity_scale,
            damping,
            angular_damping,
            locked_translation,
            locked_rotation,
            bullet
        }))?;
        world.register_component(describe!(Collider {
            shape,
            density,
            friction,
            restitution,
            sensor,
            layers,
            meets
        }))?;
        world.register_resource(describe!(Gravity { 0 }))?;
        world.register_resource(describe!(State).named("tierra::Rapier").version(1))?;
        world.register_conversion(describe!(Unread).named("tierra::Rapier"), version_1::convert)?;
        world.register_event(describe!(Contact).named("tierra::Contact"))?;
        world.set_physics(Stepper::default(), substep)?;
        if world.resource::<Gravity>().is_none() {
            world.insert_resource(Gravity::default());
        }
        Ok(())
    }
}
