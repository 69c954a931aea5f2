//! The simulation state of the step's systems. It is kept in registered resources, each of which
//! exists only while it holds something, and is filed by the systems' names so that a save file
//! fits a later build.

use std::{any::TypeId, sync::Arc};

use serde::{Deserialize, Serialize};

use crate::{base::id::Entity, ecs::component::Resources};

/// A value for each of some systems, in the order of their keys.
#[derive(Serialize, Deserialize)]
pub(crate) struct BySystem<T>(Vec<(Arc<str>, T)>);

/// The systems that are switched off.
pub(crate) type SwitchedOff = BySystem<Off>;

#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Off;

/// What the systems that use `Added` or `Removed` have yet to see.
pub(crate) type UnseenChanges = BySystem<Vec<Change>>;

/// An entity has gained or lost a component.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) enum Change {
    Added(Entity),
    Removed(Entity),
}

impl<T: Clone> Clone for BySystem<T> {
    fn clone(&self) -> Self {
        BySystem(self.0.clone())
    }

    /// Reuses the values' memory, so that a steady snapshot allocates nothing.
    fn clone_from(&mut self, source: &Self) {
        self.0.truncate(source.0.len());
        let (both, more) = source.0.split_at(self.0.len());
        for (own, (key, value)) in self.0.iter_mut().zip(both) {
            own.0.clone_from(key);
            own.1.clone_from(value);
        }
        self.0.extend_from_slice(more);
    }
}

impl<T> BySystem<T> {
    pub(super) fn get(&self, key: &str) -> Option<&T> {
        Some(&self.0.iter().find(|(other, _)| **other == *key)?.1)
    }
}

/// The `T` that is filed under `key`, made if need be.
pub(super) fn entry<'a, T: Default + Send + Sync + 'static>(
    resources: &'a mut Resources,
    key: &Arc<str>,
) -> &'a mut T {
    let new = || Box::new(BySystem::<T>(Vec::new())) as _;
    let all = resources.slot::<BySystem<T>>().value.get_or_insert_with(new);
    let BySystem(all) = all.downcast_mut().expect("filed by type");
    let position = all.iter().position(|(other, _)| other == key).unwrap_or_else(|| {
        let position = all.partition_point(|(other, _)| other < key);
        all.insert(position, (key.clone(), T::default()));
        position
    });
    &mut all[position].1
}

/// Drops the `T` that is filed under `key`, if any.
pub(super) fn forget<T: 'static>(resources: &mut Resources, key: &str) {
    let Some(BySystem(all)) = resources.value_mut::<BySystem<T>>() else { return };
    all.retain(|(other, _)| **other != *key);
    if all.is_empty() {
        resources.remove::<BySystem<T>>();
    }
}

/// The keys in use, each with the type that is filed under it.
#[derive(Default)]
pub(super) struct Keys(Vec<(TypeId, Arc<str>)>);

impl Keys {
    /// A key for a `T`: `name` itself, or, if that is in use, `name#2`, `name#3` and so on.
    pub fn claim<T: 'static>(&mut self, name: &str) -> Arc<str> {
        self.claim_for(TypeId::of::<T>(), name)
    }

    /// Frees a key, and drops the `T` that is filed under it.
    pub fn release<T: 'static>(&mut self, key: &Arc<str>, resources: &mut Resources) {
        self.0.retain(|(_, other)| !Arc::ptr_eq(other, key));
        forget::<T>(resources, key);
    }

    fn claim_for(&mut self, kind: TypeId, name: &str) -> Arc<str> {
        let alike = self.0.iter().filter(|(other, key)| *other == kind && key.starts_with(name));
        let taken: std::collections::BTreeSet<&str> = alike.map(|(_, key)| &**key).collect();
        let mut keys = std::iter::once(name.into()).chain((2..).map(|n| format!("{name}#{n}")));
        let key: Arc<str> =
            keys.find(|key: &String| !taken.contains(&**key)).expect("endless").into();
        self.0.push((kind, key.clone()));
        key
    }
}
