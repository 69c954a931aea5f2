//! How much light a GGX surface reflects in one bounce, by roughness and viewing angle: the split
//! sum of Karis, "Real Shading in Unreal Engine 4" (2013). Lighting by the sky needs it, and so does
//! giving rough metals back their later bounces (Turquin, "Practical multiple scattering
//! compensation for microfacet models", 2019).

use std::f32::consts::TAU;

use tierra_core::glam::{Vec2, Vec3};

use super::{
    mipmaps::{Encoding, Halves, Level},
    textures::upload,
};
use crate::context::Context;

/// As in `lighting.wgsl`. The first and last texels are at 0 and 1.
const SIDE: u32 = 17;
const SAMPLES: u32 = 512;

/// Roughness runs across the table, and the cosine of the viewing angle down it.
pub(super) fn table(context: &Context) -> wgpu::TextureView {
    let at = |step: u32| (step as f32 / (SIDE - 1) as f32).max(0.02);
    let texel = |i| Halves.encode(integrate(at(i % SIDE), at(i / SIDE)).extend(0.0).extend(0.0));
    let level = Level { size: [SIDE; 2], texels: (0..SIDE * SIDE).map(texel).collect() };
    upload(context, wgpu::TextureFormat::Rgba16Float, &[level])
}

/// The reflected share is `x` times the head-on reflectance, plus `y`.
fn integrate(roughness: f32, facing_eye: f32) -> Vec2 {
    let alpha_squared = roughness.powi(4);
    let to_eye = Vec3::new((1.0 - facing_eye * facing_eye).sqrt(), 0.0, facing_eye);
    let spread = |cosine: f32| (cosine * cosine * (1.0 - alpha_squared) + alpha_squared).sqrt();
    let sample = |index: u32| {
        // Hammersley's points, as normals of facets.
        let share = (index as f32 + 0.5) / SAMPLES as f32;
        let around = Vec2::from_angle(index.reverse_bits() as f32 / u32::MAX as f32 * TAU);
        let upright = (1.0 - share) / (1.0 + (alpha_squared - 1.0) * share);
        let facet = (around * (1.0 - upright).max(0.0).sqrt()).extend(upright.sqrt());
        let incidence = to_eye.dot(facet);
        let facing_light = (2.0 * incidence * facet.z - facing_eye).max(0.0);
        let masking = facing_light * spread(facing_eye) + facing_eye * spread(facing_light);
        let grazing = (1.0 - incidence).powi(5);
        Vec2::new(1.0 - grazing, grazing) * 2.0 * facing_light * incidence / (masking * facet.z)
    };
    (0..SAMPLES).map(sample).sum::<Vec2>() / SAMPLES as f32
}

#[test]
fn a_mirror_loses_nothing_and_the_roughest_surface_keeps_its_known_share() {
    assert!((integrate(0.02, 0.7).element_sum() - 1.0).abs() < 0.005);
    assert!((integrate(1.0, 1.0).element_sum() - (1.0 - 2.0_f32.ln())).abs() < 0.005);
}
