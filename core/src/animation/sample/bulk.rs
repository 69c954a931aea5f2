//! Poses whole rigs, a page at a time, for a sweep.

use fearless_simd::{Level, Simd, SimdBase, dispatch};

use super::{
    active_clip::{ActiveClip, ActiveClips},
    blend::Blend,
    blend_rules::{Operation, for_each_operation},
    kernels::Kernels,
    pose::Poses,
    running::Animator,
};
use crate::{
    animation::clip::{Cursor, Group, Part, move_towards},
    base::{
        id::{IdTable, Ids},
        math::{
            lanes::{LANES, Real, Row, Wide, store_rows},
            shared::prefetch,
        },
    },
    tree::{
        hierarchy::RigNode,
        storage::{Address, JointSlots, PagePose, Poser},
    },
};

/// The rigs whose playbacks are requested from memory together, before any of them is sampled.
const RIGS_PER_BATCH: usize = 16;

struct BulkPoser<'a> {
    poses: Poses<'a>,
    ids: &'a Ids<Address>,
    joints: &'a IdTable<RigNode>,
    level: Level,
}

impl<'a> Poses<'a> {
    /// The poser for a sweep.
    pub fn in_bulk(
        self,
        ids: &'a Ids<Address>,
        joints: &'a IdTable<RigNode>,
        level: Level,
    ) -> impl Poser + 'a {
        BulkPoser { poses: self, ids, joints, level }
    }
}

impl Poser for BulkPoser<'_> {
    fn has_moved(&self) -> bool {
        self.poses.animation.moved
    }

    fn is_joint(&self, index: u32) -> bool {
        self.joints[index] != RigNode::NONE && self.joints[index].node != 0
    }

    fn poses_a_root(&self, rigs: &[JointSlots]) -> bool {
        let posed = &self.poses.animation.posed_roots;
        !posed.is_untouched() && rigs.iter().any(|joints| posed.contains(joints.root.index()))
    }

    fn find_joints(&self, rig: u32, page: usize, out: &mut Vec<JointSlots>) {
        let Some(nodes) = self.poses.animation.rigs.get(rig).map(|rig| &*rig.nodes) else { return };
        let root = self.ids.entity(rig);
        for (block, nodes) in (0..).zip(nodes.chunks(LANES)) {
            let address =
                |lane: usize| self.ids.get(*nodes.get(lane)?).filter(|at| at.page() == page);
            let joints = JointSlots::new(root, block, |lane| address(lane).map(Address::slot));
            out.extend((joints.lanes != 0).then_some(joints));
        }
    }

    fn pose(&self, joints: &[JointSlots], page: &mut PagePose<'_, '_>) {
        let (animation, skips_joints) = (self.poses.animation, page.skips_joints);
        let mut rigs = joints.chunk_by(|a, b| a.root == b.root).filter_map(|joints| {
            let root = joints[0].root;
            // A detached joint can outlive its rig, whose index another may have taken.
            self.ids.get(root)?;
            let is_needed = !skips_joints || animation.posed_roots.contains(root.index());
            Some((joints, animation.animators.get(root.index()).filter(|_| is_needed)?))
        });
        let (mut clips, mut scratch, mut last_clip) =
            (ActiveClips::new(), Default::default(), None);
        loop {
            let batch: [_; RIGS_PER_BATCH] = std::array::from_fn(|_| rigs.next());
            for running in batch.iter().flatten().flat_map(|(_, animator)| &animator.playbacks) {
                prefetch(&running.source);
                prefetch(&running.head);
                prefetch(&running.layer);
            }
            for rig in batch {
                let Some((joints, animator)) = rig else { return };
                clips.clear();
                self.poses.collect_clips((joints[0].root.index(), animator), |_| true, &mut clips);
                // Keys that the rig before did not use are seldom in the cache.
                let clip = clips.last().map(|active| std::ptr::from_ref(active.clip));
                if std::mem::replace(&mut last_clip, clip) != clip {
                    request_keys(joints, &clips);
                }
                // A joint whose track has gone must be swept once more, to go back to its rest.
                if animation.clips_changed {
                    joints.iter().for_each(|joints| page.touch(joints));
                }
                dispatch!(self.level, simd => pose_rig(simd, joints, &clips, &mut scratch, page));
                apply_rules(joints, animator, page);
            }
        }
    }
}

/// The most clips that are blended without leaving the registers: a cross-fade has two.
const QUICK_CLIPS: usize = 2;

/// A blend that is simple enough to do in registers, as that of nearly every rig is.
#[derive(Clone, Copy)]
enum Quick {
    /// The samples of the only clip.
    Alone,
    /// This fraction of the way from the first clip to the second.
    Pair(f32),
}

