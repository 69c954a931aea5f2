//! Where nodes are drawn between two steps. Nothing here feeds back into the simulation.

use glam::{Affine3A, Vec3A};
use tierra_jobs::Pool;

use super::{Hierarchy, JointPoser};
use crate::{
    id::{Entity, Kind, split},
    math::{lanes::LANES, trs},
    storage::Address,
};

impl Hierarchy {
    /// Makes the matrices of a clean hierarchy the start of the interpolation.
    pub fn begin_interpolation(&mut self, pool: &Pool) {
        self.store.keep_previous(pool);
        self.snapped.clear();
    }

    /// Has the subtree of `top` drawn where it is, until the next step.
    pub fn snap(&mut self, top: u32) {
        if self.store.keeps_previous() {
            self.links.subtree(top).for_each(|node| self.snapped.insert(node));
        }
    }

    /// Has one node's local transform drawn as it is, and not on its way there, until the next step.
    pub fn mark_jump(&mut self, index: u32) {
        if self.store.keeps_previous() {
            self.snapped.insert(index);
        }
    }

    /// Whether `entities` live, and have consecutive indices and the addresses from `first` on.
    #[inline]
    pub fn are_in_a_row(&self, entities: &[Entity; LANES], first: Address) -> bool {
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

    /// The matrix of a node, a fraction `alpha` of the way from the previous step to the last.
    pub fn interpolated(&self, index: u32, alpha: f32, poser: &impl JointPoser) -> Affine3A {
        // Cosmetic entities move by frames and not by steps: they ride on their simulated ancestor.
        // So do dormant ones, which have no earlier matrix.
        let mut riding = None;
        for node in self.links.lineage(index) {
            if Kind::of(node) == Kind::Simulated && !self.store.is_dormant(self.ids.value(node)) {
                let drawn = self.interpolated_alone(node, alpha, poser);
                return riding.map_or(drawn, |riding| drawn * riding);
            }
            let local = Affine3A::from_cols_array(&trs::to_matrix(&self.posed_local(node, poser)));
            riding = Some(riding.map_or(local, |below| local * below));
        }
        riding.unwrap_or_default()
    }

    fn interpolated_alone(&self, index: u32, alpha: f32, poser: &impl JointPoser) -> Affine3A {
        let address = self.ids.value(index);
        let to = Affine3A::from_cols_array(&self.world(index, address, poser));
        let moving = self.store.in_motion(address) && !self.snapped.contains(index);
        let Some(from) = moving.then(|| self.store.previous(address)).flatten() else { return to };
        let from = Affine3A::from_cols_array(&from);
        if from == to {
            return to;
        }
        // A plain lerp would shrink a turning axis, so its length is interpolated apart.
        let axis = |from: Vec3A, to: Vec3A| {
            let length = from.length() + (to.length() - from.length()) * alpha;
            from.lerp(to, alpha).try_normalize().map_or(to, |direction| direction * length)
        };
        let (a, b) = (from.matrix3, to.matrix3);
        Affine3A::from_cols(
            axis(a.x_axis, b.x_axis),
            axis(a.y_axis, b.y_axis),
            axis(a.z_axis, b.z_axis),
            from.translation.lerp(to.translation, alpha),
        )
    }
}
