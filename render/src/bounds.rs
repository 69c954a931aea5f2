//! Bounding spheres and frusta, one at a time or a vector of them.

use fearless_simd::prelude::*;
use tierra_core::{
    Aabb,
    drawing::DrawnGroup,
    glam::{Affine3A, Mat4, Vec3, Vec3A, Vec4},
};

/// The spheres in a [`SphereGroup`], and so the bits in its mask.
pub(crate) const GROUP: usize = 16;

/// Planes with unit normals that point inwards. A plane of all zeros rejects nothing.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Frustum(pub [Vec4; 6]);

impl Frustum {
    pub const EVERYTHING: Self = Self([Vec4::ZERO; 6]);
    pub const NOTHING: Self = Self([Vec4::new(0.0, 0.0, 0.0, f32::MIN); 6]);

    /// The volume that `clip_from_world` keeps, with reversed depth (Gribb and Hartmann).
    pub fn new(clip_from_world: &Mat4) -> Self {
        let [x, y, z, w] = [0, 1, 2, 3].map(|row| clip_from_world.row(row));
        Self([w - z, z, w + x, w - x, w + y, w - y].map(|plane| {
            // An infinite far plane has no normal.
            Some(plane / plane.truncate().length()).filter(|p| p.is_finite()).unwrap_or_default()
        }))
    }

    /// Also keeps what is before the near plane, from where it can still cast a shadow.
    pub fn without_near_plane(mut self) -> Self {
        self.0[0] = Vec4::ZERO;
        self
    }

    pub fn with_far_plane(mut self, plane: Vec4) -> Self {
        self.0[1] = plane;
        self
    }

    /// Also keeps what is within `margin` of it.
    pub fn widened(self, margin: f32) -> Self {
        Self(self.0.map(|plane| plane + Vec4::W * margin.min(1e15)))
    }

