//! What a load does with all that no file holds: cosmetic children, unsaved components and local looks.
//!
//! An id in a file may have been a different entity's. Those things stay only where it is known to be
//! the same one.

use super::{Snapshot, SnapshotError, capture::is_simulated};
use crate::{
    graphics::{Graphic, Shape},
    hierarchy::Name,
    id::{Entity, IdSet},
    world::World,
};

/// What tells an entity from another that has had its id.
#[derive(PartialEq)]
struct Identity {
    name: Option<std::sync::Arc<str>>,
    shape: Option<Shape>,
}

impl Identity {
    fn of(world: &World, entity: Entity) -> Self {
        let name = world.scene.names.get(entity.index()).map(|Name(name)| name.clone());
        Identity { name, shape: world.get::<Graphic>(entity).map(|graphic| graphic.shape) }
    }

    /// In a file of the same game, an id is trusted unless names contradict it.
    fn matches(&self, other: &Identity, is_known_file: bool) -> bool {
        match (&self.name, &other.name) {
            (Some(name), Some(other)) => name == other,
            _ => is_known_file || self == other && self.shape.is_some(),
        }
    }
}

impl World {
    pub(super) fn note_saved(&mut self, file: &[u8]) {
        self.tracking.get_or_insert_default().known_files.add(file);
    }

    /// Restores the `state` that was read from `file`.
    pub(super) fn restore_loaded(
        &mut self,
        state: &Snapshot,
        file: &[u8],
    ) -> Result<(), SnapshotError> {
        self.checked_registry()?;
        let is_known = self.tracking.get_or_insert_default().known_files.contains(file);
        if !is_known {
            self.forget_absences();
        }
        let holders = self.holders_of_attachments();
        let before: Vec<_> = holders.into_iter().map(|e| (e, Identity::of(self, e))).collect();
        self.restore(state)?;

        let is_another = |(entity, was): &&(Entity, Identity)| {
            self.contains(*entity) && !was.matches(&Identity::of(self, *entity), is_known)
        };
        let others = before.iter().filter(is_another).map(|(entity, _)| entity.index());
        let mut others: IdSet = others.collect();
        others.sort();
        self.remove_attachments(&others);
        self.start_anew();
        if !is_known {
            self.forget_absences();
            self.tracking.get_or_insert_default().known_files.clear();
        }
        self.note_saved(file);
        Ok(())
    }

    fn holders_of_attachments(&self) -> Vec<Entity> {
        let hierarchy = &self.scene.hierarchy;
        let unsaved = || self.absences.unsaved.iter().filter_map(|&key| self.components.get(key));
        let pages = hierarchy.ids().alive_pages().filter(|&(page, _)| is_simulated(page));
        let holders = pages.flat_map(|(page, alive)| alive.indices(page)).filter(|&index| {
            hierarchy.links().cosmetic_children(index).next().is_some()
                || hierarchy.is_hidden_locally(index)
                || unsaved().any(|column| column.presence().locate(index).is_some())
        });
        holders.map(|index| hierarchy.entity(index)).collect()
    }

    fn remove_attachments(&mut self, holders: &IdSet) {
        self.remove_cosmetic_children(holders);
        for &key in &self.absences.unsaved {
            if let Some(column) = self.components.get_mut(key) {
                column.remove_all(holders, &self.pool);
            }
        }
        for index in holders.iter() {
            self.scene.hierarchy.set_hidden_locally(index, false);
            self.components.column_mut::<Graphic>().revise_page_of(index);
        }
    }
}
