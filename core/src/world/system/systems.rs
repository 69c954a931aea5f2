use std::{collections::BTreeMap, sync::Arc};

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
    /// By [`SystemId::number`].
    pub(super) switches: BTreeMap<usize, (Phase, Switch)>,
    /// How many systems have ever been added.
    pub(super) added: usize,
    pub keys: Keys,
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
        Systems { schedule: Some(Box::default()), switches, added: 0, keys, trackers }
    }
}

impl Systems {
    pub(super) fn switch(&self, system: SystemId) -> Result<&Switch, SystemError> {
        match self.switches.get(&system.number) {
            Some((phase, switch)) if *phase == system.phase => Ok(switch),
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
