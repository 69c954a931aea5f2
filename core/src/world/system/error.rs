use super::Phase;

/// Names a system of a world.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SystemId {
    pub(super) phase: Phase,
    /// How many systems were added to the world before it.
    pub(super) number: usize,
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
    /// The system was removed, or added to another world.
    #[error("{0:?} is not a system of this world")]
    UnknownSystem(SystemId),
    /// A run condition of the named system asks for commands, or for something to write.
    #[error("a run condition of system `{0}` writes; it may only read")]
    ConditionWrites(&'static str),
    /// A phase of this name was added before.
    #[error("the world has a phase named `{0}` already")]
    PhaseNameTaken(&'static str),
}
