//! Reads rigs' poses, and sets how sparingly they are sampled.

use glam::Affine3A;

use super::World;
use crate::{
    animation::{AnimationLod, JointReach, MorphWeights, PoseReader},
    base::id::Entity,
};

impl World {
    /// Replaces `out` with the weights of an entity's morph targets, as animated.
    pub fn morph_weights(&self, entity: Entity, out: &mut Vec<f32>) {
        out.clear();
        if let Some(MorphWeights(authored)) = self.get(entity) {
            out.extend(authored);
            let joint = self.scene.hierarchy.joint(entity.index());
            self.poses().morph(entity, joint, self.simd.1, out);
        }
    }

    /// With a level of detail, [`World::propagate`] stores no joint but a rig's root, nor anything
    /// beneath a joint, and the renderer poses the rigs whose bounds it sees. It starts off.
    ///
    /// No result changes: reading a joint samples it, and the checksum is the same.
    pub fn set_animation_lod(&mut self, lod: Option<AnimationLod>) {
        self.scene.animation.set_lod(&mut self.scene.hierarchy, lod);
    }

    /// See [`World::set_animation_lod`].
    pub fn animation_lod(&self) -> Option<AnimationLod> {
        self.scene.animation.lod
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
        let animation = &self.scene.animation;
        let revision = animation.revisions[root.index()].max(animation.all_revised);
        (animation.lod.is_some() && self.is_propagated()).then_some(revision)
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
