use bytemuck::{Pod, Zeroable};
use tierra_core::{
    Background, Color, ToneMapping,
    glam::{Mat3, Mat4, Vec2, Vec3, Vec4},
};

use super::{Lights, Shot};
use crate::sight::MOST_CASCADES;

/// A float of more seconds would be too coarse for a frame.
const NANOS_PER_HOUR: i64 = 3_600_000_000_000;

/// `View` in `view.wgsl`, which explains the fields.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct ViewUniform {
    pub clip_from_world: Mat4,
    ray_from_clip: [Vec4; 3],
    sky_colors: [Vec4; 3],
    shadow_from_world: [Mat4; MOST_CASCADES],
    shadow_texels: [f32; MOST_CASCADES],
    eye: Vec3,
    perspective: u32,
    forward: Vec3,
    exposure: f32,
    ambient: Vec3,
    tone_mapping: u32,
    fog_color: Vec3,
    fog_density: f32,
    size: Vec2,
    light_depths: Vec2,
    directional_lights: u32,
    light_words: u32,
    cascades: u32,
    shadow_distance: f32,
    sky_lights: u32,
    encode_srgb: u32,
    has_film: u32,
    pub flattens: u32,
    background: Vec4,
    time: f32,
    micros: u32,
    bloom_threshold: f32,
    bloom_intensity: f32,
    first_lamp_layer: u32,
    layers: u32,
    padding: [u32; 2],
}

impl ViewUniform {
    /// `nanos` is the presentation's clock.
    pub fn new(shot: &Shot, lights: &Lights, sky_colors: Mat3, nanos: i64) -> Self {
        let environment = &shot.environment;
        let rgb = |color: Color| Vec3::new(color.r, color.g, color.b);
        let columns = |m: Mat3| [m.x_axis, m.y_axis, m.z_axis].map(|column| column.extend(0.0));
        let scale = Vec2::new(shot.clip_from_view.x_axis.x, shot.clip_from_view.y_axis.y);
        // Parallel rays would all see one point of the sky, so they get a lens of their own.
        let spread = if shot.is_perspective() { scale.recip() } else { 0.4 * scale.y / scale };
        let turn = Mat3::from(shot.world_from_view.matrix3);
        Self {
            clip_from_world: shot.clip_from_world,
            ray_from_clip: columns(turn * Mat3::from_diagonal(spread.extend(-1.0))),
            sky_colors: columns(sky_colors),
            shadow_from_world: shot.cascades.map(|c| c.map_or(Mat4::ZERO, |c| c.clip_from_world)),
            shadow_texels: shot.cascades.map(|cascade| cascade.map_or(0.0, |c| c.texel)),
            eye: shot.eye(),
            perspective: shot.is_perspective().into(),
            forward: shot.forward(),
            exposure: environment.exposure,
            ambient: rgb(environment.ambient),
            tone_mapping: match environment.tone_mapping {
                ToneMapping::Neutral => 1,
                ToneMapping::Filmic => 2,
                _ => 0,
            },
            fog_color: rgb(environment.fog_color),
            fog_density: environment.fog_density,
            size: shot.size.as_vec2(),
            light_depths: lights.depths,
            directional_lights: lights.directional as u32,
            light_words: lights.words as u32,
            cascades: shot.cascades.iter().flatten().count() as u32,
            shadow_distance: environment.shadow_distance,
            sky_lights: (sky_colors != Mat3::ZERO).into(),
            encode_srgb: shot.encodes_srgb().into(),
            has_film: shot.has_film().into(),
            flattens: 0,
            background: match environment.background {
                Background::Color(color) => color.to_array().into(),
                _ => Vec4::ZERO,
            },
            time: ((nanos % NANOS_PER_HOUR) as f64 * 1e-9) as f32,
            micros: (nanos / 1000) as u32,
            bloom_threshold: shot.bloom.map_or(0.0, |it| it.threshold.max(0.0)),
            bloom_intensity: shot.bloom.map_or(0.0, |it| it.intensity.min(1e3)),
            first_lamp_layer: shot.cascades.iter().flatten().count() as u32,
            layers: shot.camera.layers.0,
            padding: [0; 2],
        }
    }
}
