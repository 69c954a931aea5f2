//! Clips at points in a plane, and the triangles between them.

use glam::{DVec2, Vec2};
use serde::{Deserialize, Serialize};

use crate::{animation::clip::Clip, base::asset::Handle};

/// A point's number fits a byte.
pub(crate) const MOST_POINTS: usize = 256;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Plane {
    pub points: Box<[(Vec2, Handle<Clip>)]>,
    /// Delaunay triangles. If the points lie on a line, it is the stretches of that, with their ends repeated.
    cells: Box<[[u8; 3]]>,
    /// It takes its phase from the synced playback that it cross-fades from.
    pub is_synced: bool,
}

/// The corners of a cell, and their weights.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Corners {
    points: [u8; 3],
    weights: [f32; 3],
}

impl Plane {
    /// There must be from 1 to [`MOST_POINTS`] points, all finite and different.
    pub fn new(points: Box<[(Vec2, Handle<Clip>)]>) -> Self {
        let place = |&(at, _): &(Vec2, _)| delaunator::Point { x: at.x.into(), y: at.y.into() };
        let triangles =
            delaunator::triangulate(&points.iter().map(place).collect::<Vec<_>>()).triangles;
        let mut cells: Vec<_> =
            triangles.as_chunks().0.iter().map(|it: &[usize; 3]| it.map(|at| at as u8)).collect();
        if cells.is_empty() {
            let mut line: Vec<u8> = (0..points.len()).map(|at| at as u8).collect();
            let place = |at: u8| points[usize::from(at)].0.to_array();
            line.sort_by(|&a, &b| place(a).partial_cmp(&place(b)).expect("they are finite"));
            line.extend((line.len() == 1).then_some(0));
            cells.extend(line.array_windows().map(|&[from, to]| [from, to, to]));
        }
        Plane { points, cells: cells.into(), is_synced: false }
    }

    /// The weights at `position`, or else at the nearest place that the points enclose.
    pub fn corners_at(&self, position: Vec2) -> Corners {
        let position = position.as_dvec2();
        let mut nearest = (f64::INFINITY, Corners { points: [0; 3], weights: [1.0, 0.0, 0.0] });
        for &points in &self.cells {
            let place =
                |at: u8| self.points.get(usize::from(at)).map_or(DVec2::NAN, |it| it.0.as_dvec2());
            let offsets = points.map(|at| place(at) - position);
            let areas = [0, 1, 2].map(|at| offsets[(at + 1) % 3].perp_dot(offsets[(at + 2) % 3]));
            let weights = areas.map(|area| area / (areas[0] + areas[1] + areas[2]));
            if points[1] != points[2] && weights.iter().all(|weight| (0.0..=1.0).contains(weight)) {
                return Corners { points, weights: weights.map(|weight| weight as f32) };
            }
            for (from, to) in [(0, 1), (1, 2), (2, 0)] {
                let way = offsets[to] - offsets[from];
                let along = (-offsets[from].dot(way) / way.length_squared()).clamp(0.0, 1.0);
                let distance = (offsets[from] + way * along).length_squared();
                if distance < nearest.0 {
                    let weights = [1.0 - along as f32, along as f32, 0.0];
                    nearest = (
                        distance,
                        Corners { points: [points[from], points[to], points[to]], weights },
                    );
                }
            }
        }
        nearest.1
    }
}

impl Corners {
    pub fn share(&self, point: usize) -> f32 {
        (0..3).map(|at| self.weights[at] * f32::from(usize::from(self.points[at]) == point)).sum()
    }

    /// The point with the greatest weight.
    pub fn leader(&self) -> usize {
        let heaviest = (1..3)
            .fold(0, |best, at| if self.weights[at] > self.weights[best] { at } else { best });
        self.points[heaviest].into()
    }
}
