use crate::{
    base::id::{Entity, PageMask},
    ecs::component::{Column, Component},
    world::{World, scene::Scene},
};

/// All components of one type, by entity index, for caches that follow a
/// [`ChangeReader`](super::ChangeReader). Unlike a query, it has the cosmetic entities even in a step.
pub struct Components<'w, T> {
    scene: &'w Scene,
    column: Option<&'w Column<T>>,
}

impl<T> Clone for Components<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Components<'_, T> {}

impl<'w, T: Component> Components<'w, T> {
    /// Those of `world`.
    #[inline]
    pub fn of(world: &'w World) -> Self {
        Components { scene: world, column: world.components.column() }
    }

    /// Whether no entity has one.
    #[inline]
    pub fn is_empty(self) -> bool {
        self.column.is_none_or(Column::is_empty)
    }

    /// The component of the entity with this index.
    #[inline(always)]
    pub fn get(self, index: u32) -> Option<&'w T> {
        self.column?.get(index)
    }

    /// [`Components::get`], with that entity.
    #[inline(always)]
    pub fn get_with_entity(self, index: u32) -> Option<(Entity, &'w T)> {
        let component = self.get(index)?;
        Some((self.scene.entity_at(index)?, component))
    }

    /// Every entity that has one, in the order of their indices.
    pub fn iter(self) -> impl Iterator<Item = (Entity, &'w T)> {
        let indices = self.pages().flat_map(|(page, mask)| mask.indices(page));
        indices.filter_map(move |index| self.get_with_entity(index))
    }

    /// Which indices of a page have one.
    pub fn page(self, page: usize) -> &'w PageMask {
        self.column.map_or(&PageMask::EMPTY, |column| column.presence.holders(page))
    }

    /// [`Components::page`] for each page that has had any.
    pub fn pages(self) -> impl Iterator<Item = (usize, PageMask)> {
        self.column.into_iter().flat_map(|column| column.presence.all_holders())
    }

    /// A number that differs whenever one may have been added, removed or written.
    pub fn revision(self) -> u64 {
        self.column.map_or(0, |column| column.values.revision)
    }
}
