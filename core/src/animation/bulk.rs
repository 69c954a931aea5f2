//! Poses whole rigs, a page at a time, for a sweep.

use fearless_simd::Level;

use super::{
    Animator, Part, Poses,
    blend::{Blend, Layer, Layers},
    kernels::Kernels,
};
use crate::{
    hierarchy::Joint,
    id::{Ids, Paged},
    math::{
        lanes::{LANES, Row},
        shared::prefetch,
    },
    storage::{Address, PagePose, Poser, Seats},
};

/// The rigs whose playbacks are requested from memory together, before any of them is sampled.
const RIGS_PER_BATCH: usize = 16;

struct BulkPoser<'a> {
    poses: Poses<'a>,
    ids: &'a Ids<Address>,
    joints: &'a Paged<Joint>,
    kernels: Kernels,
}

impl<'a> Poses<'a> {
    /// The poser for a sweep.
    pub fn in_bulk(
        self,
        ids: &'a Ids<Address>,
        joints: &'a Paged<Joint>,
        level: Level,
    ) -> impl Poser + 'a {
        BulkPoser { poses: self, ids, joints, kernels: Kernels(Some(level)) }
    }
}

impl Poser for BulkPoser<'_> {
    fn has_moved(&self) -> bool {
        self.poses.animation.moved
    }

    fn is_joint(&self, index: u32) -> bool {
        self.joints[index] != Joint::NONE && self.joints[index].node != 0
    }

    fn poses_a_root(&self, rigs: &[Seats]) -> bool {
        let posed = &self.poses.animation.posed_roots;
        !posed.is_untouched() && rigs.iter().any(|seats| posed.contains(seats.root.index()))
    }

    fn seat(&self, rig: u32, page: usize, out: &mut Vec<Seats>) {
        let Some(nodes) = self.poses.animation.rigs.get(rig).map(|rig| &*rig.nodes) else { return };
        let root = self.ids.entity(rig);
        for (block, nodes) in (0..).zip(nodes.chunks(LANES)) {
            let mut seats = Seats { root, block, lanes: 0, slots: [0; LANES] };
            for (lane, &node) in nodes.iter().enumerate() {
                if let Some(address) = self.ids.get(node).filter(|address| address.page() == page) {
                    seats.slots[lane] = address.slot() as u16;
                    seats.lanes |= 1 << lane;
                }
            }
            out.extend((seats.lanes != 0).then_some(seats));
        }
    }

    fn pose(&self, seats: &[Seats], page: &mut PagePose<'_>) {
        let (animation, skips_joints) = (self.poses.animation, page.skips_joints);
        let mut rigs = seats.chunk_by(|a, b| a.root == b.root).filter_map(|seats| {
            let root = seats[0].root;
            // A detached joint can outlive its rig, whose index another may have taken.
            self.ids.get(root)?;
            let is_needed = !skips_joints || animation.posed_roots.contains(root.index());
            Some((seats, animation.animators.get(root.index()).filter(|_| is_needed)?))
        });
        let mut layers = Layers::new();
        loop {
            let batch: [_; RIGS_PER_BATCH] = std::array::from_fn(|_| rigs.next());
            for running in batch.iter().flatten().flat_map(|(_, animator)| &animator.playbacks) {
                prefetch(&running.source);
                prefetch(&running.head);
                prefetch(&running.layer);
            }
            for rig in batch {
                let Some((seats, animator)) = rig else { return };
                layers.clear();
                self.poses.collect_layers(animator, |_| true, &mut layers);
                self.pose_rig(seats, &layers, page);
                apply_rules(seats, animator, page);
            }
        }
    }
}

impl BulkPoser<'_> {
    #[inline(always)]
    fn pose_rig(&self, seats: &[Seats], layers: &[Layer<'_>], page: &mut PagePose<'_>) {
        // A joint whose track has gone must be swept once more, to go back to its rest.
        if self.poses.animation.clips_changed {
            seats.iter().for_each(|seats| page.touch(seats));
        }
        match layers {
            [] => {}
            [layer] if layer.is_whole() => {
                for seats in seats {
                    self.sample::<3, 0>(layer, seats, page);
                    self.sample::<4, 1>(layer, seats, page);
                    self.sample::<3, 2>(layer, seats, page);
                }
            }
            _ => {
                for seats in seats {
                    self.blend::<3, 0>(layers, seats, page);
                    self.blend::<4, 1>(layers, seats, page);
                    self.blend::<3, 2>(layers, seats, page);
                }
            }
        }
    }

    /// What [`BulkPoser::blend`] comes to for one whole layer.
    #[inline(always)]
    fn sample<const N: usize, const PROPERTY: usize>(
        &self,
        layer: &Layer<'_>,
        seats: &Seats,
        page: &mut PagePose<'_>,
    ) {
        let part = Part::Transform { block: seats.block as usize, property: PROPERTY };
        if let Some(group) = layer.clip.group(part) {
            let (lanes, mut values) = (group.lanes & seats.lanes, [Row::default(); N]);
            self.kernels.sample(lanes, &group.segment(layer.time), &mut values);
            page.write(seats, lanes, PROPERTY, &values);
        }
    }

    #[inline(always)]
    fn blend<const N: usize, const PROPERTY: usize>(
        &self,
        layers: &[Layer<'_>],
        seats: &Seats,
        page: &mut PagePose<'_>,
    ) {
        let part = Part::Transform { block: seats.block as usize, property: PROPERTY };
        let blend = Blend::new(layers, part);
        let lanes = blend.lanes & seats.lanes;
        if lanes != 0 {
            let rest = if blend.needs_rest() { lanes } else { 0 };
            let mut values = page.read::<N>(seats, rest, PROPERTY);
            blend.run(self.kernels, lanes, &mut values);
            page.write(seats, lanes, PROPERTY, &values);
        }
    }
}

fn apply_rules(seats: &[Seats], animator: &Animator, page: &mut PagePose<'_>) {
    for rule in &animator.rules {
        let (block, lane) = (rule.node / LANES as u32, rule.node as usize % LANES);
        if let Some(seats) = seats.iter().find(|s| s.block == block && s.lanes >> lane & 1 == 1) {
            page.edit(seats.slots[lane].into(), |local| rule.apply(local));
        }
    }
}
