//! The solvers. Points are in the space of the first joint's parent.
//!
//! glam's `f64` types have no SIMD back ends, so they give the same bits everywhere.

use glam::{DQuat, DVec3, Quat};
use smallvec::SmallVec;

use crate::base::math::Transform;

/// A chain has arrived once it is off by this part of its length.
const CLOSE_ENOUGH: f64 = 1e-6;
/// It takes a few rounds, or some hundreds if it has to be nearly straight.
const MOST_ROUNDS: usize = 256;

/// The shortest turn from one direction to another; none if either has no length.
pub(crate) fn arc(from: DVec3, to: DVec3) -> DQuat {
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

/// The new rotations of the first two of three joints, each the child of the one before. The middle one
/// points at `pole`, or else stays on its side, or else, if they are in line, bends in the direction `forward`.
pub(super) fn two_bone(
    [top, middle, end]: &[Transform; 3],
    target: DVec3,
    [pole, forward]: [Option<DVec3>; 2],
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
    let bend = wanted
        .or(bent)
        .or_else(|| aside(forward?))
        .unwrap_or_else(|| direction.any_orthonormal_vector());
    let rolled = half_way(bent.unwrap_or(bend), bend, direction) * swing;

    // The law of cosines places the elbow.
    let along = (span * span + first * first - second * second) / (2.0 * span);
    let elbow = direction * along + bend * (first * first - along * along).max(0.0).sqrt();
    let shoulder = arc(rolled * upper, elbow) * rolled * top.rotation.as_dquat();
    let reach = shoulder.conjugate() * (direction * span - elbow) / top.scale.as_dvec3();
    [shoulder, arc(forearm, reach) * middle.rotation.as_dquat()]
        .map(|turn| turn.normalize().as_quat())
}

/// The new rotations of all but the last of some joints, each the child of the one before.
///
/// A. Aristidou and J. Lasenby, "FABRIK: A fast, iterative solver for the Inverse Kinematics problem" (2011).
pub(super) fn chain(bones: &[Transform], target: DVec3) -> impl Iterator<Item = Quat> {
    let (mut facing, mut scale, mut place) = (DQuat::IDENTITY, DVec3::ONE, DVec3::ZERO);
    let mut points = SmallVec::<[DVec3; 16]>::new();
    for bone in bones {
        place += facing * (scale * bone.translation.as_dvec3());
        (facing, scale) = (facing * bone.rotation.as_dquat(), scale * bone.scale.as_dvec3());
        points.push(place);
    }
    reach(&mut points, target);

    let (mut facing, mut scale) = (DQuat::IDENTITY, DVec3::ONE);
    (1..bones.len()).map(move |next| {
        let (bone, above) = (&bones[next - 1], facing);
        (facing, scale) = (facing * bone.rotation.as_dquat(), scale * bone.scale.as_dvec3());
        facing = arc(
            facing * (scale * bones[next].translation.as_dvec3()),
            points[next] - points[next - 1],
        ) * facing;
        (above.conjugate() * facing).normalize().as_quat()
    })
}

/// Moves all points but the first, so that they keep their distances and the last is as near `target` as can be.
fn reach(points: &mut [DVec3], target: DVec3) {
    let lengths: SmallVec<[f64; 16]> =
        points.array_windows().map(|[a, b]| a.distance(*b)).collect();
    let (origin, last, total) = (points[0], points.len() - 1, lengths.iter().sum::<f64>());
    let direction = (target - origin).normalize_or((points[last] - origin).normalize_or(DVec3::Y));
    if origin.distance(target) >= total {
        return (0..last).for_each(|at| points[at + 1] = points[at] + direction * lengths[at]);
    }
    // A chain that lies along the line to its target could never leave it.
    let is_in_line =
        |point: &DVec3| (*point - origin).reject_from_normalized(direction).length() < 1e-4 * total;
    if points.iter().all(is_in_line) {
        (1..last)
            .for_each(|at| points[at] += direction.any_orthonormal_vector() * lengths[at] * 0.1);
    }
    let pulled =
        |point: DVec3, by: DVec3, length: f64| by + (point - by).normalize_or(direction) * length;
    for _ in 0..MOST_ROUNDS {
        points[last] = target;
        (1..last).rev().for_each(|at| points[at] = pulled(points[at], points[at + 1], lengths[at]));
        (0..last).for_each(|at| points[at + 1] = pulled(points[at + 1], points[at], lengths[at]));
        if points[last].distance(target) <= CLOSE_ENOUGH * total {
            break;
        }
    }
}
