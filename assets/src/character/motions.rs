//! The character's motions, each a pose for every phase from 0 to 1.

use std::f64::consts::{PI, TAU};

use tierra_core::glam::DVec3;

use super::pose::Pose;
use super::skeleton::{ANTENNA, CHEST, HEAD, HIPS, Limb, NECK, SPINE, Side};

pub struct Motion {
    pub name: &'static str,
    pub seconds: f64,
    pub pose: fn(f64) -> Pose,
}

pub const MOTIONS: [Motion; 6] = [
    Motion { name: "walk", seconds: WALK.seconds, pose: |phase| WALK.pose(phase) },
    Motion { name: "run", seconds: RUN.seconds, pose: |phase| RUN.pose(phase) },
    Motion { name: "idle", seconds: 3.0, pose: idle },
    Motion { name: "wave", seconds: 1.5, pose: wave },
    Motion { name: "attack", seconds: 0.8, pose: attack },
    Motion { name: "die", seconds: 1.2, pose: die },
];

/// Both gaits start as the left heel lands, so they blend in phase.
struct Gait {
    seconds: f64,
    /// Metres a second at which the planted foot stays still on the ground.
    speed: f64,
    /// The fraction of the cycle that a foot is planted.
    stance: f64,
    foot_lift: f64,
    crouch: f64,
    /// How far the hips rise and fall, and the phase at which they are lowest.
    bob: (f64, f64),
    lean: f64,
    arm_swing: f64,
    elbow: f64,
}

const WALK: Gait = Gait {
    seconds: 1.0,
    speed: 1.0,
    stance: 0.56,
    foot_lift: 0.07,
    crouch: 0.035,
    bob: (0.022, 0.03),
    lean: 0.05,
    arm_swing: 0.55,
    elbow: 0.4,
};

const RUN: Gait = Gait {
    seconds: 0.6,
    speed: 3.0,
    stance: 0.3,
    foot_lift: 0.25,
    crouch: 0.05,
    bob: (0.04, 0.14),
    lean: 0.26,
    arm_swing: 0.95,
    elbow: 1.4,
};

/// A cosine of period 1.
fn cycle(phase: f64) -> f64 {
    libm::cos(phase * TAU)
}

/// Eases from each `(phase, value)` to the next.
fn curve(phase: f64, keys: &[(f64, f64)]) -> f64 {
    let Some(pair) = keys.windows(2).find(|pair| phase <= pair[1].0) else {
        return keys[keys.len() - 1].1;
    };
    let ((start, from), (end, to)) = (pair[0], pair[1]);
    let along = ((phase - start) / (end - start)).max(0.0);
    from + (to - from) * along * along * (3.0 - 2.0 * along)
}

impl Gait {
    fn pose(&self, phase: f64) -> Pose {
        let (stride, sway) = (cycle(phase), cycle(phase - 0.25));
        let dip = cycle(2.0 * (phase - self.bob.1));
        let mut pose = Pose::new(DVec3::new(0.018 * sway, -self.crouch - self.bob.0 * dip, 0.0));
        let twist = 0.2 * self.arm_swing * stride;
        pose.turn(HIPS, 0.5 * self.lean, -twist, 0.03 * sway);
        pose.turn(SPINE, 0.3 * self.lean, twist, -0.03 * sway);
        pose.turn(CHEST, 0.2 * self.lean + 0.02 * dip, 1.2 * twist, -0.02 * sway);
        pose.turn(NECK, -0.4 * self.lean, -0.6 * twist, 0.0);
        pose.turn(HEAD, -0.3 * self.lean - 0.02 * dip, -0.4 * twist, 0.02 * sway);
        pose.turn(ANTENNA, -0.1 - self.lean + 0.12 * cycle(2.0 * phase - 0.3), 0.0, 0.05 * sway);
        for (side, phase) in [(Side::Left, phase), (Side::Right, phase + 0.5)] {
            let swing = -cycle(phase);
            pose.arm(side, self.arm_swing * swing - self.lean, 0.2, self.elbow + 0.25 * swing);
            self.step(&mut pose, side, phase.fract());
        }
        pose
    }

    fn step(&self, pose: &mut Pose, side: Side, phase: f64) {
        let (stance, cycle_length) = (self.stance, self.speed * self.seconds);
        // Over the ground, the foot stays put and then travels a whole cycle's length.
        let travelled = curve(phase, &[(stance, 0.0), (1.0, cycle_length)]);
        let forwards = travelled + cycle_length * (0.44 * stance - phase);
        let airborne = ((phase - stance) / (1.0 - stance)).max(0.0);
        let lift = self.foot_lift * libm::sin(PI * airborne);
        let tilts = [
            (0.0, -0.3),
            (0.25 * stance, 0.0),
            (0.55 * stance, 0.0),
            (stance + 0.08, 0.9),
            (1.0, -0.3),
        ];
        pose.foot(side, DVec3::new(0.0, lift, forwards), curve(phase, &tilts));
    }
}

/// Plants both feet, a little apart.
fn stand(pose: &mut Pose) {
    for side in Side::BOTH {
        pose.foot(side, DVec3::new(0.03, 0.0, 0.03) * side.sign(), 0.0);
    }
}

