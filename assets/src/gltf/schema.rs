//! The parts of glTF's JSON that we read, unvalidated: every index is checked where it is used.
//!
//! Field names and defaults are those of the glTF 2.0 specification and its extensions.

use std::collections::BTreeMap;

use serde::Deserialize;
use tierra_core::Color;

use crate::error::{Result, fail};

/// Looks up an index from the file. `list` is the array's name in the JSON.
pub fn item<'a, T>(items: &'a [T], index: usize, list: &str) -> Result<&'a T> {
    match items.get(index) {
        Some(item) => Ok(item),
        None => fail!(OutOfBounds, "{list}[{index}] is out of bounds: there are {}", items.len()),
    }
}

/// JSON has no infinity, but a large number becomes one in 32 bits.
pub fn check_finite(numbers: &[&[f32]], what: &str) -> Result<()> {
    if !numbers.iter().copied().flatten().all(|number| number.is_finite()) {
        fail!(Malformed, "{what} is not finite in 32 bits");
    }
    Ok(())
}

/// Declares JSON objects with camel-case members, where `= value` is the default of an absent one.
macro_rules! objects {
    ($($name:ident { $($(#[$meta:meta])* $field:ident: $type:ty $(= $default:expr)?,)* })*) => {$(
        #[derive(Deserialize)]
        #[serde(default, rename_all = "camelCase", expecting = "an object")]
        pub struct $name { $($(#[$meta])* pub $field: $type,)* }

        impl Default for $name {
            fn default() -> Self {
                Self { $($field: objects!(@default $($default)?),)* }
            }
        }
    )*};
    (@default) => { Default::default() };
    (@default $default:expr) => { $default };
}

/// Declares JSON objects whose members are required unless they are an `Option` or say otherwise.
macro_rules! strict_objects {
    ($($name:ident { $($(#[$meta:meta])* $field:ident: $type:ty,)* })*) => {$(
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase", expecting = "an object")]
        pub struct $name { $($(#[$meta])* pub $field: $type,)* }
    )*};
}

pub type Attributes = BTreeMap<String, usize>;

/// A colour of three or four numbers, since exporters write either where one is due.
#[derive(Clone, Copy, Deserialize)]
#[serde(try_from = "Vec<f32>")]
pub struct Rgba(pub [f32; 4]);

impl TryFrom<Vec<f32>> for Rgba {
    type Error = &'static str;

    fn try_from(numbers: Vec<f32>) -> Result<Self, Self::Error> {
        match numbers[..] {
            _ if !numbers.iter().all(|it| it.is_finite()) => Err("the colour is not finite"),
            [r, g, b] => Ok(Self([r, g, b, 1.0])),
            [r, g, b, a] => Ok(Self([r, g, b, a])),
            _ => Err("a colour has three or four numbers"),
        }
    }
}

impl Rgba {
    pub fn opaque(self) -> Color {
        Color::from(self.0).with_alpha(1.0)
    }
}

objects! {
    Root {
        accessors: Vec<Accessor>,
        animations: Vec<Animation>,
        buffers: Vec<Buffer>,
        buffer_views: Vec<BufferView>,
        cameras: Vec<Camera>,
        images: Vec<Image>,
        materials: Vec<Material>,
        meshes: Vec<Mesh>,
        nodes: Vec<Node>,
        samplers: Vec<Sampler>,
        scene: Option<usize>,
        scenes: Vec<Scene>,
        skins: Vec<Skin>,
        textures: Vec<Texture>,
        extensions: RootExtensions,
    }
    RootExtensions { #[serde(rename = "KHR_lights_punctual")] punctual: Lights,
        #[serde(rename = "KHR_materials_variants")]
        variants: Variants,
    }
    Variants {
        variants: Vec<Variant>,
    }
    Variant {
        name: String, }
    Lights { lights: Vec<Light>, }
    Light {
        #[serde(rename = "type")] kind: String,
        color: Rgba = Rgba([1.0; 4]),
        intensity: f32 = 1.0,
        range: Option<f32>,
        spot: Spot,
    }
    Spot { inner_cone_angle: f32, outer_cone_angle: f32 = std::f32::consts::FRAC_PI_4, }
    Camera {
        #[serde(rename = "type")] kind: String,
        perspective: Option<Perspective>,
        orthographic: Option<Orthographic>,
    }
    // glTF requires these, but a model is worth more than its camera.
    Perspective { yfov: f32 = std::f32::consts::FRAC_PI_4, znear: f32 = 0.1, zfar: Option<f32>, }
    Orthographic { ymag: f32 = 1.0, znear: f32, zfar: f32 = 1000.0, }

    Buffer { uri: Option<String>, byte_length: usize, }
    ViewExtensions {
        #[serde(rename = "EXT_meshopt_compression")] meshopt_ext: Option<Meshopt>,
        #[serde(rename = "KHR_meshopt_compression")] meshopt_khr: Option<Meshopt>,
    }

    Scene { name: String, nodes: Vec<usize>, }
    Node {
        name: String,
        children: Vec<usize>,
        matrix: Option<[f32; 16]>,
        translation: [f32; 3],
        rotation: [f32; 4] = [0.0, 0.0, 0.0, 1.0],
        scale: [f32; 3] = [1.0; 3],
        mesh: Option<usize>,
        skin: Option<usize>,
        camera: Option<usize>,
        weights: Option<Vec<f32>>,
        extensions: NodeExtensions,
    }
    NodeExtensions {
        #[serde(rename = "KHR_lights_punctual")] punctual: NodeLight,
        #[serde(rename = "EXT_mesh_gpu_instancing")] instancing: Instancing,
    }
    NodeLight { light: Option<usize>, }
    Instancing { attributes: Attributes, }
    Skin { name: String, joints: Vec<usize>, inverse_bind_matrices: Option<usize>, }

    Mesh { name: String, primitives: Vec<Primitive>, weights: Vec<f32>, }
    Primitive {
        attributes: Attributes,
        indices: Option<usize>,
        material: Option<usize>,
        mode: u32 = 4,
        targets: Vec<Attributes>,
        extensions: PrimitiveExtensions,
    }
    PrimitiveExtensions { #[serde(rename = "KHR_draco_mesh_compression")] draco: Option<Draco>,
        #[serde(rename = "KHR_materials_variants")]
        variants: Mappings,
    }
    Mappings {
        mappings: Vec<Mapping>, }

    Material {
        name: String,
        pbr_metallic_roughness: Pbr,
        normal_texture: Option<TextureInfo>,
        occlusion_texture: Option<TextureInfo>,
        emissive_texture: Option<TextureInfo>,
        emissive_factor: Rgba = Rgba([0.0; 4]),
        alpha_mode: Option<String>,
        alpha_cutoff: f32 = 0.5,
        double_sided: bool,
        extensions: MaterialExtensions,
    }
    Pbr {
        base_color_factor: Rgba = Rgba([1.0; 4]),
        base_color_texture: Option<TextureInfo>,
        metallic_factor: f32 = 1.0,
        roughness_factor: f32 = 1.0,
        metallic_roughness_texture: Option<TextureInfo>,
    }
    MaterialExtensions {
        #[serde(rename = "KHR_materials_unlit")] unlit: Option<serde::de::IgnoredAny>,
        #[serde(rename = "KHR_materials_emissive_strength")] emissive: EmissiveStrength,
        #[serde(rename = "KHR_materials_ior")]
        ior: Ior,
        #[serde(rename = "KHR_materials_specular")]
        specular: Specular,
        #[serde(rename = "KHR_materials_transmission")]
        transmission: Transmission,
        #[serde(rename = "KHR_materials_clearcoat")]
        clearcoat: Clearcoat,
    }
    Ior {
        ior: f32 = 1.5,
    }
    Specular {
        specular_factor: f32 = 1.0,
        specular_texture: Option<TextureInfo>,
        specular_color_factor: Rgba = Rgba([1.0; 4]),
        specular_color_texture: Option<TextureInfo>,
    }
    Transmission {
        transmission_factor: f32,
        transmission_texture: Option<TextureInfo>,
    }
    Clearcoat {
        clearcoat_factor: f32,
        clearcoat_texture: Option<TextureInfo>,
        clearcoat_roughness_factor: f32,
        clearcoat_roughness_texture: Option<TextureInfo>,
        clearcoat_normal_texture: Option<TextureInfo>,
    }
    EmissiveStrength { emissive_strength: f32 = 1.0, }
    TextureExtensions { #[serde(rename = "KHR_texture_transform")] transform: TextureTransform, }
    TextureTransform {
        offset: [f32; 2],
        rotation: f32,
        scale: [f32; 2] = [1.0; 2],
        tex_coord: Option<usize>,
    }
    Texture { sampler: Option<usize>, source: Option<usize>,
        extensions: OtherSources,
    }
    OtherSources {
        #[serde(rename = "KHR_texture_basisu")]
        basisu: OtherSource,
        #[serde(rename = "EXT_texture_webp")]
        webp: OtherSource,
    }
    OtherSource {
        source: Option<usize>, }
    Sampler {
        mag_filter: Option<u32>,
        min_filter: Option<u32>,
        wrap_s: Option<u32>,
        wrap_t: Option<u32>,
    }
    Image { name: String, uri: Option<String>, buffer_view: Option<usize>, }

    Animation { name: String, channels: Vec<Channel>, samplers: Vec<AnimationSampler>, }
    Target { node: Option<usize>, path: String, extensions: TargetExtensions, }
    TargetExtensions { #[serde(rename = "KHR_animation_pointer")] pointer: Option<Pointer>, }
}

strict_objects! {
    BufferView {
        buffer: usize,
        #[serde(default)] byte_offset: usize,
        byte_length: usize,
        byte_stride: Option<usize>,
        #[serde(default)] extensions: ViewExtensions,
    }
    Meshopt {
        buffer: usize,
        #[serde(default)] byte_offset: usize,
        byte_length: usize,
        byte_stride: usize,
        count: usize,
        mode: String,
        filter: Option<String>,
    }
    Accessor {
        buffer_view: Option<usize>,
        #[serde(default)] byte_offset: usize,
        component_type: u32,
        #[serde(default)] normalized: bool,
        count: usize,
        #[serde(rename = "type")] shape: String,
        sparse: Option<Sparse>,
    }
    Sparse { count: usize, indices: SparseIndices, values: SparseValues, }
    SparseIndices { buffer_view: usize, #[serde(default)] byte_offset: usize, component_type: u32, }
    SparseValues { buffer_view: usize, #[serde(default)] byte_offset: usize, }
    Draco { buffer_view: usize, attributes: BTreeMap<String, u32>, }

    TextureInfo {
        index: usize,
        #[serde(default)] tex_coord: usize,
        scale: Option<f32>,
        strength: Option<f32>,
        #[serde(default)] extensions: TextureExtensions,
    }

    Mapping {
        material: usize,
        variants: Vec<usize>,
    }
    Channel { sampler: usize, target: Target, }
    AnimationSampler { input: usize, output: usize, interpolation: Option<String>, }
    Pointer { pointer: String, }
}

impl Texture {
    /// The extensions' images go before `source`, which is for loaders that lack them.
    pub fn image(&self) -> Option<usize> {
        self.extensions.basisu.source.or(self.extensions.webp.source).or(self.source)
    }
}

impl Primitive {
    /// Its own material, and then those of its variants.
    pub fn materials(&self) -> impl Iterator<Item = Option<usize>> {
        std::iter::once(self.material)
            .chain(self.extensions.variants.mappings.iter().map(|it| Some(it.material)))
    }
}
