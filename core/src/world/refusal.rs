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

#[derive(Default)]
pub struct Refusals {
    list: Vec<Refusal>,
    /// Entities to which a query tried to write a transform that cannot be stored.
    bad_writes: Mutex<Vec<(Entity, EntityError)>>,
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

    #[cold]
    pub(crate) fn add_bad_write(&self, entity: Entity, cause: EntityError) {
        self.bad_writes.lock().unwrap_or_else(PoisonError::into_inner).push((entity, cause));
    }

    /// Turns the bad writes so far into refusals of `asker`, sorted so that threads cannot reorder them.
    pub(crate) fn report_bad_writes(&mut self, asker: &'static str) {
        let entities = self.bad_writes.get_mut().unwrap_or_else(PoisonError::into_inner);
        entities.sort_by_key(|&(entity, _)| entity);
        for (_, cause) in std::mem::take(entities) {
            self.add(asker, cause.into());
        }
    }
}
