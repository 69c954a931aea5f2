// One triangle that covers its viewport.

struct Pixel {
    @builtin(position) position: vec4f,
    @location(0) uv: vec2f,
}

@vertex
fn vertex(@builtin(vertex_index) index: u32) -> Pixel {
    let uv = vec2(f32(index & 1u), f32(index >> 1u)) * 2.0;
    // At the near plane, so that it passes any test of depth.
    return Pixel(vec4(uv.x * 2.0 - 1.0, 1.0 - uv.y * 2.0, 1.0, 1.0), uv);
}
