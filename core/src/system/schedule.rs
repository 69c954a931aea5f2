use std::sync::{Mutex, PoisonError};

use super::{IntoSystem, Phase, Place, stage::Stage};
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
    /// The phase was added to another world.
    #[error("{0:?} is not a phase of this world")]
    UnknownPhase(Phase),
    /// A phase of this name was added before.
    #[error("the world has a phase named `{0}` already")]
    PhaseNameTaken(&'static str),
}

/// A world's systems, by phase.
pub(crate) struct Schedule {
    /// By [`Phase::position`]. The mutex is never locked; it lets a world be shared whatever its
    /// systems hold.
    slots: Mutex<Vec<Slot>>,
}

/// One phase: its systems, and the phases that were placed around it.
#[derive(Default)]
struct Slot {
    /// `None` for a built-in phase.
    custom: Option<(Phase, &'static str)>,
    stage: Stage,
    before: Vec<Phase>,
    after: Vec<Phase>,
}

impl Default for Schedule {
    fn default() -> Self {
        Schedule { slots: Mutex::new((0..Phase::BUILT_IN).map(|_| Slot::default()).collect()) }
    }
}

impl Schedule {
    fn slots(&mut self) -> &mut Vec<Slot> {
        self.slots.get_mut().unwrap_or_else(PoisonError::into_inner)
    }

    fn slot(&mut self, phase: Phase) -> Result<&mut Slot, SystemError> {
        let slot = self.slots().get_mut(phase.position());
        slot.filter(|slot| slot.custom.is_none_or(|(added, _)| added == phase))
            .ok_or(SystemError::UnknownPhase(phase))
    }

    fn add_phase(&mut self, name: &'static str, place: Place) -> Result<Phase, SystemError> {
        if self.slots().iter().any(|slot| slot.custom.is_some_and(|(_, taken)| taken == name)) {
            return Err(SystemError::PhaseNameTaken(name));
        }
        let (Place::Before(anchor) | Place::After(anchor)) = place;
        let phase = anchor.beside(self.slots().len());
        match place {
            Place::Before(_) => self.slot(anchor)?.before.push(phase),
            Place::After(_) => self.slot(anchor)?.after.push(phase),
        }
        self.slots().push(Slot { custom: Some((phase, name)), ..Slot::default() });
        Ok(phase)
    }

    /// Runs a phase, and those that were placed before and after it. To run one is to tell its
    /// observers, run its systems and apply their commands.
    pub fn run(&mut self, phase: Phase, world: &mut World) {
        let at = phase.position();
        for number in 0..self.slots()[at].before.len() {
            let earlier = self.slots()[at].before[number];
            self.run(earlier, world);
        }
        let Slot { custom, stage, .. } = &mut self.slots()[at];
        let is_observed = custom.is_none() && world.is_heard::<Phase>();
        if is_observed || !stage.is_empty() {
            profiling::scope!("phase");
            let start = world.counters.start();
            if is_observed {
                world.send_masked(phase, phase.mask());
            }
            stage.run(world);
            world.counters.stop(phase.counter(), start);
        }
        for number in 0..self.slots()[at].after.len() {
            let later = self.slots()[at].after[number];
            self.run(later, world);
        }
    }
}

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
        let add = |_: &mut World, schedule: &mut Schedule| schedule.add_phase(name, place);
        self.with_attachment(add).unwrap_or(Err(SystemError::Running))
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
        let system = system.into_system();
        if let Some(data) =
            system.needs.data.alias.or((system.needs.commands > 1).then_some("Commands"))
        {
            return Err(SystemError::Aliased { system: system.name, data });
        } else if system.needs.confirmed_events && phase.is_in_step() {
            return Err(SystemError::ConfirmedInStep(system.name));
        }
        let add = |world: &mut World, schedule: &mut Schedule| {
            Ok(SystemId { phase, position: schedule.slot(phase)?.stage.add(system, world, phase) })
        };
        self.with_attachment(add).unwrap_or(Err(SystemError::Running))
    }

    /// Has `earlier` run before `later`, whichever was added first.
    pub fn order_systems(&mut self, earlier: SystemId, later: SystemId) -> Result<(), SystemError> {
        let order = |_: &mut World, schedule: &mut Schedule| {
            let stage = &mut schedule.slot(earlier.phase)?.stage;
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