impl Quick {
    /// What the rules of blending come to where all clips drive the same joints, if it is that simple.
    #[inline(always)]
    fn of(clips: &[ActiveClip<'_>]) -> Option<Self> {
        #[inline(always)]
        fn among<const COUNT: usize>(clips: &[ActiveClip<'_>; COUNT]) -> Option<Quick> {
            let (mut quick, mut done) = (None, 0);
            for_each_operation(
                clips,
                |active| active.influence(1),
                #[inline(always)]
                |active, _, operation| {
                    let is_next = active.is_plain
                        && clips.get(done).is_some_and(|next| std::ptr::eq(next, active));
                    quick = match (operation, done, quick) {
                        (Operation::Replace, 0, _) if is_next => Some(Quick::Alone),
                        (Operation::Mix([fraction]), 1, Some(_)) if is_next => {
                            Some(Quick::Pair(fraction))
                        }
                        _ => None,
                    };
                    done += 1;
                },
            );
            quick.filter(|_| done == COUNT)
        }

        // With the count known, the compiler unrolls the rules into a few comparisons.
        match clips.as_array::<1>() {
            Some(alone) => among(alone),
            None => among(clips.as_array::<QUICK_CLIPS>()?),
        }
    }
}

/// One rig's clips, as they are sampled block after block.
struct Sampler<'a> {
    clips: &'a [ActiveClip<'a>],
    quick: Option<Quick>,
    cursors: [Cursor<'a>; QUICK_CLIPS],
    kernels: Kernels,
}

impl<'a> Sampler<'a> {
    /// `groups` are those of the first and the last layer for the block of `joints`.
    #[inline(always)]
    fn pose<S: Simd, const N: usize>(
        &mut self,
        simd: S,
        (joints, property): (&JointSlots, usize),
        groups: [&'a [Option<Group>; 3]; QUICK_CLIPS],
        values: &mut [Row; N],
        page: &mut PagePose<'_, '_>,
    ) {
        let quick = match (&groups[0][property], &groups[1][property]) {
            _ if self.quick.is_none() => None,
            (None, None) => return,
            (Some(first), Some(last)) => {
                self.sample_quickly(simd, [first, last], joints.lanes, values)
            }
            _ => None,
        };
        let lanes = quick.unwrap_or_else(|| self.blend(joints, property, values, page));
        page.write(simd, (joints, lanes), property, values);
    }

    /// Does a [`Quick`] blend and returns the lanes that it drives, or `None` if the keys are not
    /// simple or the clips drive different joints.
    #[inline(always)]
    fn sample_quickly<S: Simd, const N: usize>(
        &mut self,
        simd: S,
        [group, theirs]: [&'a Group; QUICK_CLIPS],
        here: u16,
        values: &mut [Row; N],
    ) -> Option<u16> {
        let segment = group.simple_segment::<N>(self.clips[0].time, &mut self.cursors[0])?;
        let mut second = None;
        if let (Some(Quick::Pair(fraction)), [_, other]) = (self.quick, self.clips) {
            let theirs = Some(theirs).filter(|theirs| theirs.lanes == group.lanes)?;
            let segment = theirs.simple_segment::<N>(other.time, &mut self.cursors[1])?;
            second = Some((segment, fraction));
        }

        let (like, lanes, width) = (Wide::zero(simd), group.lanes & here, S::f32s::LEN);
        for vector in 0..LANES / width {
            let start = vector * width;
            if u32::from(lanes) >> start & ((1 << width) - 1) != 0 {
                let mut value = segment.sample(like, start);
                if let Some((segment, share)) = &second {
                    value = move_towards(value, segment.sample(like, start), like.splat(*share));
                }
                store_rows(value, values, start);
            }
        }
        Some(lanes)
    }

    #[inline(never)]
    fn blend<const N: usize>(
        &self,
        joints: &JointSlots,
        property: usize,
        values: &mut [Row; N],
        page: &PagePose<'_, '_>,
    ) -> u16 {
        let blend =
            Blend::new(self.clips, Part::Transform { block: joints.block as usize, property });
        let lanes = blend.lanes & joints.lanes;
        if lanes != 0 {
            blend
                .run(self.kernels, lanes, values, &|rest| page.read(joints, lanes, property, rest));
        }
        lanes
    }
}

#[inline(always)]
fn pose_rig<S: Simd>(
    simd: S,
    joints: &[JointSlots],
    clips: &[ActiveClip<'_>],
    scratch: &mut ([Row; 3], [Row; 4]),
    page: &mut PagePose<'_, '_>,
) {
    let quick = Quick::of(clips);
    let kernels = Kernels(Some(simd.level()));
    let mut sampler = Sampler { clips, quick, cursors: Default::default(), kernels };
    let (Some(first), Some(last)) = (clips.first(), clips.last()) else { return };
    for joints in joints {
        let block = joints.block as usize;
        let groups = [first.clip.transform_groups(block), last.clip.transform_groups(block)];
        sampler.pose(simd, (joints, 0), groups, &mut scratch.0, page);
        sampler.pose(simd, (joints, 1), groups, &mut scratch.1, page);
        sampler.pose(simd, (joints, 2), groups, &mut scratch.0, page);
    }
}

fn request_keys(joints: &[JointSlots], clips: &[ActiveClip<'_>]) {
    for (active, joints) in
        clips.iter().flat_map(|active| joints.iter().map(move |own| (active, own)))
    {
        for (group, width) in
            active.clip.transform_groups(joints.block as usize).iter().zip([3, 4, 3])
        {
            group.iter().for_each(|group| group.request(active.time, width));
        }
    }
}

fn apply_rules(joints: &[JointSlots], animator: &Animator, page: &mut PagePose<'_, '_>) {
    for rule in &animator.rules {
        let (block, lane) = (rule.node / LANES as u32, rule.node as usize % LANES);
        if let Some(joints) = joints.iter().find(|s| s.block == block && s.lanes >> lane & 1 == 1) {
            page.edit(joints.slots[lane].into(), |local, authored| rule.apply(local, authored));
        }
    }
}
