use std::sync::Arc;

use super::{
    Phase, Schedule, SystemError, SystemId,
    presence::Trackers,
    state::{Keys, SwitchedOff},
};
use crate::ecs::component::Resources;

/// All that a world keeps for its systems.
pub(crate) struct Systems {
    /// `None` while it is lent out. The other fields stay, for running systems to use.
    pub(super) schedule: Option<Box<Schedule>>,
    /// By [`SystemId::number`]; `None` for a system that was removed.
    pub(super) switches: Vec<Option<(Phase, Switch)>>,
    pub(super) keys: Keys,
    pub(super) trackers: Trackers,
}

/// Where it is recorded whether a system is on.
pub(super) enum Switch {
    /// For a system of the step: in the simulation's state, under this key.
    Saved(Arc<str>),
    Here {
        is_on: bool,
    },
}

impl Default for Systems {
    fn default() -> Self {
        let (switches, keys, trackers) = Default::default();
        Systems { schedule: Some(Box::default()), switches, keys, trackers }
    }
}

impl Systems {
    pub(super) fn switch(&self, system: SystemId) -> Result<&Switch, SystemError> {
        match self.switches.get(system.number) {
            Some(Some((phase, switch))) if *phase == system.phase => Ok(switch),
            _ => Err(SystemError::UnknownSystem(system)),
        }
    }

    pub(super) fn is_on(&self, system: SystemId, resources: &Resources) -> bool {
        self.switch(system).is_ok_and(|switch| match switch {
            Switch::Saved(key) => {
                resources.value::<SwitchedOff>().is_none_or(|off| off.get(key).is_none())
            }
            Switch::Here { is_on } => *is_on,
        })
    }
}
