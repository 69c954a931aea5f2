//! Rays against lines, points and wireframes, which are a pixel wide at any distance.

use glam::{DVec3, Vec3};

use super::Ray;
use tierra_core::{Geometry, Topology};

/// How many pixels a pointer may be beside a line or a point.
pub(super) const SLACK_PIXELS: f32 = 3.0;

/// A ray with a width that grows evenly along it.
#[derive(Clone, Copy)]
pub(super) struct Cone {
    pub ray: Ray,
    /// At the ray's origin.
    pub radius: f32,
    /// What the radius gains for each unit of distance.
    pub spread: f32,
}

impl Cone {
    /// The distance along the ray to the first line, point or edge within the cone that `counts`,
    /// which is given the point as shares of three vertices.
    pub fn first(
        self,
        geometry: &Geometry,
        positions: &[Vec3],
        counts: impl Fn([u32; 3], Vec3) -> bool,
    ) -> Option<f32> {
        let vertex = |at: usize| geometry.indices.as_ref().map_or(at as u32, |indices| indices[at]);
        let corners = geometry.topology.corners();
        let starts = (0..geometry.drawn_indices().len())
            .step_by(if geometry.topology == Topology::Lines { 2 } else { 1 });
        let hits = starts.filter_map(|at| {
            let (from, to) = (vertex(at), vertex(at - at % corners + (at + 1) % corners));
            let (distance, share) = self.meets(positions[from as usize], positions[to as usize])?;
            counts([from, to, to], Vec3::new(1.0 - share, share, 0.0)).then_some(distance)
        });
        hits.reduce(f32::min)
    }

    /// Where the segment comes nearest to the ray, if that is within the cone: the distance along
    /// the ray, and the share of the way along the segment.
    fn meets(self, from: Vec3, to: Vec3) -> Option<(f32, f32)> {
        let direction = self.ray.direction.as_dvec3();
        let aside = |vector: DVec3| vector - direction * vector.dot(direction);
        let (start, along) = (from.as_dvec3() - self.ray.origin.as_dvec3(), (to - from).as_dvec3());
        let share = -aside(start).dot(aside(along)) / aside(along).length_squared();
        let share = if share > 0.0 { share.min(1.0) } else { 0.0 };
        let point = start + along * share;
        let distance = point.dot(direction) as f32;
        let is_near = aside(point).length() as f32 <= self.radius + self.spread * distance;
        (distance >= 0.0 && is_near).then_some((distance, share as f32))
    }
}
