use std::time::Duration;

use serde::{Deserialize, Serialize};
use tierra_core::{Entity, Physics, Time, World, describe};

use super::{
    Body, Collider, Contact, Gravity, PhysicsError,
    bodies::Bodies,
    colliders::Colliders,
    error::{Check, SIGNED},
    pose::to_rapier,
    solver::{Collision, Solver},
};

/// Rigid-body physics for a world, by rapier.
///
/// ```
/// use tierra::{Body, BodyKind, Collider, ColliderShape, Rapier, Timing, Transform, World};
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
    /// world's [plug-in](World::set_physics), with this `substep`.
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
        world.register_resource(describe!(State).named("tierra::Rapier"))?;
        world.register_event(describe!(Contact).named("tierra::Contact"))?;
        world.set_physics(Stepper::default(), substep)?;
        if world.resource::<Gravity>().is_none() {
            world.insert_resource(Gravity::default());
        }
        Ok(())
    }
}

/// All that physics remembers from one step to the next. As a resource, it rolls back with the world.
#[derive(Clone, Default, Serialize, Deserialize)]
struct State {
    solver: Solver,
    bodies: Bodies,
    colliders: Colliders,
    /// The world's step that last ran physics, and how much of it was left for later sub-steps.
    progress: Option<(u64, Duration)>,
    bad_gravity: bool,
}

/// Holds only lists that are empty between steps.
#[derive(Default)]
struct Stepper {
    collisions: Vec<Collision>,
    contacts: Vec<Contact>,
    faults: Vec<PhysicsError>,
}

impl Physics for Stepper {
    fn step(&mut self, world: &mut World, delta: Duration) {
        if delta.is_zero() {
            return;
        } else if world.resource::<State>().is_none() {
            world.insert_resource(State::default());
        }
        world.with_resource(|world, state| self.advance(world, state, delta));
        self.faults.drain(..).for_each(|fault| world.refuse("physics", fault));
        self.contacts.sort_by_key(|contact| contact.colliders);
        self.contacts.drain(..).for_each(|contact| world.send(contact));
    }
}

impl Stepper {
    fn advance(&mut self, world: &mut World, state: &mut State, delta: Duration) {
        let share = state.share_of_step(world.time(), delta);
        let State { solver, bodies, colliders, bad_gravity, .. } = state;
        let Gravity(gravity) = world.resource().copied().unwrap_or_default();
        let gravity = Check(None).vector("gravity", gravity, SIGNED);
        let reported = std::mem::replace(bad_gravity, gravity.is_err());
        match gravity {
            Ok(gravity) => solver.set_gravity(to_rapier(gravity)),
            Err(fault) => self.faults.extend((!reported).then_some(fault)),
        }
        bodies.read(world, solver, share, &mut self.faults);
        colliders.read(world, bodies, solver, &mut self.faults);
        bodies.finish_reading(solver);

        solver.step(delta, &mut self.collisions);

        solver.revive(|body| {
            let entity = Entity::from_bits(body.user_data as u64);
            self.faults.extend(entity.map(PhysicsError::Overflowed));
        });
        bodies.write(world, solver);
        let named = self.collisions.drain(..).filter_map(|found| colliders.contact(solver, found));
        self.contacts.extend(named);
    }
}

impl State {
    /// What part of the rest of the world's step a sub-step of `delta` covers.
    fn share_of_step(&mut self, time: &Time, delta: Duration) -> f32 {
        let left = self.progress.filter(|&(step, _)| step == time.step());
        let left = left.map_or(time.delta(), |(_, left)| left);
        self.progress = Some((time.step(), left.saturating_sub(delta)));
        if left > delta + delta / 2 { delta.div_duration_f32(left) } else { 1.0 }
    }
}
