//! Interpolation in any number of lanes, with exact operations only.

use crate::base::math::lanes::Real;

/// `then` in the lanes where `condition` is positive, else `otherwise`.
#[inline(always)]
pub(crate) fn select<F: Real, const N: usize>(
    condition: F,
    then: [F; N],
    mut otherwise: [F; N],
) -> [F; N] {
    for i in 0..N {
        otherwise[i] = condition.splat(0.0).if_less(condition, then[i], otherwise[i]);
    }
    otherwise
}

#[inline(always)]
pub(crate) fn dot<F: Real, const N: usize>(a: [F; N], b: [F; N]) -> F {
    let mut sum = a[0] * b[0];
    for i in 1..N {
        sum = sum + a[i] * b[i];
    }
    sum
}

/// Goes the fraction `u` of the way: along an arc for four floats, which are a rotation, else
/// along a line.
#[inline(always)]
pub(crate) fn mix<F: Real, const N: usize>(mut from: [F; N], to: [F; N], u: F) -> [F; N] {
    if N == 4 {
        return slerp(from, to, u);
    }
    for i in 0..N {
        from[i] = from[i] + (to[i] - from[i]) * u;
    }
    from
}

/// [`mix`], but exactly `from` where `share` is 0 and exactly `to` where it is 1.
#[inline(always)]
pub(crate) fn move_towards<F: Real, const N: usize>(from: [F; N], to: [F; N], share: F) -> [F; N] {
    select(share, select(share.splat(1.0) - share, mix(from, to, share), to), from)
}

/// Applies `weight` of a difference: a further turn for four floats, else an offset.
#[inline(always)]
pub(crate) fn add<F: Real, const N: usize>(
    mut to: [F; N],
    difference: [F; N],
    weight: F,
) -> [F; N] {
    if N == 4 {
        let four = |q: [F; N]| [q[0], q[1 % N], q[2 % N], q[3 % N]];
        let turned = product(four(to), four(difference));
        let turned = normalise_or(slerp(four(to), turned, weight), turned);
        to.copy_from_slice(&turned[..N]);
        return to;
    }
    for i in 0..N {
        to[i] = to[i] + difference[i] * weight;
    }
    to
}

/// The Hamilton product.
#[inline(always)]
pub(crate) fn product<F: Real>([ax, ay, az, aw]: [F; 4], [bx, by, bz, bw]: [F; 4]) -> [F; 4] {
    [
        aw * bx + ax * bw + ay * bz - az * by,
        aw * by - ax * bz + ay * bw + az * bx,
        aw * bz + ax * by - ay * bx + az * bw,
        aw * bw - ax * bx - ay * by - az * bz,
    ]
}

pub(crate) fn conjugate([x, y, z, w]: [f32; 4]) -> [f32; 4] {
    [-x, -y, -z, w]
}

#[inline(always)]
pub(crate) fn hermite<F: Real, const N: usize>(keys: [[F; N]; 4], span: F, u: F) -> [F; N] {
    let [mut from, leaving, to, arriving] = keys;
    let back = u.splat(1.0) - u;
    let to_weight = u * u * (u.splat(3.0) - (u + u));
    let from_weight = u.splat(1.0) - to_weight;
    let (leaving_weight, arriving_weight) = (u * back * back * span, -(u * u * back * span));
    for i in 0..N {
        from[i] = from[i] * from_weight
            + to[i] * to_weight
            + (leaving[i] * leaving_weight + arriving[i] * arriving_weight);
    }
    from
}

/// `value` at unit length, or `fallback` where it has no direction.
#[inline(always)]
pub(crate) fn normalise_or<F: Real, const N: usize>(value: [F; N], fallback: [F; N]) -> [F; N] {
    let mut value = select(dot(value, value) - value[0].splat(1e-20), value, fallback);
    let length = dot(value, value).sqrt();
    for part in &mut value {
        *part = *part / length;
    }
    value
}

