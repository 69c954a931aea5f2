//! Where a prefab's nodes are, as stored and as its skins were bound.
//!
//! glam's `f64` types have no SIMD back ends, so all of this gives the same bits everywhere.

use glam::{DAffine3, DQuat, DVec3};

use super::Prefab;
use crate::{
    animation::{Clip, Floats},
    base::{
        graphics::{Graphic, Skin},
        math::Transform,
    },
};

/// Matrices that differ by less, for their size, are the same.
const SAME: f64 = 1e-3;

pub(super) fn matrix_of(local: &Transform) -> DAffine3 {
    let Transform { translation, rotation, scale } = local;
    DAffine3::from_scale_rotation_translation(
        scale.as_dvec3(),
        rotation.as_dquat(),
        translation.as_dvec3(),
    )
}

/// The rotation in a matrix; none if it has collapsed.
pub(super) fn rotation_of(matrix: &DAffine3) -> DQuat {
    let rotation = matrix.is_finite() && matrix.matrix3.determinant() != 0.0;
    if rotation { matrix.to_scale_rotation_translation().1.normalize() } else { DQuat::IDENTITY }
}

/// The most that a matrix stretches one of its axes.
pub(super) fn stretch_of(matrix: &DAffine3) -> f64 {
    DVec3::new(matrix.x_axis.length(), matrix.y_axis.length(), matrix.z_axis.length()).max_element()
}

impl Prefab {
    /// A node and its ancestors, upwards.
    pub(super) fn lineage(&self, node: u32) -> impl Iterator<Item = u32> + Clone {
        std::iter::successors(Some(node), |&node| self.parent(node))
    }

    /// A node's local transform at a time of `clip`.
    pub(super) fn local_in(&self, clip: &Clip, node: u32, time: f32) -> Transform {
        let stored = self.nodes()[node as usize].1;
        let sample = |property| Some(clip.transform_keys(node, property)?.sample(time));
        Transform {
            translation: sample(0).map_or(stored.translation, |it| Floats::from_floats(&it)),
            rotation: sample(1).map_or(stored.rotation, |it| Floats::from_floats(&it)),
            scale: sample(2).map_or(stored.scale, |it| Floats::from_floats(&it)),
        }
    }

    /// Replaces `out` with each node's matrix, given the root's and the others' local ones.
    pub(super) fn compose(
        &self,
        root: DAffine3,
        local: impl Fn(u32) -> DAffine3,
        out: &mut Vec<DAffine3>,
    ) {
        out.clear();
        out.push(root);
        for (node, &(parent, _)) in (0..).zip(self.nodes()).skip(1) {
            out.push(out[parent as usize] * local(node));
        }
    }

    /// Each node's matrix in the root's space.
    pub(super) fn stored_pose(&self) -> Vec<DAffine3> {
        let mut pose = Vec::new();
        self.compose(
            DAffine3::IDENTITY,
            |node| matrix_of(&self.nodes()[node as usize].1),
            &mut pose,
        );
        pose
    }

    /// [`Prefab::stored_pose`], but with joints as their skins were bound. A file may be saved in any pose.
    pub(super) fn bind_pose(&self) -> Vec<DAffine3> {
        let (stored, mut bound) = (self.stored_pose(), vec![None; self.len()]);
        let skin =
            |node| self.assets().get(self.get::<Graphic>(node)?.skin?).map(|skin| (node, skin));
        let mut skins: Vec<(u32, &Skin)> = (0..self.len() as u32).filter_map(skin).collect();
        skins.sort_by_key(|(_, skin)| !skin.joints().len());
        for (mesh, skin) in skins {
            let binds =
                skin.joints().iter().map(|it| (it.node, it.inverse_bind.as_daffine3().inverse()));
            let binds: Vec<_> = binds
                .filter(|(node, bind)| (*node as usize) < self.len() && bind.is_finite())
                .collect();
            let Some(&(top, bind)) = binds.iter().min_by_key(|(node, _)| *node) else { continue };
            // A skin is bound in a space of its own, which this takes to the root's if its top joint is unposed.
            let anchor = stored[top as usize] * bind.inverse();
            let is_as_stored =
                binds.iter().all(|&(node, bind)| is_same(&(anchor * bind), &stored[node as usize]));
            let spaces = [Self::ROOT, mesh].into_iter().chain(self.lineage(top).skip(1));
            let spaces = spaces.map(|node| stored[node as usize]).filter(|_| !is_as_stored);
            let likeness = |space: &DAffine3| rotation_of(space).dot(rotation_of(&anchor)).abs();
            let alike = spaces.filter(|it| {
                (stretch_of(it) / stretch_of(&anchor) - 1.0).abs() < 0.25 && likeness(it) > 0.8
            });
            let space = alike
                .reduce(|best, it| if likeness(&it) > likeness(&best) + SAME { it } else { best });
            for (node, bind) in binds {
                let own = if is_as_stored {
                    stored[node as usize]
                } else {
                    space.unwrap_or(anchor) * bind
                };
                bound[node as usize].get_or_insert(own);
            }
        }
        let mut pose = vec![DAffine3::IDENTITY];
        for (&(parent, local), bound) in self.nodes().iter().zip(bound).skip(1) {
            pose.push(bound.unwrap_or_else(|| pose[parent as usize] * matrix_of(&local)));
        }
        pose
    }
}

fn is_same(a: &DAffine3, b: &DAffine3) -> bool {
    a.matrix3.abs_diff_eq(b.matrix3, SAME * stretch_of(b))
        && a.translation
            .abs_diff_eq(b.translation, SAME * b.translation.length().max(stretch_of(b)))
}
