//! Poses the joints that have slots, a page at a time, for a sweep.

use fearless_simd::Level;

use super::{active_clip::ActiveClips, blocks::PoseBlocks, pose::Poses, rig::RigNodes};
use crate::{
    base::{
        id::Ids,
        math::lanes::{LANES, Row},
    },
    tree::storage::{Address, JointSlots, PagePose, Poser},
};

struct BulkPoser<'a> {
    poses: Poses<'a>,
    ids: &'a Ids<Address>,
    level: Level,
    is_idle: bool,
}

impl<'a> Poses<'a> {
    /// The poser for a sweep.
    pub fn in_bulk(self, ids: &'a Ids<Address>, level: Level) -> impl Poser + 'a {
        let animation = self.animation;
        let is_idle = !animation.has_listed_rigs
            && !animation.clips_changed
            && animation.posed_roots.is_empty();
        BulkPoser { poses: self, ids, level, is_idle }
    }
}

impl Poser for BulkPoser<'_> {
    fn has_moved(&self) -> bool {
        self.poses.animation.moved && !self.is_idle
    }

    fn is_idle(&self) -> bool {
        self.is_idle
    }

    fn find_joints(&self, rig: u32, page: usize, out: &mut Vec<JointSlots>) {
        let (Some(found), root) = (self.poses.animation.rigs.get(rig), self.ids.entity(rig)) else {
            return;
        };
        let nodes = RigNodes::new(root, Some(found).filter(|rig| rig.shared.is_none()));
        for block in 0..nodes.len().div_ceil(LANES) as u32 {
            let address = |lane| self.ids.get(nodes.get(block * LANES as u32 + lane as u32)?);
            let slot = |lane| address(lane).filter(|at| at.page() == page).map(Address::slot);
            out.extend(Some(JointSlots::new(root, block, slot)).filter(|joints| joints.lanes != 0));
        }
    }

    fn pose(&self, joints: &[JointSlots], page: &PagePose<'_>) {
        let (animation, mut clips) = (self.poses.animation, ActiveClips::new());
        let [mut rest, mut posed] = [[[Row::default(); 10]; 1]; 2];
        for joints in joints.chunk_by(|a, b| a.root == b.root) {
            // A joint whose track has gone must be swept once more, to go back to its rest.
            if animation.clips_changed {
                joints.iter().for_each(|joints| page.touch(joints));
            }
            let (root, is_root_alone) =
                (joints[0].root, matches!(joints, [JointSlots { block: 0, lanes: 1, .. }]));
            let is_posed = !is_root_alone || animation.posed_roots.contains(root.index());
            // A detached joint can outlive its rig, whose index another may have taken.
            let lives = is_posed && self.ids.get(root).is_some();
            let Some(playlist) = lives.then(|| animation.playlists.get(root.index())).flatten()
            else {
                continue;
            };
            clips.clear();
            self.poses.collect_clips((root.index(), playlist), |_| true, &mut clips);
            for joints in
                joints.iter().take_while(|_| !clips.is_empty() || !playlist.rules.is_empty())
            {
                let first = joints.block as usize;
                page.read(joints, &mut rest[0]);
                PoseBlocks { clips: &clips, first, lanes: joints.lanes, rest: &rest }
                    .run(self.level, &mut posed);
                playlist.apply_rules(first, &rest, &mut posed);
                page.write(joints, &posed[0]);
            }
        }
    }
}
