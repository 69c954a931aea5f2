//! Reads rigs' poses, and sets how sparingly they are sampled.

use glam::Affine3A;

use super::World;
use crate::{
    animation::{AnimationLod, JointReach, MorphWeights, PoseReader, Poses},
    base::id::{Entity, ID_PAGE, split},
};

impl World {
    /// Replaces `out` with the weights of an entity's morph targets, as animated.
    pub fn morph_weights(&self, entity: Entity, out: &mut Vec<f32>) {
        self.morph_weights_in(self.poses(), entity, out);
    }

    pub(crate) fn morph_weights_in(&self, poses: Poses<'_>, entity: Entity, out: &mut Vec<f32>) {
        out.clear();
        if let Some(MorphWeights(authored)) = self.get(entity) {
            out.extend(authored);
            let joint = self.scene.hierarchy.joint(entity.index());
            poses.morph(entity, joint, self.simd.1, out);
        }
    }

    /// Replaces `out` with the greatest magnitude that each of those weights has in any pose of what is
    /// playing. It may be infinite.
    pub fn morph_reach(&self, entity: Entity, out: &mut Vec<f32>) {
        out.clear();
        out.extend(
            self.get::<MorphWeights>(entity).into_iter().flat_map(|all| &all.0).map(|it| it.abs()),
        );
        if let Some((root, node)) = self.place_in_rig(entity)
            && let Some(playlist) = self.scene.animation.playlists.get(root.index())
        {
            playlist.widen_morphs(self.assets(), node, out);
        }
    }

    /// Says how sparingly rigs are posed. It starts as [`AnimationLod::VISIBLE`]: a joint is posed when it
    /// is read, and the GPU poses the rigs that it draws.
    ///
    /// With `None`, [`World::propagate`] poses all rigs and stores every joint's matrix, for a host that
    /// reads them all. No result changes either way, and the checksum is the same.
    pub fn set_animation_lod(&mut self, lod: Option<AnimationLod>) {
        let animation = &mut self.scene.animation;
        if lod.is_some() && animation.stores_joints {
            self.scene.hierarchy.free_joint_matrices();
        }
        (animation.stores_joints, animation.lod) = (lod.is_none(), lod);
    }

    /// See [`World::set_animation_lod`].
    pub fn animation_lod(&self) -> Option<AnimationLod> {
        let animation = &self.scene.animation;
        (!animation.stores_joints).then_some(animation.lod.unwrap_or(AnimationLod::VISIBLE))
    }

    /// Replaces `out` with the drawn transform of each node of a rig, relative to `root`; `None` for
    /// those that were despawned. This is the quick way to a whole pose that is not stored.
    pub fn rig_pose(&self, root: Entity, out: &mut Vec<Option<Affine3A>>) {
        self.pose_reader().rig_pose(root, self.simd.1, out);
    }

    /// Replaces `out` with bounds on each node of a rig that hold for every pose of what is playing,
    /// until [`Drawn::rig_revision`](crate::drawing::Drawn::rig_revision) changes.
    pub fn rig_reach(&self, root: Entity, out: &mut Vec<JointReach>) {
        self.pose_reader().rig_reach(root, out);
    }

    /// See [`Drawn::rig_revision`](crate::drawing::Drawn::rig_revision).
    #[inline]
    pub(crate) fn rig_revision(&self, root: Entity) -> Option<u64> {
        let (hierarchy, animation) = (&self.scene.hierarchy, &self.scene.animation);
        let (first, count) = animation.rigs.get(self.index(root)?)?.shared?;
        let pages =
            (split(first.index()).0..).step_by(2).take((count as usize - 1).div_ceil(ID_PAGE));
        let edited = pages.filter_map(|page| Some(hierarchy.instances().page(page)?.revision));
        let revision =
            edited.fold(animation.revisions.of(root.index()).max(animation.all_revised), u64::max);
        self.are_revisions_current().then_some(revision)
    }

    /// Whether all that renderers go by has been stamped.
    #[inline]
    pub(crate) fn are_revisions_current(&self) -> bool {
        let animation = &self.scene.animation;
        self.is_propagated()
            && animation.revisions.is_current(&animation.rigs, &animation.playlists)
    }

    #[inline(always)]
    pub(crate) fn pose_reader(&self) -> PoseReader<'_> {
        let scene = &self.scene;
        PoseReader {
            hierarchy: &scene.hierarchy,
            animation: &scene.animation,
            assets: &scene.assets,
            time: &self.time,
        }
    }
}
