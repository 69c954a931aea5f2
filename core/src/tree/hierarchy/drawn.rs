//! Where nodes are drawn between two steps. Nothing here feeds back into the simulation.

use glam::Affine3A;
use smallvec::SmallVec;
use tierra_jobs::Pool;

use super::{evaluate::JointPoser, interpolation::Interpolation, tree::Hierarchy};
use crate::{
    base::{
        id::{Entity, IdSet, split},
        math::{
            between::Span,
            lanes::LANES,
            trs::{self, Trs},
        },
    },
    tree::storage::{Address, Start},
};

impl Hierarchy {
    /// Whether the matrices of the step before the last are kept, to draw between the two.
    #[inline(always)]
    pub fn is_interpolating(&self) -> bool {
        self.store.keeps_previous()
    }

    /// A number that stays the same as long as no drawn matrix or visibility changes. `is_posing`
    /// says that joints are drawn in other poses than the last sweep saw.
    pub fn drawn_revision(&self, is_posing: bool) -> u64 {
        let is_moving = self.store.any_in_motion() || self.instances().any_in_motion();
        match self.is_dirty() || is_moving || is_posing {
            true => self.store.new_revision(),
            false => self.store.revision(),
        }
    }

    /// Whether an entity of a clean hierarchy may be drawn otherwise than at `revision`.
    #[inline]
    pub fn drawn_changed_since(&self, entity: Entity, revision: u64) -> bool {
        let (store, Some(address)) = (&self.store, self.ids.get(entity)) else { return true };
        store.stamp(address) > revision
            || store.in_motion(address)
            || self.is_attached(entity.index())
    }

    /// See [`Store::list_moved`](crate::tree::storage::Store::list_moved).
    pub fn list_moved(&self, revision: u64, out: &mut IdSet) -> bool {
        self.store.list_moved(revision, out)
    }

    /// If these entities of a clean hierarchy are stored side by side, and are drawn as they are
    /// stored: the address of the first, and the revision at which any of them last moved.
    #[inline]
    pub fn drawn_run(&self, entities: &[Entity; LANES]) -> Option<(Address, u64)> {
        let first =
            self.ids.get(entities[0]).filter(|&first| self.are_in_a_row(entities, first))?;
        let any_attached = !self.attached.is_untouched()
            && entities.iter().any(|entity| self.is_attached(entity.index()));
        Some((first, self.store.plain_run(first).filter(|_| !any_attached)?))
    }

    /// Copies the matrices of a [`Hierarchy::drawn_run`].
    #[inline]
    pub fn copy_run(&self, first: Address, out: &mut [[f32; LANES]; 12]) {
        self.store.copy_run(first, out);
    }

    /// Makes the matrices of a clean hierarchy the start of the interpolation.
    pub fn begin_interpolation(&mut self, pool: &Pool) {
        self.store.keep_previous(pool);
        if self.instances().any_in_motion() {
            // They are now drawn at their end positions, which is a change too.
            self.store.new_revision();
            self.links.instances.begin_step();
        }
        self.interpolation.new.clear();
        self.interpolation.jumped.clear();
    }

    /// Frees all that interpolation keeps.
    pub fn end_interpolation(&mut self) {
        self.store.forget_previous();
        self.links.instances.begin_step();
        self.interpolation = Interpolation::default();
    }

    /// Works out where all of a clean hierarchy is drawn, which makes reading that a look-up.
    pub fn interpolate_all(&mut self, fraction: f32, pool: &Pool) {
        if self.store.keeps_previous() && fraction < 1.0 {
            let mut drawn = std::mem::take(&mut self.interpolation.drawn);
            drawn.update(&self.store, fraction, &|index| self.interpolation.start_of(index), pool);
            self.interpolation.drawn = drawn;
        }
    }

    /// [`Hierarchy::mark_jump`] for the subtree of `top`.
    pub fn mark_subtree_jump(&mut self, top: u32) {
        if self.store.keeps_previous() {
            for node in self.links.subtree(top) {
                self.interpolation.jumped.insert(node);
                self.links.instances.mark_jump(node);
            }
            self.interpolation.drawn.invalidate();
        }
    }

