use std::{
    any::Any,
    cell::RefCell,
    cmp::Ordering,
    collections::{BTreeMap, BTreeSet},
    fmt,
    hash::Hash,
    marker::PhantomData,
    mem::ManuallyDrop,
    thread::LocalKey,
};

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::base::math::hash::StableHasher;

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
pub struct Handle<T> {
    key: u64,
    kind: PhantomData<fn() -> T>,
}

impl<T: Asset> Handle<T> {
    /// The handle that an asset with this name has, whether or not it is loaded.
    pub fn named(name: &str) -> Self {
        Self::from_key(key_of(T::KIND, name))
    }
}

pub(crate) fn key_of(kind: &str, name: &str) -> u64 {
    StableHasher::new(0).bytes(kind.as_bytes()).bytes(name.as_bytes()).finish()
}

impl<T> Handle<T> {
    pub(crate) fn from_key(key: u64) -> Self {
        Handle { key, kind: PhantomData }
    }

    pub(crate) fn key(self) -> u64 {
        self.key
    }
}

/// Is empty between calls. It has no destructor, so that a host's exit handler can still save.
type Local<T> = ManuallyDrop<RefCell<T>>;

thread_local! {
    // serde passes no context down, and this is how a save finds the handles in games' own types.
    static SERIALISED: Local<Option<BTreeSet<u64>>> = const { Local::new(RefCell::new(None)) };
    static REPLACEMENTS: Local<BTreeMap<u64, u64>> = const { Local::new(RefCell::new(BTreeMap::new())) };
}

/// Runs `work` with `value` in a thread-local, which gets back what it had even after a panic.
fn with_local<T: Default, R>(
    local: &'static LocalKey<Local<T>>,
    value: T,
    work: impl FnOnce() -> R,
) -> (R, T) {
    struct Restore<T: Default + 'static>(&'static LocalKey<Local<T>>, T);
    impl<T: Default> Drop for Restore<T> {
        fn drop(&mut self) {
            self.0.with(|own| own.replace(std::mem::take(&mut self.1)));
        }
    }

    let _restore = Restore(local, local.with(|own| own.replace(value)));
    (work(), local.with(|own| own.take()))
}

/// Runs `work`, and returns with its result the keys of the handles that it serialised.
pub(crate) fn handles_serialised_by<R>(work: impl FnOnce() -> R) -> (R, BTreeSet<u64>) {
    let (result, keys) = with_local(&SERIALISED, Some(BTreeSet::new()), work);
    (result, keys.unwrap_or_default())
}

/// Runs `work`, in which a handle that is deserialised with one of these keys gets the other.
pub(crate) fn replacing_handles<R>(keys: &BTreeMap<u64, u64>, work: impl FnOnce() -> R) -> R {
    with_local(&REPLACEMENTS, keys.clone(), work).0
}

impl<'de, T> Deserialize<'de> for Handle<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let key = u64::deserialize(deserializer)?;
        Ok(Self::from_key(REPLACEMENTS.with(|keys| *keys.borrow().get(&key).unwrap_or(&key))))
    }
}

impl<T> Serialize for Handle<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        SERIALISED.with(|keys| keys.borrow_mut().as_mut().map(|keys| keys.insert(self.key)));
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
