use std::sync::{Mutex, PoisonError};

use super::{IntoSystem, Phase, stage::Stage};
use crate::world::World;

/// Names a system of a world.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SystemId {
    phase: Phase,
    position: usize,
}

/// Why a system could not be added, ordered or run.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum SystemError {
    /// Two of its arguments would refer to the same data, at least one to write it.
    #[error("system `{system}` borrows `{data}` twice, at least once to write it")]
    Aliased {
        /// The system's name.
        system: &'static str,
        /// The type that it asks for twice.
        data: &'static str,
    },
    /// Each of these systems would have to run before the next, and the last before the first.
    #[error("the systems {0:?} would have to wait for each other")]
    Cycle(Vec<&'static str>),
    /// Only two systems of one phase of this world can be ordered.
    #[error("{0:?} and {1:?} are not systems of the same phase")]
    NotInOnePhase(SystemId, SystemId),
    /// The world lacks a resource that the system asks for, so it did not run.
    #[error("system `{system}` needs the resource `{resource}`, which is missing")]
    MissingResource {
        /// The system's name.
        system: &'static str,
        /// The resource's type.
        resource: &'static str,
    },
    /// The simulation may not depend on what has been confirmed.
    #[error("system `{0}` reads confirmed events, so it cannot be part of the step")]
    ConfirmedInStep(&'static str),
    /// Systems cannot be changed or run from inside one.
    #[error("the systems are running; this must be done between phases")]
    Running,
}

/// A world's systems, by phase.
#[derive(Default)]
pub(crate) struct Schedule {
    // The mutex is never locked; it lets a world be shared whatever its systems hold.
    stages: Mutex<[Stage; Phase::COUNT]>,
}

impl Schedule {
    fn stage(&mut self, phase: Phase) -> &mut Stage {
        &mut self.stages.get_mut().unwrap_or_else(PoisonError::into_inner)[phase as usize]
    }

    /// Tells the phase's observers, runs its systems and applies their commands.
    pub fn run(&mut self, phase: Phase, world: &mut World) {
        let (stage, is_observed) = (self.stage(phase), world.is_heard::<Phase>());
        if is_observed || !stage.is_empty() {
            profiling::scope!("phase");
            let start = world.counters.start();
            if is_observed {
                world.send_masked(phase, phase.mask());
            }
            stage.run(world);
            world.counters.stop(phase.counter(), start);
        }
    }
}

impl World {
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
        let system = system.into_system();
        if let Some(data) =
            system.needs.data.alias.or((system.needs.commands > 1).then_some("Commands"))
        {
            return Err(SystemError::Aliased { system: system.name, data });
        } else if system.needs.confirmed_events && phase.is_in_step() {
            return Err(SystemError::ConfirmedInStep(system.name));
        }
        let add = |world: &mut World, schedule: &mut Schedule| SystemId {
            phase,
            position: schedule.stage(phase).add(system, world, phase.is_in_step()),
        };
        self.with_attachment(add).ok_or(SystemError::Running)
    }

    /// Has `earlier` run before `later`, whichever was added first.
    pub fn order_systems(&mut self, earlier: SystemId, later: SystemId) -> Result<(), SystemError> {
        let order = |_: &mut World, schedule: &mut Schedule| {
            let stage = schedule.stage(earlier.phase);
            if earlier.phase != later.phase
                || stage.name(earlier.position.max(later.position)).is_none()
            {
                return Err(SystemError::NotInOnePhase(earlier, later));
            }
            stage.order(earlier.position, later.position).map_err(|cycle| {
                SystemError::Cycle(
                    cycle.0.iter().filter_map(|&position| stage.name(position)).collect(),
                )
            })
        };
        self.with_attachment(order).unwrap_or(Err(SystemError::Running))
    }
}
