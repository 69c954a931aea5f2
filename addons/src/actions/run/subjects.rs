//! Turns the names in bindings into entities and properties, and remembers what it can.

use std::{collections::HashMap, sync::Arc};

use super::{ActionError, names::NameIndex};
use tierra_core::{Entity, Property, World};

use crate::actions::data::{Firing, Subject};

#[derive(Default)]
pub(super) struct Lookups {
    names: NameIndex,
    properties: HashMap<Arc<str>, Property>,
}

pub(super) fn with_lookups<R>(
    world: &mut World,
    work: impl FnOnce(&mut World, &mut Lookups) -> R,
) -> R {
    let work = |world: &mut World, lookups: &mut Lookups| {
        lookups.names.refresh(world);
        work(world, lookups)
    };
    world.with_resource(work).expect("no user code runs meanwhile")
}

impl Lookups {
    pub fn property(&mut self, world: &World, path: &Arc<str>) -> Result<&Property, ActionError> {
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
            _ => self
                .fixed(world, subject, firing.owner.entity(), !world.time().is_in_step())
                .map(Some),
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
        let [simulated, cosmetic] = self.names.holders(world, name);
        let holders = if sees_cosmetic && simulated.count == 0 { cosmetic } else { simulated };
        match holders.count {
            0 => Ok(None),
            1 => Ok(world.entity_at(holders.indices)),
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
