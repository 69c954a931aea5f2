//! How simulated entities look to this machine's player alone, which is no simulation state, and how
//! renderers hear of looks that come from an ancestor.

use smallvec::SmallVec;

use super::World;
use crate::{
    base::{
        graphics::{Appearance, Color, Graphic},
        id::{Audience, Entity, IdSet},
    },
    ecs::component::{AnyColumn, Column, Component},
    tree::hierarchy::EntityError,
};

pub(crate) struct LocalTint(pub Color);

impl Component for LocalTint {}

/// The world's place in the journal of [`Appearance`]s.
#[derive(Default)]
pub(super) struct Appearances {
    reader: Option<usize>,
    /// The revision of their column when it last looked.
    pub seen: u64,
    changed: IdSet,
}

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
        }
        Ok(())
    }

    /// An entity's `graphic` under its own and its ancestors' [`Appearance`]s. Unlike
    /// [`Drawn::graphic`](crate::drawing::Drawn::graphic), it depends on simulation state alone.
    #[inline]
    pub fn apparent_graphic(&self, entity: Entity, graphic: &Graphic) -> Graphic {
        let (mut apparent, all) = (*graphic, self.components.column::<Appearance>());
        if let Some(all) = all.filter(|all| !all.is_empty() && self.contains(entity)) {
            let lineage = self.scene.hierarchy.links().lineage(entity.index());
            lineage.filter_map(|node| all.get(node)).for_each(|it| it.apply(&mut apparent));
        }
        apparent
    }

    /// Tells renderers, mirrors and readers of graphics that those in the subtree of `top` may be drawn otherwise.
    pub(crate) fn redraw_beneath(&mut self, top: u32) {
        let graphics = self.components.column_mut::<Graphic>();
        self.scene.hierarchy.links().subtree(top).for_each(|node| graphics.redraw(node));
    }

    /// Tells renderers, mirrors and readers of graphics about the [`Appearance`]s that have changed, and
    /// about the entities that hang from other joints than before.
    pub(crate) fn follow_appearances(&mut self) {
        let mut changed = std::mem::take(&mut self.appearances.changed);
        changed.clear();
        self.scene.hierarchy.take_reattached(&mut changed);
        changed.iter().for_each(|node| self.components.column_mut::<Graphic>().redraw(node));
        if self
            .components
            .column::<Appearance>()
            .is_some_and(|it| it.values.revision != self.appearances.seen)
        {
            let column = self.components.column_mut::<Appearance>();
            let reader =
                *self.appearances.reader.get_or_insert_with(|| column.add_reader(Audience::Frame));
            column.journal().take(reader, &mut changed);
            self.appearances.seen = column.values.revision;
            for top in changed.iter() {
                if self.scene.hierarchy.is_alive(top) {
                    self.redraw_beneath(top);
                }
            }
        }
        self.appearances.changed = changed;
    }

    /// Whether any graphic may be drawn otherwise than it says, on account of its entity or an ancestor.
    #[inline]
    pub(super) fn has_inherited_looks(&self) -> bool {
        self.components.column::<LocalTint>().is_some_and(|tints| !tints.is_empty())
            || self.components.column::<Appearance>().is_some_and(|all| !all.is_empty())
    }

    /// [`World::redraw_beneath`] for a subtree that has a new parent, from which it may get a look or a rig.
    #[inline]
    pub(super) fn redraw_relinked(&mut self, top: u32) {
        let is_skinned = |graphics: &Column<Graphic>| {
            let mut nodes = self.scene.hierarchy.links().subtree(top);
            nodes.any(|node| graphics.get(node).is_some_and(|graphic| graphic.skin.is_some()))
        };
        let may_change_rig = || self.components.column().is_some_and(is_skinned);
        if self.has_inherited_looks() || !self.scene.animation.rigs.is_empty() && may_change_rig() {
            self.redraw_beneath(top);
        }
    }

    /// [`World::redraw_relinked`] for the entities that a restore has given other parents.
    pub(crate) fn redraw_restored(&mut self) {
        while let Some(index) = self.scene.hierarchy.pop_relinked() {
            self.redraw_relinked(index);
        }
    }

    /// [`World::redraw_beneath`] for every tinted entity, around an edit of any links.
    pub(crate) fn redraw_tinted(&mut self) {
        let tints =
            self.components.column::<LocalTint>().into_iter().flat_map(|tints| tints.iter());
        let tops: SmallVec<[u32; 64]> = tints.map(|(index, _)| index).collect();
        tops.into_iter().for_each(|top| self.redraw_beneath(top));
    }
}
