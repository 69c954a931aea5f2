use std::{
    any::TypeId,
    fmt,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
};

use super::{
    Asset, Handle,
    entry::{Entry, Shared, Twin},
    trie::Trie,
};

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
    pub(super) entries: Trie<Entry>,
    /// The tree of the prefab whose table this is.
    pub(crate) prefab: Option<Shared>,
    /// The revision of the last edit of each kind.
    kinds: Arc<Vec<(TypeId, u64)>>,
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
            label: None,
            value: Arc::new(value),
            revision: new_revision(),
            same_as: |a, b| {
                a.downcast_ref().zip(b.downcast_ref()).is_some_and(|(a, b)| T::same_as(a, b))
            },
            origin: None,
            twin: Twin::default(),
        };
        self.edit(TypeId::of::<T>()).insert(handle.key(), Arc::new(entry));
        handle
    }

    /// Says what an asset is called in its source file, if its name ends in an index that a new
    /// export may change, as `house/mesh/2` does. A load then finds it by that label, among the
    /// assets whose names differ only after the last `/`. An empty label is none.
    pub fn set_label<T: Asset>(&mut self, handle: Handle<T>, label: &str) {
        if let Some(entry) = self.entries.get_mut(handle.key()) {
            Arc::make_mut(entry).label = (!label.is_empty()).then(|| label.into());
        }
    }

    /// Frees an asset, and says whether it was there. Handles to it then find nothing.
    pub fn remove<T: Asset>(&mut self, handle: Handle<T>) -> bool {
        let exists = self.get(handle).is_some();
        if exists {
            self.edit(TypeId::of::<T>()).remove(handle.key());
        }
        exists
    }

    /// The asset, if it is loaded.
    #[inline]
    pub fn get<T: Asset>(&self, handle: Handle<T>) -> Option<&T> {
        self.entries.get(handle.key())?.value.downcast_ref()
    }

    /// The asset, to be changed. It is copied first if another table shares it.
    pub fn get_mut<T: Asset>(&mut self, handle: Handle<T>) -> Option<&mut T> {
        self.get(handle)?;
        let entry = Arc::make_mut(self.edit(TypeId::of::<T>()).get_mut(handle.key())?);
        (entry.revision, entry.twin) = (new_revision(), Twin::default());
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
        Some(&self.entries.get(handle.key())?.name)
    }

    /// All assets of one kind, in the order of their names.
    pub fn iter<T: Asset>(&self) -> impl Iterator<Item = (Handle<T>, &T)> {
        let mut found = Vec::new();
        self.entries.for_each(|key, entry| {
            found.extend(entry.value.downcast_ref().map(|value| (&entry.name, key, value)));
        });
        found.sort_unstable_by_key(|&(name, ..)| name);
        found.into_iter().map(|(_, key, value)| (Handle::from_key(key), value))
    }

    /// Adds the assets of `other` that this table lacks.
    pub fn merge(&mut self, other: &Assets) {
        self.add_missing(other, |entry| entry.brought_from(&other.prefab));
    }

    /// Adds one asset of `other`, if that has it, without copying the value.
    pub(crate) fn share<T: Asset>(&mut self, other: &Assets, handle: Handle<T>) {
        if let Some(entry) = other.entries.get(handle.key()) {
            self.edit(TypeId::of::<T>()).insert(handle.key(), Arc::new(entry.clone()));
        }
    }

    /// Gives the asset that is called as `place` is the value of `entry`, as if that were inserted directly.
    pub(crate) fn overwrite(&mut self, (key, place): (u64, &Entry), entry: &Entry) {
        let (name, label) = (place.name.clone(), place.label.clone());
        let entry = Entry {
            name,
            label,
            revision: new_revision(),
            origin: None,
            twin: Twin::default(),
            ..entry.clone()
        };
        self.edit((*entry.value).type_id()).insert(key, Arc::new(entry));
    }

    pub(crate) fn remove_entry(&mut self, key: u64) {
        if let Some(kind) = self.entries.get(key).map(|entry| (*entry.value).type_id()) {
            self.edit(kind).remove(key);
        }
    }

    /// [`Assets::merge`] from an earlier clone of this table, whose entries come back as they were.
    pub(crate) fn bring_back(&mut self, earlier: &Assets) {
        self.add_missing(earlier, Arc::clone);
    }

    fn add_missing(&mut self, other: &Assets, copy: impl Fn(&Arc<Entry>) -> Arc<Entry>) {
        let mut missing = Vec::new();
        other.entries.for_each_unshared(&self.entries, |key, entry| {
            missing.extend(self.entries.get(key).is_none().then_some((key, entry)));
        });
        for (key, entry) in missing {
            self.edit((*entry.value).type_id()).insert(key, copy(entry));
        }
    }

    /// [`Assets::merge`], unless another prefab has brought a different asset under one of the
    /// names, whose description is then the error. What was inserted directly wins over any prefab's.
    pub(crate) fn merge_checked(&mut self, other: &Assets) -> Result<(), &'static str> {
        let (mut clash, mut lacks_any) = (None, false);
        other.entries.for_each(|key, new| match self.entries.get(key) {
            None => lacks_any = true,
            Some(old) if clash.is_none() && old.revision != new.revision => {
                clash = old.clash_with(new);
            }
            Some(_) => {}
        });
        clash.map_or(Ok(()), Err)?;
        if lacks_any {
            self.merge(other);
        }
        Ok(())
    }

    /// A number that is different whenever the asset's value is, for those who cache it.
    pub fn revision<T: Asset>(&self, handle: Handle<T>) -> Option<u64> {
        Some(self.entries.get(handle.key())?.revision)
    }

    /// A number that is different whenever any asset of this kind is.
    pub fn kind_revision<T: Asset>(&self) -> u64 {
        self.kinds.iter().find(|kind| kind.0 == TypeId::of::<T>()).map_or(0, |kind| kind.1)
    }

    /// A number that is different whenever anything in the table is.
    pub fn table_revision(&self) -> u64 {
        self.revision
    }

    pub(crate) fn entry(&self, key: u64) -> Option<&Entry> {
        self.entries.get(key)
    }

    /// Visits every asset, in an order that depends only on their keys.
    pub(crate) fn for_each_entry<'a>(&'a self, mut visit: impl FnMut(u64, &'a Entry)) {
        self.entries.for_each(|key, entry| visit(key, entry));
    }

    fn edit(&mut self, kind: TypeId) -> &mut Trie<Entry> {
        self.revision = new_revision();
        let kinds = Arc::make_mut(&mut self.kinds);
        kinds.retain(|known| known.0 != kind);
        kinds.push((kind, self.revision));
        &mut self.entries
    }
}

impl fmt::Debug for Assets {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut set = f.debug_set();
        self.entries.for_each(|_, entry| _ = set.entry(&(entry.kind, &entry.name)));
        set.finish()
    }
}
