use std::sync::Arc;

/// Tells one world from another, for caches: revisions compare only within a world.
#[derive(Clone, Debug)]
pub struct WorldId(Arc<()>);

impl WorldId {
    pub(super) fn new() -> Self {
        WorldId(Arc::new(()))
    }
}

impl PartialEq for WorldId {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Eq for WorldId {}
