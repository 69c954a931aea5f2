// Copies a camera's picture into its viewport.

@group(0) @binding(0) var picture: texture_2d<f32>;

struct Pixel {
    @builtin(position) position: vec4f,
    @location(0) uv: vec2f,
}

@vertex
fn vertex(@builtin(vertex_index) index: u32) -> Pixel {
    let uv = vec2(f32(index & 1u), f32(index >> 1u)) * 2.0;
    return Pixel(vec4(uv.x * 2.0 - 1.0, 1.0 - uv.y * 2.0, 0.0, 1.0), uv);
}

@fragment
fn fragment(pixel: Pixel) -> @location(0) vec4f {
    return textureLoad(picture, vec2u(pixel.uv * vec2f(textureDimensions(picture))), 0);
}
