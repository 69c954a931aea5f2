//! What a renderer reads, all through `&World`.

use std::sync::Arc;

use glam::Affine3A;

use super::World;
use crate::{
    component::Component,
    hierarchy::EntityError,
    id::{Entity, Ids, Mask, bits},
    math::lanes::LANES,
    storage::Address,
};

/// Up to 1,024 components of one type, of entities with neighbouring ids: a unit to cache or to
/// hand to a job.
pub struct Chunk<'w, T> {
    index: usize,
    revision: u64,
    mask: &'w Mask,
    values: &'w [T],
    ids: &'w Ids<Address>,
}

impl<'w, T> Chunk<'w, T> {
    /// Which chunk this is. An entity stays in one for life.
    pub fn index(&self) -> usize {
        self.index
    }

    /// A number that differs whenever a component in this chunk was added, removed or written.
    pub fn revision(&self) -> u64 {
        self.revision
    }

    /// How many components it has.
    pub fn len(&self) -> usize {
        self.values.len()
    }

    /// Whether it has lost all of its components.
    pub fn is_empty(&self) -> bool {
        self.values.is_empty()
    }

    /// Its entities and their components, in the order of their indices.
    pub fn iter(&self) -> impl Iterator<Item = (Entity, &'w T)> + use<'w, T> {
        let ids = self.ids;
        self.mask.indices(self.index).map(|index| ids.entity(index)).zip(self.values)
    }
}

/// The drawn transforms of up to 16 entities, laid out for SIMD: see [`World::drawn_group`].
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
#[repr(C, align(64))]
pub struct DrawnGroup {
    /// The twelve floats of [`Affine3A::to_cols_array`], each with a lane for each entity.
    pub floats: [[f32; LANES]; 12],
    /// A bit for each entity that may have changed. The others' lanes hold anything.
    pub changed: u16,
    /// A bit for each of those that lives and is visible.
    pub visible: u16,
}

/// Tells one world from another, for caches: revisions compare only within a world.
#[derive(Clone, Debug)]
pub struct WorldId(Arc<()>);

impl WorldId {
    pub(super) fn new() -> Self {
        WorldId(Arc::new(()))
    }
}

impl PartialEq for WorldId {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Eq for WorldId {}

impl World {
    /// What no other world has.
    pub fn id(&self) -> &WorldId {
        &self.id
    }

    /// All components of one type, in chunks that tell when they change. A chunk that has appeared
    /// is listed from then on, even when empty.
    pub fn chunks<T: Component>(&self) -> impl Iterator<Item = Chunk<'_, T>> {
        let ids = &self.scene.hierarchy.ids;
        self.components.column::<T>().into_iter().flat_map(move |column| {
            column.values.pages.iter().enumerate().filter_map(move |(index, page)| {
                let mask = &column.presence.page(index)?.mask;
                Some(Chunk { index, revision: page.revision, mask, values: &page.values, ids })
            })
        })
    }

    /// Where to draw an entity: its world transform, or, with
    /// [interpolation](crate::Timing::interpolated), where it is between the last two steps.
    #[inline]
    pub fn drawn_transform(&self, entity: Entity) -> Option<Affine3A> {
        let hierarchy = &self.scene.hierarchy;
        if !hierarchy.store.keeps_previous() {
            return self.world_transform(entity).ok();
        }
        Some(hierarchy.interpolated(
            self.index(entity)?,
            self.time.drawn_fraction(),
            &self.drawn_poses(),
        ))
    }

    /// [`World::drawn_transform`] and visibility for those of the first 16 `entities` that are
    /// `wanted`, by its bits, and have [changed](World::drawn_changed_since) `since`, if that is
    /// given. It is several times quicker for entities that were spawned together.
    #[inline]
    pub fn drawn_group(
        &self,
        entities: &[Entity],
        wanted: u16,
        since: Option<u64>,
        out: &mut DrawnGroup,
    ) {
        let hierarchy = &self.scene.hierarchy;
        (out.changed, out.visible) = (0, 0);
        if wanted == u16::MAX
            && self.is_propagated()
            && let Some(entities) = entities.first_chunk()
            && let Some(first) = hierarchy.ids.get(entities[0])
            && hierarchy.are_in_a_row(entities, first)
            && let Some(stamp) = hierarchy.store.plain_run(first)
        {
            if since.is_none_or(|since| stamp > since) {
                hierarchy.store.copy_run(first, &mut out.floats);
                (out.changed, out.visible) =
                    (u16::MAX, hierarchy.visible_from(entities[0].index()));
            }
            return;
        }
        for lane in bits(wanted.into()).map(|lane| lane % LANES) {
            let Some(&entity) = entities.get(lane) else { return };
            if since.is_none_or(|since| self.drawn_changed_since(entity, since)) {
                out.changed |= 1 << lane;
                if let Some(matrix) = self.drawn_transform(entity).filter(|_| self.is_drawn(entity))
                {
                    out.visible |= 1 << lane;
                    out.floats
                        .iter_mut()
                        .zip(matrix.to_cols_array())
                        .for_each(|(row, float)| row[lane] = float);
                }
            }
        }
    }

    /// A number that stays the same as long as no drawn transform or visibility changes.
    pub fn drawn_revision(&self) -> u64 {
        let store = &self.scene.hierarchy.store;
        match self.is_propagated() && !store.any_in_motion() && !self.draws_poses_between_steps() {
            true => store.revision(),
            false => store.new_revision(),
        }
    }

    /// Whether an entity's drawn transform or visibility may have changed since
    /// [`World::drawn_revision`] gave `revision`.
    #[inline]
    pub fn drawn_changed_since(&self, entity: Entity, revision: u64) -> bool {
        let store = &self.scene.hierarchy.store;
        let Ok(address) = self.scene.hierarchy.address(entity) else { return true };
        !self.is_propagated()
            || store.stamp(address) > revision
            || store.in_motion(address)
            || store.is_dormant(address)
    }

    /// Has an entity and all beneath it drawn where this step leaves them, not on the way there.
    /// They still ride on a parent that moves.
    pub fn teleport(&mut self, entity: Entity) -> Result<(), EntityError> {
        let index = self.scene.hierarchy.index(entity)?;
        self.scene.hierarchy.snap(index);
        Ok(())
    }
}
