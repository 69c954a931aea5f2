//! Posing the character: angles for most joints, and inverse kinematics for the legs.
//!
//! This is all in `f64` with `libm`, which gives the same keys on every machine.

use tierra_core::glam::{DQuat, DVec3};

use super::skeleton::{HIPS, JOINT_COUNT, Limb, Side, rest};

pub struct Pose {
    /// Where the hips are, in the character's space.
    pub hips: DVec3,
    pub rotations: [DQuat; JOINT_COUNT],
}

/// Pitch tips the top forwards, yaw turns to the left, and roll tips the top to the right.
fn rotation(pitch: f64, yaw: f64, roll: f64) -> DQuat {
    let about = |axis: DVec3, angle: f64| {
        let (sin, cos) = libm::sincos(angle / 2.0);
        DQuat::from_vec4((axis * sin).extend(cos))
    };
    about(DVec3::Y, yaw) * about(DVec3::X, pitch) * about(DVec3::Z, roll)
}

impl Pose {
    /// The rest pose with the hips moved by `offset`.
    pub fn new(offset: DVec3) -> Self {
        Self { hips: rest(HIPS).position + offset, rotations: [DQuat::IDENTITY; JOINT_COUNT] }
    }

    pub fn turn(&mut self, joint: usize, pitch: f64, yaw: f64, roll: f64) {
        self.rotations[joint] = rotation(pitch, yaw, roll);
    }

    /// Swings an arm forwards and outwards, and bends its elbow.
    pub fn arm(&mut self, side: Side, forwards: f64, outwards: f64, elbow: f64) {
        let shrug = 0.12 * outwards;
        self.turn(
            side.joint(Limb::Shoulder),
            0.0,
            -0.1 * forwards * side.sign(),
            shrug * side.sign(),
        );
        self.turn(side.joint(Limb::UpperArm), -forwards, 0.0, (outwards - shrug) * side.sign());
        self.turn(side.joint(Limb::Forearm), -elbow, 0.0, 0.0);
        self.turn(side.joint(Limb::Hand), -0.15 * elbow, 0.0, 0.0);
    }

    /// Puts a foot at `offset` from its rest, rolled onto its toes by a positive `tilt` or onto
    /// its heel by a negative one. Turn the hips first.
    pub fn foot(&mut self, side: Side, offset: DVec3, tilt: f64) {
        let [thigh, shin, foot, toe] =
            [Limb::Thigh, Limb::Shin, Limb::Foot, Limb::Toe].map(|limb| side.joint(limb));
        let [socket, knee, ankle, ball] =
            [thigh, shin, foot, toe].map(|joint| rest(joint).position);
        let pivot = if tilt > 0.0 { ball } else { ball.with_z(-0.1) };
        let tilted = rotation(tilt, 0.0, 0.0);
        let goal = offset + pivot + tilted * (ankle - pivot);

        // The thigh and the shin are equally long, so the leg is an isosceles triangle.
        let hips = self.rotations[HIPS];
        let reach = hips.conjugate() * (goal - self.hips) - (socket - rest(HIPS).position);
        let half_bend = libm::acos((reach.length() / (2.0 * socket.distance(knee))).min(1.0));
        let sideways = libm::asin(reach.x / reach.length());
        let aim = rotation(libm::atan2(-reach.z, -reach.y), 0.0, sideways);
        self.rotations[thigh] = aim * rotation(-half_bend, 0.0, 0.0);
        self.turn(shin, 2.0 * half_bend, 0.0, 0.0);
        let leg = hips * self.rotations[thigh] * self.rotations[shin];
        self.rotations[foot] = leg.conjugate() * tilted;
        self.turn(toe, -tilt.clamp(0.0, 0.9), 0.0, 0.0);
    }
}
