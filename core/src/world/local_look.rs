//! How simulated entities look to this machine's player alone. None of it is simulation state.

use super::World;
use crate::{
    base::{graphics::Color, id::Entity},
    ecs::component::Component,
    tree::hierarchy::EntityError,
};

pub(crate) struct LocalTint(pub Color);

impl Component for LocalTint {}

impl World {
    /// Shows or hides an entity and everything beneath it on this machine only, as in the fog of
    /// war. Drawing and the pointer obey it; snapshots, checksums and
    /// [`is_visible`](crate::Scene::is_visible) do not know of it.
    ///
    /// ```
    /// use tierra_core::{Transform, World};
    ///
    /// let mut world = World::new();
    /// let scout = world.spawn(Transform::IDENTITY)?;
    /// let checksum = world.checksum()?;
    /// world.set_locally_visible(scout, false)?;
    /// assert!(!world.is_drawn(scout) && world.checksum()? == checksum);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn set_locally_visible(
        &mut self,
        entity: Entity,
        visible: bool,
    ) -> Result<(), EntityError> {
        let index = self.scene.hierarchy.index(entity)?;
        self.scene.hierarchy.set_hidden_locally(index, !visible);
        Ok(())
    }

    /// Whether an entity is [visible](crate::Scene::is_visible), and
    /// [locally](World::set_locally_visible) so. A step of lockstep is told only the first.
    #[inline]
    pub fn is_drawn(&self, entity: Entity) -> bool {
        match self.scene.omits_cosmetic {
            true => self.is_visible(entity),
            false => self.index(entity).is_some_and(|index| self.scene.hierarchy.is_drawn(index)),
        }
    }

    /// Multiplies by `tint`, on this machine only, the colours of an entity and of everything
    /// beneath it, as to highlight the unit under the pointer. [`Color::WHITE`] undoes it.
    /// Snapshots and checksums do not know of it.
    pub fn set_local_tint(&mut self, entity: Entity, tint: Color) -> Result<(), EntityError> {
        let top = self.scene.hierarchy.index(entity)?;
        if !tint.to_array().iter().all(|part| part.is_finite()) {
            return Err(EntityError::TintNotFinite(entity));
        }
        let tints = self.components.column_mut::<LocalTint>();
        if tints.get(top).map_or(Color::WHITE, |old| old.0) != tint {
            match tint == Color::WHITE {
                true => tints.remove(top),
                false => tints.insert(top, LocalTint(tint)),
            };
            self.redraw_beneath(top);
            self.send_redraws();
        }
        Ok(())
    }
}
