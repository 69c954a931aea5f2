//! The simulation state of the step's systems. It is kept in registered resources, each of which
//! exists only while it holds something, and is filed by the systems' names so that a save file
//! fits a later build.

use std::{
    any::TypeId,
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use serde::{Deserialize, Serialize};

use super::local_value::{DecodeLocal, LocalValue};
use crate::{base::id::Entity, ecs::component::Resources};

/// A value for each of some systems, in the order of their keys.
#[derive(Serialize, Deserialize)]
pub(crate) struct BySystem<T>(pub Vec<(Arc<str>, T)>);

/// The values of the `Local`s whose systems have run.
pub(crate) type Locals = BySystem<LocalValue>;

/// What [`Locals`] is registered as.
pub(crate) const LOCALS: &str = "tierra::Locals";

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
    pub fn get(&self, key: &str) -> Option<&T> {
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
    let position = all.binary_search_by(|(other, _)| other.cmp(key)).unwrap_or_else(|position| {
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

/// What is filed under a key.
#[derive(Clone, Copy)]
pub(crate) enum Purpose {
    Switch,
    Local(DecodeLocal),
    /// The unseen additions and removals of this component.
    Presence(TypeId),
}

/// A key that is in use.
pub(crate) struct Claim {
    pub key: Arc<str>,
    /// The name of its system, which others may share.
    pub system: &'static str,
    pub purpose: Purpose,
}

#[derive(Default)]
pub(crate) struct Keys {
    pub claims: Vec<Claim>,
    /// For each name, the most systems that have had it at once.
    pub most_namesakes: BTreeMap<&'static str, usize>,
}

impl Keys {
    /// A key for the system of this name: `stem` itself, or, if that is in use, `stem#2`, `stem#3`
    /// and so on.
    pub(super) fn claim(&mut self, system: &'static str, stem: &str, purpose: Purpose) -> Arc<str> {
        let keys = self.claims.iter().map(|claim| &*claim.key);
        let taken: BTreeSet<&str> = keys.filter(|key| key.starts_with(stem)).collect();
        let mut keys = std::iter::once(stem.into()).chain((2..).map(|n| format!("{stem}#{n}")));
        let key: Arc<str> =
            keys.find(|key: &String| !taken.contains(&**key)).expect("endless").into();
        self.claims.push(Claim { key: key.clone(), system, purpose });
        if matches!(purpose, Purpose::Switch) {
            let now = self.namesakes(system);
            let most = self.most_namesakes.entry(system).or_default();
            *most = now.max(*most);
        }
        key
    }

    /// Frees a key, and drops the `T` that is filed under it.
    pub(super) fn release<T: 'static>(&mut self, key: &Arc<str>, resources: &mut Resources) {
        self.claims.retain(|claim| !Arc::ptr_eq(&claim.key, key));
        forget::<T>(resources, key);
    }

    /// How many of the step's systems have this name.
    pub fn namesakes(&self, system: &str) -> usize {
        let switches = self.claims.iter().filter(|claim| matches!(claim.purpose, Purpose::Switch));
        switches.filter(|claim| claim.system == system).count()
    }

    pub fn purpose(&self, key: &str) -> Option<Purpose> {
        Some(self.claims.iter().find(|claim| *claim.key == *key)?.purpose)
    }
}
