//! Rays against triangles, and trees of them for large meshes.

use std::collections::HashMap;

use fearless_simd::dispatch;
use glam::{DAffine3, DVec3, Vec3};

use super::{
    Ray,
    build::Builder,
    probe::{Limit, Slabs},
    tree::{Entry, Tree},
};
use tierra_core::{Aabb, Assets, Geometry, Handle, Mesh, Topology, World};

/// A rigid mesh with more triangles than this gets a tree when a ray first meets its box.
const FEW_TRIANGLES: usize = 128;

/// A triangle of a mesh.
#[derive(Clone, Copy)]
pub(super) struct Triangle {
    pub primitive: u32,
    pub vertices: [u32; 3],
    pub corners: [Vec3; 3],
}

/// Where a line passes through a triangle.
#[derive(Clone, Copy)]
pub(super) struct Crossing {
    pub distance: f32,
    /// Each corner's share in the point.
    pub shares: Vec3,
    /// Whether the corners run counter-clockwise, seen along the line.
    pub is_front: bool,
}

/// Says whether a crossing counts.
pub(super) type Counts<'a> = &'a dyn Fn(&Triangle, Crossing) -> bool;

/// A ray whose direction has any length, so that distances survive a change of space.
#[derive(Clone, Copy)]
pub(super) struct Line {
    origin: DVec3,
    direction: DVec3,
}

impl Line {
    pub fn of(ray: Ray) -> Self {
        Line { origin: ray.origin.into(), direction: ray.direction.into() }
    }

    pub fn transformed(self, by: &DAffine3) -> Self {
        let origin = by.transform_point3(self.origin);
        Line { origin, direction: by.transform_vector3(self.direction) }
    }

    /// Neighbouring triangles get exactly opposite volumes for the edge that they share, so no ray
    /// slips between them.
    #[inline(always)]
    fn meets(self, triangle: &Triangle, counts: Counts<'_>) -> Option<f32> {
        let [a, b, c] = [0, 1, 2].map(|i| triangle.corners[i].as_dvec3() - self.origin);
        let volume = |from: DVec3, to: DVec3| self.direction.dot(from.cross(to));
        let (u, v, w) = (volume(b, c), volume(c, a), volume(a, b));
        if (u < 0.0 || v < 0.0 || w < 0.0) && (u > 0.0 || v > 0.0 || w > 0.0) {
            return None;
        }
        let sum = u + v + w;
        let point = (a * u + b * v + c * w) / sum;
        let distance = point.dot(self.direction) / self.direction.length_squared();
        let shares = (DVec3::new(u, v, w) / sum).as_vec3();
        let crossing = Crossing { distance: distance as f32, shares, is_front: sum < 0.0 };
        (distance >= 0.0 && counts(triangle, crossing)).then_some(crossing.distance)
    }

    /// The distance to the first of `triangles` that counts, and its primitive.
    pub fn first(
        self,
        triangles: impl Iterator<Item = Triangle>,
        counts: Counts<'_>,
    ) -> Option<(f32, u32)> {
        triangles.filter_map(|it| Some((self.meets(&it, counts)?, it.primitive))).reduce(nearer)
    }
}

/// Of two equally near primitives, the later, which is drawn over the other.
pub(super) fn nearer(a: (f32, u32), b: (f32, u32)) -> (f32, u32) {
    if (b.0, a.1) < (a.0, b.1) { b } else { a }
}

/// The triangles of one primitive, with its vertices at `positions`.
pub(super) fn triangles(
    primitive: u32,
    geometry: &Geometry,
    positions: &[Vec3],
) -> impl Iterator<Item = Triangle> {
    let mut indices = geometry.drawn_indices();
    let is_solid = geometry.topology == Topology::Triangles;
    std::iter::from_fn(move || {
        let vertices = [indices.next().filter(|_| is_solid)?, indices.next()?, indices.next()?];
        Some(Triangle { primitive, vertices, corners: vertices.map(|at| positions[at as usize]) })
    })
}

