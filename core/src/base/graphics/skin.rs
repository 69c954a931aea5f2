use glam::Affine3A;

use crate::Asset;

/// One joint of a [`Skin`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Joint {
    /// The joint's index among the nodes of the prefab that the skinned graphic is part of.
    pub node: u32,
    /// Takes the mesh's vertices into the joint's own space.
    pub inverse_bind: Affine3A,
}

/// The joints that a mesh's joint indices refer to. All instances of a prefab share it.
#[derive(Clone, Debug, PartialEq)]
pub struct Skin {
    joints: Vec<Joint>,
}

impl Asset for Skin {
    const KIND: &str = "skin";

    fn same_as(&self, other: &Self) -> bool {
        self == other
    }
}

impl Skin {
    /// A skin of these joints.
    pub fn new(joints: impl IntoIterator<Item = Joint>) -> Self {
        Self { joints: joints.into_iter().collect() }
    }

    /// The joints, in the order that vertices index them.
    pub fn joints(&self) -> &[Joint] {
        &self.joints
    }

    /// For each joint, the matrix that takes rest vertices into the world, given the world
    /// transform of each prefab node.
    pub fn joint_matrices(
        &self,
        mut world_of_node: impl FnMut(u32) -> Affine3A,
    ) -> impl ExactSizeIterator<Item = Affine3A> {
        self.joints.iter().map(move |joint| world_of_node(joint.node) * joint.inverse_bind)
    }
}
