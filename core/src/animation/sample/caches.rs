//! Keeps up to date what is derived from rigs and their playbacks.

use super::{
    running::Animator,
    state::{Animation, AnimationLod},
};
use crate::{animation::clip::Clip, base::asset::Assets, tree::hierarchy::Hierarchy};

impl Animation {
    pub fn set_lod(&mut self, hierarchy: &mut Hierarchy, lod: Option<AnimationLod>) {
        if lod.is_some() != self.lod.is_some() {
            hierarchy.set_lazy_joints(lod.is_some());
            self.clips_revision = None;
        }
        self.lod = lod;
    }

    /// Has the next sweep visit all nodes of a rig, since what drives it has changed.
    pub fn repose(&mut self, hierarchy: &Hierarchy, assets: &Assets, rig: u32) {
        let poses_root = |animator: &Animator| self.clips_changed || animator.poses_root(assets);
        let is_root_posed = self.animators.get(rig).is_some_and(poses_root);
        self.posed_roots.set(rig, is_root_posed);
        for &node in self.rigs.get(rig).iter().flat_map(|rig| &*rig.nodes) {
            if let Ok(address) = hierarchy.address(node) {
                hierarchy.local_at(address).mark_dirty();
            }
        }
    }

    /// Notes that the game has been given the assets to change.
    pub fn clips_may_change(&mut self) {
        if !self.animators.is_empty() {
            (self.moved, self.clips_changed) = (true, true);
        }
    }

    /// Catches up with clips that were replaced, added or removed.
    pub fn before_sweep(&mut self, hierarchy: &Hierarchy, assets: &Assets) {
        if self.clips_changed || self.clips_revision.is_none() {
            let now = Some(assets.kind_revision::<Clip>());
            if std::mem::replace(&mut self.clips_revision, now) != now {
                self.all_revised = hierarchy.new_revision();
                let posed =
                    self.animators.iter().filter(|(_, animator)| animator.poses_root(assets));
                self.posed_roots = posed.map(|(rig, _)| rig).collect();
            }
        }
    }

    /// Gives a new revision to each rig that had a joint edited, since its reach may have changed.
    pub fn after_sweep(&mut self, hierarchy: &mut Hierarchy) {
        (self.moved, self.clips_changed) = (false, false);
        hierarchy.drain_edited_rigs(|rig, revision| self.revisions[rig] = revision);
    }
}
