//! A source as one indexed surface in its rest pose, scaled to a size of 1.

use bytemuck::{Pod, Zeroable};
use tierra_core::{
    Aabb,
    glam::{Vec2, Vec3},
};

use super::source::{Source, SourcePart};

/// How much a change of each of [`Vertex::attributes`] counts beside one of position.
pub(super) const WEIGHTS: [f32; 13] =
    [0.2, 0.2, 0.2, 0.5, 0.5, 0.5, 0.5, 1.0, 1.0, 1.0, 0.3, 0.3, 0.3];

const GRID: f32 = 16384.0;

#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
struct Vertex {
    position: Vec3,
    /// Its normal, UVs and colour, and how it [moves](motion).
    attributes: [f32; 13],
    group: u32,
}

#[derive(Default)]
pub(super) struct Welded {
    pub indices: Vec<u32>,
    pub positions: Vec<[f32; 3]>,
    pub attributes: Vec<[f32; 13]>,
    /// The unit normal of the surface at each vertex's position, whatever its seams.
    outward: Vec<Vec3>,
    /// Each vertex's part, and its index there.
    pub origins: Vec<(usize, usize)>,
    /// A number for each vertex that is the same across a connected patch of one group and texture. A
    /// triangle with corners in two charts would show what lies between them in the texture.
    pub charts: Vec<u32>,
    /// The centre and the longest side of its box before it was scaled.
    pub center: Vec3,
    pub size: f32,
}

impl Welded {
    /// `None` if it has no size.
    pub fn new(source: &Source) -> Option<Self> {
        let (mut vertices, mut origins, mut indices) = (Vec::new(), Vec::new(), Vec::new());
        for (number, part) in source.parts.iter().enumerate() {
            let (first, count) = (vertices.len() as u32, part.geometry.positions.len());
            indices.extend(part.geometry.drawn_indices().map(|index| first + index));
            vertices.extend((0..count).map(|vertex| Vertex::at_rest(source, part, vertex)));
            origins.extend((0..count).map(|vertex| (number, vertex)));
        }
        let bounds =
            Aabb::from_points(indices.iter().map(|&index| vertices[index as usize].position));
        let (center, size) = (bounds.center(), bounds.size().max_element());
        if !(size.is_normal() && size > 0.0 && vertices.iter().all(|it| it.position.is_finite())) {
            return None;
        }
        for (vertex, &(part, index)) in vertices.iter_mut().zip(&origins) {
            // Rounding closes the seams whose sides differ in their last bits.
            vertex.position = ((vertex.position - center) / size * GRID).round() / GRID + 0.0;
            motion(source, &source.parts[part], index, size)
                .write_to_slice(&mut vertex.attributes[10..]);
            vertex.attributes = vertex.attributes.map(|it| if it.is_finite() { it } else { 0.0 });
        }

        let has_area = |[a, b, c]: [Vec3; 3]| a != b && b != c && c != a;
        let triangles = indices
            .as_chunks()
            .0
            .iter()
            .filter(|it| has_area(it.map(|at| vertices[at as usize].position)));
        let indices: Vec<u32> = triangles.flatten().copied().collect();
        let (count, numbers) = meshopt::generate_vertex_remap(&vertices, Some(&indices));
        let vertices = meshopt::remap_vertex_buffer(&vertices, count, &numbers);
        let indices = meshopt::remap_index_buffer(Some(&indices), count, &numbers);
        let mut welded = Self {
            positions: vertices.iter().map(|vertex| vertex.position.into()).collect(),
            attributes: vertices.iter().map(|vertex| vertex.attributes).collect(),
            outward: Vec::new(),
            origins: meshopt::remap_vertex_buffer(&origins, count, &numbers),
            charts: charts(&vertices, &indices),
            indices,
            center,
            size,
        };
        welded.outward = welded.normals(source);
        Some(welded)
    }

