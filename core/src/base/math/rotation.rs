//! Rotations, with the same bits everywhere. They are worked out in `f64`, for which glam has no
//! SIMD back ends, and rounded once.

use glam::{DQuat, DVec3, Quat, Vec3};

use super::scalar::not_negative;

/// The rotation by `angle` about `axis`, anticlockwise as seen from the axis's tip. The axis may
/// have any length; one of no length gives no rotation.
pub fn from_axis_angle(axis: Vec3, angle: f32) -> Quat {
    let axis = axis.as_dvec3().try_normalize();
    axis.map_or(Quat::IDENTITY, |axis| about(axis, angle.into()).as_quat())
}

/// The unit axis of `rotation` and its angle, in 0..=π. With no angle, the axis is X.
pub fn to_axis_angle(rotation: Quat) -> (Vec3, f32) {
    let (axis, angle) = axis_and_angle(rotation.as_dquat());
    (axis.as_vec3(), angle as f32)
}

/// The rotation by `angle` about the X axis.
pub fn rotation_x(angle: f32) -> Quat {
    about(DVec3::X, angle.into()).as_quat()
}

/// The rotation by `angle` about the Y axis, which points up: a change of heading.
pub fn rotation_y(angle: f32) -> Quat {
    about(DVec3::Y, angle.into()).as_quat()
}

/// The rotation by `angle` about the Z axis.
pub fn rotation_z(angle: f32) -> Quat {
    about(DVec3::Z, angle.into()).as_quat()
}

/// The rotation by `roll` about Z, then `pitch` about X, then `yaw` about Y: glam's `EulerRot::YXZ`.
pub fn from_yaw_pitch_roll(yaw: f32, pitch: f32, roll: f32) -> Quat {
    let tilt = about(DVec3::X, pitch.into()) * about(DVec3::Z, roll.into());
    (about(DVec3::Y, yaw.into()) * tilt).as_quat()
}

/// The smallest rotation that turns the direction `from` into `to`. They may have any lengths; if
/// one has none, there is no rotation.
pub fn rotation_between(from: Vec3, to: Vec3) -> Quat {
    let (axis, angle) = arc(from, to);
    about(axis, angle).as_quat()
}

/// The angle between two directions of any lengths, in 0..=π.
pub fn angle_between_directions(a: Vec3, b: Vec3) -> f32 {
    arc(a, b).1 as f32
}

/// The angle of the smallest turn from one rotation to another, in 0..=π.
pub fn angle_between(a: Quat, b: Quat) -> f32 {
    turn_between(a, b).1 as f32
}

/// What `a * b` means: the rotation `b`, and then `a`. The result has unit length, so that a
/// rotation which is turned in every step does not drift.
#[inline]
pub fn product(a: Quat, b: Quat) -> Quat {
    to_unit(a.as_dquat() * b.as_dquat())
}

/// What `rotation * vector` means.
#[inline]
pub fn rotate(rotation: Quat, vector: Vec3) -> Vec3 {
    rotate_wide(rotation.as_dquat(), vector)
}

/// `rotation` at unit length. One of no length gives no rotation.
#[inline]
pub fn normalize(rotation: Quat) -> Quat {
    to_unit(rotation.as_dquat())
}

/// The rotation that is `fraction` of the shorter way from `from` to `to`, at an even pace.
pub fn slerp(from: Quat, to: Quat, fraction: f32) -> Quat {
    let (axis, angle) = turn_between(from, to);
    to_unit(about(axis, angle * f64::from(fraction)) * from.as_dquat())
}

/// The rotation `from`, turned the shorter way towards `to` by at most `max_angle`. It arrives at
/// exactly `to`. A negative `max_angle` counts as zero.
pub fn turn_towards(from: Quat, to: Quat, max_angle: f32) -> Quat {
    let ((axis, left), step) = (turn_between(from, to), f64::from(not_negative(max_angle)));
    if left <= step { to } else { to_unit(about(axis, step) * from.as_dquat()) }
}

/// The vector `from`, turned towards the direction `to` by at most `max_angle`. It keeps its length.
/// A negative `max_angle` counts as zero.
pub fn turn_direction_towards(from: Vec3, to: Vec3, max_angle: f32) -> Vec3 {
    let ((axis, left), step) = (arc(from, to), f64::from(not_negative(max_angle)));
    rotate_wide(about(axis, left.min(step)), from)
}

fn about(unit_axis: DVec3, angle: f64) -> DQuat {
    let (sine, cosine) = libm::sincos(angle / 2.0);
    DQuat::from_vec4((unit_axis * sine).extend(cosine))
}

/// The arc tangent stays accurate for small angles, where the arc cosine of `w` would not.
fn axis_and_angle(rotation: DQuat) -> (DVec3, f64) {
    let axis = if rotation.w < 0.0 { -rotation.xyz() } else { rotation.xyz() };
    (axis.normalize_or(DVec3::X), 2.0 * libm::atan2(axis.length(), rotation.w.abs()))
}

fn turn_between(from: Quat, to: Quat) -> (DVec3, f64) {
    axis_and_angle(to.as_dquat() * from.as_dquat().conjugate())
}

/// The axis and the angle of the smallest turn from one direction to another.
fn arc(from: Vec3, to: Vec3) -> (DVec3, f64) {
    let (from, to) = (from.as_dvec3(), to.as_dvec3());
    let (normal, along) = (from.cross(to), from.dot(to));
    match normal.try_normalize() {
        Some(axis) => (axis, libm::atan2(normal.length(), along)),
        // Straight behind. Turning about the axis nearest to Y keeps a walker upright.
        None if along < 0.0 => {
            (from.cross(DVec3::Y).cross(from).normalize_or(DVec3::X), std::f64::consts::PI)
        }
        None => (DVec3::X, 0.0),
    }
}

#[inline]
fn rotate_wide(rotation: DQuat, vector: Vec3) -> Vec3 {
    let (axis, vector) = (rotation.xyz(), vector.as_dvec3());
    let twice = axis.cross(vector) * 2.0;
    (vector + twice * rotation.w + axis.cross(twice)).as_vec3()
}

#[inline]
fn to_unit(rotation: DQuat) -> Quat {
    let length = rotation.length();
    if length == 0.0 { Quat::IDENTITY } else { (rotation / length).as_quat() }
}
