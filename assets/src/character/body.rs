//! The character's shape: an explorer in a pressure suit, mostly white so that a tint shows well.

use tierra_core::glam::{DVec2, DVec3};
use tierra_core::{Color, Geometry};

use super::loft::{Loft, Ring};
use super::skeleton::{ANTENNA, CHEST, HEAD, HIPS, Limb, SPINE, Side, rest};

const SUIT: Color = Color::linear(0.82, 0.82, 0.80);
const ACCENT: Color = Color::linear(0.90, 0.22, 0.03);
const RUBBER: Color = Color::linear(0.06, 0.07, 0.09);
const GLASS: Color = Color::linear(0.008, 0.016, 0.045);
const GLOW: Color = Color::linear(0.65, 0.95, 1.0);

fn ring(at: f64, half_width: f64, half_depth: f64, color: Color, joints: [usize; 2]) -> Ring {
    Ring { at, radii: DVec2::new(half_width, half_depth), color, joints }
}

pub fn geometry() -> Geometry {
    let mut geometry = Geometry::default();
    add_trunk(&mut geometry);
    add_helmet(&mut geometry);
    add_pack(&mut geometry);
    for side in Side::BOTH {
        add_arm(&mut geometry, side);
        add_leg(&mut geometry, side);
    }
    geometry
}

fn upright(origin: DVec3, sides: usize, rings: &[Ring]) -> Loft<'_> {
    Loft { origin: origin.with_y(0.0), axis: DVec3::Y, sides, roundness: 1.0, rings }
}

fn forward(origin: DVec3, sides: usize, roundness: f64, rings: &[Ring]) -> Loft<'_> {
    Loft { origin, axis: DVec3::Z, sides, roundness, rings }
}

fn add_trunk(geometry: &mut Geometry) {
    let rings = [
        ring(0.66, 0.0, 0.0, SUIT, [HIPS; 2]),
        ring(0.75, 0.235, 0.16, SUIT, [HIPS; 2]),
        ring(0.85, 0.225, 0.17, RUBBER, [HIPS; 2]),
        ring(0.92, 0.215, 0.165, SUIT, [HIPS, SPINE]),
        ring(1.15, 0.275, 0.20, SUIT, [CHEST; 2]),
        ring(1.26, 0.21, 0.16, ACCENT, [CHEST; 2]),
        ring(1.34, 0.19, 0.18, ACCENT, [CHEST, HEAD]),
    ];
    upright(DVec3::ZERO, 10, &rings).add_to(geometry);
    let lamp = [
        ring(0.15, 0.085, 0.085, RUBBER, [CHEST; 2]),
        ring(0.215, 0.05, 0.05, GLOW, [CHEST; 2]),
        ring(0.22, 0.0, 0.0, GLOW, [CHEST; 2]),
    ];
    forward(DVec3::Y * 1.11, 8, 1.0, &lamp).add_to(geometry);
}

/// The helmet is turned about its line of sight, so that the visor is one of its bands.
fn add_helmet(geometry: &mut Geometry) {
    let centre = DVec3::new(0.0, 1.53, 0.01);
    let rings = [
        ring(-0.26, 0.0, 0.0, SUIT, [HEAD; 2]),
        ring(-0.205, 0.185, 0.165, SUIT, [HEAD; 2]),
        ring(-0.07, 0.285, 0.255, SUIT, [HEAD; 2]),
        ring(0.08, 0.28, 0.245, SUIT, [HEAD; 2]),
        ring(0.195, 0.22, 0.165, GLASS, [HEAD; 2]),
        ring(0.255, 0.13, 0.095, GLASS, [HEAD; 2]),
        ring(0.275, 0.0, 0.0, GLASS, [HEAD; 2]),
    ];
    forward(centre, 14, 0.9, &rings).add_to(geometry);
    for side in Side::BOTH {
        let eye =
            [ring(0.27, 0.036, 0.055, GLOW, [HEAD; 2]), ring(0.285, 0.0, 0.0, GLOW, [HEAD; 2])];
        forward(centre + DVec3::X * 0.08 * side.sign(), 8, 0.8, &eye).add_to(geometry);
    }
}

