use std::{
    error::Error,
    fmt,
    sync::{Arc, Mutex, PoisonError},
};

use super::World;
use crate::{hierarchy::EntityError, id::Entity};

/// A host that runs only steps may never take them.
const MOST_KEPT: usize = 1 << 16;

/// A request that had no caller to return its error to: a command, a write in a query, or a system
/// that could not run. It changed nothing.
#[derive(Clone, Debug)]
pub struct Refusal {
    source: &'static str,
    cause: Arc<dyn Error + Send + Sync>,
}

impl Refusal {
    /// The name of the system that asked, or else `"an observer"` or `"a query"`.
    pub fn asker(&self) -> &str {
        self.source
    }

    /// The error, if it is an `E` such as [`EntityError`].
    pub fn cause<E: Error + 'static>(&self) -> Option<&E> {
        self.cause.downcast_ref()
    }
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} was refused: {}", self.source, self.cause)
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
    pub(crate) fn add(&mut self, source: &'static str, cause: Box<dyn Error + Send + Sync>) {
        if self.list.len() < MOST_KEPT {
            self.list.push(Refusal { source, cause: cause.into() });
        }
    }

    #[cold]
    pub(crate) fn add_bad_write(&self, entity: Entity, cause: EntityError) {
        self.bad_writes.lock().unwrap_or_else(PoisonError::into_inner).push((entity, cause));
    }

    /// Lists the bad writes so far under `source`, in an order that timing has no part in.
    pub(crate) fn blame_bad_writes(&mut self, source: &'static str) {
        let entities = self.bad_writes.get_mut().unwrap_or_else(PoisonError::into_inner);
        entities.sort_by_key(|&(entity, _)| entity);
        for (_, cause) in std::mem::take(entities) {
            self.add(source, cause.into());
        }
    }
}

impl World {
    /// Reports an error that has no caller to return to, as a plug-in does. It joins the frame's
    /// [report](crate::FrameReport::refused) under the name `asker`.
    pub fn refuse(&mut self, asker: &'static str, cause: impl Error + Send + Sync + 'static) {
        self.refusals.add(asker, Box::new(cause));
    }

    /// What has been refused since the last call, in order, up to 65,536. A frame puts them in its report.
    pub fn take_refusals(&mut self) -> Vec<Refusal> {
        self.refusals.blame_bad_writes("a query");
        std::mem::take(&mut self.refusals.list)
    }
}
