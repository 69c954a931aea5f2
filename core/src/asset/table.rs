use std::{
    any::Any,
    fmt,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
};

use super::{Asset, Handle};
use crate::math::map::PrehashedMap;

/// Assets by name. Clones are cheap and share the values until one of them is changed.
///
/// ```
/// use tierra_core::{Asset, Assets};
///
/// #[derive(Clone)]
/// struct Level(u32);
/// impl Asset for Level {
///     const KIND: &str = "level";
/// }
///
/// let mut assets = Assets::new();
/// let cave = assets.insert("cave", Level(3));
/// assert_eq!(assets.get(cave).unwrap().0, 3);
/// assert_eq!(assets.find("cave"), Some(cave));
/// ```
#[derive(Clone, Default)]
pub struct Assets {
    entries: Arc<PrehashedMap<u64, Entry>>,
    revision: u64,
}

#[derive(Clone)]
struct Entry {
    kind: &'static str,
    name: Arc<str>,
    value: Arc<dyn Any + Send + Sync>,
    revision: u64,
}

/// Unique across tables, because values move between them. It never reaches the simulation.
fn new_revision() -> u64 {
    static NEXT: AtomicU64 = AtomicU64::new(1);
    NEXT.fetch_add(1, Relaxed)
}

impl Assets {
    /// An empty table.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds `value`, replacing any asset of its kind with the same name.
    pub fn insert<T: Asset>(&mut self, name: &str, value: T) -> Handle<T> {
        let handle = Handle::named(name);
        let entry = Entry {
            kind: T::KIND,
            name: name.into(),
            value: Arc::new(value),
            revision: new_revision(),
        };
        self.edit().insert(handle.key(), entry);
        handle
    }

    /// Frees an asset, and says whether it was there. Handles to it then find nothing.
    pub fn remove<T: Asset>(&mut self, handle: Handle<T>) -> bool {
        self.get(handle).is_some() && self.edit().remove(&handle.key()).is_some()
    }

    /// The asset, if it is loaded.
    #[inline]
    pub fn get<T: Asset>(&self, handle: Handle<T>) -> Option<&T> {
        self.entries.get(&handle.key())?.value.downcast_ref()
    }

    /// The asset, to be changed. It is copied first if another table shares it.
    pub fn get_mut<T: Asset>(&mut self, handle: Handle<T>) -> Option<&mut T> {
        self.get(handle)?;
        let entry = self.edit().get_mut(&handle.key())?;
        entry.revision = new_revision();
        if Arc::get_mut(&mut entry.value).is_none() {
            entry.value = Arc::new(entry.value.downcast_ref::<T>()?.clone());
        }
        Arc::get_mut(&mut entry.value)?.downcast_mut()
    }

    /// The handle of the loaded asset with this name.
    pub fn find<T: Asset>(&self, name: &str) -> Option<Handle<T>> {
        Some(Handle::named(name)).filter(|&handle| self.get(handle).is_some())
    }

    /// The name that an asset was added under.
    pub fn name<T: Asset>(&self, handle: Handle<T>) -> Option<&str> {
        Some(&self.entries.get(&handle.key())?.name)
    }

    /// All assets of one kind, in the order of their names.
    pub fn iter<T: Asset>(&self) -> impl Iterator<Item = (Handle<T>, &T)> {
        let mut found: Vec<_> = (self.entries.iter())
            .filter_map(|(&key, entry)| Some((&entry.name, key, entry.value.downcast_ref()?)))
            .collect();
        found.sort_unstable_by_key(|&(name, ..)| name);
        found.into_iter().map(|(_, key, value)| (Handle::from_key(key), value))
    }

    /// Adds the assets of `other` that this table lacks.
    pub fn merge(&mut self, other: &Assets) {
        if self.revision == other.revision {
            return;
        }
        for (key, entry) in other.entries.iter() {
            if !self.entries.contains_key(key) {
                self.edit().insert(*key, entry.clone());
            }
        }
    }

    /// A number that is different whenever the asset's value is, for those who cache it.
    pub fn revision<T: Asset>(&self, handle: Handle<T>) -> Option<u64> {
        Some(self.entries.get(&handle.key())?.revision)
    }

    /// A number that is different whenever any asset of this kind is.
    pub(crate) fn kind_revision<T: Asset>(&self) -> u64 {
        let own = self.entries.values().filter(|entry| entry.value.is::<T>());
        own.fold(0, |sum, entry| sum ^ crate::math::hash::mix(entry.revision))
    }

    /// A number that is different whenever anything in the table is.
    pub fn table_revision(&self) -> u64 {
        self.revision
    }

    /// The kind and name of the asset with this key.
    pub(crate) fn identify(&self, key: u64) -> Option<(&'static str, &str)> {
        self.entries.get(&key).map(|entry| (entry.kind, &*entry.name))
    }

    fn edit(&mut self) -> &mut PrehashedMap<u64, Entry> {
        self.revision = new_revision();
        Arc::make_mut(&mut self.entries)
    }
}

impl fmt::Debug for Assets {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.entries.values().map(|entry| (entry.kind, &entry.name))).finish()
    }
}
