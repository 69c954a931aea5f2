//! Builds the prefab of one scene.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use tierra_core::glam::{Affine3A, Mat4};
use tierra_core::{Graphic, Handle, Joint, Mesh, MorphWeights, Prefab, Skin, Transform};

use super::accessor::Rows;
use super::document::Document;
use super::meshes::{Materials, MeshLoader};
use super::schema::{check_finite, item};
use super::{node, tree};
use crate::Variant;
use crate::error::{At, Result, fail};
use crate::limits::check_limit;

/// A prefab, and where the parts of the file ended up in it.
pub struct Scene {
    pub prefab: Prefab,
    /// What the names of skins and clips start with. They hold prefab nodes, so they differ by scene.
    pub name: String,
    /// The prefab node of each of the file's nodes.
    pub nodes: Vec<Option<u32>>,
    /// For each of the file's nodes with GPU instances, the prefab nodes that draw them.
    pub instances: BTreeMap<usize, Range<u32>>,
    /// For each of the file's cameras that the scene uses, the prefab nodes that carry it.
    pub cameras: BTreeMap<usize, Vec<u32>>,
    /// The same for lights.
    pub lights: BTreeMap<usize, Vec<u32>>,
    pub materials: Materials,
    pub variants: Vec<Variant>,
}

struct Builder<'a> {
    document: &'a Document<'a>,
    scene: Scene,
    skins: BTreeMap<usize, Handle<Skin>>,
}

pub fn build(loader: &MeshLoader, scene: Option<usize>) -> Result<Scene> {
    let document = loader.document;
    let root = &document.root;
    let order = tree::order(document, scene)?;
    check_limit(order.len() as u64 + 1, "nodes", document.budget.limits.nodes, "nodes")?;

    let mut prefab = Prefab::new(Transform::IDENTITY);
    let mut nodes = vec![None; root.nodes.len()];
    let mut used_meshes = BTreeSet::new();
    for placed in &order {
        let (source, place) = (&root.nodes[placed.node], format_args!("nodes[{}]", placed.node));
        let parent = placed.parent.and_then(|parent| nodes[parent]).unwrap_or(Prefab::ROOT);
        let transform = node::transform(document, placed.node).at(place)?;
        let node = prefab.add(parent, transform)?;
        nodes[placed.node] = Some(node);
        if !source.name.is_empty() {
            prefab.set_name(node, &source.name)?;
        }
        if let Some(mesh) = source.mesh.filter(|_| placed.in_scene) {
            item(&root.meshes, mesh, "meshes").at(place)?;
            used_meshes.insert(mesh);
        }
    }

    let loaded = loader.load(&used_meshes, prefab.assets_mut())?;
    let name = format!("{}/scene/{}", loader.model_name, scene.unwrap_or(0));
    let mut builder = Builder {
        document,
        scene: Scene {
            prefab,
            name,
            nodes,
            instances: BTreeMap::new(),
            cameras: BTreeMap::new(),
            lights: BTreeMap::new(),
            materials: loaded.materials,
            variants: loaded.variants,
        },
        skins: BTreeMap::new(),
    };
    for placed in order.iter().filter(|placed| placed.in_scene) {
        let mesh = root.nodes[placed.node].mesh.map(|mesh| loaded.meshes[&mesh]);
        builder.furnish(placed.node, mesh).at(format_args!("nodes[{}]", placed.node))?;
    }
    Ok(builder.scene)
}

