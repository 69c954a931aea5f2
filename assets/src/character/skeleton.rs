//! The character's joints. At rest none is rotated: it stands facing +Z with its arms down.

use tierra_core::glam::DVec3;

pub const HIPS: usize = 0;
pub const SPINE: usize = 1;
pub const CHEST: usize = 2;
pub const NECK: usize = 3;
pub const HEAD: usize = 4;
pub const ANTENNA: usize = 5;
pub const JOINT_COUNT: usize = TRUNK.len() + 2 * LIMBS.len();

/// The name, parent and position of each joint that has no twin.
const TRUNK: [(&str, Option<usize>, DVec3); 6] = [
    ("hips", None, DVec3::new(0.0, 0.80, 0.0)),
    ("spine", Some(HIPS), DVec3::new(0.0, 0.92, 0.0)),
    ("chest", Some(SPINE), DVec3::new(0.0, 1.06, 0.0)),
    ("neck", Some(CHEST), DVec3::new(0.0, 1.26, 0.0)),
    ("head", Some(NECK), DVec3::new(0.0, 1.33, 0.0)),
    ("antenna", Some(CHEST), DVec3::new(-0.15, 1.28, -0.29)),
];

/// A joint that each side has.
#[derive(Clone, Copy)]
pub enum Limb {
    Shoulder,
    UpperArm,
    Forearm,
    Hand,
    // The grip comes between, and only ever follows the hand.
    Thigh = 5,
    Shin,
    Foot,
    Toe,
}

/// The left side, in the order of [`Limb`]. With no parent given, it is the joint before.
const LIMBS: [(&str, Option<usize>, DVec3); 9] = [
    ("shoulder", Some(CHEST), DVec3::new(0.12, 1.19, 0.0)),
    ("upper_arm", None, DVec3::new(0.30, 1.17, 0.0)),
    ("forearm", None, DVec3::new(0.30, 0.95, 0.0)),
    ("hand", None, DVec3::new(0.30, 0.76, 0.0)),
    ("grip", None, DVec3::new(0.30, 0.67, 0.0)),
    ("thigh", Some(HIPS), DVec3::new(0.125, 0.76, 0.0)),
    ("shin", None, DVec3::new(0.125, 0.44, 0.0)),
    ("foot", None, DVec3::new(0.125, 0.12, 0.0)),
    ("toe", None, DVec3::new(0.125, 0.0, 0.12)),
];

#[derive(Clone, Copy, PartialEq)]
pub enum Side {
    Left,
    Right,
}

impl Side {
    pub const BOTH: [Self; 2] = [Self::Left, Self::Right];

    /// The sign of x on this side.
    pub fn sign(self) -> f64 {
        if self == Self::Left { 1.0 } else { -1.0 }
    }

    pub fn joint(self, limb: Limb) -> usize {
        TRUNK.len() + self as usize * LIMBS.len() + limb as usize
    }
}

pub struct RestJoint {
    pub name: String,
    pub parent: Option<usize>,
    /// In the character's own space.
    pub position: DVec3,
}

pub fn rest(joint: usize) -> RestJoint {
    let Some(limb) = joint.checked_sub(TRUNK.len()) else {
        let (name, parent, position) = TRUNK[joint];
        return RestJoint { name: name.into(), parent, position };
    };
    let (name, parent, position) = LIMBS[limb % LIMBS.len()];
    let side = Side::BOTH[limb / LIMBS.len()];
    RestJoint {
        name: format!("{name}_{}", if side == Side::Left { "l" } else { "r" }),
        parent: parent.or(Some(joint - 1)),
        position: position.with_x(position.x * side.sign()),
    }
}

/// The joints in the order of their prefab nodes, after the root: breadth first, as the importer
/// orders them.
pub fn by_depth() -> Vec<usize> {
    let mut order = vec![HIPS];
    for done in 0..JOINT_COUNT {
        let parent = order[done];
        order.extend((0..JOINT_COUNT).filter(|&joint| rest(joint).parent == Some(parent)));
    }
    order
}
