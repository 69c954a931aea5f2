//! Reads one primitive's vertices and indices.

use bytemuck::{Pod, cast_vec};
use tierra_core::glam::{Vec3, Vec4};
use tierra_core::{Geometry, Influences, MorphTarget};

use super::accessor::{Rows, as_index, width};
use super::document::Document;
use super::draco::DracoMesh;
use super::schema::{Attributes, Primitive};
use super::topology;
use crate::error::{At, Result, fail};

/// Some exporters give thousands of primitives one vertex array. A primitive that uses a small
/// part of an array this long takes only that part, or memory would grow with the product.
const SHARED_ARRAY_VERTICES: usize = 4096;

/// One primitive's attributes, wherever they are stored.
pub struct PrimitiveReader<'a> {
    pub document: &'a Document<'a>,
    pub primitive: &'a Primitive,
    /// The primitive's path in the JSON, for warnings.
    pub place: &'a str,
    /// The `TEXCOORD` sets that become the geometry's two.
    pub uv_sets: [usize; 2],
    /// Whether other primitives have the same `POSITION` accessor.
    pub shares_vertices: bool,
}

struct Vertices<'a> {
    document: &'a Document<'a>,
    attributes: &'a Attributes,
    rows: Rows<'a>,
    draco: Option<(&'a DracoMesh, &'a std::collections::BTreeMap<String, u32>)>,
}

impl Vertices<'_> {
    /// Empty if there is no such attribute.
    fn read<const N: usize>(&self, name: &str) -> Result<Vec<[f32; N]>> {
        let Some(&accessor) = self.attributes.get(name) else { return Ok(Vec::new()) };
        match self.draco.and_then(|(mesh, ids)| Some((mesh, *ids.get(name)?))) {
            Some((mesh, id)) => mesh.floats(self.document, id, self.document.accessor(accessor)?),
            None => self.document.floats(accessor, self.rows),
        }
        .at(name)
    }

    fn vectors<const N: usize, T: Pod>(&self, name: &str) -> Result<Vec<T>>
    where
        [f32; N]: Pod,
    {
        self.read::<N>(name).map(cast_vec)
    }

    fn width(&self, name: &str) -> Result<Option<usize>> {
        let accessor = self.attributes.get(name);
        accessor.map(|&index| width(self.document.accessor(index)?)).transpose().at(name)
    }
}

