// glTF's metallic-roughness model (appendix B of its specification) and its extensions, under lights and the sky.

// As in `view/lights.rs`.
const LIGHT_SLICES: u32 = 32u;
// As in `resources/albedo.rs`.
const ALBEDO_SIDE: f32 = 17.0;

struct Reflectance {
    diffuse: vec3f,
    head_on: vec3f,
    grazing: f32,
    // What a dielectric's reflection takes from the light that enters it: head on, and at a grazing angle.
    taken: vec2f,
    // What one bounce is multiplied by, to stand for all of them.
    bounces: vec3f,
    // Of even light from all around: the share that is reflected, and the share that enters a dielectric.
    mirrored: vec3f,
    entering: f32,
    roughness: f32,
    normal: vec3f,
    to_eye: vec3f,
    facing_eye: f32,
}

// A surface under its clear coat.
struct CoatedReflectance {
    base: Reflectance,
    coat: Reflectance,
    // How much of each is seen.
    shares: vec2f,
}

struct LitSurface {
    light: vec3f,
    // The share of what is behind it that shows.
    through: vec3f,
}

fn reflectance_of(surface: Surface, dielectric: vec4f) -> Reflectance {
    let metallic = saturate(surface.metallic);
    var at: Reflectance;
    at.diffuse = surface.color.rgb * (1.0 - metallic);
    at.head_on = mix(dielectric.rgb, surface.color.rgb, metallic);
    at.grazing = mix(dielectric.a, 1.0, metallic);
    at.taken = vec2(max(dielectric.r, max(dielectric.g, dielectric.b)), dielectric.a);
    at.roughness = clamp(surface.roughness, 0.05, 1.0);
    at.normal = surface.normal;
    at.to_eye = surface.to_eye;
    at.facing_eye = saturate(dot(at.normal, at.to_eye));

    let cell = (vec2(at.roughness, at.facing_eye) * (ALBEDO_SIDE - 1.0) + 0.5) / ALBEDO_SIDE;
    let albedo = textureSampleLevel(specular_albedo, sky_sampler, cell, 0.0).xy;
    at.bounces = 1.0 + at.head_on * (1.0 / (albedo.x + albedo.y) - 1.0);
    at.mirrored = (at.head_on * albedo.x + at.grazing * albedo.y) * at.bounces;
    at.entering = 1.0 - dot(at.taken, albedo) * (1.0 + at.taken.x * (1.0 / (albedo.x + albedo.y) - 1.0));
    return at;
}

// The share of the light from `to_light` that leaves towards the eye.
fn reflect_ray(at: Reflectance, to_light: vec3f) -> vec3f {
    let facing_light = saturate(dot(at.normal, to_light));
    let halfway = unit(to_light + at.to_eye);
    let alignment = saturate(dot(at.normal, halfway));
    let a2 = at.roughness * at.roughness * at.roughness * at.roughness;
    let spread = alignment * alignment * (a2 - 1.0) + 1.0;
    let distribution = a2 / (PI * spread * spread);
    let masking = facing_light * sqrt(mix(at.facing_eye * at.facing_eye, 1.0, a2))
        + at.facing_eye * sqrt(mix(facing_light * facing_light, 1.0, a2));
    let grazing = 1.0 - saturate(dot(at.to_eye, halfway));
    let fresnel = grazing * grazing * grazing * grazing * grazing;
    let specular = mix(at.head_on, vec3(at.grazing), fresnel) * at.bounces * (distribution * 0.5 / max(masking, 1e-6));
    return (at.diffuse * ((1.0 - mix(at.taken.x, at.taken.y, fresnel)) / PI) + specular) * facing_light;
}

fn reflect_coated(at: CoatedReflectance, to_light: vec3f) -> vec3f {
    if CLEARCOAT {
        return reflect_ray(at.base, to_light) * at.shares.x + reflect_ray(at.coat, to_light) * at.shares.y;
    }
    return reflect_ray(at.base, to_light);
}

// Point and spot lights. Each column and row of the screen and each slice of depth has a mask of
// the lights that reach it, and a pixel visits those that are in all three.
fn local_light(at: CoatedReflectance, position: vec3f, screen: vec2f) -> vec3f {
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
            var strength = saturate(1.0 - reach * reach) * cone * cone / distance_squared;
            if light.tiles > 0u && strength > 0.0 {
                strength *= lamplight(light, position, at.base.normal);
            }
            total += light.color * strength * reflect_coated(at, to_light);
        }
    }
    return total;
}

// The ambient light and the sky's. The levels of `sky_blurred` are for roughness 1/4 to 1. The last is also what matte
// surfaces see.
fn surrounding_light(at: Reflectance) -> vec3f {
    let matte = at.diffuse * at.entering;
    let ambient = view.ambient / PI * (matte + at.mirrored);
    if view.sky_lights == 0u {
        return ambient;
    }
    let uv = panorama_uv(reflect(-at.to_eye, at.normal));
    var mirrored = textureSampleLevel(sky_blurred, sky_sampler, uv, at.roughness * 4.0 - 1.0).rgb;
    if at.roughness < 0.25 {
        let level = log2(max(f32(textureDimensions(sky_sharp).y) * at.roughness * at.roughness, 1.0));
        let sharp = textureSampleLevel(sky_sharp, sky_sampler, uv, level).rgb;
        mirrored = mix(sharp, mirrored, at.roughness * at.roughness * 16.0);
    }
    let scattered = textureSampleLevel(sky_blurred, sky_sampler, panorama_uv(at.normal), 3.0).rgb;
    return ambient + view.sky_colors * scattered * matte + view.sky_colors * mirrored * at.mirrored;
}

// With its own emission.
fn reflected_light(surface: Surface, finish: SurfaceFinish, screen: vec2f) -> LitSurface {
    var at: CoatedReflectance;
    at.base = reflectance_of(surface, vec4(finish.head_on, finish.grazing));
    at.shares = vec2(1.0, 0.0);
    let through = at.base.diffuse * at.base.entering * finish.transmission;
    at.base.diffuse *= 1.0 - finish.transmission;
    var total = surrounding_light(at.base) * surface.occlusion + surface.emissive;
    if CLEARCOAT {
        var coat = surface;
        coat.color = vec4(0.0);
        coat.metallic = 0.0;
        coat.roughness = finish.coat_roughness;
        coat.normal = finish.coat_normal;
        at.coat = reflectance_of(coat, vec4(vec3(0.04), 1.0));
        at.shares = vec2(1.0 - finish.clearcoat * at.coat.mirrored.x, finish.clearcoat);
        total = total * at.shares.x + surrounding_light(at.coat) * (at.shares.y * surface.occlusion);
    }

    for (var i = 0u; i < view.directional_lights; i++) {
        var light = lights[i].color * reflect_coated(at, -lights[i].direction);
        if i == 0u {
            light *= sunlight(surface.position, surface.normal);
        }
        total += light;
    }
    return LitSurface(total + local_light(at, surface.position, screen), through * at.shares.x);
}
