use std::{
    panic::{self, AssertUnwindSafe},
    sync::{Mutex, PoisonError},
    time::Duration,
};

use crate::{
    base::time::{Counter, TimeError},
    world::{
        PhysicsSlot, World,
        system::{Phase, Schedule},
    },
};

/// A physics engine, as a world sees it: see [`World::set_physics`].
///
/// To roll back with the world, it keeps its state in a registered resource and not in itself.
pub trait Physics: Send + 'static {
    /// Advances by `delta`.
    fn step(&mut self, world: &mut World, delta: Duration);
}

impl<F: FnMut(&mut World, Duration) + Send + 'static> Physics for F {
    fn step(&mut self, world: &mut World, delta: Duration) {
        self(world, delta);
    }
}

impl World {
    /// Has each step advance `physics`, between [`Phase::BeforePhysics`] and
    /// [`Phase::AfterPhysics`]: by the step's length, or, with a `substep`, once for each whole one
    /// that has built up.
    pub fn set_physics(
        &mut self,
        mut physics: impl Physics,
        substep: Option<Duration>,
    ) -> Result<(), TimeError> {
        if substep == Some(Duration::ZERO) {
            return Err(TimeError::Zero("physics sub-step"));
        }
        if matches!(self.callbacks.physics, PhysicsSlot::Running) {
            return Err(TimeError::PhysicsRunning);
        }
        let step = Box::new(move |world: &mut World, delta| physics.step(world, delta));
        self.callbacks.physics = PhysicsSlot::Ready { step: Mutex::new(step), substep };
        Ok(())
    }

    pub(super) fn advance_physics(&mut self, schedule: &mut Schedule, delta: Duration) {
        let mut slot = std::mem::replace(&mut self.callbacks.physics, PhysicsSlot::Running);
        let advanced = panic::catch_unwind(AssertUnwindSafe(|| {
            let PhysicsSlot::Ready { step, substep } = &mut slot else { return };
            let step = step.get_mut().unwrap_or_else(PoisonError::into_inner);
            let mut advance = |world: &mut World, delta| {
                schedule.run(Phase::BeforePhysics, world);
                let start = world.counters.start();
                step(world, delta);
                world.counters.stop(Counter::PHYSICS, start);
                schedule.run(Phase::AfterPhysics, world);
            };
            let Some(substep) = *substep else { return advance(self, delta) };
            self.time.state.physics_remainder =
                self.time.state.physics_remainder.saturating_add(delta);
            while let Some(left) = self.time.state.physics_remainder.checked_sub(substep) {
                self.time.state.physics_remainder = left;
                advance(self, substep);
            }
        }));
        self.callbacks.physics = slot;
        advanced.unwrap_or_else(|panic| panic::resume_unwind(panic));
    }
}
