// glTF's metallic-roughness model (appendix B of its specification) under lights and the sky.

// As in `view/lights.rs`.
const LIGHT_SLICES: u32 = 32u;
// As in `resources/albedo.rs`.
const ALBEDO_SIDE: f32 = 17.0;

struct Reflectance {
    diffuse: vec3f,
    head_on: vec3f,
    // What one bounce is multiplied by, to stand for all of them.
    bounces: vec3f,
    // The fourth power of the roughness.
    alpha_squared: f32,
    normal: vec3f,
    to_eye: vec3f,
    facing_eye: f32,
}

// The share of the light from `to_light` that leaves towards the eye.
fn reflect_ray(at: Reflectance, to_light: vec3f) -> vec3f {
    let facing_light = saturate(dot(at.normal, to_light));
    let halfway = unit(to_light + at.to_eye);
    let alignment = saturate(dot(at.normal, halfway));
    let a2 = at.alpha_squared;
    let spread = alignment * alignment * (a2 - 1.0) + 1.0;
    let distribution = a2 / (PI * spread * spread);
    let masking = facing_light * sqrt(mix(at.facing_eye * at.facing_eye, 1.0, a2))
        + at.facing_eye * sqrt(mix(facing_light * facing_light, 1.0, a2));
    let grazing = 1.0 - saturate(dot(at.to_eye, halfway));
    let fresnel = grazing * grazing * grazing * grazing * grazing;
    let specular = mix(at.head_on, vec3(1.0), fresnel) * at.bounces * (distribution * 0.5 / max(masking, 1e-6));
    return (at.diffuse * (0.96 * (1.0 - fresnel) / PI) + specular) * facing_light;
}

// How much of the sun reaches a point, from the first cascade that holds it.
fn sunlight(position: vec3f, normal: vec3f) -> f32 {
    let step = 1.0 / f32(textureDimensions(shadow_map).x);
    for (var cascade = 0u; cascade < view.cascades; cascade++) {
        let lifted = position + normal * (1.5 * view.shadow_texels[cascade]);
        let clip = (view.shadow_from_world[cascade] * vec4(lifted, 1.0)).xyz;
        if max(abs(clip.x), abs(clip.y)) < 1.0 - 4.0 * step && clip.z > 0.0 {
            let uv = clip.xy * vec2(0.5, -0.5) + 0.5;
            var lit = 0.0;
            for (var tap = 0u; tap < 4u; tap++) {
                let offset = (vec2(f32(tap & 1u), f32(tap >> 1u)) - 0.5) * step;
                lit += textureSampleCompareLevel(shadow_map, shadow_sampler, uv + offset, cascade, min(clip.z, 1.0));
            }
            let depth = abs(dot(position - view.eye, view.forward)) / view.shadow_distance;
            return mix(lit * 0.25, 1.0, smoothstep(0.9, 1.0, depth));
        }
    }
    return 1.0;
}

// Point and spot lights. Each column and row of the screen and each slice of depth has a mask of
// the lights that reach it, and a pixel visits those that are in all three.
fn local_light(at: Reflectance, position: vec3f, screen: vec2f) -> vec3f {
    let depth = saturate((dot(position - view.eye, view.forward) - view.light_depths.x) * view.light_depths.y);
    let cell = min(vec3u(vec3(screen / view.size, sqrt(depth)) * f32(LIGHT_SLICES)), vec3(LIGHT_SLICES - 1u));
    let masks = (cell + vec3(0u, 1u, 2u) * LIGHT_SLICES) * view.light_words;
    var total = vec3(0.0);
    for (var word = 0u; word < view.light_words; word++) {
        var mask = light_masks[masks.x + word] & light_masks[masks.y + word] & light_masks[masks.z + word];
        for (; mask != 0u; mask &= mask - 1u) {
            let light = lights[view.directional_lights + word * 32u + firstTrailingBit(mask)];
            let offset = light.position - position;
            let distance_squared = max(dot(offset, offset), 1e-8);
            let to_light = offset * inverseSqrt(distance_squared);
            let reach = distance_squared * light.inverse_range_squared;
            let cone = saturate(dot(-to_light, light.direction) * light.cone_scale + light.cone_offset);
            let strength = saturate(1.0 - reach * reach) * cone * cone / distance_squared;
            total += light.color * strength * reflect_ray(at, to_light);
        }
    }
    return total;
}

// The levels of `sky_blurred` are for roughness 1/4 to 1. The last is also what matte surfaces see.
fn sky_light(at: Reflectance, roughness: f32, matte: vec3f, specular: vec3f) -> vec3f {
    let uv = panorama_uv(reflect(-at.to_eye, at.normal));
    var mirrored = textureSampleLevel(sky_blurred, sky_sampler, uv, roughness * 4.0 - 1.0).rgb;
    if roughness < 0.25 {
        let level = log2(max(f32(textureDimensions(sky_sharp).y) * roughness * roughness, 1.0));
        let sharp = textureSampleLevel(sky_sharp, sky_sampler, uv, level).rgb;
        mirrored = mix(sharp, mirrored, roughness * roughness * 16.0);
    }
    let scattered = textureSampleLevel(sky_blurred, sky_sampler, panorama_uv(at.normal), 3.0).rgb;
    return view.sky_colors * scattered * matte + view.sky_colors * mirrored * specular;
}

fn reflected_light(surface: Surface, screen: vec2f) -> vec3f {
    let metallic = saturate(surface.metallic);
    let roughness = clamp(surface.roughness, 0.05, 1.0);
    var at: Reflectance;
    at.diffuse = surface.color.rgb * (1.0 - metallic);
    at.head_on = mix(vec3(0.04), surface.color.rgb, metallic);
    at.alpha_squared = roughness * roughness * roughness * roughness;
    at.normal = surface.normal;
    at.to_eye = surface.to_eye;
    at.facing_eye = saturate(dot(at.normal, at.to_eye));
    let cell = (vec2(roughness, at.facing_eye) * (ALBEDO_SIDE - 1.0) + 0.5) / ALBEDO_SIDE;
    let albedo = textureSampleLevel(specular_albedo, sky_sampler, cell, 0.0).xy;
    at.bounces = 1.0 + at.head_on * (1.0 / (albedo.x + albedo.y) - 1.0);

    let matte = at.diffuse * (1.0 - 0.04 * albedo.x - albedo.y);
    let specular = (at.head_on * albedo.x + albedo.y) * at.bounces;
    var total = view.ambient / PI * (matte + specular);
    if view.sky_lights != 0u {
        total += sky_light(at, roughness, matte, specular);
    }
    total *= surface.occlusion;
    for (var i = 0u; i < view.directional_lights; i++) {
        var light = lights[i].color * reflect_ray(at, -lights[i].direction);
        if i == 0u {
            light *= sunlight(surface.position, at.normal);
        }
        total += light;
    }
    return total + local_light(at, surface.position, screen);
}
