//! Adding, ordering, switching and removing a world's systems.

use std::panic::{self, AssertUnwindSafe};

use super::{
    IntoSystem, Phase, Place, Schedule, System, SystemError, SystemId,
    state::{self, Off, Purpose},
    systems::{Switch, Systems},
};
use crate::{ecs::component::intern, world::World};

impl World {
    /// Adds a phase of your own, with a sync point at its end. It is part of the step if the phase
    /// beside which it is placed is.
    ///
    /// ```
    /// use tierra_core::{Phase, Place, World};
    ///
    /// let mut world = World::new();
    /// let planning = world.add_phase("planning", Place::Before(Phase::Update))?;
    /// world.add_system(planning, || println!("before every system of `Update`"))?;
    /// assert!(planning.is_in_step());
    /// # Ok::<(), tierra_core::SystemError>(())
    /// ```
    pub fn add_phase(&mut self, name: &'static str, place: Place) -> Result<Phase, SystemError> {
        self.systems.schedule.as_mut().ok_or(SystemError::Running)?.add_phase(name, place)
    }

    /// Adds a system to a phase.
    ///
    /// The result is always that of running the phase's systems in the order added, though those
    /// that do not write what the others use may run side by side.
    ///
    /// ```
    /// use std::time::Duration;
    /// use tierra_core::{Phase, ResMut, World};
    ///
    /// struct Score(u32);
    ///
    /// let mut world = World::new();
    /// world.insert_resource(Score(0));
    /// world.add_system(Phase::Update, |mut score: ResMut<Score>| score.0 += 1)?;
    /// world.frame(Duration::from_millis(16)).check()?;
    /// assert_eq!(world.resource::<Score>().unwrap().0, 1);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn add_system<M>(
        &mut self,
        phase: Phase,
        system: impl IntoSystem<M>,
    ) -> Result<SystemId, SystemError> {
        self.add_ready_system(phase, system.into_system())
    }

    /// Has `earlier` run before `later`, whichever was added first.
    pub fn order_systems(&mut self, earlier: SystemId, later: SystemId) -> Result<(), SystemError> {
        let schedule = self.systems.schedule.as_mut().ok_or(SystemError::Running)?;
        schedule.stage(earlier.phase)?.order(earlier, later)
    }

    /// Switches a system off or on again. This can be done at any time, also by a command.
    ///
    /// While it is off it misses events, but what has been changed, added or removed waits for it.
    /// Whether a system of the step is on is simulation state, which rolls back and is saved.
    ///
    /// ```
    /// use tierra_core::{Phase, World};
    ///
    /// let mut world = World::new();
    /// let alarm = world.add_system(Phase::Update, || println!("ring"))?;
    /// world.set_system_enabled(alarm, false)?;
    /// assert!(!world.is_system_enabled(alarm));
    /// # Ok::<(), tierra_core::SystemError>(())
    /// ```
    pub fn set_system_enabled(
        &mut self,
        system: SystemId,
        enabled: bool,
    ) -> Result<(), SystemError> {
        match self.systems.switch(system)? {
            Switch::Saved(key) if enabled => state::forget::<Off>(&mut self.resources, key),
            Switch::Saved(key) => _ = state::entry::<Off>(&mut self.resources, key),
            Switch::Here { .. } => {
                let switch = Switch::Here { is_on: enabled };
                self.systems.switches.insert(system.number, (system.phase, switch));
            }
        }
        Ok(())
    }

    /// Whether the world has this system, and it is switched on.
    pub fn is_system_enabled(&self, system: SystemId) -> bool {
        self.systems.is_on(system, &self.resources)
    }

    /// Removes a system with its [`Local`](super::Local)s. The others keep their order.
    ///
    /// Like adding one, this changes the game's rules, and no rollback undoes it. To stop a system
    /// as part of the game, [switch it off](World::set_system_enabled).
    pub fn remove_system(&mut self, system: SystemId) -> Result<(), SystemError> {
        self.systems.switch(system)?;
        let removed = self.lend_schedule(|world, schedule| {
            schedule.stage(system.phase).map(|stage| stage.remove(system, world))
        });
        removed.unwrap_or(Err(SystemError::Running))?;
        if let Some((_, Switch::Saved(key))) = self.systems.switches.remove(&system.number) {
            self.systems.keys.release::<Off>(&key, &mut self.resources);
        }
        Ok(())
    }

    /// Lends `work` the schedule beside the world, and has it back even if `work` panics. `None` if
    /// it is lent out already.
    pub(crate) fn lend_schedule<R>(
        &mut self,
        work: impl FnOnce(&mut World, &mut Schedule) -> R,
    ) -> Option<R> {
        let mut schedule = self.systems.schedule.take()?;
        let result = panic::catch_unwind(AssertUnwindSafe(|| work(self, &mut schedule)));
        self.systems.schedule = Some(schedule);
        Some(result.unwrap_or_else(|panic| panic::resume_unwind(panic)))
    }

    fn add_ready_system(&mut self, phase: Phase, system: System) -> Result<SystemId, SystemError> {
        system.check(phase)?;
        let added = self.lend_schedule(|world, schedule| {
            let (stage, Systems { switches, added, keys, .. }) =
                (schedule.stage(phase)?, &mut world.systems);
            let id = SystemId { phase, number: *added };
            *added += 1;
            let name = system.name;
            let key = phase.is_in_step().then(|| keys.claim(name, name, Purpose::Switch));
            let switch = key.clone().map_or(Switch::Here { is_on: true }, Switch::Saved);
            switches.insert(id.number, (phase, switch));
            stage.add(id, system, key.map(|key| intern(key.to_string())), world);
            Ok(id)
        });
        added.unwrap_or(Err(SystemError::Running))
    }
}
