//! KHR_animation_pointer: the tracks that a pointer to a material, light or camera stands for.

use tierra_core::glam::{Vec2, Vec3, Vec4};
use tierra_core::{Animatable, Handle, Keys, Material, Texture, Track};

use super::document::Document;
use super::keys::RawKeys;
use super::scene::Scene;
use super::schema::item;
use crate::error::Result;

/// A property's path in glTF, its path in Tierra, and how many numbers it holds.
type Field = (&'static str, &'static str, usize);

const MATERIAL_FIELDS: &[Field] = &[
    ("pbrMetallicRoughness/baseColorFactor", "base_color", 4),
    ("pbrMetallicRoughness/metallicFactor", "metallic", 1),
    ("pbrMetallicRoughness/roughnessFactor", "roughness", 1),
    ("normalTexture/scale", "normal_scale", 1),
    ("occlusionTexture/strength", "occlusion_strength", 1),
    ("emissiveFactor", "emissive", 3),
    ("extensions/KHR_materials_emissive_strength/emissiveStrength", "emissive_strength", 1),
    ("alphaCutoff", "alpha_cutoff", 1),
    ("extensions/KHR_materials_ior/ior", "finish.ior", 1),
    ("extensions/KHR_materials_specular/specularFactor", "finish.specular", 1),
    ("extensions/KHR_materials_specular/specularColorFactor", "finish.specular_color", 3),
    ("extensions/KHR_materials_transmission/transmissionFactor", "finish.transmission", 1),
    ("extensions/KHR_materials_clearcoat/clearcoatFactor", "finish.clearcoat", 1),
    (
        "extensions/KHR_materials_clearcoat/clearcoatRoughnessFactor",
        "finish.clearcoat_roughness",
        1,
    ),
    (
        "extensions/KHR_materials_clearcoat/clearcoatNormalTexture/scale",
        "finish.clearcoat_normal_scale",
        1,
    ),
];
const TEXTURE_FIELDS: &[Field] =
    &[("offset", "offset", 2), ("rotation", "rotation", 1), ("scale", "scale", 2)];
const LIGHT_FIELDS: &[Field] = &[
    ("color", "Light.color", 3),
    ("intensity", "Light.intensity", 1),
    ("range", "Light.range", 1),
    ("spot/innerConeAngle", "Light.inner_angle", 1),
    ("spot/outerConeAngle", "Light.outer_angle", 1),
];
const CAMERA_FIELDS: &[Field] = &[
    ("perspective/yfov", "Camera.vertical_fov", 1),
    ("perspective/znear", "Camera.near", 1),
    ("perspective/zfar", "Camera.far", 1),
    ("orthographic/ymag", "Camera.height", 1),
    ("orthographic/znear", "Camera.near", 1),
    ("orthographic/zfar", "Camera.far", 1),
];

#[derive(Clone, Copy)]
enum Owner {
    Node(u32),
    Material(Handle<Material>),
}

/// A property, and everything in the scene that has it.
pub struct Pointee {
    owners: Vec<Owner>,
    path: String,
    width: usize,
}

/// The index and the rest of a pointer that starts with `list`.
pub fn split<'a>(pointer: &'a str, list: &str) -> Option<(usize, &'a str)> {
    let (index, property) = pointer.strip_prefix(list)?.split_once('/')?;
    Some((index.parse().ok()?, property))
}

/// `None` if the pointer leads to nothing that can be animated.
pub fn resolve(document: &Document, scene: &Scene, pointer: &str) -> Result<Option<Pointee>> {
    let root = &document.root;
    let on_nodes = |nodes: Option<&Vec<u32>>, field: Option<(String, usize)>| {
        let owners = nodes.into_iter().flatten().copied().map(Owner::Node).collect();
        field.map(|(path, width)| Pointee { owners, path, width })
    };
    if let Some((index, property)) = split(pointer, "/materials/") {
        item(&root.materials, index, "materials")?;
        let handle = scene.materials.get(&Some(index)).copied();
        let material = handle.and_then(|handle| scene.prefab.assets().get(handle));
        let owners = handle.into_iter().map(Owner::Material).collect();
        Ok(material_field(material, property).map(|(path, width)| Pointee { owners, path, width }))
    } else if let Some((index, property)) = split(pointer, "/cameras/") {
        item(&root.cameras, index, "cameras")?;
        Ok(on_nodes(scene.cameras.get(&index), find(CAMERA_FIELDS, property)))
    } else if let Some((index, property)) =
        split(pointer, "/extensions/KHR_lights_punctual/lights/")
    {
        item(&root.extensions.punctual.lights, index, "lights")?;
        Ok(on_nodes(scene.lights.get(&index), find(LIGHT_FIELDS, property)))
    } else {
        Ok(None)
    }
}

fn find(fields: &[Field], property: &str) -> Option<(String, usize)> {
    fields.iter().find(|field| field.0 == property).map(|&(_, path, width)| (path.into(), width))
}

/// `material` is `None` if the scene does not use it.
fn material_field(material: Option<&Material>, property: &str) -> Option<(String, usize)> {
    let Some((slot, property)) = property.split_once("/extensions/KHR_texture_transform/") else {
        return find(MATERIAL_FIELDS, property);
    };
    let (name, texture): (_, fn(&Material) -> Option<Texture>) = match slot {
        "pbrMetallicRoughness/baseColorTexture" => ("base_color", |it| it.base_color_texture),
        "pbrMetallicRoughness/metallicRoughnessTexture" => {
            ("metallic_roughness", |it| it.metallic_roughness_texture)
        }
        "normalTexture" => ("normal", |it| it.normal_texture),
        "occlusionTexture" => ("occlusion", |it| it.occlusion_texture),
        "emissiveTexture" => ("emissive", |it| it.emissive_texture),
        _ => return None,
    };
    let (field, width) = find(TEXTURE_FIELDS, property)?;
    material
        .is_none_or(|it| texture(it).is_some())
        .then(|| (format!("{name}_texture.{field}"), width))
}

impl Pointee {
    pub fn tracks(&self, document: &Document, keys: &RawKeys) -> Result<Vec<Track>> {
        keys.check_width(self.width)?;
        // glTF's `ymag` is half the height.
        let factor = if self.path == "Camera.height" { 2.0 } else { 1.0 };
        let track = |&owner: &Owner| match self.width {
            1 => Ok(self.track(owner, keys.typed(document, |number| number[0] * factor)?)),
            2 => Ok(self.track(owner, keys.typed(document, Vec2::from_slice)?)),
            3 => Ok(self.track(owner, keys.typed(document, Vec3::from_slice)?)),
            _ => Ok(self.track(owner, keys.typed(document, Vec4::from_slice)?)),
        };
        self.owners.iter().map(track).collect()
    }

    fn track<T: Animatable>(&self, owner: Owner, keys: Keys<T>) -> Track {
        match owner {
            Owner::Node(node) => Track::property(node, &self.path, keys),
            Owner::Material(material) => Track::material(material, &self.path, keys),
        }
    }
}
