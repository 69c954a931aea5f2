// Reads a material at one pixel. `resources/materials.rs` fills its uniform.

// A bit for each texture that the material has, in the order of their bindings.
override TEXTURES: u32;
// 0 opaque, 1 mask, 2 blend, 3 add.
override ALPHA_MODE: u32;
override UNLIT: bool;
override TRIANGLES: bool;
override CLEARCOAT: bool;
override GLASS: bool;
// A particle with no shape of its own.
override ROUND_DOT: bool;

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
    // What a dielectric reflects head on, before `specular` and the textures.
    head_on: vec3f,
    specular: f32,
    transmission: f32,
    // How much of its roughness blurs what is behind it, which its index of refraction sets.
    haze: f32,
    clearcoat: f32,
    clearcoat_roughness: f32,
    clearcoat_normal_scale: f32,
    uv_maps: array<UvMap, 11>,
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
@group(2) @binding(11) var specular_texture: texture_2d<f32>;
@group(2) @binding(12) var specular_sampler: sampler;
@group(2) @binding(13) var specular_color_texture: texture_2d<f32>;
@group(2) @binding(14) var specular_color_sampler: sampler;
@group(2) @binding(15) var transmission_texture: texture_2d<f32>;
@group(2) @binding(16) var transmission_sampler: sampler;
@group(2) @binding(17) var clearcoat_texture: texture_2d<f32>;
@group(2) @binding(18) var clearcoat_sampler: sampler;
@group(2) @binding(19) var clearcoat_roughness_texture: texture_2d<f32>;
@group(2) @binding(20) var clearcoat_roughness_sampler: sampler;
@group(2) @binding(21) var clearcoat_normal_texture: texture_2d<f32>;
@group(2) @binding(22) var clearcoat_normal_sampler: sampler;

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
    time: f32,
    values: vec4f,
}

// The rest of the material.
struct SurfaceFinish {
    // What a dielectric reflects head on, and at a grazing angle.
    head_on: vec3f,
    grazing: f32,
    transmission: f32,
    clearcoat: f32,
    coat_roughness: f32,
    coat_normal: vec3f,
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

// `texel` is that of a normal map at `uv`.
fn tilted_normal(pixel: Pixel, normal: vec3f, uv: vec2f, texel: vec4f, scale: f32) -> vec3f {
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
    let tilt = texel.xyz * 2.0 - 1.0;
    return unit((tangent * tilt.x + bitangent * tilt.y) * scale + normal * tilt.z);
}

// −1 where the back of a triangle is seen, else 1.
fn seen_side(pixel: Pixel, counter_clockwise: bool) -> f32 {
    return select(1.0, select(-pixel.handedness, pixel.handedness, counter_clockwise), TRIANGLES);
}

// That of the front.
fn mesh_normal(pixel: Pixel, side: f32) -> vec3f {
    if HAS_NORMALS {
        return unit(pixel.normal);
    }
    return unit(cross(dpdy(pixel.offset), dpdx(pixel.offset))) * side;
}

fn read_finish(pixel: Pixel, side: f32) -> SurfaceFinish {
    var finish = SurfaceFinish(material.head_on, material.specular, 0.0, 0.0, material.clearcoat_roughness, vec3(0.0));
    if (TEXTURES & 32u) != 0u {
        finish.grazing *= textureSample(specular_texture, specular_sampler, mapped_uv(pixel, 5u)).a;
    }
    if (TEXTURES & 64u) != 0u {
        finish.head_on *= textureSample(specular_color_texture, specular_color_sampler, mapped_uv(pixel, 6u)).rgb;
    }
    finish.head_on = saturate(finish.head_on) * finish.grazing;
    if GLASS {
        finish.transmission = material.transmission;
        if (TEXTURES & 128u) != 0u {
            finish.transmission *= textureSample(transmission_texture, transmission_sampler, mapped_uv(pixel, 7u)).r;
        }
    }
    if CLEARCOAT {
        finish.clearcoat = material.clearcoat;
        finish.coat_normal = mesh_normal(pixel, side);
        if (TEXTURES & 256u) != 0u {
            finish.clearcoat *= textureSample(clearcoat_texture, clearcoat_sampler, mapped_uv(pixel, 8u)).r;
        }
        if (TEXTURES & 512u) != 0u {
            finish.coat_roughness *= textureSample(clearcoat_roughness_texture, clearcoat_roughness_sampler, mapped_uv(pixel, 9u)).g;
        }
        if (TEXTURES & 1024u) != 0u {
            let uv = mapped_uv(pixel, 10u);
            let texel = textureSample(clearcoat_normal_texture, clearcoat_normal_sampler, uv);
            finish.coat_normal = tilted_normal(pixel, finish.coat_normal, uv, texel, material.clearcoat_normal_scale);
        }
        finish.coat_normal *= side;
    }
    return finish;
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

    surface.time = view.time;
    surface.values = pixel.values;

    let side = seen_side(pixel, counter_clockwise);
    surface.normal = mesh_normal(pixel, side);
    if ROUND_DOT {
        let from_middle = pixel.uvs.xy * 2.0 - 1.0;
        let left = saturate(1.0 - dot(from_middle, from_middle));
        surface.color.a *= left * left;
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
        let uv = mapped_uv(pixel, 2u);
        surface.normal = tilted_normal(pixel, surface.normal, uv, textureSample(normal_texture, normal_sampler, uv), material.normal_scale);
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
    let finish = read_finish(pixel, seen_side(pixel, counter_clockwise));
    if ALPHA_MODE == 1u && surface.color.a < material.alpha_cutoff {
        discard;
    }
    var lit = LitSurface(surface.color.rgb, vec3(0.0));
    if !UNLIT {
        lit = reflected_light(surface, finish, pixel.clip.xy);
    }
    if view.fog_density > 0.0 {
        // What is seen through it is in the fog already.
        let depth = length(pixel.offset) * view.fog_density;
        lit.light = mix(select(view.fog_color * (1.0 - lit.through), vec3(0.0), ALPHA_MODE == 3u), lit.light, exp(-depth * depth));
    }
    var color = vec4(develop(lit.light), 1.0);
    if GLASS {
        // Blending shows all that is behind, but can neither tint nor blur. The rest comes from a copy of what is solid.
        let blur = saturate(surface.roughness) * material.haze;
        let blended = saturate(min(lit.through.r, min(lit.through.g, lit.through.b))) * (1.0 - smoothstep(0.1, 0.25, blur));
        let level = log2(view.size.y) * blur * sqrt(blur);
        let half_texel = 0.5 * exp2(ceil(level)) / view.size;
        let uv = clamp(pixel.clip.xy / view.size, min(half_texel, vec2(0.5)), max(1.0 - half_texel, vec2(0.5)));
        color += vec4(textureSampleLevel(behind_glass, sky_sampler, uv, level).rgb * (lit.through - blended), -blended);
    }
    color *= select(1.0, saturate(surface.color.a), ALPHA_MODE >= 2u);
    return vec4(color.rgb, select(color.a, 0.0, ALPHA_MODE == 3u));
}

// Only masked materials run a fragment shader for their shadows.
@fragment
fn shadow_fragment(pixel: Pixel, @builtin(front_facing) counter_clockwise: bool) {
    if read_surface(pixel, counter_clockwise).color.a < material.alpha_cutoff {
        discard;
    }
}
