use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::error::MAX_INDEX;
use crate::base::math::lanes::LANES;

/// Some of a rig's nodes, for [`Playback::mask`](crate::Playback::mask).
/// [`Prefab::mask`](crate::Prefab::mask) makes one of
/// a limb. Clones are cheap.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct JointMask(Arc<[u16]>);

impl JointMask {
    /// The nodes with these indices in their prefab.
    pub fn new(nodes: impl IntoIterator<Item = u32>) -> Self {
        let mut blocks = Vec::new();
        for node in nodes.into_iter().filter(|&node| node < MAX_INDEX) {
            let block = node as usize / LANES;
            blocks.resize(blocks.len().max(block + 1), 0);
            blocks[block] |= 1 << (node as usize % LANES);
        }
        JointMask(blocks.into())
    }

    /// These nodes but for those of `other`.
    #[must_use]
    pub fn without(&self, other: &JointMask) -> Self {
        JointMask((0..self.0.len()).map(|block| self.block(block) & !other.block(block)).collect())
    }

    /// Whether it has this node.
    pub fn contains(&self, node: u32) -> bool {
        self.block(node as usize / LANES) >> (node as usize % LANES) & 1 == 1
    }

    #[inline]
    pub(crate) fn block(&self, block: usize) -> u16 {
        self.0.get(block).copied().unwrap_or(0)
    }
}