    /// Has one node's local transform drawn as it is, and not on its way there, until the next step.
    pub fn mark_jump(&mut self, index: u32) {
        if self.store.keeps_previous() {
            self.interpolation.jumped.insert(index);
            self.instances().mark_jump(index);
            self.interpolation.drawn.invalidate();
        }
    }

    /// Whether the node has been marked as having jumped in the last step.
    pub fn has_jumped(&self, index: u32) -> bool {
        self.interpolation.jumped.contains(index)
    }

    /// Whether `entities` live, and have consecutive indices and the addresses from `first` on.
    #[inline]
    fn are_in_a_row(&self, entities: &[Entity; LANES], first: Address) -> bool {
        let (page, at) = split(entities[0].index());
        let Some(records) = self.ids.records(page).get(at..at + LANES) else { return false };
        (0..LANES).fold(true, |all, lane| {
            let (entity, (generation, address)) = (entities[lane], records[lane]);
            all & (entity.index() == entities[0].index() + lane as u32)
                & (entity.generation() == generation)
                & (address == first.plus(lane))
        })
    }

    /// A bit for each of the [`LANES`] indices from `first` on whose node is drawn.
    #[inline]
    pub fn visible_from(&self, first: u32) -> u16 {
        let sets = [&self.visibility.invisible, &self.local_visibility.invisible];
        match sets.iter().all(|invisible| invisible.is_untouched()) {
            true => u16::MAX,
            false => {
                (0..LANES as u32).fold(0, |bits, i| bits | u16::from(self.is_drawn(first + i)) << i)
            }
        }
    }

    /// The matrix of a node, a `fraction` of the way from the previous step to the last. Shared nodes
    /// have no previous matrix, so `shared_local` gives the local transform to draw each with.
    #[inline]
    pub fn interpolated(
        &self,
        index: u32,
        fraction: f32,
        poser: &impl JointPoser,
        shared_local: impl Fn(u32) -> Trs<f32>,
    ) -> Affine3A {
        if fraction >= 1.0 {
            return Affine3A::from_cols_array(&self.world(index, self.address_of(index), poser));
        }
        let (mut next, mut below) = (Some(index), None);
        while let Some(node) = next {
            let own = if self.links.is_shared(node) {
                next = self.links.parent(node);
                Affine3A::from_cols_array(&trs::to_matrix(&shared_local(node)))
            } else {
                next = self.attached_to(node);
                self.interpolated_in_storage(node, fraction, poser)
            };
            below = Some(below.map_or(own, |below| own * below));
        }
        below.unwrap_or_default()
    }

    /// [`Hierarchy::interpolated`] for a node with a slot. For one that is attached, the result is
    /// relative to the shared node that it hangs from.
    #[inline]
    pub fn interpolated_in_storage(
        &self,
        index: u32,
        fraction: f32,
        poser: &impl JointPoser,
    ) -> Affine3A {
        let (store, address) = (&self.store, self.ids.value(index));
        let known = match self.is_interpolating() && fraction < 1.0 {
            _ if store.is_dirty() || poser.has_moved() => None,
            true => self.interpolation.drawn.get(store, address, fraction),
            false => Some(Affine3A::from_cols_array(&store.world(address))),
        };
        known.unwrap_or_else(|| self.interpolate_lineage(index, fraction, poser))
    }

    #[inline(never)]
    fn interpolate_lineage(&self, index: u32, fraction: f32, poser: &impl JointPoser) -> Affine3A {
        let lineage: SmallVec<[u32; 64]> =
            self.links.lineage(index).take_while(|&node| !self.links.is_shared(node)).collect();
        let span = lineage.iter().rfold(Span::ORIGIN, |parent, &node| {
            let to = trs::compose(&parent.to.to_cols_array(), &self.posed_local(node, poser));
            let start = self.interpolation.start_of(node);
            let from = self.store.previous(self.ids.value(node)).filter(|_| start != Start::New);
            let [from, to] = [from.unwrap_or(to), to].map(|m| Affine3A::from_cols_array(&m));
            let drawn = parent.child((start == Start::Previous).then_some(from), to, fraction);
            Span { from, to, drawn }
        });
        span.drawn
    }
}