    pub fn touches(&self, sphere: Sphere) -> bool {
        self.0.iter().all(|plane| plane.dot(sphere.center.extend(1.0)) + sphere.radius >= 0.0)
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Sphere {
    pub center: Vec3,
    pub radius: f32,
}

impl Sphere {
    /// Fails every test, even against [`Frustum::EVERYTHING`].
    pub const NOTHING: Self = Self { center: Vec3::ZERO, radius: f32::NAN };

    /// Any radius that is not a moderate number gives one that holds everything, and can still be squared.
    pub fn at_origin(radius: f32) -> Self {
        Self { center: Vec3::ZERO, radius: radius.min(1e15) }
    }

    pub fn around(bounds: Aabb) -> Self {
        if bounds.is_empty() {
            return Self::at_origin(0.0);
        }
        Self { center: bounds.center(), radius: bounds.size().length() * 0.5 }
    }

    #[inline]
    pub fn transformed(self, transform: &Affine3A) -> Self {
        let center = transform.transform_point3a(Vec3A::from(self.center)).into();
        Self { center, radius: self.radius * stretch(transform) }
    }

    /// With the same centre.
    pub fn including(self, other: Self) -> Self {
        Self { radius: self.radius.max(self.center.distance(other.center) + other.radius), ..self }
    }

    /// How far it gets from the origin.
    pub fn extent(self) -> f32 {
        self.center.length() + self.radius
    }
}

/// Gershgorin's bound on the greatest stretch: the largest scale if there is no shear, and never too small
/// if there is.
#[inline]
pub(crate) fn stretch(transform: &Affine3A) -> f32 {
    let gram = (transform.matrix3.transpose() * transform.matrix3).abs();
    (gram.x_axis + gram.y_axis + gram.z_axis).max_element().sqrt()
}

/// Whether it turns triangles inside out.
pub(crate) fn mirrors(transform: &Affine3A) -> bool {
    transform.matrix3.determinant() < 0.0
}

#[derive(Clone, Copy)]
#[repr(C, align(64))]
pub(crate) struct SphereGroup {
    x: [f32; GROUP],
    y: [f32; GROUP],
    z: [f32; GROUP],
    radius: [f32; GROUP],
}

impl SphereGroup {
    pub const NOTHING: Self =
        Self { x: [0.0; GROUP], y: [0.0; GROUP], z: [0.0; GROUP], radius: [f32::NAN; GROUP] };

    #[inline]
    pub fn set(&mut self, lane: usize, Sphere { center, radius }: Sphere) {
        (self.x[lane], self.y[lane], self.z[lane]) = center.into();
        self.radius[lane] = radius;
    }

    #[inline]
    pub fn get(&self, lane: usize) -> Sphere {
        let center = Vec3::new(self.x[lane], self.y[lane], self.z[lane]);
        Sphere { center, radius: self.radius[lane] }
    }
}

/// [`Sphere::transformed`] for the lanes of `local` that `drawn` has as changed, into `world`. Hidden ones
/// become [`Sphere::NOTHING`]. Returns the lanes whose matrix [`mirrors`].
#[inline(always)]
pub(crate) fn transform<S: Simd>(
    simd: S,
    local: &SphereGroup,
    drawn: &DrawnGroup,
    world: &mut SphereGroup,
) -> u16 {
    let mut mirrored = 0;
    let width = S::f32s::LEN;
    for first in (0..GROUP / width).map(|part| part * width) {
        let mut m = [load(simd, &local.x, first); 12];
        for (value, floats) in m.iter_mut().zip(&drawn.floats) {
            *value = load(simd, floats, first);
        }
        macro_rules! dot {
            ($a:literal, $b:literal) => {
                (m[$a] * m[$b] + m[$a + 1] * m[$b + 1] + m[$a + 2] * m[$b + 2]).abs()
            };
        }
        let (xy, xz, yz) = (dot!(0, 3), dot!(0, 6), dot!(3, 6));
        let stretch = (dot!(0, 0) + xy + xz).max(dot!(3, 3) + xy + yz).max(dot!(6, 6) + xz + yz);
        let radius = load(simd, &local.radius, first) * stretch.sqrt();

        let volume = m[0] * (m[4] * m[8] - m[5] * m[7])
            + m[1] * (m[5] * m[6] - m[3] * m[8])
            + m[2] * (m[3] * m[7] - m[4] * m[6]);
        mirrored |= (volume.simd_lt(0.0).to_bitmask() as u16) << first;

        let bits = S::u32s::from_fn(simd, |lane| 1 << (first + lane));
        let is_hidden = (bits & u32::from(drawn.visible)).simd_eq(0);
        let is_kept = (bits & u32::from(drawn.changed)).simd_eq(0);
        let (x, y, z) =
            (load(simd, &local.x, first), load(simd, &local.y, first), load(simd, &local.z, first));
        for (floats, new) in [
            (&mut world.x, m[0] * x + m[3] * y + m[6] * z + m[9]),
            (&mut world.y, m[1] * x + m[4] * y + m[7] * z + m[10]),
            (&mut world.z, m[2] * x + m[5] * y + m[8] * z + m[11]),
            (&mut world.radius, is_hidden.select(S::f32s::splat(simd, f32::NAN), radius)),
        ] {
            // Hidden from the compiler, which would make a slow masked store of this.
            let old = load(simd, std::hint::black_box(floats), first);
            is_kept.select(old, new).store_slice(&mut floats[first..first + width]);
        }
    }
    mirrored
}

#[inline(always)]
fn load<S: Simd>(simd: S, floats: &[f32; GROUP], first: usize) -> S::f32s {
    S::f32s::from_slice(simd, &floats[first..first + S::f32s::LEN])
}

/// A bit for each sphere that touches `frustum`.
#[inline(always)]
pub(crate) fn touching<S: Simd>(simd: S, frustum: &Frustum, group: &SphereGroup) -> u16 {
    let (width, mut mask) = (S::f32s::LEN, 0);
    for first in (0..GROUP / width).map(|part| part * width) {
        let (x, y, z) =
            (load(simd, &group.x, first), load(simd, &group.y, first), load(simd, &group.z, first));
        let least = -load(simd, &group.radius, first);
        let mut inside = least.simd_eq(least);
        for plane in &frustum.0 {
            inside &= (x * plane.x + y * plane.y + z * plane.z + plane.w).simd_ge(least);
        }
        mask |= (inside.to_bitmask() as u16) << first;
    }
    mask
}

#[cfg(test)]
mod tests {
    use fearless_simd::{Level, dispatch};
    use tierra_core::{Camera, addon::bits};

    use super::*;

    #[test]
    fn vector_culling_agrees_with_testing_each_sphere() {
        let frustum = Frustum::new(&Camera::default().with_range(1.0, 9.0).clip_from_view(1.3));
        let sphere = |i: usize| {
            let wave = |rate: f32| (i as f32 * rate).sin();
            let center = Vec3::new(wave(1.7), wave(2.9), wave(0.37) * 2.0 - 1.0) * 4.0;
            if i.is_multiple_of(11) {
                Sphere::NOTHING
            } else {
                Sphere { center, radius: wave(5.3).abs() }
            }
        };
        let mut groups = [SphereGroup::NOTHING; 64];
        (0..1000).for_each(|i| groups[i / GROUP].set(i % GROUP, sphere(i)));
        let expected: Vec<_> = (0..1000).filter(|&i| frustum.touches(sphere(i))).collect();
        assert!((100..900).contains(&expected.len()));
        for level in [Level::new(), Level::fallback()] {
            let masks =
                groups.map(|group| dispatch!(level, simd => touching(simd, &frustum, &group)));
            let found: Vec<_> =
                (0..1024).filter(|i| masks[i / GROUP] >> (i % GROUP) & 1 == 1).collect();
            assert_eq!(found, expected, "{level:?}");
        }
    }

    #[test]
    fn vector_bounds_agree_with_transforming_each_sphere() {
        let matrix = |lane: usize| {
            Affine3A::from_cols_array(&std::array::from_fn(|i| {
                (((lane * 12 + i) as f32).powi(2)).sin()
            }))
        };
        let sphere =
            |lane: usize| Sphere { center: Vec3::new(1.0, -2.0, lane as f32), radius: 0.5 };
        let (mut local, mut drawn) = (SphereGroup::NOTHING, DrawnGroup::default());
        for lane in 0..GROUP {
            local.set(lane, sphere(lane));
            (0..12).for_each(|i| drawn.floats[i][lane] = matrix(lane).to_cols_array()[i]);
        }
        (drawn.changed, drawn.visible) = (!(1 << 3), !(1 << 3 | 1 << 9));
        for level in [Level::new(), Level::fallback()] {
            let mut world = local;
            let mirrored = dispatch!(level, simd => transform(simd, &local, &drawn, &mut world));
            assert!(world.get(3) == sphere(3) && world.get(9).radius.is_nan());
            for lane in bits(drawn.visible.into()) {
                assert_eq!(mirrored >> lane & 1 == 1, mirrors(&matrix(lane)));
                let (got, want) = (world.get(lane), sphere(lane).transformed(&matrix(lane)));
                assert!(got.center.distance(want.center) + (got.radius - want.radius).abs() < 1e-5);
            }
        }
    }

    #[test]
    fn a_sheared_sphere_stays_inside_its_bound() {
        let shear = Affine3A::from_scale(Vec3::new(4.0, 1.0, 1.0)) * Affine3A::from_rotation_z(0.8);
        let bound = Sphere { center: Vec3::ZERO, radius: 1.0 }.transformed(&shear);
        assert!((3.9999..4.5).contains(&bound.radius), "{bound:?}");
    }
}
