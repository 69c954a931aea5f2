//! Builds smooth, closed shapes from a row of cross-sections.

use std::f64::consts::TAU;

use tierra_core::glam::{DVec2, DVec3, Vec4};
use tierra_core::{Color, Geometry};

/// One cross-section of a [`Loft`].
#[derive(Clone, Copy)]
pub struct Ring {
    /// The distance along the axis.
    pub at: f64,
    /// Half the width and half the depth. Zero makes a tip.
    pub radii: DVec2,
    /// Of the band between this ring and the next.
    pub color: Color,
    /// The ring follows both equally.
    pub joints: [usize; 2],
}

pub struct Loft<'a> {
    pub origin: DVec3,
    /// The direction of growing [`Ring::at`], at right angles to x.
    pub axis: DVec3,
    pub sides: usize,
    /// 1 for ellipses, and less for rounded boxes.
    pub roundness: f64,
    pub rings: &'a [Ring],
}

impl Loft<'_> {
    pub fn add_to(&self, geometry: &mut Geometry) {
        let mut lower = Vec::new();
        for (index, pair) in self.rings.windows(2).enumerate() {
            // A change of colour needs vertices of its own to stay crisp.
            if index == 0 || pair[0].color != self.rings[index - 1].color {
                lower = self.add_ring(geometry, index, pair[0].color);
            }
            let upper = self.add_ring(geometry, index + 1, pair[0].color);
            let indices = geometry.indices.get_or_insert_default();
            for side in 0..self.sides {
                let next = (side + 1) % self.sides;
                let halves = [
                    [lower[side], lower[next], upper[next]],
                    [upper[next], upper[side], lower[side]],
                ];
                indices.extend(halves.iter().filter(|half| half[0] != half[1]).flatten());
            }
            lower = upper;
        }
    }

    /// Returns the vertex at each side, which at a tip is always the same one.
    fn add_ring(&self, geometry: &mut Geometry, index: usize, color: Color) -> Vec<u32> {
        let ring = &self.rings[index];
        let corners = if ring.radii == DVec2::ZERO { 1 } else { self.sides };
        let first = geometry.positions.len();
        for side in 0..corners {
            let normal = match corners {
                1 => self.axis * if index == 0 { -1.0 } else { 1.0 },
                _ => self.normal(index, side),
            };
            geometry.positions.push(self.point(index, side).as_vec3());
            geometry.normals.push(normal.as_vec3());
            geometry.colors.push(Vec4::from(color.to_array()));
            let [a, b] = ring.joints.map(|joint| joint as u16);
            geometry.joints.push([a, b, 0, 0]);
            geometry.weights.push(if a == b { [1.0, 0.0, 0.0, 0.0] } else { [0.5, 0.5, 0.0, 0.0] });
        }
        (0..self.sides).map(|side| (first + side % corners) as u32).collect()
    }

    fn point(&self, index: usize, side: usize) -> DVec3 {
        let ring = &self.rings[index];
        let (sin, cos) = libm::sincos((side as f64 + 0.5) / self.sides as f64 * TAU);
        let bulge = |x: f64| libm::pow(x.abs(), self.roundness).copysign(x);
        let across = DVec3::X * bulge(cos) * ring.radii.x;
        let deep = self.axis.cross(DVec3::X) * bulge(sin) * ring.radii.y;
        self.origin + self.axis * ring.at + across + deep
    }

    fn normal(&self, index: usize, side: usize) -> DVec3 {
        let here = self.point(index, side);
        let towards = |index, side| (self.point(index, side) - here).normalize_or_zero();
        let around = towards(index, side + 1) - towards(index, side + self.sides - 1);
        let last = self.rings.len() - 1;
        let along = towards(last.min(index + 1), side) - towards(index.saturating_sub(1), side);
        around.cross(along).normalize()
    }
}
