//! Quadric-error edge collapse (Garland and Heckbert, 1997), with meshopt.

use std::collections::HashMap;

use bytemuck::cast_slice;
use meshopt::SimplifyOptions;
use tierra_core::{Geometry, Mesh, Primitive, Topology};

/// How much a change of normal, UV and colour counts beside one of position.
const ATTRIBUTE_WEIGHTS: [f32; 8] = [0.25, 0.25, 0.25, 1.0, 1.0, 0.5, 0.5, 0.5];

/// Vertices keep all their attributes, so the copy takes the same skin and morph weights.
pub fn simplify(mesh: &Mesh, quality: f32, weld: bool) -> Mesh {
    Mesh::new(mesh.primitives().iter().map(|primitive| {
        let geometry = primitive.geometry();
        let triangles = geometry.drawn_indices().len() / 3;
        if geometry.topology != Topology::Triangles || triangles == 0 {
            return primitive.clone();
        }
        // In `f32`, a quality of 0.7 of 10 triangles is 7, as the caller means it.
        let target = ((quality * triangles as f32) as usize).min(triangles);
        let indices = collapse(geometry, target * 3, weld);
        Primitive::new(keep_used(geometry, indices), primitive.material())
            .expect("a part of checked geometry is valid")
    }))
}

fn collapse(geometry: &Geometry, target_indices: usize, weld: bool) -> Vec<u32> {
    let indices = if weld { welded_indices(geometry) } else { geometry.drawn_indices().collect() };
    // meshopt takes an unused twin of a vertex for a seam, so the twins have to go first.
    let (indices, used) = compact(indices, geometry.positions.len());
    let positions: Vec<[f32; 3]> = used.iter().map(|&it| geometry.positions[it].into()).collect();
    let attributes: Vec<_> = used.iter().map(|&vertex| attributes(geometry, vertex)).collect();
    let attempt = |options| {
        meshopt::simplify_with_attributes_and_locks_decoder(
            &indices,
            &positions,
            attributes.as_flattened(),
            &ATTRIBUTE_WEIGHTS,
            size_of_val(&ATTRIBUTE_WEIGHTS),
            &vec![false; positions.len()],
            target_indices,
            f32::MAX,
            options | SimplifyOptions::LockBorder,
            None,
        )
    };
    let mut result = attempt(SimplifyOptions::None);
    if weld && result.len() > target_indices {
        result = attempt(SimplifyOptions::Permissive);
    }
    result.into_iter().map(|index| used[index as usize] as u32).collect()
}

fn attributes(geometry: &Geometry, vertex: usize) -> [f32; 8] {
    let normal = geometry.normals.get(vertex).copied().unwrap_or_default().normalize_or_zero();
    let uv = geometry.uvs[0].get(vertex).copied().unwrap_or_default();
    let color = geometry.colors.get(vertex).copied().unwrap_or_default();
    [normal.x, normal.y, normal.z, uv.x, uv.y, color.x, color.y, color.z]
}

/// Indices that name the first of any vertices that are equal in every attribute.
fn welded_indices(geometry: &Geometry) -> Vec<u32> {
    let Geometry { positions, normals, tangents, uvs, colors, .. } = geometry;
    let mut streams: Vec<&[u8]> = vec![
        cast_slice(positions),
        cast_slice(normals),
        cast_slice(tangents),
        cast_slice(&uvs[0]),
        cast_slice(&uvs[1]),
        cast_slice(colors),
    ];
    streams.extend(
        geometry
            .influences()
            .flat_map(|(joints, weights)| [cast_slice(joints), cast_slice(weights)]),
    );
    for target in &geometry.morph_targets {
        streams.extend(
            [&target.positions, &target.normals, &target.tangents].map(|it| cast_slice(it)),
        );
    }
    let mut first_with = HashMap::new();
    let first_twin: Vec<u32> = (0..positions.len())
        .map(|vertex| {
            let mut bytes = Vec::new();
            for stream in &streams {
                let size = stream.len() / positions.len();
                bytes.extend_from_slice(&stream[vertex * size..][..size]);
            }
            *first_with.entry(bytes).or_insert(vertex as u32)
        })
        .collect();
    geometry.drawn_indices().map(|index| first_twin[index as usize]).collect()
}

/// Numbers the vertices in order of first use, and returns the old number of each.
fn compact(mut indices: Vec<u32>, vertices: usize) -> (Vec<u32>, Vec<usize>) {
    let (mut used, mut renumbered) = (Vec::new(), vec![None; vertices]);
    for index in &mut indices {
        let old = *index as usize;
        *index = *renumbered[old].get_or_insert_with(|| {
            used.push(old);
            used.len() as u32 - 1
        });
    }
    (indices, used)
}

fn keep_used(geometry: &Geometry, indices: Vec<u32>) -> Geometry {
    let (indices, used) = compact(indices, geometry.positions.len());
    let mut part = geometry.clone();
    part.indices = Some(indices);
    crate::vertices::pick(&mut part, &used);
    part
}
