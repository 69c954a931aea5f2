use std::sync::Arc;

use glam::{Affine3A, Vec3, Vec3A};

use super::{Aabb, Geometry, Material, MeshError};
use crate::{Asset, Assets, Handle};

/// Checked geometry and the material that it is drawn with. Clones share the vertices.
#[derive(Clone, Debug, PartialEq)]
pub struct Primitive {
    geometry: Arc<Geometry>,
    material: Option<Handle<Material>>,
}

impl Primitive {
    /// Checks `geometry` against the rules in its documentation. Without a material, the
    /// primitive is drawn with [`Material::default`].
    pub fn new(
        mut geometry: Geometry,
        material: Option<Handle<Material>>,
    ) -> Result<Self, MeshError> {
        geometry.check()?;
        geometry.normalize_weights();
        Ok(Self { geometry: Arc::new(geometry), material })
    }

    /// This material on geometry that was put together from primitives. Baking that again could
    /// change the last bits of its weights.
    pub(crate) fn with_baked(&self, geometry: Geometry) -> Self {
        debug_assert_eq!(geometry.check(), Ok(()));
        Self { geometry: Arc::new(geometry), material: self.material }
    }

    /// The same vertices with another material.
    #[must_use]
    pub fn with_material(&self, material: Option<Handle<Material>>) -> Self {
        Self { geometry: self.geometry.clone(), material }
    }

    /// The vertices and indices.
    pub fn geometry(&self) -> &Arc<Geometry> {
        &self.geometry
    }

    /// The material used unless a [`Graphic`](super::Graphic) overrides it.
    pub fn material(&self) -> Option<Handle<Material>> {
        self.material
    }

    /// The world position of every vertex: morphed, and then skinned.
    ///
    /// `joints` comes from [`Skin::joint_matrices`](super::Skin::joint_matrices). As in glTF,
    /// `world` moves only vertices that are not skinned; it also stands in for missing joints.
    /// Missing morph weights are 0.
    pub fn posed_positions<'a>(
        &'a self,
        world: &'a Affine3A,
        morph_weights: &'a [f32],
        joints: &'a [Affine3A],
    ) -> impl ExactSizeIterator<Item = Vec3> + 'a {
        let geometry = &*self.geometry;
        geometry.positions.iter().enumerate().map(move |(vertex, &rest)| {
            let targets = geometry.morph_targets.iter().zip(morph_weights);
            let morphed = targets
                .filter_map(|(target, &weight)| Some(*target.positions.get(vertex)? * weight))
                .fold(rest, |sum, displacement| sum + displacement);
            if joints.is_empty() || geometry.joints.is_empty() {
                return world.transform_point3(morphed);
            }
            geometry.pulls(vertex).fold(Vec3::ZERO, |sum, (joint, weight)| {
                let matrix = joints.get(usize::from(joint)).unwrap_or(world);
                sum + matrix.transform_point3(morphed) * weight
            })
        })
    }
}

/// How the thresholds of a mesh's levels of detail are read.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum LodMetric {
    /// The distance from the camera to the centre of the world bounding sphere. The level with
    /// the greatest threshold strictly below it is drawn.
    #[default]
    Distance,
    /// The fraction of the viewport that the bounding sphere's disc covers. The level with the
    /// smallest threshold strictly above it is drawn.
    ScreenCoverage,
}

/// A level of detail.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Lod {
    /// Where the level starts, in the mesh's [`LodMetric`].
    pub threshold: f32,
    /// What is drawn instead of the base mesh, with the same skin and morph weights. `None`
    /// draws nothing.
    pub mesh: Option<Handle<Mesh>>,
}

/// Primitives that are drawn together, with their bounds and levels of detail.
#[derive(Clone, Debug, PartialEq)]
pub struct Mesh {
    primitives: Vec<Primitive>,
    bounds: Aabb,
    /// Around the primitives that have no joints.
    rigid_bounds: Aabb,
    /// The centre and half the size of a box around the rest positions of the vertices that each
    /// joint pulls, if there are any.
    joint_bounds: Vec<Option<[Vec3A; 2]>>,
    /// Each morph target's greatest displacement along each axis.
    morph_reach: Vec<Vec3>,
    /// In order of threshold.
    lods: Vec<Lod>,
    lod_metric: LodMetric,
}

impl Asset for Mesh {
    const KIND: &str = "mesh";

    fn same_as(&self, other: &Self) -> bool {
        self == other
    }
}