fn idle(phase: f64) -> Pose {
    let (breath, glance) = (0.5 - 0.5 * cycle(2.0 * phase), cycle(phase - 0.25));
    let mut pose = Pose::new(DVec3::new(0.012 * glance, -0.015 - 0.012 * breath, 0.0));
    pose.turn(CHEST, 0.035 * breath, 0.06 * glance, 0.0);
    pose.turn(HEAD, -0.03 * breath, 0.3 * glance, 0.0);
    pose.turn(ANTENNA, -0.1 + 0.04 * breath, 0.0, -0.05 * glance);
    for side in Side::BOTH {
        pose.arm(side, 0.0, 0.2 + 0.04 * breath, 0.25 + 0.08 * breath);
    }
    stand(&mut pose);
    pose
}

fn wave(phase: f64) -> Pose {
    let flap = cycle(3.0 * phase);
    let mut pose = idle(0.0);
    pose.turn(SPINE, 0.0, 0.0, -0.06);
    pose.turn(CHEST, -0.04, 0.0, -0.07 + 0.015 * flap);
    pose.turn(HEAD, -0.06, -0.1, -0.1);
    pose.turn(ANTENNA, -0.1, 0.0, -0.08 * flap);
    pose.arm(Side::Right, 0.2, 1.85 + 0.1 * flap, 0.0);
    pose.turn(Side::Right.joint(Limb::Forearm), 0.0, 0.0, -0.65 - 0.45 * flap);
    pose.turn(Side::Right.joint(Limb::Hand), 0.0, 0.0, -0.3 * cycle(3.0 * phase - 0.15));
    pose
}

/// An overhead blow with the right hand, which lands half-way through.
fn attack(phase: f64) -> Pose {
    let beats = |rest, wound, struck| {
        curve(phase, &[(0.0, rest), (0.33, wound), (0.5, struck), (0.62, struck), (1.0, rest)])
    };
    let mut pose = Pose::new(DVec3::new(0.0, beats(-0.015, -0.02, -0.11), beats(0.0, -0.06, 0.13)));
    pose.turn(HIPS, beats(0.0, -0.05, 0.14), beats(0.0, -0.2, 0.2), 0.0);
    pose.turn(SPINE, beats(0.0, -0.1, 0.12), beats(0.0, -0.2, 0.15), 0.0);
    pose.turn(CHEST, beats(0.0, -0.12, 0.12), beats(0.0, -0.25, 0.2), 0.0);
    pose.turn(HEAD, beats(0.0, 0.15, -0.25), beats(0.0, 0.5, -0.45), 0.0);
    pose.turn(ANTENNA, beats(-0.1, 0.05, -0.45), 0.0, 0.0);
    pose.arm(Side::Right, beats(0.0, 2.7, 1.7), beats(0.2, 0.55, 0.2), beats(0.25, 1.2, 0.1));
    pose.arm(Side::Left, beats(0.0, 0.7, -0.6), beats(0.2, 0.35, 0.4), beats(0.25, 0.9, 1.1));
    let step = curve(phase, &[(0.25, 0.0), (0.48, 1.0), (0.68, 1.0), (1.0, 0.0)]);
    pose.foot(Side::Left, DVec3::new(0.03, 0.3 * step * (1.0 - step), 0.03 + 0.3 * step), 0.0);
    pose.foot(Side::Right, DVec3::new(-0.03, 0.0, -0.03), beats(0.0, 0.0, 0.35));
    pose
}

/// Staggers, falls on its back and lies still.
fn die(phase: f64) -> Pose {
    let beats = |rest, hit, landed, bounced, still| {
        curve(phase, &[(0.0, rest), (0.2, hit), (0.62, landed), (0.76, bounced), (0.92, still)])
    };
    let height = beats(-0.015, -0.05, -0.57, -0.53, -0.58);
    let mut pose = Pose::new(DVec3::new(0.0, height, beats(0.0, -0.1, -0.4, -0.42, -0.43)));
    pose.turn(HIPS, beats(0.0, -0.15, -1.0, -1.08, -1.05), 0.0, 0.0);
    pose.turn(CHEST, beats(0.0, -0.3, 0.0, 0.02, -0.04), 0.0, 0.0);
    pose.turn(HEAD, beats(0.0, -0.35, 0.25, -0.1, -0.4), beats(0.0, 0.0, 0.0, 0.2, 0.6), 0.0);
    pose.turn(ANTENNA, beats(-0.1, 0.0, 0.0, -0.25, -0.3), 0.0, 0.0);
    for side in Side::BOTH {
        let (forwards, outwards) =
            (beats(0.0, 0.9, 1.0, 0.0, -0.7), beats(0.2, 0.7, 0.9, 1.0, 0.9));
        pose.arm(side, forwards, outwards, beats(0.25, 0.9, 0.5, 0.6, 0.2));
        let slide = beats(0.0, 0.0, 0.7, 0.9, 1.0);
        let spread = DVec3::new(0.03 + 0.1 * slide, 0.0, 0.03) * side.sign();
        let kick = DVec3::new(0.0, beats(0.0, 0.0, 0.16, 0.2, 0.02), 0.28 * slide);
        pose.foot(side, spread + kick, -1.2 * slide);
    }
    pose
}
