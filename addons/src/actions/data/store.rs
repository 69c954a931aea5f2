use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Binding, Overlap, Owner};
use tierra_core::{Component, Entity, World};

/// Names a binding of a world, to [remove](crate::actions::WorldActions::unbind) it by.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct BindingId {
    pub(crate) owner: Owner,
    pub(crate) serial: u32,
}

/// All of an owner's bindings and their state: a component of an entity, or the scene's resource.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Bindings {
    /// In the order added, so serials ascend.
    pub list: Vec<Bound>,
    pub added: u32,
    /// What the owner overlapped at the last test, sorted, for each overlap that is watched.
    pub overlaps: Vec<(Overlap, Vec<Entity>)>,
}

impl Component for Bindings {}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Bound {
    pub serial: u32,
    pub binding: Arc<Binding>,
    /// The next action; past the end when a chain that runs once is done.
    pub cursor: u32,
}

impl Bindings {
    /// Returns its serial.
    pub fn add(&mut self, binding: Binding) -> u32 {
        if let Some(overlap) = binding.trigger.overlap()
            && self.overlaps.iter().all(|(watched, _)| watched != overlap)
        {
            self.overlaps.push((overlap.clone(), Vec::new()));
        }
        self.list.push(Bound { serial: self.added, binding: Arc::new(binding), cursor: 0 });
        self.added += 1;
        self.added - 1
    }

    pub fn remove(&mut self, serial: u32) {
        let Bindings { list, overlaps, .. } = self;
        list.retain(|bound| bound.serial != serial);
        overlaps.retain(|(overlap, _)| {
            list.iter().any(|b| b.binding.trigger.overlap() == Some(overlap))
        });
    }
}

pub(crate) fn bindings(
    world: &World,
    owner: impl Into<Owner>,
) -> impl Iterator<Item = (BindingId, &Binding)> {
    let owner = owner.into();
    let list = bindings_of(world, owner).into_iter().flat_map(|bindings| &bindings.list);
    list.map(move |bound| (BindingId { owner, serial: bound.serial }, &*bound.binding))
}

pub(crate) fn unbind(world: &mut World, binding: BindingId) -> bool {
    let exists = bindings(world, binding.owner).any(|(id, _)| id == binding);
    if exists && let Some(bindings) = bindings_mut(world, binding.owner) {
        bindings.remove(binding.serial);
    }
    exists
}

pub(crate) fn bindings_of(world: &World, owner: Owner) -> Option<&Bindings> {
    owner.entity().map_or_else(|| world.resource(), |entity| world.get(entity))
}

pub(crate) fn bindings_mut(world: &mut World, owner: Owner) -> Option<&mut Bindings> {
    match owner {
        Owner::Scene => world.resource_mut(),
        Owner::Entity(entity) => world.get_mut(entity),
    }
}
