//! Turns the names in bindings into entities and properties, and remembers what it can.

use std::{collections::HashMap, sync::Arc};

use super::ActionError;
use crate::{
    binding::{Firing, Subject},
    id::Entity,
    registry::{Property, Registry},
    world::World,
};

#[derive(Default)]
pub(super) struct Lookups {
    /// The first two simulated and cosmetic entities of each name, as of this revision of names.
    named: HashMap<Arc<str>, [[Option<Entity>; 2]; 2]>,
    names: u64,
    properties: HashMap<Arc<str>, Property>,
    registry: Option<Arc<Registry>>,
}

impl Lookups {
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
        let names = &world.scene.names;
        if std::mem::replace(&mut self.names, names.values.revision) != self.names {
            self.named.clear();
        }
        let found = self.named.entry(name.clone()).or_insert_with(|| {
            let mut found = [[None; 2]; 2];
            for (index, _) in names.iter().filter(|(_, other)| other.0 == *name) {
                let entity = world.scene.hierarchy.ids.entity(index);
                let pair = &mut found[usize::from(entity.is_cosmetic())];
                pair[usize::from(pair[0].is_some())] = Some(entity);
            }
            found
        });
        match found[usize::from(sees_cosmetic && found[0][0].is_none())] {
            [only, None] => Ok(only),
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
