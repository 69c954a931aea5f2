use std::{
    error::Error,
    fmt,
    sync::{Arc, Mutex, PoisonError},
};

use crate::{base::id::Entity, tree::hierarchy::EntityError};

/// A limit, because a host that runs steps without frames may never collect them.
const MOST_KEPT: usize = 1 << 16;

/// A request that had no caller to return its error to: a command, a write in a query, or a system
/// that could not run. It changed nothing.
#[derive(Clone, Debug)]
pub struct Refusal {
    asker: &'static str,
    cause: Arc<dyn Error + Send + Sync>,
}

impl Refusal {
    /// The name of the system that asked, or else `"an observer"` or `"a query"`.
    pub fn asker(&self) -> &str {
        self.asker
    }

    /// The error, if it is an `E` such as [`EntityError`].
    pub fn cause<E: Error + 'static>(&self) -> Option<&E> {
        self.cause.downcast_ref()
    }
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} was refused: {}", self.asker, self.cause)
    }
}

impl Error for Refusal {}

/// Entities to which a query tried to write a transform that cannot be stored.
#[derive(Default)]
pub struct BadWrites(Mutex<Vec<(Entity, EntityError)>>);

impl BadWrites {
    #[cold]
    pub(crate) fn add(&self, entity: Entity, cause: EntityError) {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).push((entity, cause));
    }

    /// Takes them all, sorted so that threads cannot reorder them.
    pub(crate) fn take(&mut self) -> Vec<(Entity, EntityError)> {
        let mut all = std::mem::take(self.0.get_mut().unwrap_or_else(PoisonError::into_inner));
        all.sort_by_key(|&(entity, _)| entity);
        all
    }
}

#[derive(Default)]
pub(crate) struct Refusals {
    list: Vec<Refusal>,
    /// Those of the queries that are no system's arguments.
    pub bad_writes: BadWrites,
}

impl Refusals {
    pub(crate) fn add(&mut self, asker: &'static str, cause: Box<dyn Error + Send + Sync>) {
        if self.list.len() < MOST_KEPT {
            self.list.push(Refusal { asker, cause: cause.into() });
        }
    }

    pub(super) fn take(&mut self) -> Vec<Refusal> {
        self.report_bad_writes("a query");
        std::mem::take(&mut self.list)
    }

    /// Turns the bad writes so far into refusals of `asker`.
    pub(crate) fn report_bad_writes(&mut self, asker: &'static str) {
        self.bad_writes.take().into_iter().for_each(|(_, cause)| self.add(asker, cause.into()));
    }
}
