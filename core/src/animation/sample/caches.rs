//! Keeps up to date what is derived from rigs and their playbacks.

use super::{rig::RigNodes, state::Animation};
use crate::{
    animation::clip::Clip,
    base::{asset::Assets, id::Kind},
    tree::hierarchy::Hierarchy,
};

impl Animation {
    /// Tells the next sweep that what drives a rig has changed.
    pub fn repose(&mut self, hierarchy: &Hierarchy, assets: &Assets, index: u32) {
        let is_root_posed = self.playlists.get(index).is_some_and(|it| it.poses_root(assets));
        self.posed_roots.set(index, is_root_posed);
        let Some(rig) = self.rigs.get(index) else { return };
        let with_slots =
            RigNodes::new(hierarchy.entity(index), rig.shared.is_none().then_some(rig));
        with_slots
            .iter()
            .filter_map(|node| hierarchy.index(node).ok())
            .for_each(|node| hierarchy.mark_dirty(node));
    }

    /// Catches up with a rig that has been spawned, restored or brought back.
    pub fn rig_arrived(&mut self, index: u32) {
        self.has_listed_rigs |= self.rigs.get(index).is_some_and(|rig| rig.shared.is_none());
        self.lists.reset(index);
    }

    /// Notes that the game has been given the assets to change.
    pub fn clips_may_change(&mut self) {
        if !self.playlists.is_empty() {
            (self.moved, self.clips_changed) = (true, true);
        }
    }

    /// Catches up with clips that were replaced, added or removed.
    pub fn before_sweep(&mut self, hierarchy: &Hierarchy, assets: &Assets) {
        self.revisions.follow(&mut self.rigs, &mut self.playlists, hierarchy);
        if self.clips_changed || self.clips_revision.is_none() {
            let now = Some(assets.kind_revision::<Clip>());
            if std::mem::replace(&mut self.clips_revision, now) == now {
                self.clips_changed = false;
            } else {
                self.all_revised = hierarchy.new_revision();
                let posed =
                    self.playlists.iter().filter(|(_, playlist)| playlist.poses_root(assets));
                self.posed_roots = posed.map(|(rig, _)| rig).collect();
            }
        }
    }

    pub fn after_sweep(&mut self) {
        (self.moved, self.clips_changed) = (false, false);
    }

    /// Remembers where the joints with overrides or IK are before a step, to draw them on their way.
    /// Unlike clips, those cannot be sampled at an earlier time.
    pub fn begin_interpolation(&mut self, hierarchy: &Hierarchy, assets: &Assets) {
        let mut before = std::mem::take(&mut self.ruled_before);
        before.clear();
        for rig in self.posed_roots.iter().filter(|&rig| Kind::of(rig) == Kind::Simulated) {
            let rules = self.playlists.get(rig).into_iter().flat_map(|playlist| &playlist.rules);
            let joints = rules.filter_map(|rule| self.nodes(hierarchy, rig).get(rule.node));
            for joint in joints.filter(|&joint| hierarchy.instances().contains(joint)) {
                before.insert(joint, hierarchy.posed_local(joint.index(), &self.poses(assets)));
            }
        }
        self.ruled_before = before;
    }
}
