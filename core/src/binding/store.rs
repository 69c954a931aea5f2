use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Action, Binding, Overlap};
use crate::{component::Component, id::Entity, world::World};

/// What a binding is on. An [`Entity`] converts to one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Owner {
    /// The world as a whole.
    Scene,
    /// One entity, whose bindings go when it does.
    Entity(Entity),
}

impl Owner {
    /// `None` for the scene.
    pub fn entity(self) -> Option<Entity> {
        let Owner::Entity(entity) = self else { return None };
        Some(entity)
    }
}

impl From<Entity> for Owner {
    fn from(entity: Entity) -> Self {
        Owner::Entity(entity)
    }
}

/// Names a binding of a world, to [remove](World::unbind) it by.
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

impl World {
    /// An owner's bindings, in the order added.
    pub fn bindings(&self, owner: impl Into<Owner>) -> impl Iterator<Item = (BindingId, &Binding)> {
        let owner = owner.into();
        let list = self.bindings_of(owner).into_iter().flat_map(|bindings| &bindings.list);
        list.map(move |bound| (BindingId { owner, serial: bound.serial }, &*bound.binding))
    }

    /// Removes a binding, and says whether it was there. An action may do this. Playbacks that the
    /// binding started carry on.
    pub fn unbind(&mut self, binding: BindingId) -> bool {
        let exists = self.bindings(binding.owner).any(|(id, _)| id == binding);
        if exists && let Some(bindings) = self.bindings_mut(binding.owner) {
            bindings.remove(binding.serial);
        }
        exists
    }

    pub(crate) fn bindings_of(&self, owner: Owner) -> Option<&Bindings> {
        owner.entity().map_or_else(|| self.resource(), |entity| self.get(entity))
    }

    pub(crate) fn bindings_mut(&mut self, owner: Owner) -> Option<&mut Bindings> {
        match owner {
            Owner::Scene => self.resource_mut(),
            Owner::Entity(entity) => self.get_mut(entity),
        }
    }

    /// Whether a binding that is simulation state holds a closure, which no file can.
    pub(crate) fn has_bound_closure(&self) -> bool {
        let of_entities =
            self.components.column::<Bindings>().into_iter().flat_map(|column| column.iter());
        let simulated =
            of_entities.filter(|&(index, _)| !self.scene.hierarchy.ids.entity(index).is_cosmetic());
        let mut all =
            simulated.map(|(_, bindings)| bindings).chain(self.resource()).flat_map(|b| &b.list);
        all.any(|bound| bound.binding.chain.iter().any(Action::has_closure))
    }
}