fn add_pack(geometry: &mut Geometry) {
    let rings = [
        ring(0.88, 0.0, 0.0, RUBBER, [CHEST; 2]),
        ring(0.91, 0.20, 0.11, ACCENT, [CHEST; 2]),
        ring(1.17, 0.22, 0.12, SUIT, [CHEST; 2]),
        ring(1.29, 0.205, 0.11, SUIT, [CHEST; 2]),
        ring(1.31, 0.0, 0.0, SUIT, [CHEST; 2]),
    ];
    Loft { roundness: 0.4, ..upright(DVec3::NEG_Z * 0.25, 8, &rings) }.add_to(geometry);
    let antenna = [
        ring(1.28, 0.016, 0.016, RUBBER, [ANTENNA; 2]),
        ring(1.74, 0.012, 0.012, ACCENT, [ANTENNA; 2]),
        ring(1.78, 0.042, 0.042, ACCENT, [ANTENNA; 2]),
        ring(1.83, 0.0, 0.0, ACCENT, [ANTENNA; 2]),
    ];
    upright(rest(ANTENNA).position, 4, &antenna).add_to(geometry);
}

fn add_arm(geometry: &mut Geometry, side: Side) {
    let [shoulder, upper, fore, hand] =
        [Limb::Shoulder, Limb::UpperArm, Limb::Forearm, Limb::Hand].map(|limb| side.joint(limb));
    let rings = [
        ring(0.595, 0.0, 0.0, RUBBER, [hand; 2]),
        ring(0.61, 0.052, 0.062, RUBBER, [hand; 2]),
        ring(0.67, 0.08, 0.092, RUBBER, [hand; 2]),
        ring(0.75, 0.066, 0.072, ACCENT, [hand, fore]),
        ring(0.81, 0.092, 0.092, SUIT, [fore; 2]),
        ring(0.95, 0.082, 0.085, SUIT, [fore, upper]),
        ring(1.10, 0.098, 0.10, ACCENT, [upper; 2]),
        ring(1.20, 0.105, 0.11, ACCENT, [upper; 2]),
        ring(1.255, 0.068, 0.072, ACCENT, [upper; 2]),
        ring(1.27, 0.0, 0.0, ACCENT, [upper, shoulder]),
    ];
    upright(rest(upper).position, 6, &rings).add_to(geometry);
}

fn add_leg(geometry: &mut Geometry, side: Side) {
    let [thigh, shin, foot, toe] =
        [Limb::Thigh, Limb::Shin, Limb::Foot, Limb::Toe].map(|limb| side.joint(limb));
    let rings = [
        ring(0.09, 0.085, 0.09, ACCENT, [foot; 2]),
        ring(0.27, 0.11, 0.115, SUIT, [shin; 2]),
        ring(0.44, 0.10, 0.11, SUIT, [shin, thigh]),
        ring(0.62, 0.12, 0.13, SUIT, [thigh; 2]),
        ring(0.80, 0.105, 0.12, SUIT, [thigh, HIPS]),
    ];
    upright(rest(thigh).position, 6, &rings).add_to(geometry);
    let boot = [
        ring(-0.125, 0.0, 0.0, RUBBER, [foot; 2]),
        ring(-0.10, 0.09, 0.075, RUBBER, [foot; 2]),
        ring(0.12, 0.105, 0.075, RUBBER, [foot, toe]),
        ring(0.20, 0.08, 0.055, RUBBER, [toe; 2]),
        ring(0.22, 0.0, 0.0, RUBBER, [toe; 2]),
    ];
    forward(rest(foot).position.with_y(0.075), 6, 0.5, &boot).add_to(geometry);
}
