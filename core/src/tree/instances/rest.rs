//! The local transforms of an instance in which many differ from the template, as when a clip has ended.

use super::template::Template;
use crate::{
    base::math::{
        hash::StableHasher,
        lanes::LANES,
        trs::{SCALE, Trs},
    },
    tree::{
        node::is_same,
        storage::{LocalBlock, read_lane},
    },
};

/// It never changes. Instances that end in the same pose share one, and so do their snapshots.
pub(crate) struct RestPose {
    /// As the [template's](Template::blocks).
    pub blocks: Vec<LocalBlock>,
    pub is_scaled: bool,
    /// Of [`Template::hash_local`] over all nodes.
    pub sum: u64,
}

impl RestPose {
    pub fn new(template: &Template, blocks: Vec<LocalBlock>) -> Self {
        let mut pose = RestPose { blocks, is_scaled: false, sum: 0 };
        for node in 1..=template.nodes.len() as u32 {
            let local = pose.local(node);
            pose.is_scaled |= local[SCALE..] != [1.0; 3];
            pose.sum = pose.sum.wrapping_add(template.hash_local(node, &local));
        }
        pose
    }

    #[inline]
    pub fn local(&self, node: u32) -> Trs<f32> {
        read_lane(&self.blocks[node as usize / LANES], node as usize % LANES)
    }
}

/// Whether two sets of transforms have the same bits.
pub(super) fn are_same(first: &[LocalBlock], second: &[LocalBlock]) -> bool {
    let bits = |block: &LocalBlock| block.map(|row| row.0.map(f32::to_bits));
    first.iter().map(bits).eq(second.iter().map(bits))
}

impl Template {
    /// What a node's transform adds to a checksum: nothing if it is the template's. These are summed, so it
    /// makes no difference whether an instance holds it by itself or in a [`RestPose`].
    pub(super) fn hash_local(&self, node: u32, local: &Trs<f32>) -> u64 {
        if is_same(local, &self.nodes[node as usize - 1].local) {
            return 0;
        }
        let mut hasher = StableHasher::new(node.into());
        local.as_chunks().0.iter().for_each(|[a, b]| _ = hasher.pair(a.to_bits(), b.to_bits()));
        hasher.finish()
    }
}
