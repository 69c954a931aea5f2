// Text, bars and billboards, over the developed picture. `labels/quad.rs` lays out their data.
//
// Nothing is sorted. What is solid is drawn first and writes depth, and the rest is then blended over it.

// 0 for billboards, 1 for bars, 2 for glyphs. At one depth, later kinds are in front.
override KIND: u32;
override SOLID: bool;

const WORLD = 0u;
const PINNED = 1u;
const SCREEN = 2u;
const FLAT = 3u;
// The least step of depth that rounding cannot undo, as a factor.
const NUDGE = 1.0 / 1048576.0;
// The texels from a glyph's edge to either end of its field. As in `labels/text/atlas.rs`.
const FIELD_REACH = 10.0;

struct Quad {
    // Left, top, right and bottom, with Y up.
    sides: vec4f,
    colors: vec4u,
    paint: vec2u,
    layers: u32,
    // Its spot, its space, whether it is on top, and its order.
    word: u32,
}

@group(1) @binding(0) var<storage, read> quads: array<Quad>;
@group(1) @binding(1) var<storage, read> spots: array<vec4f>;
@group(2) @binding(0) var picture: texture_2d<f32>;
@group(2) @binding(1) var picture_sampler: sampler;

struct Pixel {
    @builtin(position) clip: vec4f,
    @location(0) uv: vec2f,
    @location(1) @interpolate(flat) color: vec4f,
    @location(2) @interpolate(flat) second: vec4f,
    // A bar's fill and borders, or the width of an outline and the opacity.
    @location(3) @interpolate(flat) shape: vec3f,
}

fn pair(word: u32) -> vec2f {
    return vec2(f32(word & 0xffffu), f32(word >> 16u));
}

fn premultiplied(halves: vec2u) -> vec4f {
    let color = vec4(unpack2x16float(halves.x), unpack2x16float(halves.y));
    return vec4(color.rgb, 1.0) * saturate(color.a);
}

@vertex
fn vertex(@builtin(vertex_index) index: u32) -> Pixel {
    let quad = quads[index / 6u];
    let corner = vec2f(vec2((0x16u >> (index % 6u)) & 1u, (0x34u >> (index % 6u)) & 1u));
    let at = mix(quad.sides.xy, quad.sides.zw, corner);
    let row = quad.word & 0xffffffu;
    let space = (quad.word >> 24u) & 3u;
    let spot = spots[row];

    var pixel: Pixel;
    var clip = vec4(spot.x * 2.0 - 1.0, 1.0 - spot.y * 2.0, 0.995, 1.0);
    if space != SCREEN {
        var position = spot.xyz;
        if space == WORLD {
            position += normalize(view.ray_from_clip[0]) * at.x + normalize(view.ray_from_clip[1]) * at.y;
        } else if space == FLAT {
            position += spots[row + 1u].xyz * at.x + spots[row + 2u].xyz * at.y;
        }
        clip = view.clip_from_world * vec4(position, 1.0);
    }
    if spot.w < 0.0 || (quad.layers & view.layers) == 0u || (space != FLAT && (clip.z < 0.0 || clip.z > clip.w)) {
        return pixel;
    }
    if space == PINNED || space == SCREEN {
        let whole = round((clip.xy / clip.w * 0.5 + 0.5) * view.size);
        clip = vec4((whole + at) / view.size * 2.0 - 1.0, clip.z / clip.w, 1.0);
    }
    if space != SCREEN && (quad.word & 0x4000000u) != 0u {
        clip.z = 0.97 * clip.w + 0.02 * clip.z;
    }
    clip.z *= 1.0 + f32((quad.word >> 27u) * 4u + KIND + 1u) * NUDGE;

    pixel.clip = clip;
    pixel.color = premultiplied(quad.colors.xy);
    pixel.second = premultiplied(quad.colors.zw);
    if KIND == 0u {
        pixel.uv = mix(pair(quad.paint.x), pair(quad.paint.y), corner) / 32768.0;
        pixel.color *= spot.w;
    } else if KIND == 1u {
        pixel.uv = corner;
        pixel.shape = vec3(spot.w, bitcast<f32>(quad.paint.x) / abs(quad.sides.zw - quad.sides.xy));
    } else {
        pixel.uv = pair(quad.paint.x) + corner * vec2(f32(quad.paint.y & 0xfffu), f32((quad.paint.y >> 12u) & 0xfffu));
        pixel.shape = vec3(f32(quad.paint.y >> 24u) / 16.0, spot.w, 0.0);
    }
    return pixel;
}

fn shown(color: vec4f) -> vec4f {
    if (color.a >= 0.995) != SOLID || color.a <= 0.0 {
        discard;
    }
    return vec4(encode(color.rgb / color.a), 1.0) * select(color.a, 1.0, SOLID);
}

@fragment
fn billboard_fragment(pixel: Pixel) -> @location(0) vec4f {
    let texel = textureSample(picture, picture_sampler, pixel.uv);
    return shown(pixel.color * vec4(texel.rgb, 1.0) * texel.a);
}

@fragment
fn bar_fragment(pixel: Pixel) -> @location(0) vec4f {
    let border = pixel.shape.yz;
    let end = vec2(mix(border.x, 1.0 - border.x, pixel.shape.x), 1.0 - border.y);
    // The share of this pixel that the filled part covers, of what the bar covers.
    let half = max(fwidth(pixel.uv), vec2(1e-6)) / 2.0;
    let low = saturate(pixel.uv - half);
    let high = saturate(pixel.uv + half);
    let inside = saturate((min(high, end) - max(low, border)) / max(high - low, vec2(1e-6)));
    return shown(mix(pixel.second, pixel.color, inside.x * inside.y));
}

struct Glyph {
    @location(0) color: vec4f,
    @builtin(frag_depth) depth: f32,
}

@fragment
fn glyph_fragment(pixel: Pixel) -> Glyph {
    let field = textureSampleLevel(picture, picture_sampler, pixel.uv / vec2f(textureDimensions(picture)), 0.0).r;
    let inside = (field * 2.0 - 1.0) * FIELD_REACH;
    let texels = max(length(dpdx(pixel.uv)), length(dpdy(pixel.uv)));
    // From afar an edge would be wider than the field, and the glyph's whole box would show.
    let edge = clamp(texels, 1e-3, 2.0 * (FIELD_REACH - pixel.shape.x));
    let fill = saturate(inside / edge + 0.5);
    let outline = saturate((inside + pixel.shape.x) / edge + 0.5) - fill;
    // No neighbour's outline covers a letter.
    let depth = pixel.clip.z * select(1.0, 1.0 + NUDGE, fill > 0.0);
    return Glyph(shown((pixel.color * fill + pixel.second * outline) * pixel.shape.y), depth);
}
