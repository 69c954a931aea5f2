//! Turns the names in bindings into entities and properties, and remembers what it can.

use std::{collections::HashMap, sync::Arc};

use super::{ActionError, names::NameIndex};
use crate::{
    binding::{Firing, Subject},
    id::{Entity, Kind},
    registry::{Property, Registry},
    world::World,
};

#[derive(Default)]
pub(super) struct Lookups {
    names: NameIndex,
    properties: HashMap<Arc<str>, Property>,
    registry: Option<Arc<Registry>>,
}

impl Lookups {
    /// Catches up with the names that were given or lost.
    pub fn refresh(&mut self, world: &mut World) {
        self.names.refresh(&mut world.scene.names);
    }

    pub fn property(&mut self, world: &World, path: &Arc<str>) -> Result<&Property, ActionError> {
        if !self.registry.as_ref().is_some_and(|seen| Arc::ptr_eq(seen, world.registry())) {
            self.registry = Some(world.registry().clone());
            self.properties.clear();
        }
        if !self.properties.contains_key(path) {
            self.properties.insert(path.clone(), world.property(path)?);
        }
        Ok(&self.properties[path])
    }

    /// `None` only for the owner or source of the scene's bindings.
    pub fn subject(
        &mut self,
        world: &World,
        subject: &Subject,
        firing: &Firing,
    ) -> Result<Option<Entity>, ActionError> {
        match subject {
            Subject::Owner => Ok(firing.owner.entity()),
            Subject::Source => Ok(firing.source),
            Subject::Other if firing.other.is_some() => Ok(firing.other),
            _ => self.fixed(world, subject, firing.owner.entity(), !world.time.in_step).map(Some),
        }
    }

    /// A subject that depends on no firing.
    pub fn fixed(
        &mut self,
        world: &World,
        subject: &Subject,
        owner: Option<Entity>,
        sees_cosmetic: bool,
    ) -> Result<Entity, ActionError> {
        let found = match subject {
            Subject::Owner | Subject::Source => owner,
            Subject::Other => None,
            Subject::Entity(entity) => Some(*entity),
            Subject::Named(name) => self.named(world, name, sees_cosmetic)?,
            Subject::Path(path) => owner.and_then(|owner| follow(world, owner, path)),
        };
        let seen = found.filter(|entity| sees_cosmetic || !entity.is_cosmetic());
        seen.ok_or_else(|| ActionError::NoSubject(subject.clone()))
    }

    /// A simulated entity goes before cosmetic ones, so that those cannot change what a name means.
    fn named(
        &mut self,
        world: &World,
        name: &Arc<str>,
        sees_cosmetic: bool,
    ) -> Result<Option<Entity>, ActionError> {
        let [simulated, cosmetic] = [Kind::Simulated, Kind::Cosmetic]
            .map(|kind| self.names.holders(&world.scene.names, name, kind));
        let holders = if sees_cosmetic && simulated.count == 0 { cosmetic } else { simulated };
        match holders.count {
            0 => Ok(None),
            1 => Ok(Some(world.scene.hierarchy.ids.entity(holders.indices))),
            _ => Err(ActionError::AmbiguousName(name.clone())),
        }
    }
}

fn follow(world: &World, from: Entity, path: &str) -> Option<Entity> {
    path.split('/').try_fold(from, |at, name| match name {
        ".." => world.parent(at),
        name => world.find(at, name),
    })
}
