use std::sync::{Mutex, PoisonError};

use super::{Phase, Place, SystemError, stage::Stage};
use crate::world::World;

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

    pub(super) fn stage(&mut self, phase: Phase) -> Result<&mut Stage, SystemError> {
        Ok(&mut self.slot(phase)?.stage)
    }

    pub(super) fn add_phase(
        &mut self,
        name: &'static str,
        place: Place,
    ) -> Result<Phase, SystemError> {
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
