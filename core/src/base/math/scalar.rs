//! Functions of single numbers and straight lines, with the same bits everywhere.

use std::{
    f64::consts::TAU,
    ops::{Add, Mul},
};

use glam::Vec3;

/// The sine of `angle`.
#[inline]
pub fn sin(angle: f32) -> f32 {
    libm::sinf(angle)
}

/// The cosine of `angle`.
#[inline]
pub fn cos(angle: f32) -> f32 {
    libm::cosf(angle)
}

/// The sine and the cosine of `angle`.
#[inline]
pub fn sin_cos(angle: f32) -> (f32, f32) {
    libm::sincosf(angle)
}

/// The tangent of `angle`.
#[inline]
pub fn tan(angle: f32) -> f32 {
    libm::tanf(angle)
}

/// The angle in −π/2..=π/2 with this sine. One that rounding has taken past ±1 counts as ±1.
#[inline]
pub fn asin(sine: f32) -> f32 {
    libm::asinf(sine.clamp(-1.0, 1.0))
}

/// The angle in 0..=π with this cosine. One that rounding has taken past ±1 counts as ±1.
#[inline]
pub fn acos(cosine: f32) -> f32 {
    libm::acosf(cosine.clamp(-1.0, 1.0))
}

/// The angle in −π/2..=π/2 with this tangent.
#[inline]
pub fn atan(tangent: f32) -> f32 {
    libm::atanf(tangent)
}

/// The angle in −π..=π from the X axis to the point `(x, y)`.
#[inline]
pub fn atan2(y: f32, x: f32) -> f32 {
    libm::atan2f(y, x)
}

/// `base` to the power of `exponent`.
#[inline]
pub fn pow(base: f32, exponent: f32) -> f32 {
    libm::powf(base, exponent)
}

/// *e* to the power of `exponent`.
#[inline]
pub fn exp(exponent: f32) -> f32 {
    libm::expf(exponent)
}

/// The natural logarithm of `value`.
#[inline]
pub fn ln(value: f32) -> f32 {
    libm::logf(value)
}

/// The angle in −π..=π that points the same way as `angle`.
#[inline]
pub fn wrap_angle(angle: f32) -> f32 {
    libm::remainder(angle.into(), TAU) as f32
}

/// The angle `from`, turned the shorter way towards `to` by at most `max_angle`. It arrives at
/// exactly `to`; on the way it is in −π..=π. A negative `max_angle` counts as zero.
pub fn turn_angle_towards(from: f32, to: f32, max_angle: f32) -> f32 {
    let (left, step) = (wrap_angle(to - from), not_negative(max_angle));
    if left.abs() <= step { to } else { wrap_angle(from + step.copysign(left)) }
}

/// The number or vector that is `fraction` of the way: exactly `from` at 0 and `to` at 1, and beyond
/// them outside that range. For rotations, use [`slerp`](super::slerp).
#[inline]
pub fn lerp<T: Add<Output = T> + Mul<f32, Output = T>>(from: T, to: T, fraction: f32) -> T {
    from * (1.0 - fraction) + to * fraction
}

/// The point `from`, moved towards `to` by at most `max_distance`. It arrives at exactly `to`. A
/// negative `max_distance` counts as zero.
#[inline]
pub fn move_towards(from: Vec3, to: Vec3, max_distance: f32) -> Vec3 {
    let (way, step) = (to.as_dvec3() - from.as_dvec3(), f64::from(not_negative(max_distance)));
    let distance = way.length();
    if distance <= step { to } else { (from.as_dvec3() + way * (step / distance)).as_vec3() }
}

/// Unlike `max`, this leaves no choice between 0 and −0 to the processor.
#[inline]
pub(super) fn not_negative(value: f32) -> f32 {
    if value > 0.0 { value } else { 0.0 }
}