impl Mesh {
    /// A mesh of these primitives, with no levels of detail.
    pub fn new(primitives: impl IntoIterator<Item = Primitive>) -> Self {
        let primitives: Vec<_> = primitives.into_iter().collect();
        let (mut bounds, mut rigid_bounds) = (Aabb::EMPTY, Aabb::EMPTY);
        let (mut joint_bounds, mut morph_reach) = (Vec::new(), Vec::new());
        for geometry in primitives.iter().map(Primitive::geometry) {
            let own = Aabb::from_points(geometry.positions.iter().copied());
            bounds = bounds.union(own);
            if geometry.joints.is_empty() {
                rigid_bounds = rigid_bounds.union(own);
            }
            for (vertex, &position) in
                geometry.positions[..geometry.joints.len()].iter().enumerate()
            {
                geometry.pulls(vertex).for_each(|(joint, _)| {
                    let joint = usize::from(joint);
                    joint_bounds.resize(joint_bounds.len().max(joint + 1), Aabb::EMPTY);
                    joint_bounds[joint] = joint_bounds[joint].including(position);
                });
            }
            morph_reach.resize(morph_reach.len().max(geometry.morph_targets.len()), Vec3::ZERO);
            for (reach, target) in morph_reach.iter_mut().zip(&geometry.morph_targets) {
                *reach = target.positions.iter().fold(*reach, |most, p| most.max(p.abs()));
            }
        }
        let halved = |own: &Aabb| {
            (!own.is_empty()).then(|| [own.center(), own.size() * 0.5].map(Vec3A::from))
        };
        let joint_bounds = joint_bounds.iter().map(halved).collect();
        let (lods, lod_metric) = Default::default();
        Self { primitives, bounds, rigid_bounds, joint_bounds, morph_reach, lods, lod_metric }
    }

    /// The parts of the mesh.
    pub fn primitives(&self) -> &[Primitive] {
        &self.primitives
    }

    /// The box around all vertices, neither morphed nor skinned.
    pub fn bounds(&self) -> Aabb {
        self.bounds
    }

    /// How many joints a skin needs in order to pose this mesh; 0 if it has no joint weights.
    pub fn joint_count(&self) -> usize {
        self.joint_bounds.len()
    }

    /// The greatest number of morph targets in any primitive.
    pub fn morph_target_count(&self) -> usize {
        self.morph_reach.len()
    }

    /// A box that holds all of [`Primitive::posed_positions`] for the same arguments. Its cost
    /// follows the number of joints and morph targets, not of vertices.
    pub fn posed_bounds(
        &self,
        world: &Affine3A,
        morph_weights: &[f32],
        joints: &[Affine3A],
    ) -> Aabb {
        let targets = self.morph_reach.iter().zip(morph_weights);
        let margin = targets.fold(Vec3::ZERO, |sum, (&reach, weight)| sum + reach * weight.abs());
        if joints.is_empty() {
            return self.bounds.grown(margin).transformed(world);
        }
        // A skinned vertex is a weighted mean of points that each lie in one of these boxes.
        let rigid = self.rigid_bounds.grown(margin).transformed(world);
        let (mut min, mut max) = (Vec3A::from(rigid.min), Vec3A::from(rigid.max));
        for (joint, bounds) in self.joint_bounds.iter().enumerate() {
            let (Some([center, half]), matrix) = (*bounds, joints.get(joint).unwrap_or(world))
            else {
                continue;
            };
            let center = matrix.transform_point3a(center);
            let half = matrix.matrix3.abs() * (half + Vec3A::from(margin));
            (min, max) = (min.min(center - half), max.max(center + half));
        }
        Aabb { min: min.into(), max: max.into() }
    }

    /// The levels of detail, in order of threshold.
    pub fn lods(&self) -> &[Lod] {
        &self.lods
    }

    /// This mesh, and those of its levels of detail that are loaded.
    pub fn levels<'a>(&'a self, assets: &'a Assets) -> impl Iterator<Item = &'a Mesh> {
        std::iter::once(self).chain(self.lods.iter().filter_map(|lod| assets.get(lod.mesh?)))
    }

    pub(crate) fn materials_mut(&mut self) -> impl Iterator<Item = &mut Handle<Material>> {
        self.primitives.iter_mut().filter_map(|primitive| primitive.material.as_mut())
    }

    /// Adds a level of detail, replacing any at the same threshold. `None` draws nothing.
    pub fn add_lod(&mut self, threshold: f32, mesh: Option<Handle<Mesh>>) {
        self.remove_lod(threshold);
        let place = self.lods.partition_point(|lod| lod.threshold.total_cmp(&threshold).is_lt());
        self.lods.insert(place, Lod { threshold, mesh });
    }

    /// Removes and returns the level of detail at `threshold`.
    pub fn remove_lod(&mut self, threshold: f32) -> Option<Lod> {
        let place = self.lods.iter().position(|lod| lod.threshold == threshold)?;
        Some(self.lods.remove(place))
    }

    /// How thresholds are read.
    pub fn lod_metric(&self) -> LodMetric {
        self.lod_metric
    }

    /// Chooses how thresholds are read.
    pub fn set_lod_metric(&mut self, metric: LodMetric) {
        self.lod_metric = metric;
    }

    /// The index in [`Mesh::lods`] of the level to draw at this distance or screen coverage, or
    /// `None` for the base mesh.
    pub fn select_lod(&self, measure: f32) -> Option<usize> {
        match self.lod_metric {
            LodMetric::Distance => self.lods.iter().rposition(|lod| lod.threshold < measure),
            LodMetric::ScreenCoverage => self.lods.iter().position(|lod| lod.threshold > measure),
        }
    }
}