    /// Where a vertex is once the surface has swollen by this much.
    pub fn position(&self, vertex: u32, swelling: f32) -> Vec3 {
        Vec3::from(self.positions[vertex as usize]) + self.outward(vertex) * swelling
    }

    pub fn outward(&self, vertex: u32) -> Vec3 {
        self.outward.get(vertex as usize).copied().unwrap_or_default()
    }

    fn normals(&self, source: &Source) -> Vec<Vec3> {
        let (count, places) = meshopt::generate_vertex_remap(&self.positions, None);
        let mut sums = vec![Vec3::ZERO; count];
        for triangle in self.indices.as_chunks::<3>().0 {
            let ([a, b, c], (part, first)) =
                (triangle.map(|it| self.position(it, 0.0)), self.origins[triangle[0] as usize]);
            let side = source.rest_of(&source.parts[part], first).matrix3.determinant().signum();
            triangle.iter().for_each(|&vertex| {
                sums[places[vertex as usize] as usize] += (b - a).cross(c - a) * side
            });
        }
        places.iter().map(|&place| sums[place as usize].normalize_or_zero()).collect()
    }
}

impl Vertex {
    fn at_rest(source: &Source, part: &SourcePart, index: usize) -> Self {
        let (geometry, matrix, mut attributes) =
            (&part.geometry, source.rest_of(part, index), [0.0; 13]);
        let normal = geometry.normals.get(index).copied().unwrap_or_default();
        matrix.transform_vector3(normal).normalize_or_zero().write_to_slice(&mut attributes);
        for (uvs, at) in geometry.uvs.iter().zip([3, 5]) {
            uvs.get(index).unwrap_or(&Vec2::ZERO).write_to_slice(&mut attributes[at..]);
        }
        geometry
            .colors
            .get(index)
            .inspect(|color| color.truncate().write_to_slice(&mut attributes[7..]));
        Self {
            position: matrix.transform_point3(geometry.positions[index]),
            attributes,
            group: part.group as u32,
        }
    }
}

/// A vector that differs between vertices which move apart. Without it a straight limb or a flat face would
/// lose the vertices that bend it.
fn motion(source: &Source, part: &SourcePart, vertex: usize, size: f32) -> Vec3 {
    let scattered =
        |number: u32| Vec3::from([2.4, 4.1, 5.5].map(|rate| (number as f32 * rate).sin()));
    let pulled: Vec3 = part.pulls(vertex).map(|(entry, weight)| scattered(entry) * weight).sum();
    let targets = (1..).zip(&part.geometry.morph_targets);
    let morphed = targets.filter_map(|(number, it)| {
        Some(*it.positions.get(vertex)? * (1.5 + 0.5 * scattered(number)))
    });
    pulled + source.rest_of(part, vertex).transform_vector3(morphed.sum()) * (8.0 / size)
}

fn charts(vertices: &[Vertex], indices: &[u32]) -> Vec<u32> {
    fn leader(leaders: &mut [u32], mut at: u32) -> u32 {
        while leaders[at as usize] != at {
            leaders[at as usize] = leaders[leaders[at as usize] as usize];
            at = leaders[at as usize];
        }
        at
    }

    // A hard edge does not end a chart.
    let corner = |vertex: &Vertex| {
        let mut corner = Vertex { attributes: [0.0; 13], ..*vertex };
        corner.attributes[3..7].copy_from_slice(&vertex.attributes[3..7]);
        corner
    };
    let (count, corners) =
        meshopt::generate_vertex_remap(&Vec::from_iter(vertices.iter().map(corner)), None);
    let mut leaders: Vec<u32> = (0..count as u32).collect();
    for triangle in indices.as_chunks::<3>().0 {
        let own = triangle.map(|vertex| leader(&mut leaders, corners[vertex as usize]));
        own.iter().for_each(|&other| leaders[other as usize] = own[0]);
    }
    corners.iter().map(|&corner| leader(&mut leaders, corner)).collect()
}
