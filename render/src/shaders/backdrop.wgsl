// The sky behind the scene, and debug lines.

struct SkyPixel {
    @builtin(position) position: vec4f,
    @location(0) ray: vec3f,
}

// One triangle over the viewport, at the far plane.
@vertex
fn sky_vertex(@builtin(vertex_index) index: u32) -> SkyPixel {
    let corner = vec2(f32(index & 1u), f32(index >> 1u)) * 4.0 - 1.0;
    return SkyPixel(vec4(corner, 0.0, 1.0), view.ray_from_clip * vec3(corner, 1.0));
}

@fragment
fn sky_fragment(pixel: SkyPixel) -> @location(0) vec4f {
    let ray = normalize(pixel.ray);
    var light = view.sky_colors * textureSampleLevel(sky_sharp, sky_sampler, panorama_uv(ray), 0.0).rgb;
    if view.fog_density > 0.0 {
        // Far ground is all fog, so the sky must be too where they meet.
        light = mix(view.fog_color, light, smoothstep(0.0, 0.25, ray.y));
    }
    return vec4(develop(light), 1.0);
}

struct LinePixel {
    @builtin(position) position: vec4f,
    @location(0) color: vec4f,
}

@vertex
fn line_vertex(@location(0) position: vec3f, @location(1) color: vec4f) -> LinePixel {
    return LinePixel(view.clip_from_world * vec4(position, 1.0), color);
}

@fragment
fn line_fragment(pixel: LinePixel) -> @location(0) vec4f {
    return vec4(encode(pixel.color.rgb) * pixel.color.a, pixel.color.a);
}
