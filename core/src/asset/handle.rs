use std::{
    any::Any, cell::RefCell, cmp::Ordering, collections::BTreeSet, fmt, hash::Hash,
    marker::PhantomData,
};

use serde::{Deserialize, Serialize, Serializer};

use crate::math::hash::StableHasher;

/// Data that many entities share, kept in [`Assets`](super::Assets) under a name.
pub trait Asset: Any + Clone + Send + Sync {
    /// What to call this type in messages. It is part of every handle, so save files depend on it.
    const KIND: &'static str;

    /// Whether the two have equal contents, which lets two prefabs each bring one under the same
    /// name. By default an asset equals only itself, as in the clones of one prefab.
    fn same_as(&self, other: &Self) -> bool {
        let _ = other;
        false
    }
}

/// Names an asset. It is a hash of the asset's kind and name, so it means the same in every world,
/// process and save file.
#[derive(Deserialize)]
#[serde(transparent, bound = "")]
pub struct Handle<T> {
    key: u64,
    #[serde(skip)]
    kind: PhantomData<fn() -> T>,
}

impl<T: Asset> Handle<T> {
    /// The handle that an asset with this name has, whether or not it is loaded.
    pub fn named(name: &str) -> Self {
        let key = StableHasher::new(0).bytes(T::KIND.as_bytes()).bytes(name.as_bytes()).finish();
        Self::from_key(key)
    }
}

impl<T> Handle<T> {
    pub(crate) fn from_key(key: u64) -> Self {
        Handle { key, kind: PhantomData }
    }

    pub(crate) fn key(self) -> u64 {
        self.key
    }
}

thread_local! {
    // serde passes no context down, and this is how a save finds the handles in games' own types.
    static SERIALISED: RefCell<Option<BTreeSet<u64>>> = const { RefCell::new(None) };
}

/// Runs `work`, and returns with its result the keys of the handles that it serialised.
pub(crate) fn handles_serialised_by<R>(work: impl FnOnce() -> R) -> (R, BTreeSet<u64>) {
    SERIALISED.set(Some(BTreeSet::new()));
    (work(), SERIALISED.take().unwrap_or_default())
}

impl<T> Serialize for Handle<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        SERIALISED.with_borrow_mut(|keys| keys.as_mut().map(|keys| keys.insert(self.key)));
        self.key.serialize(serializer)
    }
}

impl<T> Clone for Handle<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Handle<T> {}

impl<T> PartialEq for Handle<T> {
    fn eq(&self, other: &Self) -> bool {
        self.key == other.key
    }
}

impl<T> Eq for Handle<T> {}

impl<T> PartialOrd for Handle<T> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl<T> Ord for Handle<T> {
    fn cmp(&self, other: &Self) -> Ordering {
        self.key.cmp(&other.key)
    }
}

impl<T> Hash for Handle<T> {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        state.write_u64(self.key);
    }
}

impl<T> fmt::Debug for Handle<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Handle({:016x})", self.key)
    }
}
