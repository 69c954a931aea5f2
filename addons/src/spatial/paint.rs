//! Whether a material draws anything at a point of a surface, as the renderer's shader decides it.

use glam::{Vec2, Vec3, Vec4};

use tierra_core::{
    AlphaMode, Assets, Color, Filter, Geometry, Image, Material, Pixels, Texture, UvSet, Wrap,
};

/// A blended surface below this changes no pixel by as much as half a step of a byte.
const FAINTEST: f32 = 0.5 / 255.0;

/// The attributes of a point that decide its alpha.
pub(super) struct Spot {
    pub uvs: [Vec2; 2],
    pub color: Vec4,
}

impl Spot {
    /// The mix of three `vertices` by their `shares`.
    pub fn between(geometry: &Geometry, vertices: [u32; 3], shares: Vec3) -> Self {
        let corners = || vertices.into_iter().map(|at| at as usize).zip(shares.to_array());
        let uv = |uvs: &Vec<Vec2>| {
            corners().filter_map(|(at, share)| Some(*uvs.get(at)? * share)).sum::<Vec2>()
        };
        let color = match &geometry.colors[..] {
            [] => Vec4::ONE,
            colors => corners().map(|(at, share)| colors[at] * share).sum(),
        };
        Spot { uvs: geometry.uvs.each_ref().map(uv), color }
    }
}

/// A material on a graphic.
#[derive(Clone, Copy)]
pub(super) struct Paint<'a> {
    pub material: &'a Material,
    pub tint: Color,
    pub assets: &'a Assets,
}

impl Paint<'_> {
    /// Whether a face that looks towards the eye, or else away, shows at `spot`.
    pub fn shows(&self, is_front: bool, spot: impl FnOnce() -> Spot) -> bool {
        let material = self.material;
        if !(is_front || material.double_sided || material.wireframe) {
            return false;
        }
        match material.alpha_mode {
            AlphaMode::Opaque => true,
            AlphaMode::Mask => self.color(spot()).w >= material.alpha_cutoff,
            AlphaMode::Add if material.unlit && material.shader.is_none() => {
                let color = self.color(spot());
                color.truncate().max_element() * color.w >= FAINTEST
            }
            AlphaMode::Blend | AlphaMode::Add => self.color(spot()).w >= FAINTEST,
        }
    }

    /// The base colour. A texture's bytes are not decoded from sRGB, which leaves black and alpha right.
    fn color(&self, spot: Spot) -> Vec4 {
        let [base, tint] =
            [self.material.base_color, self.tint].map(|it| Vec4::from(it.to_array()));
        let texel = self.material.base_color_texture.and_then(|texture| {
            let uv = spot.uvs[usize::from(texture.uv_set == UvSet::Second)];
            Some(sample(self.assets.get(texture.image)?, &texture, uv))
        });
        base * tint * spot.color * texel.unwrap_or(Vec4::ONE)
    }
}

/// Reads the full-size image, as it is seen from near.
fn sample(image: &Image, texture: &Texture, uv: Vec2) -> Vec4 {
    let ((sin, cos), uv) = (libm::sincosf(texture.rotation), uv * texture.scale);
    let uv = Vec2::new(cos * uv.x + sin * uv.y, cos * uv.y - sin * uv.x) + texture.offset;
    let at = uv * Vec2::new(image.width() as f32, image.height() as f32);
    let texel = |at: Vec2| {
        let x = wrapped(at.x, image.width(), texture.sampler.wrap_u);
        let y = wrapped(at.y, image.height(), texture.sampler.wrap_v);
        let first = (y * image.width() as usize + x) * 4;
        match image.pixels() {
            Pixels::Rgba8(bytes) => {
                Vec4::from(std::array::from_fn(|i| f32::from(bytes[first + i]) / 255.0))
            }
            Pixels::Rgba32F(floats) => Vec4::from_slice(&floats[first..]),
            Pixels::Rendered => Vec4::ONE,
        }
    };
    if texture.sampler.magnify == Filter::Nearest {
        return texel(at.floor());
    }
    let corner = (at - 0.5).floor();
    let (share, mix) = (at - 0.5 - corner, |a: Vec4, b: Vec4, share: f32| a + (b - a) * share);
    let row = |left: Vec2| mix(texel(left), texel(left + Vec2::X), share.x);
    mix(row(corner), row(corner + Vec2::Y), share.y)
}

fn wrapped(texel: f32, side: u32, wrap: Wrap) -> usize {
    let (texel, side) = (texel as i64, i64::from(side));
    (match wrap {
        Wrap::Repeat => texel.rem_euclid(side),
        Wrap::Clamp => texel.clamp(0, side - 1),
        Wrap::Mirror => {
            let place = texel.rem_euclid(2 * side);
            place.min(2 * side - 1 - place)
        }
    }) as usize
}
