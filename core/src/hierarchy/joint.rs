use serde::{Deserialize, Serialize};

use super::links::NONE;

/// Which rig a node was spawned in, by the index of its root, and which of the rig's nodes it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Joint {
    pub rig: u32,
    pub node: u32,
}

impl Joint {
    pub const NONE: Joint = Joint { rig: NONE, node: NONE };
}

impl Default for Joint {
    fn default() -> Self {
        Joint::NONE
    }
}