impl Builder<'_> {
    fn furnish(&mut self, index: usize, mesh: Option<Handle<Mesh>>) -> Result<()> {
        let root = &self.document.root;
        let source = &root.nodes[index];
        let node = self.scene.nodes[index].expect("every node of the scene has been placed");
        if let Some(camera) = source.camera {
            let lens = item(&root.cameras, camera, "cameras")?;
            self.scene.cameras.entry(camera).or_default().push(node);
            self.scene
                .prefab
                .insert(node, node::camera(lens).at(format_args!("cameras[{camera}]"))?)?;
        }
        if let Some(light) = source.extensions.punctual.light {
            let lamp = item(&root.extensions.punctual.lights, light, "lights")?;
            self.scene.lights.entry(light).or_default().push(node);
            self.scene
                .prefab
                .insert(node, node::light(lamp).at(format_args!("lights[{light}]"))?)?;
        }
        mesh.map_or(Ok(()), |mesh| self.attach_mesh(index, node, mesh))
    }

    fn attach_mesh(&mut self, index: usize, node: u32, handle: Handle<Mesh>) -> Result<()> {
        let document = self.document;
        let source = &document.root.nodes[index];
        let mesh = self.scene.prefab.assets().get(handle).expect("the mesh was just loaded");
        let (joints_used, targets) = (mesh.joint_count(), mesh.morph_target_count());

        let mut graphic = Graphic::new(handle);
        if let Some(skin) = source.skin.filter(|_| joints_used > 0) {
            let joints = document.root.skins[skin].joints.len();
            if joints_used > joints {
                let joint = joints_used - 1;
                fail!(
                    OutOfBounds,
                    "joint {joint} of its mesh is out of bounds: skins[{skin}] has {joints}"
                );
            }
            graphic.skin = Some(self.skin(skin).at(format_args!("skins[{skin}]"))?);
        }

        let prefab = &mut self.scene.prefab;
        let attributes = &source.extensions.instancing.attributes;
        let mut drawing = node..node + 1;
        if !attributes.is_empty() && graphic.skin.is_some() {
            document
                .warnings
                .add(format_args!("nodes[{index}]: instances of a skinned mesh are ignored"));
        } else if !attributes.is_empty() {
            let first = prefab.len();
            for transform in
                node::instances(document, attributes, first).at("EXT_mesh_gpu_instancing")?
            {
                prefab.add(node, transform)?;
            }
            drawing = first as u32..prefab.len() as u32;
            self.scene.instances.insert(index, drawing.clone());
        }
        for node in drawing.clone() {
            prefab.insert(node, graphic)?;
        }

        if targets > 0 {
            let of_mesh = source.mesh.map(|mesh| &document.root.meshes[mesh].weights);
            let given = source.weights.as_ref().or(of_mesh).into_iter().flatten().copied();
            let weights: Vec<_> = given.chain(std::iter::repeat(0.0)).take(targets).collect();
            check_finite(&[&weights], "a morph weight")?;
            document.budget.spend(drawing.len(), size_of_val(&weights[..]))?;
            for node in drawing.chain([node]) {
                prefab.insert(node, MorphWeights(weights.clone()))?;
            }
        }
        Ok(())
    }

    fn skin(&mut self, index: usize) -> Result<Handle<Skin>> {
        if let Some(&skin) = self.skins.get(&index) {
            return Ok(skin);
        }
        let source = &self.document.root.skins[index];
        let matrices = match source.inverse_bind_matrices {
            Some(accessor) => self.document.floats(accessor, Rows::First(source.joints.len()))?,
            None => vec![Mat4::IDENTITY.to_cols_array(); source.joints.len()],
        };
        let joints = source.joints.iter().zip(matrices).map(|(&joint, matrix)| {
            let mut inverse_bind = Affine3A::from_mat4(Mat4::from_cols_array(&matrix));
            if !inverse_bind.is_finite() {
                let what = "inverse bind matrices that are not finite are read as the identity";
                self.document.warnings.add(format_args!("skins[{index}]: {what}"));
                inverse_bind = Affine3A::IDENTITY;
            }
            Joint { node: self.scene.nodes[joint].expect("joints are always placed"), inverse_bind }
        });
        let (name, skin) = (format!("{}/skin/{index}", self.scene.name), Skin::new(joints));
        let skin = self.scene.prefab.assets_mut().insert(&name, skin);
        self.scene.prefab.assets_mut().set_label(skin, &source.name);
        self.scene.prefab.make_rig();
        self.skins.insert(index, skin);
        Ok(skin)
    }
}
