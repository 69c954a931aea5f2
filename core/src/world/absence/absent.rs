//! Tells whether an entity that was removed is back. After a rollback, its id may have gone to
//! something else.

use std::{any::TypeId, sync::Arc};

use crate::{base::id::Entity, ecs::component::Components, world::scene::Scene};

/// Why an entity is gone.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Cause {
    Despawn,
    /// A restore went back to before its spawn.
    Restore,
}

/// A simulated entity that is gone.
#[derive(Clone)]
pub(super) struct Absent {
    pub entity: Entity,
    /// See [`Living::witness`].
    pub witness: Entity,
    signature: Signature,
    cause: Cause,
}

/// An entity's name and types of component: all that the engine knows of what kind of thing it is.
#[derive(Clone, PartialEq, Eq)]
pub(super) struct Signature {
    name: Option<Arc<str>>,
    /// A bit for each type of saved component that it has. With many types, some share a bit.
    components: u128,
}

impl Signature {
    /// Whether one could be the other, having gained some components.
    fn resembles(&self, other: &Signature) -> bool {
        let (own, others) = (self.components, other.components);
        let is_nested = own & others == own || own & others == others;
        self.name == other.name && is_nested && (own == 0) == (others == 0)
    }
}

/// The entities that live now, with their components.
#[derive(Clone, Copy)]
pub(super) struct Living<'a> {
    pub scene: &'a Scene,
    pub components: &'a Components,
    /// The component types that are left out of snapshots.
    pub unsaved: &'a [TypeId],
}

impl Living<'_> {
    pub fn signature(self, entity: Entity) -> Signature {
        let columns = (0..).zip(self.components.iter());
        let held = columns.filter(|(_, (key, column))| {
            column.presence().holds(entity.index()) && !self.unsaved.contains(key)
        });
        Signature {
            name: self.scene.names.get(entity.index()).map(|name| name.0.clone()),
            components: held.fold(0, |bits, (position, _)| bits | 1u128.rotate_left(position)),
        }
    }

    /// The entity that a snapshot's record lists if the snapshot may hold `entity`. For a shared node, that
    /// is its rig's root.
    pub fn witness(self, entity: Entity) -> Entity {
        let is_shared = self.scene.hierarchy.links().is_shared(entity.index());
        self.scene.place_in_rig(entity).filter(|_| is_shared).map_or(entity, |(root, _)| root)
    }

    /// What to remember of an entity that is about to be removed.
    pub fn about_to_lose(self, entity: Entity, cause: Cause) -> Absent {
        Absent { entity, witness: self.witness(entity), signature: self.signature(entity), cause }
    }

    /// Whether `absent` lives again: revived by a restore, or spawned again as the same kind of thing.
    pub fn includes(self, absent: &Absent, by_restore: bool) -> bool {
        let is_revived = by_restore && absent.cause == Cause::Despawn;
        self.scene.contains(absent.entity)
            && (is_revived || absent.signature.resembles(&self.signature(absent.entity)))
    }

    pub fn has_unsaved_components(self, index: u32) -> bool {
        let mut columns = self.unsaved.iter().filter_map(|&key| self.components.get(key));
        columns.any(|column| column.presence().owns(index))
    }
}
