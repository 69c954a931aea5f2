//! The drawn transforms and graphics of entities.

use glam::Affine3A;
use smallvec::SmallVec;

use super::rig::DrawnRig;
use crate::{
    base::{
        graphics::Graphic,
        id::{Entity, PageMask, bits},
        math::lanes::LANES,
    },
    ecs::component::{Column, Component, PresencePage},
    tree::hierarchy::Hierarchy,
    world::{World, identity::WorldId},
};

/// Up to 1,024 components of one type, of entities with neighbouring ids: a unit to cache or to
/// hand to a job.
pub struct Chunk<'w, T> {
    index: usize,
    revision: u64,
    places: &'w PresencePage,
    column: &'w Column<T>,
    hierarchy: &'w Hierarchy,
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
        self.places.holders().count()
    }

    /// Whether it has lost all of its components.
    pub fn is_empty(&self) -> bool {
        self.places.holders().is_empty()
    }

    /// Its entities and their components, in the order of their indices.
    pub fn iter(&self) -> impl Iterator<Item = (Entity, &'w T)> + use<'w, T> {
        let Chunk { index, places, column, hierarchy, .. } = *self;
        places
            .holders()
            .indices(index)
            .filter_map(|index| Some((hierarchy.entity(index), column.get(index)?)))
    }
}

/// The drawn transforms of up to 16 entities, laid out for SIMD: see [`Drawn::group`].
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
#[repr(C, align(64))]
pub struct DrawnGroup {
    /// The twelve floats of [`glam::Affine3A::to_cols_array`], each with a lane for each entity.
    pub floats: [[f32; LANES]; 12],
    /// A bit for each entity that may have changed. The others' lanes hold anything.
    pub changed: u16,
    /// A bit for each of those that lives and is visible.
    pub visible: u16,
    /// A bit for each of those that is a joint or hangs from one, and so can move with any pose.
    pub on_demand: u16,
}

/// A world as a renderer sees it. It is only a reference, so make one wherever it is needed.
///
/// A single entity's place and visibility are [`World::drawn_transform`] and [`World::is_drawn`].
#[derive(Clone, Copy, Debug)]
pub struct Drawn<'w> {
    world: &'w World,
}

impl<'w> Drawn<'w> {
    /// The view of `world`.
    #[inline(always)]
    pub fn of(world: &'w World) -> Self {
        Drawn { world }
    }

