use rapier3d::{
    geometry::{SharedShape, TriMeshFlags},
    math::Vector,
};
use tierra_core::{Assets, Entity, Mesh, Topology, glam::Vec3};

use super::{
    ColliderShape, PhysicsError,
    error::{AMOUNT, Check, SIZE},
    pose::{is_close, is_even, to_rapier},
};

/// Makes the shape of the collider of `entity`, with `scale` baked in.
pub(super) fn build(
    entity: Entity,
    shape: ColliderShape,
    scale: Vec3,
    assets: &Assets,
) -> Result<SharedShape, PhysicsError> {
    let (check, factor) = (Check(Some(entity)), scale.abs());
    let round = |is_round: bool, radius: f32| match is_round {
        true => check.number("scaled radius", radius * factor.x, SIZE),
        false => Err(PhysicsError::Stretched(entity)),
    };
    let mesh = |handle| {
        let mesh: &Mesh = assets.get(handle).ok_or(PhysicsError::MissingMesh(entity))?;
        let (points, triangles) = flatten(mesh, scale);
        let reach = points.iter().fold(0.0, |reach, point| point.abs().max_element().max(reach));
        check.number("scaled reach of the mesh", reach, 0.0..=*SIZE.end())?;
        Ok::<_, PhysicsError>((points, triangles))
    };
    let built = match shape {
        ColliderShape::Cuboid { size } => {
            let half = check.vector("scaled size", size * factor, SIZE)? * 0.5;
            Some(SharedShape::cuboid(half.x, half.y, half.z))
        }
        ColliderShape::Sphere { radius } => Some(SharedShape::ball(round(is_even(scale), radius)?)),
        ColliderShape::Capsule { radius, length } => {
            let length = check.number("scaled length", length * factor.y, AMOUNT)?;
            Some(SharedShape::capsule_y(length * 0.5, round(is_even(scale), radius)?))
        }
        ColliderShape::Cylinder { radius, height } => {
            let height = check.number("scaled height", height * factor.y, SIZE)?;
            Some(SharedShape::cylinder(height * 0.5, round(is_close(factor.x, factor.z), radius)?))
        }
        ColliderShape::Hull(handle) => {
            let (points, _) = mesh(handle)?;
            has_volume(&points).then(|| SharedShape::convex_hull(&points)).flatten()
        }
        ColliderShape::Triangles(handle) => {
            let (points, triangles) = mesh(handle)?;
            // Without these, what slides over a floor trips on the edges between its triangles.
            let flags = TriMeshFlags::FIX_INTERNAL_EDGES_TWO_SIDED
                | TriMeshFlags::DELETE_DEGENERATE_TRIANGLES;
            SharedShape::trimesh_with_flags(points, triangles, flags).ok()
        }
    };
    built.ok_or(PhysicsError::EmptyShape(entity))
}

/// All vertices, scaled, and those triangles that have an area.
fn flatten(mesh: &Mesh, scale: Vec3) -> (Vec<Vector>, Vec<[u32; 3]>) {
    let (mut points, mut triangles) = (Vec::new(), Vec::new());
    for geometry in mesh.primitives().iter().map(|primitive| primitive.geometry()) {
        let first = points.len() as u32;
        points.extend(geometry.positions.iter().map(|&position| to_rapier(position * scale)));
        if geometry.topology == Topology::Triangles {
            let indices: Vec<u32> = geometry.drawn_indices().map(|index| first + index).collect();
            triangles.extend_from_slice(indices.as_chunks::<3>().0);
        }
    }
    triangles.retain(|triangle| {
        let [a, b, c] = triangle.map(|index| points[index as usize]);
        (b - a).cross(c - a) != Vector::ZERO
    });
    (points, triangles)
}

/// Whether the points leave every plane by more than rounding. A flat hull would have no mass.
fn has_volume(points: &[Vector]) -> bool {
    let Some(&first) = points.first() else { return false };
    let farthest = |measure: &dyn Fn(Vector) -> f32| {
        let offsets = points.iter().map(|&point| point - first);
        offsets.max_by(|&a, &b| measure(a).total_cmp(&measure(b))).unwrap_or_default()
    };
    let length = farthest(&|offset| offset.length());
    let along = length.normalize_or_zero();
    let normal = along.cross(farthest(&|offset| along.cross(offset).length())).normalize_or_zero();
    normal.dot(farthest(&|offset| normal.dot(offset).abs())).abs() > 1e-5 * length.length()
}
