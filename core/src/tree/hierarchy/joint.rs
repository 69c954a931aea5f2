use serde::{Deserialize, Serialize};

use super::links::NONE;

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