    /// Which world this is. A cache must start anew when it is given another.
    pub fn world_id(self) -> &'w WorldId {
        self.world.id()
    }

    /// All components of one type, in chunks that tell when they change. A chunk that has appeared
    /// is listed from then on, even when empty.
    pub fn chunks<T: Component>(self) -> impl Iterator<Item = Chunk<'w, T>> {
        let (hierarchy, components) = (&self.world.scene.hierarchy, &self.world.components);
        // Until the next propagation nobody knows which chunks an inherited look concerns, so all differ.
        let unsent = self.world.unsent_redraws();
        components.column::<T>().into_iter().flat_map(move |column| {
            (0..column.values.page_count()).filter_map(move |index| {
                let revision = column.values.page_revision(index) ^ unsent.reverse_bits();
                Some(Chunk {
                    index,
                    revision,
                    places: column.presence.page(index)?,
                    column,
                    hierarchy,
                })
            })
        })
    }

    /// Fills `out` with the drawn transform and visibility of up to 16 `entities`.
    ///
    /// It skips those whose bit in `wanted` is clear and, if `since` is a [revision](Drawn::revision),
    /// those that have not changed since. It is several times quicker for entities that were spawned
    /// together.
    #[inline]
    pub fn group(self, entities: &[Entity], wanted: u16, since: Option<u64>, out: &mut DrawnGroup) {
        let (world, hierarchy) = (self.world, &self.world.scene.hierarchy);
        (out.changed, out.visible, out.on_demand) = (0, 0, 0);
        if wanted == u16::MAX
            && world.is_propagated()
            && let Some(entities) = entities.first_chunk()
            && let Some((first, moved_at)) = hierarchy.drawn_run(entities)
        {
            if since.is_none_or(|since| moved_at > since) {
                hierarchy.copy_run(first, &mut out.floats);
                (out.changed, out.visible) =
                    (u16::MAX, hierarchy.visible_from(entities[0].index()));
            }
            return;
        }
        for lane in bits(wanted.into()).map(|lane| lane % LANES) {
            let Some(&entity) = entities.get(lane) else { return };
            if since.is_none_or(|since| self.changed_since(entity, since)) {
                out.changed |= 1 << lane;
                if let Some(matrix) = world.drawn_transform(entity) {
                    out.visible |= u16::from(world.is_drawn(entity)) << lane;
                    out.on_demand |= u16::from(hierarchy.is_on_demand(entity.index())) << lane;
                    out.floats
                        .iter_mut()
                        .zip(matrix.to_cols_array())
                        .for_each(|(row, float)| row[lane] = float);
                }
            }
        }
    }

    /// A number that stays the same as long as no drawn transform or visibility changes.
    pub fn revision(self) -> u64 {
        let is_posing =
            !self.world.is_propagated() || self.world.pose_reader().samples_between_steps();
        self.world.scene.hierarchy.drawn_revision(is_posing)
    }

    /// Whether an entity's drawn transform or visibility may have changed since
    /// [`Drawn::revision`] gave `revision`.
    #[inline]
    pub fn changed_since(self, entity: Entity, revision: u64) -> bool {
        !self.world.is_propagated()
            || self.world.scene.hierarchy.drawn_changed_since(entity, revision)
    }

    /// A number that stays the same as long as a rig's [reach](World::rig_reach) holds. It is known
    /// only while nothing has changed since [`World::propagate`], and not for every rig.
    #[inline]
    pub fn rig_revision(self, root: Entity) -> Option<u64> {
        self.world.rig_revision(root)
    }

    /// The nanoseconds on the clocks of the simulated and of the cosmetic playbacks, as they are drawn.
    pub fn clocks(self) -> [i64; 2] {
        self.world.pose_reader().drawn_poses().clocks
    }

    /// The nanoseconds by which cosmetic things, such as particles, have advanced. It stops in a pause, and never goes back.
    pub fn cosmetic_time(self) -> i64 {
        self.world.scene.animation.cosmetic_time
    }

    /// [`World::morph_weights`] at the drawn [clocks](Drawn::clocks).
    pub fn morph_weights(self, entity: Entity, out: &mut Vec<f32>) {
        self.world.morph_weights_in(self.world.pose_reader().drawn_poses(), entity, out);
    }

    /// The rig that has this root.
    #[inline]
    pub fn rig(self, root: Entity) -> Option<DrawnRig<'w>> {
        DrawnRig::new(self.world, root)
    }

    /// Starts loading the rigs at the first of these places of a page of ids, which are about to be read.
    pub fn request_rigs(self, page: usize, roots: &PageMask) {
        let (hierarchy, animation) = (&self.world.scene.hierarchy, &self.world.scene.animation);
        let mut indices = SmallVec::<[u32; 64]>::new();
        indices.extend(roots.indices(page).take(indices.inline_size()));
        animation.request_playbacks(&indices);
        let firsts =
            indices.iter().filter_map(|&root| Some(animation.rigs.get(root)?.shared?.0.index()));
        hierarchy.instances().request(firsts);
    }

    /// The places in a page of ids that have a graphic which no rig [holds](DrawnRig::graphics).
    pub fn unheld_graphics(self, page: usize) -> PageMask {
        let (world, column) = (self.world, self.world.components.column::<Graphic>());
        let mut unheld = column.map_or(PageMask::EMPTY, |column| *column.presence.holders(page));
        let Some(shared) = world.scene.hierarchy.instances().page(page) else { return unheld };
        let occupancy = &shared.occupancy;
        for (instance, first) in occupancy.instances.iter().zip(occupancy.firsts(page)) {
            let root = world.entity_at(instance.root).filter(|_| instance.is_in_use());
            if let Some(rig) = root.and_then(|root| self.rig(root)) {
                unheld = unheld.without(&rig.held_places(first));
            }
        }
        unheld
    }

    /// Whether the joints of a rig are posed only when they are read. [`World::rig_pose`] is then far
    /// quicker than reading them one by one.
    #[inline]
    pub fn is_posed_on_demand(self, root: Entity) -> bool {
        let nodes = self.world.scene.animation.nodes(&self.world.scene.hierarchy, root.index());
        self.world.contains(root)
            && nodes
                .get(1)
                .is_some_and(|it| self.world.scene.hierarchy.links().is_shared(it.index()))
    }

    /// For an entity that hangs beneath such a joint, as a sword does: that joint, and the entity's drawn
    /// transform relative to it. This poses nothing. A change of the joint revises the entity's [`Chunk`].
    pub fn attachment(self, entity: Entity) -> Option<(Entity, Affine3A)> {
        let (world, hierarchy) = (self.world, &self.world.scene.hierarchy);
        let (index, fraction) = (world.index(entity)?, world.time.drawn_fraction());
        let joint = hierarchy.entity(hierarchy.attached_to(index)?);
        Some((joint, hierarchy.interpolated_in_storage(index, fraction, &world.poses())))
    }

    /// What to draw for an entity that has this `graphic`: the same, under its own and its ancestors'
    /// [appearances](crate::Appearance) and [tints](World::set_local_tint). A change of any revises its [`Chunk`].
    #[inline]
    pub fn graphic(self, entity: Entity, graphic: &Graphic) -> Graphic {
        self.world.drawn_graphic(entity, graphic)
    }

    /// Whether [`Drawn::graphic`] may change any graphic. If not, it need not be asked.
    pub fn has_inherited_looks(self) -> bool {
        self.world.has_inherited_looks()
    }
}
