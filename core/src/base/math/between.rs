//! Where a node is drawn between two steps. Its transform relative to its parent is blended, so
//! shapes stay rigid. This never reaches the simulation, and so may use all of glam.
#![expect(clippy::disallowed_methods, reason = "only drawing depends on these results")]

use glam::{Affine3A, Mat3A, Quat};

use super::{transform::Transform, trs::Trs};

/// Axes that differ by less than this share of their length can be blended as plain numbers.
const SMALL_TURN: f32 = 0.01;

/// A node's world transform after the last two steps, and as drawn.
#[derive(Clone, Copy)]
pub(crate) struct Span {
    pub from: Affine3A,
    pub to: Affine3A,
    pub drawn: Affine3A,
}

impl Span {
    /// What a root has for a parent.
    pub const ORIGIN: Span = Span::still(Affine3A::IDENTITY);

    pub const fn still(at: Affine3A) -> Self {
        Span { from: at, to: at, drawn: at }
    }

    /// Where to draw a child that is `fraction` of the way between two world transforms. With no
    /// `from`, it has jumped to its place on this node.
    #[inline]
    pub fn child(&self, from: Option<Affine3A>, to: Affine3A, fraction: f32) -> Affine3A {
        let is_at_end = self.drawn == self.to;
        if is_at_end && from.is_none_or(|from| from == to && self.from == self.to) {
            return to;
        }
        let keeps_axes = self.from.matrix3 == self.to.matrix3
            && self.drawn.matrix3 == self.to.matrix3
            && from.is_none_or(|from| from.matrix3 == to.matrix3);
        if keeps_axes {
            let last = to.translation - self.to.translation;
            let first = from.map_or(last, |from| from.translation - self.from.translation);
            let translation = self.drawn.translation + first + (last - first) * fraction;
            return Affine3A { matrix3: to.matrix3, translation };
        }

        let last = relative(&self.to, &to);
        let local = from.map_or(last, |from| blend(&relative(&self.from, &from), &last, fraction));
        let drawn = self.drawn * local;
        if drawn.is_finite() {
            return drawn;
        }
        // A parent with a scale of zero has erased the local transform.
        let from = from.unwrap_or(to);
        let translation = from.translation.lerp(to.translation, fraction);
        Affine3A { matrix3: lerp(from.matrix3, to.matrix3, fraction), translation }
    }
}

/// A local transform that is `fraction` of the way between two.
pub(crate) fn between_locals(from: &Trs<f32>, to: &Trs<f32>, fraction: f32) -> Trs<f32> {
    let [from, to] = [*from, *to].map(Transform::from_trs);
    let translation = from.translation.lerp(to.translation, fraction);
    let rotation = from.rotation.slerp(to.rotation, fraction);
    Transform { translation, rotation, scale: from.scale.lerp(to.scale, fraction) }.to_trs()
}

#[inline]
fn relative(parent: &Affine3A, world: &Affine3A) -> Affine3A {
    let inverse = parent.matrix3.inverse();
    let translation = inverse * (world.translation - parent.translation);
    Affine3A { matrix3: inverse * world.matrix3, translation }
}

#[inline]
fn blend(from: &Affine3A, to: &Affine3A, fraction: f32) -> Affine3A {
    let translation = from.translation.lerp(to.translation, fraction);
    Affine3A { matrix3: blend_axes(from.matrix3, to.matrix3, fraction), translation }
}

/// Turns at an even pace, and blends what is left (scale, and any shear) as plain numbers.
fn blend_axes(from: Mat3A, to: Mat3A, fraction: f32) -> Mat3A {
    let is_near = |i| {
        from.col(i).distance_squared(to.col(i))
            <= SMALL_TURN * SMALL_TURN * to.col(i).length_squared()
    };
    if (0..3).all(is_near) {
        return lerp(from, to, fraction);
    }
    // A mirroring, as when a sprite turns round, has no half way.
    if from.determinant() * to.determinant() < 0.0 {
        return to;
    }
    let (Some(first), Some(last)) = (rotation_of(from), rotation_of(to)) else {
        return lerp(from, to, fraction);
    };
    let turn = Quat::from_mat3a(&first).slerp(Quat::from_mat3a(&last), fraction).normalize();
    Mat3A::from_quat(turn) * lerp(first.transpose() * from, last.transpose() * to, fraction)
}

/// The right-handed unit axes that share the first axis and the plane of the first two.
fn rotation_of(axes: Mat3A) -> Option<Mat3A> {
    let x = axes.x_axis.try_normalize()?;
    let z = x.cross(axes.y_axis).try_normalize()?;
    Some(Mat3A::from_cols(x, z.cross(x), z))
}

#[inline]
fn lerp(from: Mat3A, to: Mat3A, fraction: f32) -> Mat3A {
    from + (to - from) * fraction
}
