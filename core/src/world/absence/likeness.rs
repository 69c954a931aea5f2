use std::sync::Arc;

use crate::{id::Entity, world::World};

/// What kind of thing an entity is, as far as the engine can tell.
#[derive(Clone, PartialEq, Eq)]
pub(super) struct Likeness {
    name: Option<Arc<str>>,
    /// A bit for each type of saved component that it has. With many types, some share a bit.
    components: u128,
}

impl Likeness {
    pub fn of(world: &World, entity: Entity) -> Self {
        let columns = (0..).zip(world.components.iter());
        let held = columns.filter(|(_, (key, column))| {
            column.presence().locate(entity.index()).is_some()
                && !world.absences.unsaved.contains(key)
        });
        Likeness {
            name: world.scene.names.get(entity.index()).map(|name| name.0.clone()),
            components: held.fold(0, |bits, (position, _)| bits | 1u128.rotate_left(position)),
        }
    }

    /// Whether one could be the other, having gained some components.
    pub fn resembles(&self, other: &Likeness) -> bool {
        let (own, others) = (self.components, other.components);
        let is_nested = own & others == own || own & others == others;
        self.name == other.name && is_nested && (own == 0) == (others == 0)
    }
}
