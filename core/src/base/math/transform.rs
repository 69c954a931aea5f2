use glam::{Affine3A, DVec3, Quat, Vec3};
use serde::{Deserialize, Serialize};

use super::trs::{self, Matrix, Trs};

/// Where a node is relative to its parent: scaled, then rotated, then translated.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Transform {
    /// The position of the node's origin.
    pub translation: Vec3,
    /// A unit quaternion. A world brings any other to unit length, and refuses one of no length.
    pub rotation: Quat,
    /// The factor along each of the node's own axes. Negative values mirror.
    pub scale: Vec3,
}

/// The largest cosine between two axes that still counts as rounding and not as shear.
const SHEAR_TOLERANCE: f64 = 1e-4;

impl Transform {
    /// Changes nothing.
    pub const IDENTITY: Self =
        Transform { translation: Vec3::ZERO, rotation: Quat::IDENTITY, scale: Vec3::ONE };

    /// A plain move to `(x, y, z)`.
    pub const fn from_xyz(x: f32, y: f32, z: f32) -> Self {
        Self::from_translation(Vec3::new(x, y, z))
    }

    /// A plain move.
    pub const fn from_translation(translation: Vec3) -> Self {
        Transform { translation, ..Self::IDENTITY }
    }

    /// A plain turn.
    pub const fn from_rotation(rotation: Quat) -> Self {
        Transform { rotation, ..Self::IDENTITY }
    }

    /// A plain change of size.
    pub const fn from_scale(scale: Vec3) -> Self {
        Transform { scale, ..Self::IDENTITY }
    }

    /// This transform with another translation.
    pub const fn with_translation(self, translation: Vec3) -> Self {
        Transform { translation, ..self }
    }

    /// This transform with another rotation.
    pub const fn with_rotation(self, rotation: Quat) -> Self {
        Transform { rotation, ..self }
    }

    /// This transform with another scale.
    pub const fn with_scale(self, scale: Vec3) -> Self {
        Transform { scale, ..self }
    }

    /// This transform turned so that its −Z axis points at `target` and its Y axis towards `up`,
    /// as cameras and lights are aimed. Unchanged if `target` is its own position.
    pub fn looking_at(self, target: Vec3, up: Vec3) -> Self {
        self.facing(self.translation - target, up)
    }

    /// This transform turned so that its +Z axis, the front of a glTF model, points along
    /// `direction` and its Y axis towards `up`. Unchanged if `direction` is zero.
    ///
    /// ```
    /// use tierra_core::{Transform, glam::Vec3};
    ///
    /// let east = Transform::IDENTITY.facing(Vec3::X * 5.0, Vec3::Y);
    /// assert!((east.rotation * Vec3::Z).abs_diff_eq(Vec3::X, 1e-6));
    /// ```
    pub fn facing(self, direction: Vec3, up: Vec3) -> Self {
        let Some(z) = direction.as_dvec3().try_normalize() else { return self };
        let right = up.as_dvec3().cross(z).try_normalize();
        let right = right.unwrap_or_else(|| z.any_orthonormal_vector());
        self.with_rotation(rotation_from_axes([right, z.cross(right), z]))
    }

    /// Whether no part is infinite or NaN.
    #[inline]
    pub fn is_finite(&self) -> bool {
        self.translation.is_finite() && self.rotation.is_finite() && self.scale.is_finite()
    }

    /// The matrix of this transform.
    pub fn to_affine(&self) -> Affine3A {
        Affine3A::from_cols_array(&trs::to_matrix(&self.to_trs()))
    }

    /// The transform with this matrix, or `None` if it has shear or is not finite. A mirroring
    /// matrix gets a negative `scale.x`.
    pub fn from_affine(matrix: Affine3A) -> Option<Self> {
        Self::from_matrix(&matrix.to_cols_array().map(f64::from))
    }

    // glam's `f64` types have no SIMD back ends, so this gives the same bits everywhere.
    pub(crate) fn from_matrix(matrix: &Matrix<f64>) -> Option<Self> {
        let [x, y, z, translation] = [0, 3, 6, 9].map(|at| DVec3::from_slice(&matrix[at..]));
        let mirror = if x.cross(y).dot(z) < 0.0 { -1.0 } else { 1.0 };
        let scale = DVec3::new(x.length() * mirror, y.length(), z.length());
        let axes = complete_axes([x * mirror, y, z].map(DVec3::try_normalize))?;
        let sheared = (0..3).any(|i| axes[i].dot(axes[(i + 1) % 3]).abs() > SHEAR_TOLERANCE);
        let transform = Transform {
            translation: translation.as_vec3(),
            rotation: rotation_from_axes(axes),
            scale: scale.as_vec3(),
        };
        (!sheared && transform.is_finite()).then_some(transform)
    }

