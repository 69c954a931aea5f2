// Reads a material at one pixel. `resources/materials.rs` fills its uniform.

// A bit for each texture that the material has, in the order of their bindings.
override TEXTURES: u32;
// 0 opaque, 1 mask, 2 blend, 3 add.
override ALPHA_MODE: u32;
override UNLIT: bool;
override TRIANGLES: bool;

// Takes (u, v, 1) to a texture's coordinates. `u.w` is 1 for the second UV set, and `v.w` with mipmaps.
struct UvMap {
    u: vec4f,
    v: vec4f,
}

struct Material {
    base_color: vec4f,
    emissive: vec3f,
    alpha_cutoff: f32,
    metallic: f32,
    roughness: f32,
    normal_scale: f32,
    occlusion_strength: f32,
    parameters: array<vec4f, 4>,
    uv_maps: array<UvMap, 5>,
}

@group(2) @binding(0) var<uniform> material: Material;
@group(2) @binding(1) var base_color_texture: texture_2d<f32>;
@group(2) @binding(2) var base_color_sampler: sampler;
@group(2) @binding(3) var metallic_roughness_texture: texture_2d<f32>;
@group(2) @binding(4) var metallic_roughness_sampler: sampler;
@group(2) @binding(5) var normal_texture: texture_2d<f32>;
@group(2) @binding(6) var normal_sampler: sampler;
@group(2) @binding(7) var occlusion_texture: texture_2d<f32>;
@group(2) @binding(8) var occlusion_sampler: sampler;
@group(2) @binding(9) var emissive_texture: texture_2d<f32>;
@group(2) @binding(10) var emissive_sampler: sampler;

// What a game's `shade` function is given and returns. Vectors are in world space.
struct Surface {
    position: vec3f,
    to_eye: vec3f,
    uv: vec2f,
    uv2: vec2f,
    normal: vec3f,
    color: vec4f,
    emissive: vec3f,
    metallic: f32,
    roughness: f32,
    occlusion: f32,
}

fn mapped_uv(pixel: Pixel, slot: u32) -> vec2f {
    let map = material.uv_maps[slot];
    let uv = vec3(select(pixel.uvs.xy, pixel.uvs.zw, map.u.w > 0.0), 1.0);
    return vec2(dot(map.u.xyz, uv), dot(map.v.xyz, uv));
}

// The alpha that a mask compares with its cutoff. Each mipmap has the right share of solid texels
// (`resources/alpha.rs`), which blending texels or levels would lose again.
fn mask_alpha(uv: vec2f) -> f32 {
    let texels = uv * vec2f(textureDimensions(base_color_texture));
    let footprint = max(length(dpdx(texels)), length(dpdy(texels))) * material.uv_maps[0].v.w;
    let level = min(round(log2(max(footprint, 1.0))), f32(textureNumLevels(base_color_texture) - 1u));
    let size = vec2f(textureDimensions(base_color_texture, u32(level)));
    let at = select(uv, (floor(uv * size) + 0.5) / size, footprint > 1.0);
    return textureSampleLevel(base_color_texture, base_color_sampler, at, level).a;
}

fn tilted_normal(pixel: Pixel, normal: vec3f) -> vec3f {
    let uv = mapped_uv(pixel, 2u);
    var tangent: vec3f;
    var bitangent: vec3f;
    if HAS_TANGENTS {
        tangent = unit(pixel.tangent.xyz);
        bitangent = cross(normal, tangent) * pixel.tangent.w;
    } else {
        // Solve for the directions of growing U and of shrinking V, which is up the image.
        let across = dpdx(uv);
        let down = dpdy(uv);
        let side = sign(across.x * down.y - across.y * down.x);
        tangent = (dpdx(pixel.offset) * down.y - dpdy(pixel.offset) * across.y) * side;
        bitangent = (dpdx(pixel.offset) * down.x - dpdy(pixel.offset) * across.x) * side;
        tangent = unit(tangent - normal * dot(normal, tangent));
        bitangent = unit(bitangent - normal * dot(normal, bitangent));
    }
    let tilt = textureSample(normal_texture, normal_sampler, uv).xyz * 2.0 - 1.0;
    return unit((tangent * tilt.x + bitangent * tilt.y) * material.normal_scale + normal * tilt.z);
}

fn read_surface(pixel: Pixel, counter_clockwise: bool) -> Surface {
    var surface: Surface;
    surface.position = pixel.offset + view.eye;
    surface.to_eye = select(-view.forward, unit(-pixel.offset), view.perspective != 0u);
    surface.uv = pixel.uvs.xy;
    surface.uv2 = pixel.uvs.zw;
    surface.color = material.base_color * pixel.color;
    surface.emissive = material.emissive;
    surface.metallic = material.metallic;
    surface.roughness = material.roughness;
    surface.occlusion = 1.0;

    let facing = select(-pixel.handedness, pixel.handedness, counter_clockwise);
    let side = select(1.0, facing, TRIANGLES);
    if HAS_NORMALS {
        surface.normal = unit(pixel.normal);
    } else {
        surface.normal = unit(cross(dpdy(pixel.offset), dpdx(pixel.offset))) * side;
    }
    if (TEXTURES & 1u) != 0u {
        var texel = textureSample(base_color_texture, base_color_sampler, mapped_uv(pixel, 0u));
        if ALPHA_MODE == 1u {
            texel.a = mask_alpha(mapped_uv(pixel, 0u));
        }
        surface.color *= texel;
    }
    if (TEXTURES & 2u) != 0u {
        let texel = textureSample(metallic_roughness_texture, metallic_roughness_sampler, mapped_uv(pixel, 1u));
        surface.roughness *= texel.g;
        surface.metallic *= texel.b;
    }
    if (TEXTURES & 4u) != 0u {
        surface.normal = tilted_normal(pixel, surface.normal);
    }
    if (TEXTURES & 8u) != 0u {
        let texel = textureSample(occlusion_texture, occlusion_sampler, mapped_uv(pixel, 3u));
        surface.occlusion = mix(1.0, texel.r, material.occlusion_strength);
    }
    if (TEXTURES & 16u) != 0u {
        surface.emissive *= textureSample(emissive_texture, emissive_sampler, mapped_uv(pixel, 4u)).rgb;
    }
    surface.normal *= side;
    return shade(surface);
}

@fragment
fn color_fragment(pixel: Pixel, @builtin(front_facing) counter_clockwise: bool) -> @location(0) vec4f {
    let surface = read_surface(pixel, counter_clockwise);
    if ALPHA_MODE == 1u && surface.color.a < material.alpha_cutoff {
        discard;
    }
    var light = surface.color.rgb;
    if !UNLIT {
        light = reflected_light(surface, pixel.clip.xy) + surface.emissive;
    }
    if view.fog_density > 0.0 {
        let depth = length(pixel.offset) * view.fog_density;
        light = mix(select(view.fog_color, vec3(0.0), ALPHA_MODE == 3u), light, exp(-depth * depth));
    }
    let alpha = select(1.0, saturate(surface.color.a), ALPHA_MODE >= 2u);
    return vec4(develop(light) * alpha, select(alpha, 0.0, ALPHA_MODE == 3u));
}

// Only masked materials run a fragment shader for their shadows.
@fragment
fn shadow_fragment(pixel: Pixel, @builtin(front_facing) counter_clockwise: bool) {
    if read_surface(pixel, counter_clockwise).color.a < material.alpha_cutoff {
        discard;
    }
}
