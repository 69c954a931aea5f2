//! Rays against meshes. Both faces of a triangle are hit.

use std::collections::HashMap;

use fearless_simd::dispatch;
use glam::{Affine3A, DAffine3, DVec3, Vec3};

use super::{
    Pose, Ray,
    build::Builder,
    probe::Slabs,
    tree::{Entry, Tree},
};
use crate::{
    asset::{Assets, Handle},
    graphics::{Aabb, Geometry, Graphic, Mesh, Topology},
    id::Entity,
    world::World,
};

/// A rigid mesh with more triangles than this gets a tree when a ray first meets its box.
const FEW_TRIANGLES: usize = 128;

/// What testing meshes keeps between picks.
#[derive(Default)]
pub(super) struct MeshTester {
    /// With the revision of each mesh, and of the table when they were last checked.
    trees: HashMap<Handle<Mesh>, (Option<u64>, TriangleTree)>,
    assets: u64,
    pose: Pose,
    positions: Vec<Vec3>,
}

struct TriangleTree {
    tree: Tree,
    corners: Vec<[Vec3; 3]>,
}

/// A ray whose direction has any length, so that distances survive a change of space.
#[derive(Clone, Copy)]
struct Line {
    origin: DVec3,
    direction: DVec3,
}

impl Line {
    /// Neighbouring triangles get exactly opposite volumes for the edge that they share, so no ray
    /// slips between them.
    #[inline(always)]
    fn meets(self, corners: [Vec3; 3]) -> Option<f32> {
        let [a, b, c] = [0, 1, 2].map(|i| corners[i].as_dvec3() - self.origin);
        let volume = |from: DVec3, to: DVec3| self.direction.dot(from.cross(to));
        let (u, v, w) = (volume(b, c), volume(c, a), volume(a, b));
        if (u < 0.0 || v < 0.0 || w < 0.0) && (u > 0.0 || v > 0.0 || w > 0.0) {
            return None;
        }
        let point = (a * u + b * v + c * w) / (u + v + w);
        let distance = point.dot(self.direction) / self.direction.length_squared();
        (distance >= 0.0).then_some(distance as f32)
    }

    fn first(self, triangles: impl Iterator<Item = [Vec3; 3]>) -> Option<f32> {
        triangles.filter_map(|corners| self.meets(corners)).reduce(f32::min)
    }
}

fn triangles(geometry: &Geometry, positions: &[Vec3]) -> impl Iterator<Item = [Vec3; 3]> {
    let mut corners = geometry.drawn_indices().map(|vertex| positions[vertex as usize]);
    let is_solid = geometry.topology == Topology::Triangles;
    std::iter::from_fn(move || {
        Some([corners.next().filter(|_| is_solid)?, corners.next()?, corners.next()?])
    })
}

fn geometries(mesh: &Mesh) -> impl Iterator<Item = &Geometry> {
    mesh.primitives().iter().map(|primitive| &**primitive.geometry())
}

fn rest_triangles(mesh: &Mesh) -> impl Iterator<Item = [Vec3; 3]> {
    geometries(mesh).flat_map(|geometry| triangles(geometry, &geometry.positions))
}

/// How many triangles a mesh has; none if it is all lines and points.
pub(super) fn triangle_count(mesh: &Mesh) -> usize {
    let solid = geometries(mesh).filter(|geometry| geometry.topology == Topology::Triangles);
    solid.map(|geometry| geometry.drawn_indices().len() / 3).sum()
}

impl MeshTester {
    pub fn forget_changed_meshes(&mut self, assets: &Assets) {
        if std::mem::replace(&mut self.assets, assets.table_revision()) != self.assets {
            self.trees.retain(|&mesh, (revision, _)| assets.revision(mesh) == *revision);
        }
    }

    /// The distance to the first triangle of an entity's graphic, as it is posed.
    pub fn first_hit(
        &mut self,
        world: &World,
        entity: Entity,
        graphic: &Graphic,
        ray: Ray,
    ) -> Option<f32> {
        let handle = graphic.mesh()?;
        let (mesh, at) = (world.assets().get(handle)?, self.pose.read(world, entity, graphic));
        let line = Line { origin: ray.origin.into(), direction: ray.direction.into() };
        let Some(local) = inverse(&at).filter(|_| !graphic.bends(mesh)) else {
            let Pose { weights, joints } = &self.pose;
            let hits = mesh.primitives().iter().filter_map(|primitive| {
                self.positions.clear();
                self.positions.extend(primitive.posed_positions(&at, weights, joints));
                line.first(triangles(primitive.geometry(), &self.positions))
            });
            return hits.reduce(f32::min);
        };

        let origin = local.transform_point3(line.origin);
        let line = Line { origin, direction: local.transform_vector3(line.direction) };
        if triangle_count(mesh) <= FEW_TRIANGLES {
            return line.first(rest_triangles(mesh));
        }
        let build = || (world.assets().revision(handle), TriangleTree::new(mesh, world));
        self.trees.entry(handle).or_insert_with(build).1.first(line, mesh.bounds(), world)
    }
}

/// `None` for a transform that flattens.
fn inverse(transform: &Affine3A) -> Option<DAffine3> {
    let wide = transform.as_daffine3();
    (wide.matrix3.determinant() != 0.0).then(|| wide.inverse())
}

impl TriangleTree {
    fn new(mesh: &Mesh, world: &World) -> Self {
        let corners: Vec<_> = rest_triangles(mesh).collect();
        // The tree is searched in single precision, so its boxes allow for that.
        let Aabb { min, max } = mesh.bounds();
        let margin = Vec3::splat(min.abs().max(max.abs()).max_element() * 1e-5);
        let (mut builder, mut tree) = (Builder::default(), Tree::default());
        builder.entries.extend(corners.iter().zip(0..).map(|(&corners, id)| Entry {
            bounds: Aabb::from_points(corners).grown(margin),
            layers: 1,
            id,
            generation: 0,
        }));
        builder.build(&mut tree, world.pool());
        TriangleTree { tree, corners }
    }

    fn first(&self, line: Line, bounds: Aabb, world: &World) -> Option<f32> {
        // Starting near the mesh keeps a far origin's rounding out of the search.
        let speed = line.direction.length();
        let gap = line.origin.distance(bounds.center().into()) - f64::from(bounds.size().length());
        let skipped = gap.max(0.0) / speed;
        let near = Line { origin: line.origin + line.direction * skipped, ..line };
        let slabs = Slabs::new(near.origin.as_vec3(), near.direction.as_vec3());
        let mut nearest = f32::INFINITY;
        dispatch!(world.simd_level(), simd => self.tree.search(simd, &slabs, &mut nearest, 1, |slot, _, nearest| {
            let corners = self.corners[self.tree.get(slot).id as usize];
            *nearest = near.meets(corners).map_or(*nearest, |distance| distance.min(*nearest));
        }));
        nearest.is_finite().then(|| (f64::from(nearest) + skipped) as f32)
    }
}
