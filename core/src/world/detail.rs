//! Animation's level of detail: joints are left unsampled, and a renderer poses the rigs that it sees.

use glam::Affine3A;

use super::World;
use crate::{
    animation::{AnimationLod, Clip, JointReach, Layers, Part, Poses, blend_part},
    id::Entity,
    math::{
        Transform,
        lanes::{LANES, Row},
        trs,
    },
    storage::LazyMode,
};

impl World {
    /// With a level of detail, [`World::propagate`] stores no joint but a rig's root, nor anything
    /// beneath a joint, and the renderer poses the rigs whose bounds it sees. It starts off.
    ///
    /// No result changes: reading a joint samples it, and the checksum is the same.
    pub fn set_animation_lod(&mut self, lod: Option<AnimationLod>) {
        if lod.is_some() != self.scene.animation.lod.is_some() {
            self.scene.hierarchy.set_lazy_joints(lod.is_some());
            self.scene.animation.clips_revision = None;
        }
        self.scene.animation.lod = lod;
    }

    /// See [`World::set_animation_lod`].
    pub fn animation_lod(&self) -> Option<AnimationLod> {
        self.scene.animation.lod
    }

    /// Replaces `out` with the drawn transform of each node of a rig, relative to `root`; `None` for
    /// those that were despawned. This is the quick way to a whole pose that is not stored.
    #[expect(clippy::disallowed_methods, reason = "only drawing depends on it")]
    pub fn rig_pose(&self, root: Entity, out: &mut Vec<Option<Affine3A>>) {
        out.clear();
        let (hierarchy, mut layers) = (&self.scene.hierarchy, Layers::new());
        let animator = self.scene.animation.animators.get(root.index());
        animator.into_iter().for_each(|animator| {
            self.drawn_poses().collect_layers((root.index(), animator), |_| true, &mut layers)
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
                blend_part(self.simd.1, &layers, Part::Transform { block, property }, rows);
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

    /// Replaces `out` with bounds on each node of a rig that hold for every pose of what is playing,
    /// until [`Drawn::rig_revision`](crate::drawing::Drawn::rig_revision) changes.
    pub fn rig_reach(&self, root: Entity, out: &mut Vec<JointReach>) {
        let nodes = self.nodes_of(root);
        let authored = |&node: &Entity| {
            let local = Transform::from_trs(self.scene.hierarchy.local(self.index(node)?).read(0));
            Some(JointReach::of(local.translation, local.scale))
        };
        out.clear();
        out.extend(nodes.iter().map(|node| authored(node).unwrap_or_default()));
        if let Some(animator) = self.scene.animation.animators.get(root.index()) {
            animator.widen(self.assets(), out);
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

    /// See [`Drawn::rig_revision`](crate::drawing::Drawn::rig_revision).
    #[inline]
    pub(crate) fn rig_revision(&self, root: Entity) -> Option<u64> {
        let animation = &self.scene.animation;
        let revision = animation.revisions[root.index()].max(animation.all_revised);
        (animation.lod.is_some() && self.is_propagated()).then_some(revision)
    }

    /// [`World::propagate`], for those who go on to read nothing but what is stored.
    pub(crate) fn propagate_fully(&mut self) {
        self.propagate_with(LazyMode::Compute);
    }

    /// Catches up with clips that were replaced, added or removed.
    pub(super) fn follow_clips(&mut self) {
        let (hierarchy, animation, assets) =
            (&self.scene.hierarchy, &mut self.scene.animation, &self.scene.assets);
        if animation.clips_changed || animation.clips_revision.is_none() {
            let now = Some(assets.kind_revision::<Clip>());
            if std::mem::replace(&mut animation.clips_revision, now) != now {
                animation.all_revised = hierarchy.new_revision();
                let posed =
                    animation.animators.iter().filter(|(_, animator)| animator.poses_root(assets));
                animation.posed_roots = posed.map(|(rig, _)| rig).collect();
            }
        }
    }

    /// Revises the rigs whose joints the sweep found dirty.
    pub(super) fn conclude_detail(&mut self) {
        let revisions = &mut self.scene.animation.revisions;
        self.scene.hierarchy.drain_edited_rigs(|rig, revision| revisions[rig] = revision);
    }

    /// Lazy joints have no earlier matrices, so they are drawn between steps by an earlier clock.
    pub(super) fn drawn_poses(&self) -> Poses<'_> {
        if !self.draws_poses_between_steps() || !self.is_propagated() {
            return self.poses();
        }
        let behind =
            self.scene.animation.last_delta as f64 * f64::from(1.0 - self.time.drawn_fraction());
        self.poses().earlier_by(behind as i64)
    }

    pub(crate) fn draws_poses_between_steps(&self) -> bool {
        let animation = &self.scene.animation;
        animation.lod.is_some()
            && self.scene.hierarchy.is_interpolating()
            && self.time.state.animations_enabled
            && !animation.animators.is_empty()
    }

    fn nodes_of(&self, root: Entity) -> &[Entity] {
        self.index(root)
            .and_then(|index| self.scene.animation.rigs.get(index))
            .map_or(&[], |rig| &rig.nodes)
    }

    /// The position among the rig's nodes of a living node's parent.
    #[inline]
    fn parent_in_rig(&self, root: Entity, node: Entity) -> Option<usize> {
        let hierarchy = &self.scene.hierarchy;
        let joint = hierarchy.joint(hierarchy.links().parent(node.index())?);
        (joint.rig == root.index()).then_some(joint.node as usize)
    }
}

/// The part and the row of each float of a transform.
const PLACES: [(usize, usize); 10] =
    [(0, 0), (0, 1), (0, 2), (1, 0), (1, 1), (1, 2), (1, 3), (2, 0), (2, 1), (2, 2)];
