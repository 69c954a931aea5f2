// Reads the shadow map: a layer for each cascade, and then layers of four tiles for point and spot lights.

fn unshadowed(uv: vec2f, layer: u32, depth: f32) -> f32 {
    let step = 1.0 / f32(textureDimensions(shadow_map).x);
    var lit = 0.0;
    for (var tap = 0u; tap < 4u; tap++) {
        let offset = (vec2(f32(tap & 1u), f32(tap >> 1u)) - 0.5) * step;
        lit += textureSampleCompareLevel(shadow_map, shadow_sampler, uv + offset, layer, depth);
    }
    return lit * 0.25;
}

// How much of the sun reaches a point, from the first cascade that holds it.
fn sunlight(position: vec3f, normal: vec3f) -> f32 {
    let step = 1.0 / f32(textureDimensions(shadow_map).x);
    for (var cascade = 0u; cascade < view.cascades; cascade++) {
        let lifted = position + normal * (1.5 * view.shadow_texels[cascade]);
        let clip = (view.shadow_from_world[cascade] * vec4(lifted, 1.0)).xyz;
        if max(abs(clip.x), abs(clip.y)) < 1.0 - 4.0 * step && clip.z > 0.0 {
            let lit = unshadowed(clip.xy * vec2(0.5, -0.5) + 0.5, cascade, min(clip.z, 1.0));
            let depth = abs(dot(position - view.eye, view.forward)) / view.shadow_distance;
            return mix(lit, 1.0, smoothstep(0.9, 1.0, depth));
        }
    }
    return 1.0;
}

// How much of a point or spot light reaches a point. `view/lamps.rs` aims the tiles by the same rules.
fn lamplight(light: Light, position: vec3f, normal: vec3f) -> f32 {
    let texel = 4.0 * distance(position, light.position) / (light.lens * f32(textureDimensions(shadow_map).x));
    let offset = position + normal * (1.5 * texel) - light.position;
    var tile = light.first_tile;
    var forward = light.direction;
    if light.tiles > 1u {
        let reach = abs(offset);
        let axis = select(select(2u, 1u, reach.y >= reach.z), 0u, reach.x >= max(reach.y, reach.z));
        forward = vec3f(vec3(axis) == vec3(0u, 1u, 2u)) * select(1.0, -1.0, offset[axis] < 0.0);
        tile += 2u * axis + u32(offset[axis] < 0.0);
    }
    let right = normalize(cross(forward, select(vec3(0.0, 1.0, 0.0), vec3(1.0, 0.0, 0.0), abs(forward.y) > 0.9)));
    let depth = max(dot(offset, forward), light.near);
    let edge = 1.0 - 8.0 / f32(textureDimensions(shadow_map).x);
    let clip = clamp(vec2(dot(offset, right), -dot(offset, cross(right, forward))) * light.lens / depth, vec2(-edge), vec2(edge));
    let uv = (clip * 0.5 + 0.5 + vec2(f32(tile & 1u), f32((tile >> 1u) & 1u))) * 0.5;
    return unshadowed(uv, view.first_lamp_layer + tile / 4u, light.near / depth);
}
