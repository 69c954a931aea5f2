//! A shape, material and skin that some graphics share, looked up in the assets once.

use std::sync::Arc;

use tierra_core::{
    AlphaMode, Assets, Geometry, Handle, LodMetric, Material, Mesh, Skin, Topology,
    glam::{Affine3A, Vec3},
};

use crate::bounds::Sphere;

/// The mesh of all sprites and dots. Uploads go by its address, which all renderers thus share.
pub(crate) static SQUARE: std::sync::LazyLock<Mesh> = std::sync::LazyLock::new(Mesh::quad);

/// With the base mesh, as many as `seats.wgsl` has bits for.
const MOST_LODS: usize = 63;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct KindKey {
    pub material: Option<Handle<Material>>,
    /// `None` for the square of a sprite.
    pub mesh: Option<Handle<Mesh>>,
    pub skin: Option<Handle<Skin>>,
}

/// What a level's threshold is compared with: see [`Sight::measure`](crate::sight::Sight::measure). The
/// numbers are those of `cull.wgsl`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Metric {
    Distance = 0,
    Coverage = 1,
    /// For the levels that the renderer makes.
    Error = 2,
}

/// The materials that one sweep over the batches draws.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Sweep {
    Solid,
    Blended,
    Added,
}

/// All of a material that batches depend on. Changing its colour, as an animation does every frame,
/// leaves this alone.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Traits {
    pub alpha_mode: AlphaMode,
    pub double_sided: bool,
    pub wireframe: bool,
    /// It lets light through, and so is sorted with what is blended.
    pub is_glass: bool,
    pub has_shader: bool,
    /// That shader moves vertices.
    pub displaces: bool,
}

/// One primitive, as it is drawn.
#[derive(Clone)]
pub(crate) struct Surface {
    pub geometry: Arc<Geometry>,
    pub mesh: Option<Handle<Mesh>>,
    pub material: Option<Handle<Material>>,
    pub traits: Traits,
    pub skinned: bool,
}

/// A joint that moves some vertex.
#[derive(Clone, Copy)]
pub(crate) struct Pull {
    /// Its position in the skin.
    pub index: usize,
    pub node: u32,
    pub inverse_bind: Affine3A,
    /// How far those vertices are from it, in its own space.
    pub extent: f32,
}

pub(crate) struct Kind {
    pub key: KindKey,
    /// Around every level of detail, in the entity's space.
    pub sphere: Sphere,
    /// Half the size of a box around them, with the same centre.
    pub half_size: Vec3,
    /// The radius of the base mesh alone.
    base_radius: f32,
    /// Empty also if the skin cannot pose the mesh.
    pub pulls: Vec<Pull>,
    pub skin_fault: Option<&'static str>,
    pub morph_targets: usize,
    pub metric: Metric,
    /// The base shape and then each level of detail, with ascending thresholds.
    pub levels: Vec<(f32, Vec<Surface>)>,
    /// Some surface is placed by the entity, and not by a skin.
    pub has_rigid: bool,
    /// Whether the renderer may make levels for it, and join it with others for that.
    pub is_simplifiable: bool,
    /// The revision of each mesh that it was made from, and of its skin.
    revisions: Vec<(Handle<Mesh>, Option<u64>)>,
    skin_revision: Option<u64>,
}

impl Traits {
    fn of(material: Option<Handle<Material>>, assets: &Assets) -> Self {
        Self::new(material.and_then(|it| assets.get(it)).unwrap_or(&Material::default()), assets)
    }

    pub fn new(material: &Material, assets: &Assets) -> Self {
        let &Material { alpha_mode, double_sided, wireframe, unlit, shader, .. } = material;
        Self {
            alpha_mode,
            double_sided,
            wireframe,
            is_glass: material.finish.transmission > 0.0 && !unlit && alpha_mode != AlphaMode::Add,
            has_shader: shader.is_some(),
            displaces: shader.and_then(|it| assets.get(it)?.reach()).is_some(),
        }
    }

    pub fn sweep(self) -> Sweep {
        match self.alpha_mode {
            _ if self.is_glass => Sweep::Blended,
            AlphaMode::Blend => Sweep::Blended,
            AlphaMode::Add => Sweep::Added,
            _ => Sweep::Solid,
        }
    }
}

impl Surface {
    pub fn is_wireframe(&self) -> bool {
        self.traits.wireframe && self.geometry.topology == Topology::Triangles
    }

    /// The indices that a draw call takes.
    pub fn corners(&self) -> u32 {
        self.geometry.drawn_indices().len() as u32 * if self.is_wireframe() { 2 } else { 1 }
    }
}

