//! Until a simulated entity's death is confirmed, its cosmetic children hang under a *placeholder*: a
//! cosmetic entity at its last place. That is not drawn, but a camera beneath it goes on working.

use glam::Affine3A;

use super::absent::Absent;
use crate::{
    base::{
        id::{Entity, Kind},
        math::Transform,
    },
    tree::hierarchy::{Hierarchy, RigNode},
};

pub(super) struct Placeholder {
    pub entity: Entity,
    pub absent: Absent,
    /// The death is final once the steps before this one are.
    pub final_at: u64,
}

impl Placeholder {
    /// Spawns one at `place`, and moves the cosmetic children of `absent`, which still lives, to it.
    pub fn spawn(
        hierarchy: &mut Hierarchy,
        absent: Absent,
        place: Affine3A,
        final_at: u64,
    ) -> Self {
        let (entity, parent) = (hierarchy.next_id(Kind::Cosmetic), absent.entity.index());
        hierarchy.spawn(entity, without_shear(place).to_trs(), RigNode::NONE);
        hierarchy.set_hidden_locally(entity.index(), true);
        while let Some(child) = { hierarchy.links().cosmetic_children(parent).next() } {
            hierarchy.relink(child, Some(entity.index()));
        }
        Placeholder { entity, absent, final_at }
    }
}

#[expect(clippy::disallowed_methods, reason = "it places a cosmetic entity")]
fn without_shear(matrix: Affine3A) -> Transform {
    Transform::from_affine(matrix).unwrap_or_else(|| {
        let (scale, rotation, translation) = matrix.to_scale_rotation_translation();
        let nearest = Transform { translation, rotation, scale };
        nearest.check(None).map_or(Transform::IDENTITY, |()| nearest)
    })
}
