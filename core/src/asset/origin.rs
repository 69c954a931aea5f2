//! Which prefab brought an asset, so that another's of the same name is not taken for it.

use std::{
    any::Any,
    sync::{
        Arc, OnceLock,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
};

use super::{
    Assets,
    table::{Entry, Shared},
};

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
    pub(super) fn brought_from(&self, table: &Assets) -> Arc<Entry> {
        let prefab = table.prefab.clone().or_else(|| self.origin.as_ref()?.prefab.clone());
        let (value, revision) = (self.value.clone(), self.revision);
        let origin = Origin { value, revision, prefab, description: OnceLock::new() };
        Arc::new(Entry { origin: Some(Arc::new(origin)), ..self.clone() })
    }

    /// The tree of the prefab that brought it.
    pub fn prefab<T: Any + Send + Sync>(&self) -> Option<Arc<T>> {
        self.origin.as_ref()?.prefab.clone()?.downcast().ok()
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

impl Assets {
    /// [`Assets::merge`], unless another prefab has brought a different asset under one of the
    /// names, whose description is then the error. What was inserted directly wins over any prefab's.
    pub(crate) fn merge_checked(&mut self, other: &Assets) -> Result<(), &'static str> {
        let (mut clash, mut lacks_any) = (None, false);
        other.entries.for_each(|key, new| match self.entries.get(key) {
            None => lacks_any = true,
            Some(old) if clash.is_none() && old.revision != new.revision => {
                let origin = old.origin.as_ref().filter(|origin| !new.equals(origin));
                let describe = || &*format!("{} `{}`", old.kind, old.name).leak();
                clash = origin.map(|origin| *origin.description.get_or_init(describe));
            }
            Some(_) => {}
        });
        clash.map_or(Ok(()), Err)?;
        if lacks_any {
            self.merge(other);
        }
        Ok(())
    }
}
