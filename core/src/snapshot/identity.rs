//! What a restore or a load does with all that no snapshot holds: cosmetic children, unsaved components
//! and local looks. They stay only where an id is known to mean the same entity as before.

use super::{Snapshot, SnapshotError, capture::is_simulated};
use crate::{
    base::{
        graphics::{Graphic, Shape},
        id::{Entity, IdSet},
    },
    tree::hierarchy::Name,
    world::{Hook, Kinship, World},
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

    fn matches(&self, other: &Identity) -> bool {
        self.name == other.name && (self.name.is_some() || self.shape.is_some() && self == other)
    }
}

impl World {
    pub(super) fn note_saved(&mut self, file: &[u8]) {
        let serial = self.absences.snapshots.add_file();
        self.tracking.get_or_insert_default().known_files.add(file, serial);
    }

    /// Restores the `state` that was read from `file`.
    pub(super) fn restore_loaded(
        &mut self,
        state: &Snapshot,
        file: &[u8],
    ) -> Result<(), SnapshotError> {
        let serial = self.tracking.get_or_insert_default().known_files.serial_of(file);
        let kinship =
            serial.map_or(Kinship::Unrelated, |serial| self.absences.branches.kinship(serial));
        self.restore_related(state, serial.unwrap_or(0), kinship)?;
        self.start_anew();
        self.note_saved(file);
        Ok(())
    }

    /// Restores `state`, which has this serial and stands so to the present.
    pub(super) fn restore_related(
        &mut self,
        state: &Snapshot,
        serial: u64,
        kinship: Kinship,
    ) -> Result<(), SnapshotError> {
        let registry = self.registry_to_restore(state)?;
        if kinship == Kinship::Unrelated {
            self.forget_absences();
        }
        let mut doubtful = match kinship {
            Kinship::Ancestor => Vec::new(),
            _ => self.holders_of_attachments(),
        };
        doubtful
            .retain(|&e| kinship == Kinship::Unrelated || self.absences.branches.is_ambiguous(e));
        let before: Vec<_> = doubtful.into_iter().map(|e| (e, Identity::of(self, e))).collect();
        self.restore_state(state, &registry);

        let is_another = |(entity, was): &&(Entity, Identity)| {
            self.contains(*entity) && !was.matches(&Identity::of(self, *entity))
        };
        let others = before.iter().filter(is_another).map(|(entity, _)| entity.index());
        let mut others: IdSet = others.collect();
        if !others.is_untouched() {
            others.sort();
            self.remove_attachments(&others);
        }
        if kinship == Kinship::Unrelated {
            self.forget_absences();
        }
        let next_serial = self.absences.snapshots.next_serial();
        self.absences.branches.add_restore(next_serial, serial, kinship);
        self.run_hooks(Hook::AfterRestore);
        Ok(())
    }

    fn holders_of_attachments(&self) -> Vec<Entity> {
        let hierarchy = &self.scene.hierarchy;
        let unsaved = || self.absences.unsaved.iter().filter_map(|&key| self.components.get(key));
        let pages = hierarchy.alive_pages().filter(|&(page, _)| is_simulated(page));
        let holders = pages.flat_map(|(page, alive)| alive.indices(page)).filter(|&index| {
            hierarchy.links().cosmetic_children(index).next().is_some()
                || hierarchy.is_hidden_locally(index)
                || unsaved().any(|column| column.presence().owns(index))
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
            self.redraw_beneath(index);
        }
    }
}
