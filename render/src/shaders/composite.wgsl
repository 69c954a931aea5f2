// Copies a camera's picture into its viewport.

@group(0) @binding(0) var picture: texture_2d<f32>;

@fragment
fn fragment(pixel: Pixel) -> @location(0) vec4f {
    return textureLoad(picture, vec2u(pixel.uv * vec2f(textureDimensions(picture))), 0);
}
