//! What happens to playbacks when an animated node gets another parent, or outlives its rig.
//!
//! Keys are relative to the parent that a node had. A node that keeps its world transform under another
//! parent is therefore taken out of the tracks that would move it away again.

use super::context::Player;
use crate::{
    animation::{
        clip::{JointMask, Part},
        sample::{JointRule, Playlist, RuleKind, Running, TrackTarget},
    },
    base::{
        id::{Entity, IdSet},
        math::{Transform, trs::all_finite},
    },
    tree::hierarchy::RigNode,
};

/// Whether the translation, the rotation and the scale differ by more than rounding.
fn differences(first: Transform, second: Transform) -> [bool; 3] {
    let differ =
        |a: glam::Vec3, b: glam::Vec3| !a.abs_diff_eq(b, 1e-5 * a.abs().max_element().max(1.0));
    let is_near = |turn: glam::Quat| first.rotation.abs_diff_eq(turn, 1e-5);
    [
        differ(first.translation, second.translation),
        !is_near(second.rotation) && !is_near(-second.rotation),
        differ(first.scale, second.scale),
    ]
}

impl Player<'_> {
    /// Has `entity`, which was at `before` and is about to leave its parent, stay at `local`.
    pub fn hold_against_playbacks(&mut self, entity: Entity, before: Transform, local: Transform) {
        let changed = differences(before, local);
        self.stop_writing(entity.index(), entity, changed);
        let Some(RigNode { rig, node }) = self.joint_of(entity) else { return };
        if node != 0 {
            self.stop_writing(rig, entity, changed);
            self.unlink_joint(RigNode { rig, node }, self.parent(entity));
        } else if self.transform(entity).is_ok_and(|now| differences(now, local) != [false; 3]) {
            self.stop_posing_root(rig);
        }
    }

    /// Gives a joint back to its clips if `parent` is the one that it was taken from.
    pub fn rejoin_clips(&mut self, entity: Entity, parent: Option<Entity>) {
        let Some(RigNode { rig, node }) = self.joint_of(entity) else { return };
        let is_over = |rule: &JointRule| {
            rule.node == node
                && matches!(rule.action, RuleKind::Unlinked { from } if from == parent)
        };
        let playlists = &mut self.animation.playlists;
        if playlists.get(rig).is_some_and(|playlist| playlist.rules.iter().any(is_over)) {
            playlists.get_mut(rig).expect("read above").rules.retain(|rule| !is_over(rule));
            self.drop_idle_playlist(rig);
            self.playbacks_changed(rig);
        }
    }

    /// A joint that was detached from a rig that now dies keeps the pose that it has.
    pub fn freeze_stray_joints(&mut self, dead: &IdSet) {
        if self.animation.playlists.is_empty() {
            return;
        }
        for (page, mask) in dead.pages() {
            for rig in self.animation.playlists.presence.mask(page).and(mask).indices(page) {
                let is_stray = |node: &Entity| !dead.contains(node.index()) && self.contains(*node);
                let posed = |node: Entity| {
                    (node.index(), self.hierarchy.posed_local(node.index(), &self.poses()))
                };
                let strays: Vec<_> = self.nodes(rig).iter().filter(is_stray).map(posed).collect();
                if !strays.is_empty() {
                    // This is for the morph weights. The transforms also need overrides and IK.
                    self.bake_pose(rig, &|_| true, &|node| !dead.contains(node));
                }
                let hierarchy = &*self.hierarchy;
                for (index, local) in strays {
                    match all_finite(local) {
                        true => hierarchy.write(index, 0, local),
                        false => hierarchy.mark_dirty(index),
                    }
                    hierarchy.instances().mark_jump(index);
                }
            }
        }
    }

    fn joint_of(&self, entity: Entity) -> Option<RigNode> {
        self.rig_nodes(entity).map(|_| self.hierarchy.joint(entity.index()))
    }

    /// Has the playbacks on `host` no longer write the `parts` of `entity`'s transform.
    fn stop_writing(&mut self, host: u32, entity: Entity, parts: [bool; 3]) {
        let (playlists, assets) = (&mut self.animation.playlists, &*self.assets);
        for at in 0..playlists.get(host).map_or(0, |playlist| playlist.playbacks.len()) {
            for position in
                (0..playlists.get(host).expect("counted above").playbacks[at].bindings().len())
                    .rev()
            {
                let running = &playlists.get(host).expect("counted above").playbacks[at];
                let binding = &running.bindings()[position];
                let part = running.track(binding, assets).and_then(|it| it.place.transform_part());
                if binding.owner == TrackTarget::Entity(entity)
                    && part.is_some_and(|part| parts[part])
                {
                    let running =
                        &mut playlists.get_mut(host).expect("counted above").playbacks[at];
                    running.extras_mut().bindings.remove(position);
                }
            }
        }
    }

    /// Has clips leave a joint alone, and removes its overrides and IK. Any that it is given later
    /// apply to its authored transform.
    fn unlink_joint(&mut self, RigNode { rig, node }: RigNode, from: Option<Entity>) {
        let playlists = &mut self.animation.playlists;
        if playlists.get(rig).is_none() {
            playlists.insert(rig, Playlist::default());
        }
        let rules = &mut playlists.get_mut(rig).expect("just added").rules;
        let earlier = rules.iter().copied().find(|rule| rule.unlinks(node));
        rules.retain(|rule| rule.node != node);
        rules.push(earlier.unwrap_or(JointRule { node, action: RuleKind::Unlinked { from } }));
        self.playbacks_changed(rig);
    }

    /// Masks a rig's root out of the playbacks that drive it now. Later ones may drive it again.
    fn stop_posing_root(&mut self, rig: u32) {
        let (animation, assets) = (&mut *self.animation, &*self.assets);
        let count = animation.rigs.get(rig).map_or(0, |rig| rig.len() as u32);
        let Some(playlist) = animation.playlists.get_mut(rig) else { return };
        let poses_root = |running: &Running| {
            let mut lanes = 0;
            running.for_each_clip(assets, 0, |active| {
                let group = |property| active.group(Part::Transform { block: 0, property });
                (0..3).filter_map(group).for_each(|(_, driven)| lanes |= driven);
            });
            running.poses && lanes & 1 == 1
        };
        for running in playlist.playbacks.iter_mut().filter(|running| poses_root(running)) {
            let mask = &mut running.extras_mut().mask;
            let all = mask.take().unwrap_or_else(|| JointMask::new(0..count));
            *mask = Some(all.without(&JointMask::new([0])));
        }
        playlist.rules.retain(|rule| rule.node != 0);
        self.drop_idle_playlist(rig);
        self.playbacks_changed(rig);
    }
}