impl Kind {
    pub fn new(key: KindKey, assets: &Assets) -> Self {
        let revisions = key.mesh.iter().map(|&mesh| (mesh, assets.revision(mesh))).collect();
        let mut kind = Kind {
            key,
            sphere: Sphere::at_origin(0.0),
            half_size: Vec3::ZERO,
            base_radius: 0.0,
            pulls: Vec::new(),
            skin_fault: None,
            morph_targets: 0,
            metric: Metric::Error,
            levels: vec![(f32::MIN, Vec::new())],
            has_rigid: false,
            is_simplifiable: false,
            revisions,
            skin_revision: key.skin.and_then(|skin| assets.revision(skin)),
        };
        if let Some(mesh) = key.mesh.map_or(Some(&*SQUARE), |mesh| assets.get(mesh)) {
            kind.describe(mesh, assets);
        }
        let has_rigid = kind.surfaces().any(|surface| !surface.skinned) || kind.pulls.is_empty();
        let is_plain = |it: &Surface| {
            it.geometry.topology == Topology::Triangles
                && !it.traits.wireframe
                && !it.traits.displaces
                && it.traits.sweep() == Sweep::Solid
        };
        let is_simplifiable =
            key.mesh.is_some() && kind.levels.len() == 1 && kind.surfaces().all(is_plain);
        Kind { has_rigid, is_simplifiable, ..kind }
    }

    /// Whether the assets would give the same kind again.
    pub fn is_valid(&self, assets: &Assets) -> bool {
        self.revisions.iter().all(|&(mesh, revision)| assets.revision(mesh) == revision)
            && self.key.skin.and_then(|skin| assets.revision(skin)) == self.skin_revision
            && self.surfaces().all(|surface| Traits::of(surface.material, assets) == surface.traits)
    }

    pub fn surfaces(&self) -> impl Iterator<Item = &Surface> {
        self.levels.iter().flat_map(|(_, surfaces)| surfaces)
    }

    pub fn base_sphere(&self) -> Sphere {
        Sphere { radius: self.base_radius, ..self.sphere }
    }

    /// The length of the palette that its skin needs.
    pub fn joint_count(&self) -> usize {
        self.pulls.last().map_or(0, |pull| pull.index + 1)
    }

    fn describe(&mut self, base: &Mesh, assets: &Assets) {
        let skin = self.key.skin.filter(|_| base.joint_count() > 0).map(|skin| assets.get(skin));
        self.skin_fault = skin.and_then(|skin| match skin {
            None => Some("the skin is not loaded"),
            Some(skin) => (skin.joints().len() < base.joint_count())
                .then_some("the mesh uses more joints than the skin has"),
        });
        let joints =
            skin.flatten().filter(|_| self.skin_fault.is_none()).map_or(&[][..], Skin::joints);
        self.sphere = Sphere::around(base.bounds());
        self.base_radius = self.sphere.radius;
        self.levels[0].1 = self.add_mesh((self.key.mesh, base), joints.len(), assets);

        let is_coverage = base.lod_metric() == LodMetric::ScreenCoverage;
        let mut lods = base.lods().to_vec();
        if is_coverage {
            lods.reverse();
            lods.iter_mut().for_each(|lod| lod.threshold = -lod.threshold);
        }
        for lod in lods.into_iter().take(MOST_LODS) {
            self.metric = if is_coverage { Metric::Coverage } else { Metric::Distance };
            let surfaces = lod.mesh.map(|handle| {
                self.revisions.push((handle, assets.revision(handle)));
                let mesh =
                    assets.get(handle).map_or((self.key.mesh, base), |mesh| (Some(handle), mesh));
                self.add_mesh(mesh, joints.len(), assets)
            });
            self.levels.push((lod.threshold, surfaces.unwrap_or_default()));
        }

        let mut extents = vec![None; joints.len()];
        for geometry in self.surfaces().filter(|it| it.skinned).map(|it| &it.geometry) {
            for (vertex, &at) in geometry.positions.iter().enumerate() {
                for index in geometry.pulls(vertex).map(|(joint, _)| usize::from(joint)) {
                    let extent = extents[index].get_or_insert(0.0_f32);
                    *extent = extent.max(joints[index].inverse_bind.transform_point3(at).length());
                }
            }
        }
        let pull = |index: usize| {
            Some(Pull {
                index,
                node: joints[index].node,
                inverse_bind: joints[index].inverse_bind,
                extent: extents[index]?,
            })
        };
        self.pulls = (0..joints.len()).filter_map(pull).collect();
    }

    fn add_mesh(
        &mut self,
        (handle, mesh): (Option<Handle<Mesh>>, &Mesh),
        joints: usize,
        assets: &Assets,
    ) -> Vec<Surface> {
        self.sphere = self.sphere.including(Sphere::around(mesh.bounds()));
        let reach = [mesh.bounds().min, mesh.bounds().max]
            .map(|corner| (corner - self.sphere.center).abs());
        self.half_size = self.half_size.max(reach[0]).max(reach[1]);
        self.morph_targets = self.morph_targets.max(mesh.morph_target_count());
        let drawn = mesh.primitives().iter().filter(|it| it.geometry().drawn_indices().len() > 0);
        let surfaces = drawn.map(|primitive| {
            let (geometry, material) =
                (primitive.geometry().clone(), self.key.material.or(primitive.material()));
            let skinned = mesh.joint_count() <= joints && !geometry.joints.is_empty();
            Surface {
                geometry,
                mesh: handle,
                material,
                traits: Traits::of(material, assets),
                skinned,
            }
        });
        surfaces.collect()
    }
}
