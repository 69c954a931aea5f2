//! A node as plain data.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::base::math::{hash::StableHasher, trs::Trs};

/// No entity.
pub(crate) const NONE: u32 = u32::MAX;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Links {
    pub parent: u32,
    pub first_child: u32,
    pub next: u32,
    /// The first child's is the last child.
    pub previous: u32,
}

impl Links {
    pub const ALONE: Links = Links { parent: NONE, first_child: NONE, next: NONE, previous: NONE };
}

/// Links the nodes of a tree that are numbered by their positions in `links`.
pub(crate) fn append_child(links: &mut [Links], parent: u32, child: u32) {
    let last = match links[parent as usize].first_child {
        NONE => {
            links[parent as usize].first_child = child;
            child
        }
        first => {
            let last = std::mem::replace(&mut links[first as usize].previous, child);
            links[last as usize].next = child;
            last
        }
    };
    (links[child as usize].parent, links[child as usize].previous) = (parent, last);
}

/// Which rig a node was spawned in, by the index of its root, and which of the rig's nodes it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename = "Joint")]
pub(crate) struct RigNode {
    pub rig: u32,
    pub node: u32,
}

impl RigNode {
    pub const NONE: RigNode = RigNode { rig: NONE, node: NONE };
}

impl Default for RigNode {
    fn default() -> Self {
        RigNode::NONE
    }
}

/// The name that a node is found by.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Name(pub Arc<str>);

/// Whether two transforms have the same bits.
#[inline]
pub(crate) fn is_same(first: &Trs<f32>, second: &Trs<f32>) -> bool {
    first.map(f32::to_bits) == second.map(f32::to_bits)
}

/// All that the simulation knows of one entity index.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct NodeState {
    pub generation: u32,
    pub links: Links,
    pub joint: RigNode,
    pub hidden: bool,
    pub local: Trs<f32>,
}

impl Default for NodeState {
    fn default() -> Self {
        NodeState::dead(0)
    }
}

impl NodeState {
    pub fn dead(generation: u32) -> Self {
        NodeState {
            generation,
            links: Links::ALONE,
            joint: RigNode::NONE,
            hidden: false,
            local: [0.0; 10],
        }
    }

    #[inline]
    pub fn is_alive(&self) -> bool {
        self.generation % 2 == 1
    }

    /// Zero for an index that was never used, so that such indices need not be visited.
    #[inline]
    pub fn hash(&self, index: u32) -> u64 {
        if self.generation == 0 {
            return 0;
        }
        // Two chains, so that their multiplications overlap.
        let mut place = StableHasher::new(u64::from(index) << 1 | u64::from(self.hidden));
        let Links { parent, first_child, next, previous } = self.links;
        place.word(self.generation.into()).pair(parent, first_child).pair(next, previous);
        place.pair(self.joint.rig, self.joint.node);
        let mut pose = StableHasher::new(0);
        for &[a, b] in self.local.as_chunks().0 {
            pose.pair(a.to_bits(), b.to_bits());
        }
        place.word(pose.finish()).finish()
    }
}
