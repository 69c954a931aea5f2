use std::{
    sync::{Mutex, PoisonError},
    time::Duration,
};

use crate::{
    system::{Phase, Schedule},
    time::{Counter, TimeError},
    world::World,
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

#[derive(Default)]
pub(super) struct PhysicsSlot {
    // The mutex is never locked; it lets a world be shared whatever the plug-in holds.
    plugin: Option<Mutex<Box<dyn Physics>>>,
    substep: Option<Duration>,
}

impl World {
    /// Has each step advance `physics`, between [`Phase::BeforePhysics`] and
    /// [`Phase::AfterPhysics`]: by the step's length, or, with a `substep`, once for each whole one
    /// that has built up.
    pub fn set_physics(
        &mut self,
        physics: impl Physics,
        substep: Option<Duration>,
    ) -> Result<(), TimeError> {
        if substep == Some(Duration::ZERO) {
            return Err(TimeError::Zero("physics sub-step"));
        }
        let plugin: Option<Mutex<Box<dyn Physics>>> = Some(Mutex::new(Box::new(physics)));
        let set = |_: &mut World, slot: &mut PhysicsSlot| *slot = PhysicsSlot { plugin, substep };
        self.with_attachment(set).ok_or(TimeError::PhysicsRunning)
    }

    pub(super) fn advance_physics(&mut self, schedule: &mut Schedule, delta: Duration) {
        self.with_attachment(|world, slot: &mut PhysicsSlot| {
            let Some(plugin) = &mut slot.plugin else { return };
            let mut advance = |world: &mut World, delta| {
                schedule.run(Phase::BeforePhysics, world);
                let start = world.counters.start();
                plugin.get_mut().unwrap_or_else(PoisonError::into_inner).step(world, delta);
                world.counters.stop(Counter::PHYSICS, start);
                schedule.run(Phase::AfterPhysics, world);
            };
            let Some(substep) = slot.substep else { return advance(world, delta) };
            world.time.state.physics_remainder =
                world.time.state.physics_remainder.saturating_add(delta);
            while let Some(left) = world.time.state.physics_remainder.checked_sub(substep) {
                world.time.state.physics_remainder = left;
                advance(world, substep);
            }
        });
    }
}
