use serde::{Deserialize, Serialize};

use super::{Color, Texture};

/// How a [`Material`](super::Material) reflects and lets light through, as in glTF's extensions `ior`, `specular`,
/// `transmission` and `clearcoat`. The default is that of plain glTF.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Finish {
    /// The index of refraction, which sets how much a dielectric reflects head on: 4% at 1.5.
    pub ior: f32,
    /// Multiplies a dielectric's reflection at every angle. At 0 it has none.
    pub specular: f32,
    /// Alpha multiplies `specular`.
    pub specular_texture: Option<Texture>,
    /// Multiplies a dielectric's reflection head on.
    pub specular_color: Color,
    /// sRGB colour that multiplies `specular_color`.
    pub specular_color_texture: Option<Texture>,
    /// The share of the light entering a dielectric that comes out behind, in the base colour: 1 for glass.
    pub transmission: f32,
    /// Red multiplies `transmission`.
    pub transmission_texture: Option<Texture>,
    /// The strength of a layer of varnish, from 0 to 1.
    pub clearcoat: f32,
    /// Red multiplies `clearcoat`.
    pub clearcoat_texture: Option<Texture>,
    /// The roughness of that layer.
    pub clearcoat_roughness: f32,
    /// Green multiplies `clearcoat_roughness`.
    pub clearcoat_roughness_texture: Option<Texture>,
    /// The layer's own normals. It does not follow the material's.
    pub clearcoat_normal_texture: Option<Texture>,
    /// Scales the tilt of that texture.
    pub clearcoat_normal_scale: f32,
}

impl Default for Finish {
    fn default() -> Self {
        Self {
            ior: 1.5,
            specular: 1.0,
            specular_texture: None,
            specular_color: Color::WHITE,
            specular_color_texture: None,
            transmission: 0.0,
            transmission_texture: None,
            clearcoat: 0.0,
            clearcoat_texture: None,
            clearcoat_roughness: 0.0,
            clearcoat_roughness_texture: None,
            clearcoat_normal_texture: None,
            clearcoat_normal_scale: 1.0,
        }
    }
}