fn geometries(mesh: &Mesh) -> impl Iterator<Item = &Geometry> {
    mesh.primitives().iter().map(|primitive| &**primitive.geometry())
}

fn rest_triangles(mesh: &Mesh) -> impl Iterator<Item = Triangle> {
    geometries(mesh).zip(0..).flat_map(|(it, number)| triangles(number, it, &it.positions))
}

/// How many triangles a mesh has; none if it is all lines and points.
pub(super) fn triangle_count(mesh: &Mesh) -> usize {
    let solid = geometries(mesh).filter(|geometry| geometry.topology == Topology::Triangles);
    solid.map(|geometry| geometry.drawn_indices().len() / 3).sum()
}

/// The trees of the meshes that rays have met.
#[derive(Default)]
pub(super) struct MeshTrees {
    /// With the revision of each mesh, and of them all when they were last checked.
    trees: HashMap<Handle<Mesh>, (Option<u64>, TriangleTree)>,
    assets: u64,
}

impl MeshTrees {
    pub fn forget_changed_meshes(&mut self, assets: &Assets) {
        if std::mem::replace(&mut self.assets, assets.kind_revision::<Mesh>()) != self.assets {
            self.trees.retain(|&mesh, (revision, _)| assets.revision(mesh) == *revision);
        }
    }

    /// [`Line::first`] for a mesh at rest, and a line in its space.
    pub fn first(
        &mut self,
        world: &World,
        (handle, mesh): (Handle<Mesh>, &Mesh),
        line: Line,
        counts: Counts<'_>,
    ) -> Option<(f32, u32)> {
        if triangle_count(mesh) <= FEW_TRIANGLES {
            return line.first(rest_triangles(mesh), counts);
        }
        let build = || (world.assets().revision(handle), TriangleTree::new(mesh, world));
        self.trees.entry(handle).or_insert_with(build).1.first(line, mesh.bounds(), world, counts)
    }
}

struct TriangleTree {
    tree: Tree,
    triangles: Vec<Triangle>,
}

impl TriangleTree {
    fn new(mesh: &Mesh, world: &World) -> Self {
        let triangles: Vec<_> = rest_triangles(mesh).collect();
        // The tree is searched in single precision, so its boxes allow for that.
        let Aabb { min, max } = mesh.bounds();
        let margin = Vec3::splat(min.abs().max(max.abs()).max_element() * 1e-5);
        let (mut builder, mut tree) = (Builder::default(), Tree::default());
        builder.entries.extend(triangles.iter().zip(0..).map(|(triangle, id)| Entry {
            bounds: Aabb::from_points(triangle.corners).grown(margin),
            layers: 1,
            id,
            generation: 0,
        }));
        builder.build(&mut tree, world.pool());
        TriangleTree { tree, triangles }
    }

    fn first(
        &self,
        line: Line,
        bounds: Aabb,
        world: &World,
        counts: Counts<'_>,
    ) -> Option<(f32, u32)> {
        // Starting near the mesh keeps a far origin's rounding out of the search.
        let speed = line.direction.length();
        let gap = line.origin.distance(bounds.center().into()) - f64::from(bounds.size().length());
        let skipped = gap.max(0.0) / speed;
        let near = Line { origin: line.origin + line.direction * skipped, ..line };
        let slabs = Slabs::new(near.origin.as_vec3(), near.direction.as_vec3());
        let (mut best, mut limit) = (None, Limit::at(f32::INFINITY));
        dispatch!(world.simd_level(), simd => self.tree.search(simd, &slabs, &mut limit, 1, |slot, _, limit| {
            let triangle = &self.triangles[self.tree.get(slot).id as usize];
            if let Some(distance) = near.meets(triangle, counts) {
                let found = (distance, triangle.primitive);
                let found = *best.insert(best.map_or(found, |best| nearer(best, found)));
                *limit = Limit::at(found.0);
            }
        }));
        best.map(|(distance, primitive)| ((f64::from(distance) + skipped) as f32, primitive))
    }
}
