//! Transforms and affine matrices as plain arrays, in any number of lanes.

use super::lanes::Real;

/// Translation, rotation (x, y, z, w) and scale.
pub(crate) type Trs<F> = [F; 10];
/// Three axes and a translation, column by column.
pub(crate) type Matrix<F> = [F; 12];

/// Where each part starts in a [`Trs`].
pub(crate) const TRANSLATION: usize = 0;
pub(crate) const ROTATION: usize = 3;
pub(crate) const SCALE: usize = 7;

pub(crate) const IDENTITY: Matrix<f32> = [1., 0., 0., 0., 1., 0., 0., 0., 1., 0., 0., 0.];

#[inline(always)]
pub(crate) fn to_matrix<F: Real>(trs: &Trs<F>) -> Matrix<F> {
    let [tx, ty, tz, x, y, z, w, sx, sy, sz] = *trs;
    let one = x.splat(1.0);
    let (x2, y2, z2) = (x + x, y + y, z + z);
    let (xx, yy, zz) = (x * x2, y * y2, z * z2);
    let (xy, xz, yz) = (x * y2, x * z2, y * z2);
    let (wx, wy, wz) = (w * x2, w * y2, w * z2);
    [
        (one - (yy + zz)) * sx,
        (xy + wz) * sx,
        (xz - wy) * sx,
        (xy - wz) * sy,
        (one - (xx + zz)) * sy,
        (yz + wx) * sy,
        (xz + wy) * sz,
        (yz - wx) * sz,
        (one - (xx + yy)) * sz,
        tx,
        ty,
        tz,
    ]
}

/// One row of `parent × local`, from that row of `parent`.
#[inline(always)]
pub(crate) fn multiply_row<F: Real>([a, b, c, d]: [F; 4], local: &Matrix<F>) -> [F; 4] {
    [
        a * local[0] + b * local[1] + c * local[2],
        a * local[3] + b * local[4] + c * local[5],
        a * local[6] + b * local[7] + c * local[8],
        a * local[9] + b * local[10] + c * local[11] + d,
    ]
}

/// The world matrix of a node with this parent and local transform.
#[inline(always)]
pub(crate) fn compose(parent: &Matrix<f32>, local: &Trs<f32>) -> Matrix<f32> {
    let local = to_matrix(local);
    let mut world = [0.0; 12];
    for r in 0..3 {
        [world[r], world[r + 3], world[r + 6], world[r + 9]] =
            multiply_row([parent[r], parent[r + 3], parent[r + 6], parent[r + 9]], &local);
    }
    world
}

/// The matrix `local` for which `parent × local` is `world`; not finite if `parent` is flat.
pub(crate) fn relative_to(parent: &Matrix<f32>, world: &Matrix<f32>) -> Matrix<f64> {
    // glam's `f64` types have no SIMD back ends, so this gives the same bits everywhere.
    let widen = |matrix: &Matrix<f32>| glam::DAffine3::from_cols_array(&matrix.map(f64::from));
    let (parent, world) = (widen(parent), widen(world));
    let glam::DMat3 { x_axis: x, y_axis: y, z_axis: z } = parent.matrix3;
    let (rows, volume) = ([y.cross(z), z.cross(x), x.cross(y)], x.cross(y).dot(z));
    let axes = world.matrix3;
    let columns = [axes.x_axis, axes.y_axis, axes.z_axis, world.translation - parent.translation];
    std::array::from_fn(|i| rows[i % 3].dot(columns[i / 3]) / volume)
}

/// One comparison for all of `values`: zero times an infinity or a NaN is NaN.
#[inline(always)]
pub(crate) fn all_finite<const N: usize>(values: [f32; N]) -> bool {
    values.iter().map(|value| value * 0.0).sum::<f32>() == 0.0
}

/// The rotation `b` and then `a`, at unit length.
#[inline(always)]
pub(crate) fn unit_product([ax, ay, az, aw]: [f32; 4], [bx, by, bz, bw]: [f32; 4]) -> [f32; 4] {
    let [x, y, z, w] = [
        aw * bx + ax * bw + ay * bz - az * by,
        aw * by - ax * bz + ay * bw + az * bx,
        aw * bz + ax * by - ay * bx + az * bw,
        aw * bw - ax * bx - ay * by - az * bz,
    ];
    let shrink = 1.0 / (x * x + y * y + z * z + w * w).sqrt();
    [x * shrink, y * shrink, z * shrink, w * shrink]
}

/// Whether the rotation's length is 1 but for rounding, which a NaN's is not.
#[inline(always)]
fn is_unit([x, y, z, w]: [f32; 4]) -> bool {
    (x * x + y * y + z * z + w * w - 1.0).abs() <= 1e-4
}

/// The rotation at unit length, with the same bits if it has that; `None` if it has no direction.
#[inline(always)]
pub(crate) fn to_unit(rotation: [f32; 4]) -> Option<[f32; 4]> {
    #[cold]
    fn rescale(rotation: [f32; 4]) -> Option<[f32; 4]> {
        let length =
            rotation.iter().map(|&part| f64::from(part) * f64::from(part)).sum::<f64>().sqrt();
        length.is_normal().then(|| rotation.map(|part| (f64::from(part) / length) as f32))
    }
    if is_unit(rotation) { Some(rotation) } else { rescale(rotation) }
}
