// What every shader knows about the camera and its surroundings. `view/uniform.rs` fills it.

const PI: f32 = 3.14159265;

struct View {
    clip_from_world: mat4x4f,
    // Takes (x, y, 1) in clip space to the direction in which that point is seen.
    ray_from_clip: mat3x3f,
    // Takes texels of the sky's textures to light.
    sky_colors: mat3x3f,
    shadow_from_world: array<mat4x4f, 4>,
    // The size in the world of one texel of each cascade.
    shadow_texels: vec4f,
    eye: vec3f,
    perspective: u32,
    forward: vec3f,
    exposure: f32,
    ambient: vec3f,
    tone_mapping: u32,
    fog_color: vec3f,
    fog_density: f32,
    size: vec2f,
    // The depth at which the first slice of lights starts, and 1 over the depth of all slices.
    light_depths: vec2f,
    directional_lights: u32,
    // The words in a mask of local lights.
    light_words: u32,
    // Above 0 if the first directional light casts shadows.
    cascades: u32,
    shadow_distance: f32,
    sky_lights: u32,
    // Whether the target stores what it is given, so that the shader must encode sRGB.
    encode_srgb: u32,
}

struct Light {
    position: vec3f,
    inverse_range_squared: f32,
    color: vec3f,
    cone_scale: f32,
    direction: vec3f,
    cone_offset: f32,
}

@group(0) @binding(0) var<uniform> view: View;
@group(0) @binding(1) var<storage, read> lights: array<Light>;
@group(0) @binding(2) var<storage, read> light_masks: array<u32>;
@group(0) @binding(3) var shadow_map: texture_depth_2d_array;
@group(0) @binding(4) var shadow_sampler: sampler_comparison;
@group(0) @binding(5) var sky_sharp: texture_2d<f32>;
@group(0) @binding(6) var sky_blurred: texture_2d<f32>;
@group(0) @binding(7) var sky_sampler: sampler;
@group(0) @binding(8) var specular_albedo: texture_2d<f32>;

fn panorama_uv(direction: vec3f) -> vec2f {
    // atan2(0, 0) is undefined.
    let around = atan2(direction.x + 1e-20, -direction.z);
    return vec2(0.5 + around / (2.0 * PI), acos(clamp(direction.y, -1.0, 1.0)) / PI);
}

// Khronos PBR Neutral, from its specification.
fn neutral_curve(light: vec3f) -> vec3f {
    let least = min(light.r, min(light.g, light.b));
    let color = light - select(0.04, least - 6.25 * least * least, least < 0.08);
    let peak = max(color.r, max(color.g, color.b));
    if peak < 0.76 {
        return color;
    }
    let new_peak = 1.0 - 0.24 * 0.24 / (peak - 0.52);
    return mix(vec3(new_peak), color * new_peak / peak, 1.0 / (0.15 * (peak - new_peak) + 1.0));
}

// Narkowicz's fit of the ACES curve.
fn filmic_curve(light: vec3f) -> vec3f {
    let x = light * 0.6;
    return saturate(x * (2.51 * x + 0.03) / (x * (2.43 * x + 0.59) + 0.14));
}

fn encode(color: vec3f) -> vec3f {
    if view.encode_srgb == 0u {
        return color;
    }
    return select(1.055 * pow(color, vec3(1.0 / 2.4)) - 0.055, color * 12.92, color < vec3(0.0031308));
}

// Takes light to the value that the target is given.
fn develop(light: vec3f) -> vec3f {
    var color = max(light * view.exposure, vec3(0.0));
    if view.tone_mapping == 1u {
        color = neutral_curve(color);
    } else if view.tone_mapping == 2u {
        color = filmic_curve(color);
    }
    return encode(color);
}
