use glam::Vec4;
use serde::{Deserialize, Serialize};

use super::{Color, Finish, Image, Shader, Texture, Wrap};
use crate::{Asset, Handle, base::later_field};

/// glTF's metallic-roughness material. The default is matte white plastic.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Material {
    /// Multiplied by the texture, the vertex colour and the graphic's tint.
    pub base_color: Color,
    /// sRGB colour and alpha.
    pub base_color_texture: Option<Texture>,
    /// From 0 for a dielectric to 1 for a metal.
    pub metallic: f32,
    /// From 0 for a mirror to 1 for chalk.
    pub roughness: f32,
    /// Green multiplies `roughness` and blue multiplies `metallic`.
    pub metallic_roughness_texture: Option<Texture>,
    /// Normals in tangent space, with green pointing up the image.
    pub normal_texture: Option<Texture>,
    /// Scales the tilt of the normal texture.
    pub normal_scale: f32,
    /// Red dims ambient and sky light.
    pub occlusion_texture: Option<Texture>,
    /// How much of the occlusion texture applies, from 0 to 1.
    pub occlusion_strength: f32,
    /// The light that the surface gives off. It lights nothing else.
    pub emissive: Color,
    /// Multiplies `emissive`.
    pub emissive_strength: f32,
    /// sRGB colour that multiplies `emissive`.
    pub emissive_texture: Option<Texture>,
    /// What alpha means.
    pub alpha_mode: AlphaMode,
    /// With [`AlphaMode::Mask`], the least alpha that is drawn.
    pub alpha_cutoff: f32,
    /// Whether back faces are drawn too.
    pub double_sided: bool,
    /// Shows the base colour as it is, without lights or emission.
    pub unlit: bool,
    /// Draws only the edges of triangles.
    pub wireframe: bool,
    /// The game's own WGSL, which has the last word on the surface.
    pub shader: Option<Handle<Shader>>,
    /// Values for `shader` to read.
    pub parameters: [Vec4; 4],
    /// Reflectance, glass and varnish.
    #[serde(
        default,
        deserialize_with = "later_field::deserialize",
        skip_serializing_if = "later_field::is_left_out"
    )]
    pub finish: Finish,
}

impl Asset for Material {
    const KIND: &str = "material";

    fn same_as(&self, other: &Self) -> bool {
        self == other
    }
}

impl Default for Material {
    fn default() -> Self {
        Self::new(Color::WHITE)
    }
}

impl Material {
    /// Matte plastic of one colour.
    pub fn new(base_color: Color) -> Self {
        Self {
            base_color,
            base_color_texture: None,
            metallic: 0.0,
            roughness: 0.7,
            metallic_roughness_texture: None,
            normal_texture: None,
            normal_scale: 1.0,
            occlusion_texture: None,
            occlusion_strength: 1.0,
            emissive: Color::BLACK,
            emissive_strength: 1.0,
            emissive_texture: None,
            alpha_mode: AlphaMode::Opaque,
            alpha_cutoff: 0.5,
            double_sided: false,
            unlit: false,
            wireframe: false,
            shader: None,
            parameters: [Vec4::ZERO; 4],
            finish: Finish::default(),
        }
    }

    /// One colour that no light changes.
    pub fn unlit(base_color: Color) -> Self {
        Self { unlit: true, ..Self::new(base_color) }
    }

    /// The material for [`Sprite`](super::Sprite)s cut from `atlas`: unlit, blended and
    /// double-sided.
    pub fn sprite(atlas: Handle<Image>) -> Self {
        let mut texture = Texture::new(atlas);
        (texture.sampler.wrap_u, texture.sampler.wrap_v) = (Wrap::Clamp, Wrap::Clamp);
        let unlit = Self::unlit(Color::WHITE).with_texture(texture);
        Self { double_sided: true, ..unlit.with_alpha_mode(AlphaMode::Blend) }
    }

    /// Sets [`Material::base_color_texture`].
    #[must_use]
    pub fn with_texture(self, texture: Texture) -> Self {
        Self { base_color_texture: Some(texture), ..self }
    }

    /// Sets [`Material::metallic`].
    #[must_use]
    pub fn with_metallic(self, metallic: f32) -> Self {
        Self { metallic, ..self }
    }

    /// Sets [`Material::roughness`].
    #[must_use]
    pub fn with_roughness(self, roughness: f32) -> Self {
        Self { roughness, ..self }
    }

    /// Sets [`Material::emissive`].
    #[must_use]
    pub fn with_emissive(self, emissive: Color) -> Self {
        Self { emissive, ..self }
    }

    /// Sets [`Finish::specular`].
    #[must_use]
    pub fn with_specular(self, specular: f32) -> Self {
        Self { finish: Finish { specular, ..self.finish }, ..self }
    }

    /// Sets [`Finish::transmission`].
    #[must_use]
    pub fn with_transmission(self, transmission: f32) -> Self {
        Self { finish: Finish { transmission, ..self.finish }, ..self }
    }

    /// Sets [`Finish::clearcoat`] and [`Finish::clearcoat_roughness`].
    #[must_use]
    pub fn with_clearcoat(self, clearcoat: f32, clearcoat_roughness: f32) -> Self {
        Self { finish: Finish { clearcoat, clearcoat_roughness, ..self.finish }, ..self }
    }

    /// Sets [`Material::alpha_mode`].
    #[must_use]
    pub fn with_alpha_mode(self, alpha_mode: AlphaMode) -> Self {
        Self { alpha_mode, ..self }
    }

    /// All of its textures, in the order of its fields and then of its finish's.
    pub fn textures(&self) -> [Option<Texture>; 11] {
        [
            self.base_color_texture,
            self.metallic_roughness_texture,
            self.normal_texture,
            self.occlusion_texture,
            self.emissive_texture,
            self.finish.specular_texture,
            self.finish.specular_color_texture,
            self.finish.transmission_texture,
            self.finish.clearcoat_texture,
            self.finish.clearcoat_roughness_texture,
            self.finish.clearcoat_normal_texture,
        ]
    }

    /// Sets [`Material::shader`].
    #[must_use]
    pub fn with_shader(self, shader: Handle<Shader>) -> Self {
        Self { shader: Some(shader), ..self }
    }
}

/// What a material's alpha means.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum AlphaMode {
    /// Nothing.
    Opaque,
    /// The surface has holes where alpha is below [`Material::alpha_cutoff`].
    Mask,
    /// The surface covers that fraction of what is behind it. Instances are sorted far to near.
    Blend,
    /// The surface adds its light, times alpha, to what is behind it. This needs no sorting.
    Add,
}
