//! MikkTSpace tangents, which is the frame that normal maps are baked in.

use std::collections::HashMap;

use bevy_mikktspace::{Ops, TangentSpace};
use tierra_core::glam::{Vec2, Vec4};
use tierra_core::{Geometry, Texture, Topology, UvSet};

use crate::error::Result;
use crate::limits::Budget;
use crate::vertices;

/// Roughly what the algorithm keeps for each corner of a triangle.
const CORNER_BYTES: usize = 128;

/// Gives tangents for `normal_map` to triangles that have normals and UVs but none. A vertex whose triangles disagree, as
/// along a mirrored seam, is split.
pub fn add_missing(geometry: &mut Geometry, normal_map: &Texture, budget: &Budget) -> Result<()> {
    let uvs = &geometry.uvs[usize::from(normal_map.uv_set == UvSet::Second)];
    if geometry.topology != Topology::Triangles
        || !geometry.tangents.is_empty()
        || geometry.normals.is_empty()
        || uvs.is_empty()
    {
        return Ok(());
    }
    let count = geometry.drawn_indices().len();
    budget.spend(count, CORNER_BYTES)?;
    let (sin, cos) = libm::sincosf(normal_map.rotation);
    // The algorithm has V grow up the image, and glTF down it.
    let upright = |uv: Vec2| [cos * uv.x + sin * uv.y, sin * uv.x - cos * uv.y];
    let mut corners = Corners {
        geometry,
        vertices: geometry.drawn_indices().map(|index| index as usize).collect(),
        uvs: uvs.iter().map(|&uv| upright(uv * normal_map.scale)).collect(),
        tangents: vec![Vec4::ZERO; count],
    };
    bevy_mikktspace::generate_tangents::<_, Portable>(&mut corners)
        .expect("its error has no variants");

    let (mut picked, mut tangents) =
        (Vec::from_iter(0..geometry.positions.len()), vec![None; geometry.positions.len()]);
    let mut splits = HashMap::new();
    let indices = corners.vertices.iter().zip(corners.tangents).map(|(&vertex, tangent)| {
        if *tangents[vertex].get_or_insert(tangent) == tangent {
            return vertex as u32;
        }
        *splits.entry((vertex, tangent.to_array().map(f32::to_bits))).or_insert_with(|| {
            picked.push(vertex);
            tangents.push(Some(tangent));
            picked.len() as u32 - 1
        })
    });
    geometry.indices = Some(indices.collect());
    budget.spend(splits.len(), CORNER_BYTES * (1 + geometry.morph_targets.len()))?;
    vertices::pick(geometry, &picked);
    geometry.tangents =
        tangents.into_iter().map(|tangent| tangent.unwrap_or(Vec4::X + Vec4::W)).collect();
    Ok(())
}

struct Corners<'a> {
    geometry: &'a Geometry,
    /// By corner, as are `tangents`.
    vertices: Vec<usize>,
    uvs: Vec<[f32; 2]>,
    tangents: Vec<Vec4>,
}

/// Where vertices are split must not depend on the machine.
struct Portable;

impl Ops for Portable {
    fn sqrt(x: f32) -> f32 {
        x.sqrt()
    }

    fn acos(x: f32) -> f32 {
        libm::acos(x.into()) as f32
    }
}

impl bevy_mikktspace::Geometry<Portable> for Corners<'_> {
    fn num_faces(&self) -> usize {
        self.vertices.len() / 3
    }

    fn num_vertices_of_face(&self, _: usize) -> usize {
        3
    }

    fn position(&self, face: usize, corner: usize) -> [f32; 3] {
        self.geometry.positions[self.vertices[3 * face + corner]].into()
    }

    fn normal(&self, face: usize, corner: usize) -> [f32; 3] {
        self.geometry.normals[self.vertices[3 * face + corner]].normalize_or_zero().into()
    }

    fn tex_coord(&self, face: usize, corner: usize) -> [f32; 2] {
        self.uvs[self.vertices[3 * face + corner]]
    }

    fn set_tangent(&mut self, found: Option<TangentSpace>, face: usize, corner: usize) {
        let found = found.map(|it| Vec4::from(it.tangent_encoded())).filter(|it| it.is_finite());
        self.tangents[3 * face + corner] = found.unwrap_or(Vec4::X + Vec4::W);
    }
}
