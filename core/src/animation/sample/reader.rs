//! Reads poses as they are drawn, which with a level of detail no sweep has stored.

use fearless_simd::Level;
use glam::Affine3A;

use super::{
    active_clip::ActiveClips,
    pose::{Poses, blend_part},
    state::Animation,
};
use crate::{
    animation::clip::{JointReach, Part},
    base::{
        asset::Assets,
        id::Entity,
        math::{
            Transform,
            lanes::{LANES, Row},
            trs,
        },
        time::Time,
    },
    tree::hierarchy::Hierarchy,
};

/// All that a drawn transform depends on.
#[derive(Clone, Copy)]
pub(crate) struct PoseReader<'a> {
    pub hierarchy: &'a Hierarchy,
    pub animation: &'a Animation,
    pub assets: &'a Assets,
    pub time: &'a Time,
}

impl<'a> PoseReader<'a> {
    /// Where to draw an entity: its world transform, or with interpolation one between two steps.
    #[inline(always)]
    pub fn drawn_transform(&self, entity: Entity) -> Option<Affine3A> {
        if !self.hierarchy.is_interpolating() {
            let matrix = self.hierarchy.world_of(entity, &self.animation.poses(self.assets));
            return Some(Affine3A::from_cols_array(&matrix.ok()?));
        }
        let (index, fraction) = (self.index(entity)?, self.time.drawn_fraction());
        Some(self.hierarchy.interpolated(index, fraction, &self.drawn_poses()))
    }

    /// Whether joints are drawn between two steps by sampling their clips at an earlier time. They are
    /// with a level of detail, which stores no earlier matrices for them.
    pub fn samples_between_steps(&self) -> bool {
        self.animation.lod.is_some()
            && self.hierarchy.is_interpolating()
            && self.time.state.animations_enabled
            && !self.animation.animators.is_empty()
    }

    /// The drawn transform of each node of a rig, relative to its root.
    #[expect(clippy::disallowed_methods, reason = "only drawing depends on it")]
    pub fn rig_pose(&self, root: Entity, level: Level, out: &mut Vec<Option<Affine3A>>) {
        out.clear();
        let (hierarchy, mut clips) = (self.hierarchy, ActiveClips::new());
        let animator = self.animation.animators.get(root.index());
        animator.into_iter().for_each(|animator| {
            self.drawn_poses().collect_clips((root.index(), animator), |_| true, &mut clips)
        });
        let rules = animator.map_or(&[][..], |animator| &animator.rules);

        // Nothing else has had reason to touch these joints, so none of them is in the cache.
        let nodes = self.nodes_of(root);
        hierarchy.prefetch(nodes);

        for (block, nodes) in nodes.chunks(LANES).enumerate() {
            let (mut parts, mut alive) = ([[Row::default(); 4]; 3], 0u16);
            for (lane, &node) in nodes.iter().enumerate().take(LANES) {
                let Ok(address) = hierarchy.address(node) else { continue };
                let local = hierarchy.local_at(address).read::<10>(0);
                (0..10).for_each(|i| parts[PLACES[i].0][PLACES[i].1].0[lane] = local[i]);
                alive |= 1 << lane;
            }
            for (property, rows) in parts.iter_mut().enumerate() {
                blend_part(level, &clips, Part::Transform { block, property }, rows);
            }
            for (lane, &node) in nodes.iter().enumerate().take(LANES) {
                let position = out.len();
                if position == 0 || alive >> lane & 1 == 0 {
                    out.push((position == 0).then_some(Affine3A::IDENTITY));
                    continue;
                }
                let mut local = std::array::from_fn(|i| parts[PLACES[i].0][PLACES[i].1].0[lane]);
                for rule in rules.iter().filter(|rule| rule.node as usize == position) {
                    rule.apply(&mut local, &hierarchy.local(node.index()).read(0));
                }
                out.push(
                    match self.parent_in_rig(root, node).and_then(|parent| *out.get(parent)?) {
                        Some(parent) => {
                            Some(parent * Affine3A::from_cols_array(&trs::to_matrix(&local)))
                        }
                        None => self
                            .drawn_transform(root)
                            .zip(self.drawn_transform(node))
                            .map(|(root, own)| root.inverse() * own),
                    },
                );
            }
        }
    }

    /// Bounds on each node of a rig that hold for every pose of what is playing.
    pub fn rig_reach(&self, root: Entity, out: &mut Vec<JointReach>) {
        let nodes = self.nodes_of(root);
        let authored = |&node: &Entity| {
            let local = Transform::from_trs(self.hierarchy.local(self.index(node)?).read(0));
            Some(JointReach::of(local.translation, local.scale))
        };
        out.clear();
        out.extend(nodes.iter().map(|node| authored(node).unwrap_or_default()));
        if let Some(animator) = self.animation.animators.get(root.index()) {
            animator.widen(self.assets, out);
        }
        for (position, &node) in nodes.iter().enumerate() {
            let parent = self
                .index(node)
                .and_then(|_| self.parent_in_rig(root, node))
                .filter(|&parent| parent < position);
            let own = out[position];
            out[position] = match parent.map(|parent| out[parent]) {
                _ if position == 0 => JointReach { distance: 0.0, scale: 1.0 },
                Some(above)
                    if (above.distance + above.scale + own.distance + own.scale).is_finite() =>
                {
                    JointReach {
                        distance: above.distance + above.scale * own.distance,
                        scale: above.scale * own.scale,
                    }
                }
                _ => JointReach::ANYWHERE,
            };
        }
    }

    fn drawn_poses(&self) -> Poses<'a> {
        let poses = self.animation.poses(self.assets);
        if !self.samples_between_steps() || self.hierarchy.is_dirty() || self.animation.moved {
            return poses;
        }
        let behind = self.animation.last_delta as f64 * f64::from(1.0 - self.time.drawn_fraction());
        poses.earlier_by(behind as i64)
    }

    #[inline(always)]
    fn index(&self, entity: Entity) -> Option<u32> {
        self.hierarchy.index(entity).ok()
    }

    fn nodes_of(&self, root: Entity) -> &[Entity] {
        self.index(root)
            .and_then(|index| self.animation.rigs.get(index))
            .map_or(&[], |rig| &rig.nodes)
    }

    /// The position among the rig's nodes of a living node's parent.
    #[inline]
    fn parent_in_rig(&self, root: Entity, node: Entity) -> Option<usize> {
        let hierarchy = self.hierarchy;
        let joint = hierarchy.joint(hierarchy.links().parent(node.index())?);
        (joint.rig == root.index()).then_some(joint.node as usize)
    }
}

/// The part and the row of each float of a transform.
const PLACES: [(usize, usize); 10] =
    [(0, 0), (0, 1), (0, 2), (1, 0), (1, 1), (1, 2), (1, 3), (2, 0), (2, 1), (2, 2)];