/// Goes along the shorter arc between unit quaternions, to within 1e-6.
///
/// The arc is halved first, which leaves at most 45°. On that, the series of D. Eberly, "A Fast and
/// Accurate Algorithm for Computing SLERP" (2011), converges in a few terms with no trigonometry.
#[inline(always)]
fn slerp<F: Real, const N: usize>(from: [F; N], mut to: [F; N], u: F) -> [F; N] {
    let (zero, half, one) = (u.splat(0.0), u.splat(0.5), u.splat(1.0));
    let cosine = dot(from, to);
    let sign = cosine.if_less(zero, -one, one);
    let half_cosine = ((cosine * sign + one) * half).sqrt();

    // `along` runs from 0 at the nearer end to 1 at the middle, (from + to) / (2 × half_cosine).
    let along = u.if_less(half, u + u, (one - u) + (one - u));
    let sag = half_cosine - one;
    let end = sine_ratio::<F, 6>(one - along, sag);
    let middle = sine_ratio::<F, 6>(along, sag) * (half / half_cosine);
    let from_weight = u.if_less(half, end + middle, middle);
    let to_weight = u.if_less(half, middle, end + middle) * sign;
    for i in 0..N {
        to[i] = from[i] * from_weight + to[i] * to_weight;
    }
    to
}

/// The least cosine between two quaternions for [`short_slerp`]: they are 46° of rotation apart.
pub(crate) const SHORT_ARC: f32 = 0.92;

/// [`slerp`] with half the work, for the short arcs between the keys of nearly every real clip.
#[inline(always)]
pub(crate) fn short_slerp<F: Real, const N: usize>(from: [F; N], mut to: [F; N], u: F) -> [F; N] {
    let (one, cosine) = (u.splat(1.0), dot(from, to));
    let sign = cosine.if_less(u.splat(0.0), -one, one);
    let sag = cosine * sign - one;
    let (from_weight, to_weight) =
        (sine_ratio::<F, 3>(one - u, sag), sine_ratio::<F, 3>(u, sag) * sign);
    for i in 0..N {
        to[i] = from[i] * from_weight + to[i] * to_weight;
    }
    to
}

/// `sin(t φ) / sin φ`, given `cos φ − 1`.
#[inline(always)]
fn sine_ratio<F: Real, const TERMS: usize>(t: F, sag: F) -> F {
    let (square, one) = (t * t, t.splat(1.0));
    let mut sum = one;
    for term in 0..TERMS {
        let i = (TERMS - term) as f32;
        let factor = (square - t.splat(i * i)) * (sag * t.splat(1.0 / (i * (2.0 * i + 1.0))));
        sum = one + factor * sum;
    }
    t * sum
}

#[cfg(test)]
mod tests {
    use glam::{DQuat, DVec3};

    use super::*;

    #[test]
    fn slerp_is_within_a_millionth_at_every_angle() {
        let from = DQuat::from_axis_angle(DVec3::new(1.0, 2.0, 3.0).normalize(), 0.7);
        for degrees in (0..360).filter(|&degrees| degrees != 180) {
            let angle = f64::from(degrees).to_radians();
            let shorter = if degrees > 180 { angle - std::f64::consts::TAU } else { angle };
            let to = from * DQuat::from_rotation_y(angle);
            for u in (0..=20).map(|i| f64::from(i) / 20.0) {
                let got = slerp(from.as_quat().to_array(), to.as_quat().to_array(), u as f32);
                let want = (from * DQuat::from_rotation_y(shorter * u)).as_quat();
                assert!(want.abs_diff_eq(glam::Quat::from_array(got), 1e-6), "{degrees}° at {u}");
                if from.dot(to).abs() >= SHORT_ARC.into() {
                    let got =
                        short_slerp(from.as_quat().to_array(), to.as_quat().to_array(), u as f32);
                    assert!(
                        want.abs_diff_eq(glam::Quat::from_array(got), 1e-6),
                        "short {degrees}°"
                    );
                }
            }
        }
    }
}
