// What every shader knows about the camera and its surroundings. `view/uniform.rs` fills it.

const PI: f32 = 3.14159265;
// Well within a half float.
const BRIGHTEST_LIGHT: f32 = 16384.0;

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
    // Whether the scene is drawn as light, which `film.wgsl` develops.
    has_film: u32,
    // Whether it is a cascade's, so that what is before the near plane still casts a shadow.
    flattens: u32,
    // What shows where nothing is drawn.
    background: vec4f,
    // The presentation's clock: in seconds that wrap every hour, and in microseconds that wrap as a word does.
    time: f32,
    micros: u32,
    bloom_threshold: f32,
    bloom_intensity: f32,
    // The layer of `shadow_map` at which the tiles of point and spot lights start.
    first_lamp_layer: u32,
    layers: u32,
}

struct Light {
    position: vec3f,
    inverse_range_squared: f32,
    color: vec3f,
    cone_scale: f32,
    direction: vec3f,
    cone_offset: f32,
    // Its first tile in the shadow map, and how many it has: none, 1, or 6 for the faces of a cube.
    first_tile: u32,
    tiles: u32,
    // How their projection scales X and Y, and where it starts.
    lens: f32,
    near: f32,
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
// The solid things and the sky, for glass to blur.
@group(0) @binding(9) var behind_glass: texture_2d<f32>;

fn panorama_uv(direction: vec3f) -> vec2f {
    // atan2(0, 0) is undefined.
    let around = atan2(direction.x + 1e-20, -direction.z);
    return vec2(0.5 + around / (2.0 * PI), acos(clamp(direction.y, -1.0, 1.0)) / PI);
}

fn encode(color: vec3f) -> vec3f {
    if view.encode_srgb == 0u {
        return color;
    }
    return select(1.055 * pow(color, vec3(1.0 / 2.4)) - 0.055, color * 12.92, color < vec3(0.0031308));
}

// Takes light to the value that the scene's attachment is given.
fn develop(light: vec3f) -> vec3f {
    let color = clamp(light * view.exposure, vec3(0.0), vec3(BRIGHTEST_LIGHT));
    if view.has_film != 0u {
        return color;
    }
    return encode(color);
}
