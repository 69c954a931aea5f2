// Turns the light of a finished scene into its picture. `resources/utilities.rs` defines `Exposed` and `SAMPLES`.

// Premultiplied by the share of the background that it covers.
@group(1) @binding(0) var exposed: Exposed;
@group(2) @binding(0) var source: texture_2d<f32>;
@group(2) @binding(1) var smoothly: sampler;

// How much of each level of bloom comes from the wider ones.
const BLOOM_SPREAD = 0.6;

// Sums can overflow and a game's shader can give NaN, and blurring would spread either over the picture.
fn light_at(at: vec2u, sample: i32) -> vec4f {
    let light = textureLoad(exposed, min(at, textureDimensions(exposed) - 1u), sample);
    let is_nan = (bitcast<vec4u>(light) & vec4(0x7fffffffu)) > vec4(0x7f800000u);
    return clamp(select(light, vec4(0.0), is_nan), vec4(0.0), vec4(vec3(BRIGHTEST_LIGHT), 1.0));
}

// Khronos PBR Neutral, from its specification.
fn neutral_curve(light: vec3f) -> vec3f {
    let least = min(light.r, min(light.g, light.b));
    let color = light - select(0.04, least - 6.25 * least * least, least < 0.08);
    let peak = max(color.r, max(color.g, color.b));
    if peak < 0.76 {
        return color;
    }
    let new_peak = 1.0 - 0.24 * 0.24 / (peak - 0.52);
    return mix(vec3(new_peak), color * new_peak / peak, 1.0 / (0.15 * (peak - new_peak) + 1.0));
}

// Narkowicz's fit of the ACES curve.
fn filmic_curve(light: vec3f) -> vec3f {
    let x = light * 0.6;
    return saturate(x * (2.51 * x + 0.03) / (x * (2.43 * x + 0.59) + 0.14));
}

fn tone_mapped(light: vec3f) -> vec3f {
    if view.tone_mapping == 1u {
        return neutral_curve(light);
    }
    if view.tone_mapping == 2u {
        return filmic_curve(light);
    }
    return min(light, vec3(1.0));
}

// Samples are mapped one by one, so that the edges of bright things stay smooth.
@fragment
fn develop_fragment(pixel: Pixel) -> @location(0) vec4f {
    var glow = vec3(0.0);
    if view.bloom_intensity > 0.0 {
        glow = textureSampleLevel(source, smoothly, pixel.uv, 0.0).rgb * view.bloom_intensity;
    }
    // The background blends as light does, and then gets back what the curve took from it.
    let lost = view.background.rgb - tone_mapped(view.background.rgb);
    var total = vec4(0.0);
    for (var sample = 0; sample < SAMPLES; sample++) {
        let light = light_at(vec2u(pixel.position.xy), sample);
        let open = 1.0 - light.a;
        total += vec4(tone_mapped(light.rgb + glow + view.background.rgb * open) + lost * open, light.a + view.background.a * open);
    }
    total /= f32(SAMPLES);
    return vec4(encode(total.rgb), total.a);
}

// What is brighter than the threshold, at half the size.
@fragment
fn excess_fragment(pixel: Pixel) -> @location(0) vec4f {
    var total = vec3(0.0);
    for (var i = 0u; i < 4u * SAMPLES; i++) {
        let light = light_at(vec2u(pixel.position.xy) * 2u + vec2(i % 2u, i / 2u % 2u), i32(i / 4u)).rgb;
        let peak = max(light.r, max(light.g, light.b));
        total += light * (max(peak - view.bloom_threshold, 0.0) / max(peak, 1e-6));
    }
    return vec4(total / f32(4 * SAMPLES), 1.0);
}

@fragment
fn copy_fragment(pixel: Pixel) -> @location(0) vec4f {
    var total = vec4(0.0);
    for (var sample = 0; sample < SAMPLES; sample++) {
        total += light_at(vec2u(pixel.position.xy), sample) / f32(SAMPLES);
    }
    return vec4(total.rgb + view.background.rgb * (1.0 - total.a), 1.0);
}

// The mean of four taps that are `reach` texels away along each axis.
fn blurred(uv: vec2f, reach: f32) -> vec3f {
    let step = reach / vec2f(textureDimensions(source));
    var total = vec3(0.0);
    for (var tap = 0u; tap < 4u; tap++) {
        total += textureSampleLevel(source, smoothly, uv + step * (vec2(f32(tap & 1u), f32(tap >> 1u)) * 2.0 - 1.0), 0.0).rgb;
    }
    return total / 4.0;
}

// These taps weigh the texels 1, 3, 3, 1.
@fragment
fn shrink_fragment(pixel: Pixel) -> @location(0) vec4f {
    return vec4(blurred(pixel.uv, 0.75), 1.0);
}

@fragment
fn grow_fragment(pixel: Pixel) -> @location(0) vec4f {
    return vec4(blurred(pixel.uv, 0.5), 1.0) * BLOOM_SPREAD;
}
