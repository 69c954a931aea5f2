//! A box under any affine transform. All of it is scalar arithmetic, with the same bits everywhere.

use glam::{Affine3A, DVec3, Vec3};

use super::Ray;
use tierra_core::Aabb;

#[derive(Clone, Copy, Debug)]
pub(crate) struct OrientedBox {
    center: Vec3,
    /// The transform's axes, which need be neither unit nor square to each other.
    axes: [Vec3; 3],
    half: Vec3,
}

impl OrientedBox {
    #[inline(always)]
    pub fn new(local: Aabb, world: &Affine3A) -> Self {
        let [x, y, z] = [world.x_axis.into(), world.y_axis.into(), world.z_axis.into()];
        let (middle, half) = (local.center(), local.size() * 0.5);
        let center = x * middle.x + y * middle.y + z * middle.z + Vec3::from(world.translation);
        OrientedBox { center, axes: [x, y, z], half }
    }

    /// Empty if the local box was, or if anything is not finite.
    #[inline(always)]
    pub fn aabb(&self) -> Aabb {
        let ([x, y, z], half) = (self.axes, self.half);
        let reach = x.abs() * half.x + y.abs() * half.y + z.abs() * half.z;
        let (min, max) = (self.center - reach, self.center + reach);
        let usable = (max - min).is_finite() && half.min_element() >= 0.0;
        if usable { Aabb { min, max } } else { Aabb::EMPTY }
    }

    /// Whether the world boxes touch, and, if `precise`, these boxes too.
    #[cfg(feature = "actions")]
    pub fn touches(&self, other: &Self, precise: bool) -> bool {
        let (a, b) = (self.aabb(), other.aabb());
        let near = a.min.cmple(b.max).all() && b.min.cmple(a.max).all();
        near && !(precise && self.is_separate_from(other))
    }

    /// The separating axis test. With shear, faces are not square to edges, so every pair of the
    /// six edges gives a candidate.
    #[cfg(feature = "actions")]
    fn is_separate_from(&self, other: &Self) -> bool {
        let edges: [DVec3; 6] = std::array::from_fn(|i| [self, other][i / 3].axes[i % 3].into());
        let offset = other.center.as_dvec3() - self.center.as_dvec3();
        let mut candidates = (0..6).flat_map(|a| (0..a).map(move |b| edges[a].cross(edges[b])));
        candidates.any(|axis| offset.dot(axis).abs() > self.reach(axis) + other.reach(axis))
    }

    fn reach(&self, along: DVec3) -> f64 {
        (0..3).map(|i| self.axes[i].as_dvec3().dot(along).abs() * f64::from(self.half[i])).sum()
    }

    /// The distance at which `ray` enters, given that it meets the world box.
    pub fn entered_by(&self, ray: Ray) -> Option<f32> {
        let (origin, direction) = ((ray.origin - self.center).as_dvec3(), ray.direction.as_dvec3());
        let (mut enter, mut leave) = (0.0, f64::INFINITY);
        for face in 0..3 {
            let normal = self.axes[face].as_dvec3().cross(self.axes[(face + 1) % 3].into());
            let (reach, start, speed) =
                (self.reach(normal), origin.dot(normal), direction.dot(normal));
            if speed != 0.0 {
                let (a, b) = ((-reach - start) / speed, (reach - start) / speed);
                (enter, leave) = (a.min(b).max(enter), a.max(b).min(leave));
            } else if start.abs() > reach {
                return None;
            }
        }
        (enter <= leave).then_some(enter as f32)
    }
}
