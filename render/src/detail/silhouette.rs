//! What a surface shows along the three axes, found by drawing it into small grids.

use tierra_core::{
    Aabb,
    glam::{Vec2, Vec3, Vec3Swizzles},
};

use super::welded::Welded;

const SIDE: usize = 64;

/// A point that can be seen from one end of an axis.
#[derive(Clone, Copy)]
pub(super) struct Sighting {
    pub at: Vec3,
    /// A corner of its triangle.
    pub vertex: u32,
    /// The area that it stands for.
    pub area: f32,
}

pub(super) struct Silhouette {
    /// The area that it covers when seen along each axis.
    pub areas: Vec3,
    pub sightings: Vec<Sighting>,
}

impl Silhouette {
    pub fn of(surface: &Welded, indices: &[u32], swelling: f32) -> Self {
        let bounds =
            Aabb::from_points(indices.iter().map(|&vertex| surface.position(vertex, swelling)));
        let size = bounds.size().max(Vec3::splat(1e-9));
        let mut found = Silhouette { areas: Vec3::ZERO, sightings: Vec::new() };
        for axis in 0..3 {
            let across = |at: Vec3| [at.yz(), at.zx(), at.xy()][axis];
            let area = across(size).element_product() / (SIDE * SIDE) as f32;
            let mut ends: Vec<Option<[Sighting; 2]>> = vec![None; SIDE * SIDE];
            for triangle in indices.as_chunks::<3>().0 {
                let corners = triangle.map(|vertex| surface.position(vertex, swelling));
                for_each_cell(
                    corners.map(|at| across((at - bounds.min) / size) * SIDE as f32),
                    |cell, shares| {
                        let at =
                            corners[0] * shares.x + corners[1] * shares.y + corners[2] * shares.z;
                        let own = Sighting { at, vertex: triangle[shares.max_position()], area };
                        let [least, most] = ends[cell].get_or_insert([own; 2]);
                        *least = if at[axis] < least.at[axis] { own } else { *least };
                        *most = if at[axis] > most.at[axis] { own } else { *most };
                    },
                );
            }
            found.areas[axis] = ends.iter().flatten().count() as f32 * area;
            found.sightings.extend(ends.into_iter().flatten().flatten());
        }
        found
    }
}

/// Gives each cell whose centre the triangle covers, and the corners' shares of that point.
fn for_each_cell([a, b, c]: [Vec2; 3], mut visit: impl FnMut(usize, Vec3)) {
    let whole = (b - a).perp_dot(c - a);
    let [first, end] = [a.min(b).min(c), a.max(b).max(c)]
        .map(|at| at.round().min(Vec2::splat(SIDE as f32)).as_usizevec2());
    for (x, y) in (first.y..end.y).flat_map(|y| (first.x..end.x).map(move |x| (x, y))) {
        let [a, b, c] = [a, b, c].map(|corner| corner - Vec2::new(x as f32 + 0.5, y as f32 + 0.5));
        let shares = Vec3::new(b.perp_dot(c), c.perp_dot(a), a.perp_dot(b)) / whole;
        if shares.cmpge(Vec3::ZERO).all() && shares.is_finite() {
            visit(y * SIDE + x, shares);
        }
    }
}
