//! Closed-form solvers. Points are in the space of the first joint's parent.
//!
//! glam's `f64` types have no SIMD back ends, so they give the same bits everywhere.

use glam::{DQuat, DVec3, Quat};

use crate::base::math::Transform;

/// The shortest turn from one direction to another; none if either has no length.
fn arc(from: DVec3, to: DVec3) -> DQuat {
    let (Some(from), Some(to)) = (from.try_normalize(), to.try_normalize()) else {
        return DQuat::IDENTITY;
    };
    half_way(from, to, from.any_orthonormal_vector())
}

/// [`arc`] between unit vectors, about `axis` if they are opposite.
fn half_way(from: DVec3, to: DVec3, axis: DVec3) -> DQuat {
    let cosine = from.dot(to);
    let turn =
        if cosine < 1e-12 - 1.0 { axis.extend(0.0) } else { from.cross(to).extend(1.0 + cosine) };
    DQuat::from_vec4(turn.normalize())
}

/// `offset` scaled and turned by `bone`.
fn carried(bone: &Transform, offset: DVec3) -> DVec3 {
    bone.rotation.as_dquat() * (bone.scale.as_dvec3() * offset)
}

pub(super) fn look_at(joint: &Transform, forward: DVec3, target: DVec3, limit: f64) -> Quat {
    let mut turn = arc(carried(joint, forward), target - joint.translation.as_dvec3());
    let (sine, cosine) = libm::sincos(limit.min(std::f64::consts::PI) / 2.0);
    if turn.w < cosine {
        turn = DQuat::from_vec4((turn.xyz().normalize_or_zero() * sine).extend(cosine));
    }
    (turn * joint.rotation.as_dquat()).normalize().as_quat()
}

/// The new rotations of the first two of three joints, each the child of the one before.
pub(super) fn two_bone(
    [top, middle, end]: &[Transform; 3],
    target: DVec3,
    pole: Option<DVec3>,
) -> [Quat; 2] {
    let origin = top.translation.as_dvec3();
    let forearm = carried(middle, end.translation.as_dvec3());
    let (upper, lower) = (carried(top, middle.translation.as_dvec3()), carried(top, forearm));
    let (first, second) = (upper.length(), lower.length());
    let Some(direction) = (target - origin).try_normalize().filter(|_| first * second > 0.0) else {
        return [top.rotation, middle.rotation];
    };
    let span = (target - origin).length().min(first + second).max((first - second).abs());

    // Swing the limb as it is on to the target, and roll it to the pole.
    let swing = arc(upper + lower, direction);
    let aside = |offset: DVec3| {
        let aside = offset.reject_from_normalized(direction);
        (aside.length() > 1e-6 * offset.length()).then(|| aside.normalize())
    };
    let (bent, wanted) = (aside(swing * upper), pole.and_then(|pole| aside(pole - origin)));
    let bend = wanted.or(bent).unwrap_or_else(|| direction.any_orthonormal_vector());
    let rolled = half_way(bent.unwrap_or(bend), bend, direction) * swing;

    // The law of cosines places the elbow.
    let along = (span * span + first * first - second * second) / (2.0 * span);
    let elbow = direction * along + bend * (first * first - along * along).max(0.0).sqrt();
    let shoulder = arc(rolled * upper, elbow) * rolled * top.rotation.as_dquat();
    let reach = shoulder.conjugate() * (direction * span - elbow) / top.scale.as_dvec3();
    [shoulder, arc(forearm, reach) * middle.rotation.as_dquat()]
        .map(|turn| turn.normalize().as_quat())
}