    /// The rotation is of unit length, or else NaN.
    #[inline]
    pub(crate) fn to_trs(self) -> Trs<f32> {
        let (t, s) = (self.translation, self.scale);
        let [x, y, z, w] = trs::to_unit(self.rotation.to_array()).unwrap_or([f32::NAN; 4]);
        [t.x, t.y, t.z, x, y, z, w, s.x, s.y, s.z]
    }

    #[inline]
    pub(crate) fn from_trs(v: Trs<f32>) -> Self {
        Transform {
            translation: Vec3::new(v[0], v[1], v[2]),
            rotation: Quat::from_xyzw(v[3], v[4], v[5], v[6]),
            scale: Vec3::new(v[7], v[8], v[9]),
        }
    }
}

impl Default for Transform {
    fn default() -> Self {
        Self::IDENTITY
    }
}

/// Supplies directions for the axes that a scale of zero has erased.
fn complete_axes(axes: [Option<DVec3>; 3]) -> Option<[DVec3; 3]> {
    let Some(i) = axes.iter().position(Option::is_some) else { return Some(DVec3::AXES) };
    let (j, k) = ((i + 1) % 3, (i + 2) % 3);
    let mut complete = [axes[i]?; 3];
    complete[j] = match (axes[j], axes[k]) {
        (Some(known), _) => known,
        (None, Some(third)) => third.cross(complete[i]).try_normalize()?,
        (None, None) => complete[i].any_orthonormal_vector(),
    };
    complete[k] = axes[k].unwrap_or_else(|| complete[i].cross(complete[j]));
    Some(complete)
}

/// Shepperd's method: each case is the quaternion times its largest component.
fn rotation_from_axes([x, y, z]: [DVec3; 3]) -> Quat {
    let cases = [
        [1.0 + x.x - y.y - z.z, x.y + y.x, x.z + z.x, y.z - z.y],
        [x.y + y.x, 1.0 - x.x + y.y - z.z, y.z + z.y, z.x - x.z],
        [x.z + z.x, y.z + z.y, 1.0 - x.x - y.y + z.z, x.y - y.x],
        [y.z - z.y, z.x - x.z, x.y - y.x, 1.0 + x.x + y.y + z.z],
    ];
    let largest = (0..3).fold(3, |best, i| if cases[i][i] > cases[best][best] { i } else { best });
    let length = cases[largest].iter().map(|c| c * c).sum::<f64>().sqrt();
    Quat::from_array(cases[largest].map(|c| (c / length) as f32))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_matrix_without_shear_survives_decomposition() {
        let scales =
            [[1.0, 2.0, 3.0], [1.0, -2.0, 3.0], [0.0, 2.0, 3.0], [0.0, 0.0, -1.0], [0.0; 3]];
        for (i, scale) in scales.into_iter().enumerate() {
            for angle in [0.0, 1.0, 3.1, 4.0] {
                let axis = (Vec3::AXES[i % 3] + 0.1).normalize();
                let turned = Transform::from_rotation(Quat::from_axis_angle(axis, angle));
                let matrix = turned.with_scale(scale.into()).with_translation(axis).to_affine();
                let again = Transform::from_affine(matrix).unwrap().to_affine();
                assert!(again.abs_diff_eq(matrix, 1e-5), "scale {scale:?}, angle {angle}");
            }
        }
    }

    #[test]
    fn shear_is_refused() {
        let sheared =
            Affine3A::from_scale(Vec3::new(2.0, 1.0, 1.0)) * Affine3A::from_rotation_z(0.7);
        assert_eq!(Transform::from_affine(sheared), None);
    }

    #[test]
    fn looking_at_aims_the_negative_z_axis() {
        for target in [Vec3::new(1.0, 2.0, 3.0), Vec3::Y] {
            let aimed = Transform::IDENTITY.looking_at(target, Vec3::Y);
            assert!((aimed.rotation * Vec3::NEG_Z).abs_diff_eq(target.normalize(), 1e-6));
        }
    }
}