impl PrimitiveReader<'_> {
    /// `None` if there is nothing to draw.
    pub fn read(&self) -> Result<Option<Geometry>> {
        let Self { document, primitive, .. } = *self;
        let Some(&positions) = primitive.attributes.get("POSITION") else {
            self.warn("has no POSITION and is skipped");
            return Ok(None);
        };
        let packed = primitive.extensions.draco.as_ref();
        let draco = packed.map(|packed| DracoMesh::decode(document, packed)).transpose()?;
        let (mut indices, vertex_count) = match &draco {
            Some(draco) => (draco.indices(), draco.vertex_count()),
            None => (
                primitive.indices.map(|it| document.indices(it)).transpose().at("indices")?,
                document.accessor(positions).at("POSITION")?.count,
            ),
        };
        if let Some(index) = indices.iter().flatten().find(|&&it| it as usize >= vertex_count) {
            fail!(OutOfBounds, "index {index} is out of bounds: there are {vertex_count} vertices");
        }

        let may_pick =
            self.shares_vertices && draco.is_none() && vertex_count >= SHARED_ARRAY_VERTICES;
        let picked = indices
            .as_mut()
            .filter(|it| may_pick && it.len() < vertex_count)
            .map(|it| renumber(it));
        let mut vertices = Vertices {
            document,
            attributes: &primitive.attributes,
            rows: picked.as_deref().map_or(Rows::All, Rows::Picked),
            draco: draco.as_ref().zip(packed.map(|packed| &packed.attributes)),
        };
        let mut geometry = Geometry::new(vertices.vectors::<3, _>("POSITION")?);
        if picked.is_none() {
            vertices.rows = Rows::First(geometry.positions.len());
        }
        self.read_shading(&vertices, &mut geometry)?;
        self.read_influences(&vertices, &mut geometry)?;
        for (index, attributes) in primitive.targets.iter().enumerate() {
            let target = self.read_morph_target(&Vertices { attributes, draco: None, ..vertices });
            geometry.morph_targets.push(target.at(format_args!("targets[{index}]"))?);
        }

        // Draco stores triangle lists, whatever the mode was.
        let mode = if draco.is_some() && indices.is_some() { 4 } else { primitive.mode };
        self.connect(&mut geometry, mode, indices)?;
        Ok(Some(geometry).filter(|geometry| geometry.drawn_indices().len() > 0))
    }

    fn warn(&self, what: impl std::fmt::Display) {
        self.document.warnings.add(format_args!("{}: {what}", self.place));
    }

    /// Sets the topology and indices, leaving out what cannot be drawn.
    fn connect(&self, geometry: &mut Geometry, mode: u32, indices: Option<Vec<u32>>) -> Result<()> {
        geometry.topology = topology::of_mode(mode)?;
        let (corners, positions) = (geometry.topology.corners(), &mut geometry.positions);
        let finite = positions.iter().all(|position| position.is_finite());
        let whole = topology::is_list(mode) && positions.len().is_multiple_of(corners);
        if indices.is_none() && whole && finite {
            return Ok(());
        }
        if indices.is_none() || !topology::is_list(mode) {
            let count = indices.as_ref().map_or(positions.len(), Vec::len);
            self.document.budget.spend(count, corners * size_of::<u32>())?;
        }
        let indices = indices.unwrap_or_else(|| (0..positions.len() as u32).collect());
        let mut indices = topology::to_list(mode, indices);
        if !indices.len().is_multiple_of(corners) {
            self.warn("its last, incomplete triangle or line is dropped");
            indices.truncate(indices.len() / corners * corners);
        }
        if !finite {
            self.warn("positions that are not finite are dropped, with what they connect");
            let drawable = |it: &&[u32]| it.iter().all(|&i| positions[i as usize].is_finite());
            indices = indices.chunks(corners).filter(drawable).flatten().copied().collect();
            // Somewhere that does not stretch the bounds.
            let parked = positions.iter().copied().find(|it| it.is_finite()).unwrap_or_default();
            positions.iter_mut().filter(|it| !it.is_finite()).for_each(|it| *it = parked);
        }
        geometry.indices = Some(indices);
        Ok(())
    }

    fn read_shading(&self, vertices: &Vertices, geometry: &mut Geometry) -> Result<()> {
        geometry.normals = vertices.vectors::<3, _>("NORMAL")?;
        let unusable = |normal: &Vec3| !normal.is_finite() || *normal == Vec3::ZERO;
        if geometry.normals.iter().any(unusable) {
            self.warn("normals that are zero or not finite are replaced");
            if geometry.normals.iter().all(unusable) {
                geometry.normals = Vec::new();
            }
            geometry.normals.iter_mut().filter(|it| unusable(it)).for_each(|it| *it = Vec3::Y);
        }

        // glTF says to ignore tangents that come without normals.
        if let Some(width) = vertices.width("TANGENT")?.filter(|_| !geometry.normals.is_empty()) {
            let tangents = if width == 4 { vertices.read("TANGENT")? } else { Vec::new() };
            if width == 4 && tangents.as_flattened().iter().all(|it| it.is_finite()) {
                geometry.tangents = tangents.into_iter().map(Vec4::from).collect();
            } else {
                self.warn("its tangents are not four finite numbers each, and are ignored");
            }
        }

        let uv_names = self.uv_sets.map(|set| format!("TEXCOORD_{set}"));
        for (uvs, name) in geometry.uvs.iter_mut().zip(&uv_names) {
            *uvs = cast_vec(self.finite(vertices.read::<2>(name)?, name));
        }
        geometry.colors = match vertices.width("COLOR_0")? {
            Some(3) => (self.finite(vertices.read("COLOR_0")?, "COLOR_0").into_iter())
                .map(|rgb| Vec3::from(rgb).extend(1.0))
                .collect(),
            _ => (self.finite(vertices.read("COLOR_0")?, "COLOR_0").into_iter())
                .map(Vec4::from)
                .collect(),
        };

        for name in vertices.attributes.keys() {
            let known = ["POSITION", "NORMAL", "TANGENT", "COLOR_0"].contains(&name.as_str());
            let skinning = name.starts_with("JOINTS_") || name.starts_with("WEIGHTS_");
            if !known && !skinning && !uv_names.contains(name) {
                self.document.warnings.add(format_args!("the vertex attribute {name} is ignored"));
            }
        }
        Ok(())
    }

    /// Sets without any weight are dropped. Of more than fit, each vertex keeps its strongest joints.
    fn read_influences(&self, vertices: &Vertices, geometry: &mut Geometry) -> Result<()> {
        let (mut sets, mut dropped_some) = (Vec::new(), false);
        for number in 0.. {
            let Some(set) = self.read_set(vertices, number)? else { break };
            if sets.len() == Geometry::MOST_JOINTS / 4 {
                dropped_some |= replace_weaker(&mut sets, &set);
            } else if number == 0 || set.weights.as_flattened().iter().any(|&weight| weight > 0.0) {
                sets.push(set);
            }
        }
        if dropped_some {
            self.warn("vertices with more than 16 joint influences keep the strongest 16");
        }
        let mut sets = sets.into_iter();
        Influences { joints: geometry.joints, weights: geometry.weights } =
            sets.next().unwrap_or_default();
        geometry.more_influences = sets.collect();
        Ok(())
    }

    fn read_set(&self, vertices: &Vertices, number: usize) -> Result<Option<Influences>> {
        let names = [format!("JOINTS_{number}"), format!("WEIGHTS_{number}")];
        let given = vertices.read::<4>(&names[0])?;
        let mut weights = self.finite(vertices.read::<4>(&names[1])?, &names[1]);
        if given.len() != weights.len() {
            self.warn(format_args!("only one of {} is there", names.join(" and ")));
            return Ok(None);
        }
        let mut joints = vec![[0; 4]; given.len()];
        let pulls = given.as_flattened().iter().zip(weights.as_flattened_mut());
        for (joint, (&given, weight)) in joints.as_flattened_mut().iter_mut().zip(pulls) {
            *weight = weight.clamp(0.0, f32::MAX / Geometry::MOST_JOINTS as f32);
            *joint = match u16::try_from(as_index(given.into())) {
                Ok(joint) => joint,
                Err(_) if *weight == 0.0 => 0,
                Err(_) => fail!(OutOfBounds, "{}: joint {given} is out of bounds", names[0]),
            };
        }
        Ok((!joints.is_empty()).then_some(Influences { joints, weights }))
    }

    fn read_morph_target(&self, vertices: &Vertices) -> Result<MorphTarget> {
        self.document.budget.spend(1, size_of::<MorphTarget>())?;
        let read =
            |name| vertices.read::<3>(name).map(|it| cast_vec(self.finite(it, "a morph target")));
        let mut target = MorphTarget::default();
        target.positions = read("POSITION")?;
        target.normals = read("NORMAL")?;
        if vertices.width("TANGENT")? == Some(3) {
            target.tangents = read("TANGENT")?;
        }
        for name in vertices.attributes.keys() {
            if !["POSITION", "NORMAL", "TANGENT"].contains(&name.as_str()) {
                self.document.warnings.add(format_args!("morphing of {name} is ignored"));
            }
        }
        Ok(target)
    }

    fn finite<const N: usize>(&self, mut values: Vec<[f32; N]>, name: &str) -> Vec<[f32; N]> {
        let broken = values.as_flattened_mut().iter_mut().filter(|value| !value.is_finite());
        if broken.map(|value| *value = 0.0).count() > 0 {
            self.warn(format_args!("numbers in {name} that are not finite are read as 0"));
        }
        values
    }
}

/// Gives each joint of `extra` the place of its vertex's weakest, if it is stronger. Says whether any weight was lost.
fn replace_weaker(sets: &mut [Influences], extra: &Influences) -> bool {
    let mut lost = false;
    for (vertex, (&joints, &weights)) in extra.joints.iter().zip(&extra.weights).enumerate() {
        for new in joints.into_iter().zip(weights) {
            let own = sets
                .iter_mut()
                .filter_map(|set| set.joints.get_mut(vertex).zip(set.weights.get_mut(vertex)));
            let slots = own.flat_map(|(joints, weights)| joints.iter_mut().zip(weights));
            let Some((joint, weight)) = slots.min_by(|a, b| a.1.total_cmp(b.1)) else { continue };
            lost |= weight.min(new.1) > 0.0;
            if new.1 > *weight {
                (*joint, *weight) = new;
            }
        }
    }
    lost
}

/// Returns the vertices that `indices` use, in order, and makes `indices` refer to that list.
fn renumber(indices: &mut [u32]) -> Vec<u32> {
    let mut used = indices.to_vec();
    used.sort_unstable();
    used.dedup();
    for index in indices {
        *index = used.partition_point(|vertex| vertex < index) as u32;
    }
    used
}
