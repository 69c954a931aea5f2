//! Until a simulated entity's death is confirmed, its cosmetic children hang under a cosmetic entity
//! at its last place. That is not drawn, but a camera beneath it goes on working.

use super::{Absent, Cause, Likeness};
use crate::{
    hierarchy::Joint,
    id::{Entity, IdSet, Kind},
    math::Transform,
    world::World,
};

pub(super) struct StandIn {
    entity: Entity,
    absent: Absent,
    /// The death is final once the steps before this one are.
    final_at: u64,
}

impl World {
    pub(super) fn move_children_to_stand_ins(&mut self, leaving: &IdSet, cause: Cause) {
        if self.time.confirmed.is_none() {
            return;
        }
        let final_at = match cause {
            Cause::Despawn => self.time.step() + 1,
            Cause::Restore => self.time.steps_seen,
        };
        for index in leaving.iter() {
            if self.scene.hierarchy.links().cosmetic_children(index).next().is_none() {
                continue;
            }
            let parent = self.scene.hierarchy.entity(index);
            let absent = Absent { entity: parent, likeness: Likeness::of(self, parent), cause };
            let matrix = self.world_transform(parent).expect("it lives");
            let place = Transform::from_affine(matrix).unwrap_or_else(|| {
                #[expect(clippy::disallowed_methods, reason = "it places a cosmetic entity")]
                let (scale, rotation, translation) = matrix.to_scale_rotation_translation();
                let unsheared = Transform { translation, rotation, scale };
                unsheared.check(None).map_or(Transform::IDENTITY, |()| unsheared)
            });

            let hierarchy = &mut self.scene.hierarchy;
            let entity = hierarchy.next_id(Kind::Cosmetic);
            hierarchy.spawn(entity, place.to_trs(), Joint::NONE);
            hierarchy.set_hidden_locally(entity.index(), true);
            while let Some(child) = { hierarchy.links().cosmetic_children(index).next() } {
                hierarchy.relink(child, Some(entity.index()));
            }
            self.absences.stand_ins.push(StandIn { entity, absent, final_at });
        }
    }

    /// Moves children back to those of their parents that live again.
    pub(super) fn leave_stand_ins(&mut self, by_restore: bool) {
        let mut stand_ins = std::mem::take(&mut self.absences.stand_ins);
        let mut children = std::mem::take(&mut self.spawned);
        stand_ins.retain(|StandIn { entity, absent, .. }| {
            let is_back = absent.is_back(self, by_restore);
            if is_back && self.contains(*entity) {
                let is_replaced = |&child: &Entity| {
                    !by_restore && self.has_child_like(absent.entity, &Likeness::of(self, child))
                };
                children.clear();
                children.extend(self.children(*entity).filter(|child| !is_replaced(child)));
                for child in &children {
                    self.scene.hierarchy.relink(child.index(), Some(absent.entity.index()));
                }
                self.remove_subtrees(&[*entity]);
            }
            !is_back
        });
        (self.absences.stand_ins, self.spawned) = (stand_ins, children);
    }

    /// Despawns the children of the entities whose death is final once the steps before `step` are.
    pub(in crate::world) fn remove_stand_ins(&mut self, step: u64) {
        let mut stand_ins = std::mem::take(&mut self.absences.stand_ins);
        for StandIn { entity, .. } in stand_ins.extract_if(.., |stand_in| stand_in.final_at <= step)
        {
            // The game is told of its own entities, and not of the stand-in.
            while let Some(child) = { self.children(entity).next() } {
                self.despawn(child).expect("it lives");
            }
            if self.contains(entity) {
                self.remove_subtrees(&[entity]);
            }
        }
        // Observers of those despawns may have added more.
        stand_ins.append(&mut self.absences.stand_ins);
        self.absences.stand_ins = stand_ins;
    }
}
