//! One asset in a table. It knows which prefab brought it, so that another's of the same
//! name is not taken for it.

use std::{
    any::Any,
    sync::{
        Arc, OnceLock,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
};

pub(super) type Shared = Arc<dyn Any + Send + Sync>;

#[derive(Clone)]
pub(crate) struct Entry {
    pub kind: &'static str,
    pub name: Arc<str>,
    pub label: Option<Arc<str>>,
    pub(super) value: Shared,
    pub(super) revision: u64,
    pub(super) same_as: fn(&dyn Any, &dyn Any) -> bool,
    /// `None` unless it was merged in from another table.
    pub(super) origin: Option<Arc<Origin>>,
    pub(super) twin: Twin,
}

/// An asset as it was brought, whatever has been done to it since.
pub(super) struct Origin {
    value: Shared,
    revision: u64,
    prefab: Option<Shared>,
    /// Its kind and name, for an error that is `Copy`. Made at most once, and never freed.
    description: OnceLock<&'static str>,
}

/// The revision of an asset that this one was found to equal, since comparing meshes is slow.
#[derive(Default)]
pub(super) struct Twin(AtomicU64);

impl Clone for Twin {
    fn clone(&self) -> Self {
        Twin(self.0.load(Relaxed).into())
    }
}

impl Entry {
    pub(super) fn brought_from(&self, prefab: &Option<Shared>) -> Arc<Entry> {
        let prefab = prefab.clone().or_else(|| self.origin.as_ref()?.prefab.clone());
        let (value, revision) = (self.value.clone(), self.revision);
        let origin = Origin { value, revision, prefab, description: OnceLock::new() };
        Arc::new(Entry { origin: Some(Arc::new(origin)), ..self.clone() })
    }

    /// The tree of the prefab that brought it.
    pub fn prefab<T: Any + Send + Sync>(&self) -> Option<Arc<T>> {
        self.origin.as_ref()?.prefab.clone()?.downcast().ok()
    }

    /// Its description, if a prefab brought it and `new` differs from what that brought.
    pub(super) fn clash_with(&self, new: &Entry) -> Option<&'static str> {
        let origin = self.origin.as_ref().filter(|origin| !new.equals(origin))?;
        Some(origin.description.get_or_init(|| format!("{} `{}`", self.kind, self.name).leak()))
    }

    fn equals(&self, origin: &Origin) -> bool {
        if self.revision == origin.revision || self.twin.0.load(Relaxed) == origin.revision {
            return true;
        }
        let is_equal = (self.same_as)(&*self.value, &*origin.value);
        if is_equal {
            self.twin.0.store(origin.revision, Relaxed);
        }
        is_equal
    }
}
