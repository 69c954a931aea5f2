use bytemuck::{Pod, Zeroable};
use tierra_core::{
    Aabb, Color,
    glam::{Affine3A, BVec3, Vec3},
};

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct LineEnd {
    position: Vec3,
    color: [f32; 4],
}

/// Lines in world space for the next frame alone: one pixel wide, unlit, and hidden by what is in
/// front of them.
#[derive(Debug, Default)]
pub struct DebugLines {
    pub(crate) ends: Vec<LineEnd>,
}

impl DebugLines {
    /// Forgets the lines so far. Rendering does so too.
    pub fn clear(&mut self) {
        self.ends.clear();
    }

    /// Adds a straight line.
    pub fn line(&mut self, from: Vec3, to: Vec3, color: Color) {
        self.ends.extend([from, to].map(|position| LineEnd { position, color: color.to_array() }));
    }

    /// Adds the twelve edges of a box.
    pub fn aabb(&mut self, bounds: Aabb, color: Color) {
        let corner = |bits: u8| {
            Vec3::select(
                BVec3::new(bits & 1 != 0, bits & 2 != 0, bits & 4 != 0),
                bounds.max,
                bounds.min,
            )
        };
        for from in (0..8).filter(|_| !bounds.is_empty()) {
            for axis in [1, 2, 4].into_iter().filter(|axis| from & axis == 0) {
                self.line(corner(from), corner(from | axis), color);
            }
        }
    }

    /// Adds a circle that lies flat on the plane with this `normal`.
    pub fn circle(&mut self, center: Vec3, normal: Vec3, radius: f32, color: Color) {
        const SEGMENTS: u8 = 32;
        let (across, along) = normal.normalize_or(Vec3::Y).any_orthonormal_pair();
        let point = |step: u8| {
            let (sin, cos) =
                (f32::from(step) / f32::from(SEGMENTS) * std::f32::consts::TAU).sin_cos();
            center + (across * cos + along * sin) * radius
        };
        (0..SEGMENTS).for_each(|step| self.line(point(step), point(step + 1), color));
    }

    /// Adds a transform's X, Y and Z axes in red, green and blue, `length` of its units long.
    pub fn axes(&mut self, transform: &Affine3A, length: f32) {
        for axis in Vec3::AXES {
            let tip = transform.transform_point3(axis * length);
            self.line(transform.translation.into(), tip, axis.to_array().into());
        }
    }
}
