//! One step of physics: from the components to rapier, through its passes, and back.

use std::{collections::BTreeSet, time::Duration};

use tierra_core::{Entity, Physics, World};

use super::{
    Contact, Gravity, PhysicsError,
    engine::Engine,
    error::{Check, SIGNED},
    pose::to_rapier,
    solver::Collision,
    state::{State, Touch},
    timestep::Pass,
    tunnels::TunnelGuard,
};

/// Holds only lists that are empty between steps.
#[derive(Default)]
pub(super) struct Stepper {
    guard: TunnelGuard,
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
        let Some(passes) = state.timestep.cut(world.time(), delta, &mut self.faults) else {
            return;
        };
        self.read_gravity(world, state);
        let (is_new, mut engine) =
            (state.engine.is_none(), state.engine.take().unwrap_or_default());
        let Engine { solver, bodies, colliders } = &mut engine;
        solver.set_gravity(to_rapier(state.gravity));
        bodies.read(world, solver, &mut self.faults);
        colliders.read(world, bodies, solver, &mut self.faults);
        bodies.finish_reading(solver);
        match is_new {
            true => self.resume(state, &mut engine),
            false => state.asleep.clear(),
        }

        let Engine { solver, bodies, colliders } = &mut engine;
        for pass in passes {
            bodies.prepare(solver, pass);
            state.asleep.drain(..).for_each(|(entity, at)| bodies.sleep_on(solver, entity, at));
            self.guard.before_pass(solver);
            solver.step(pass, &mut self.collisions);
            self.guard.after_pass(solver, pass.seconds);
            solver.revive(|body| {
                let fault = Entity::from_bits(body.user_data as u64).map(PhysicsError::Overflowed);
                self.faults.extend(fault.filter(|fault| !self.faults.contains(fault)));
            });
        }

        bodies.write(world, solver);
        for contact in self.collisions.drain(..).filter_map(|c| colliders.contact(solver, c)) {
            match contact.began {
                true => state.touching.insert(Touch::of(&contact)),
                false => state.touching.remove(&Touch::of(&contact)),
            };
            self.contacts.push(contact);
        }
        state.asleep.extend(bodies.asleep(solver));
        state.engine = Some(engine);
    }

    fn read_gravity(&mut self, world: &World, state: &mut State) {
        let Gravity(gravity) = world.resource().copied().unwrap_or_default();
        let gravity = Check(None).vector("gravity", gravity, SIGNED);
        let reported = std::mem::replace(&mut state.bad_gravity, gravity.is_err());
        match gravity {
            Ok(gravity) if gravity == state.gravity => {}
            Ok(gravity) => (state.gravity, state.asleep) = (gravity, Vec::new()),
            Err(fault) => self.faults.extend((!reported).then_some(fault)),
        }
    }

    /// Has an engine that was just built from the components go on where the saved one stopped: it
    /// announces only the contacts that have changed, and lists as asleep only undisturbed bodies.
    fn resume(&mut self, state: &mut State, engine: &mut Engine) {
        let Engine { solver, colliders, .. } = engine;
        solver.step(Pass::INSTANT, &mut self.collisions);
        let found = self.collisions.drain(..).filter_map(|found| colliders.contact(solver, found));
        let (mut ended, mut begun) = (std::mem::take(&mut state.touching), Vec::new());
        for contact in found {
            state.touching.insert(Touch::of(&contact));
            if !ended.remove(&Touch::of(&contact)) && !state.touching_is_unknown {
                begun.push(contact);
            }
        }
        state.touching_is_unknown = false;
        self.contacts.extend(ended.into_iter().map(Touch::end).chain(begun));

        let solid = self.contacts.iter().filter(|contact| !contact.sensor);
        let disturbed: BTreeSet<_> = solid.flat_map(|contact| contact.bodies).flatten().collect();
        state.asleep.retain(|(entity, _)| !disturbed.contains(entity));
    }
}
