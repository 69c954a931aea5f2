// Samples and blends the clips of one rig, by the rules of the core's `blend_rules.rs`. `scene/record.rs` lays out
// a rig's record, and `catalog/library.rs` the clips.

const MOST_CLIPS = 12u;
const FULL_WEIGHT = 0.999999;

// Beside a clip's layer in the record.
const ADDITIVE = 0x100u;
const LOOPS = 0x200u;
const YOYO = 0x400u;
const COSMETIC = 0x800u;
const WEIGHTED = 0x1000u;
const STAYS_WEIGHTED = 0x2000u;
const STEPPED = 0x4000u;

// How a clip takes part in a blend.
const REPLACES = 0u;
const MIXES = 1u;
const ADDS = 2u;

// For each clip that has any weight now: its row and that way, its mask and its layer, its time, and its weight.
var<private> clips: array<vec4u, MOST_CLIPS>;
var<private> clip_count: u32;

// `later − earlier` in 64 bits, or 0 if that is negative.
fn since(earlier: vec2u, later: vec2u) -> vec2u {
    let passed = later - earlier - vec2(0u, u32(later.x < earlier.x));
    return select(passed, vec2(0u), passed.y >= 0x80000000u);
}

fn to_float(wide: vec2u) -> f32 {
    return f32(wide.y) * 4294967296.0 + f32(wide.x);
}

// The high word of `phase + rate × elapsed`, modulo 2^64.
fn advanced(phase: vec2u, rate: vec2u, elapsed: vec2u) -> u32 {
    let parts = vec2(rate.x & 0xffffu, rate.x >> 16u).xyxy * vec2(elapsed.x & 0xffffu, elapsed.x >> 16u).xxyy;
    let middle = (parts.x >> 16u) + (parts.y & 0xffffu) + (parts.z & 0xffffu);
    let high = parts.w + (parts.y >> 16u) + (parts.z >> 16u) + (middle >> 16u);
    let carry = u32(rate.x * elapsed.x + phase.x < phase.x);
    return phase.y + high + rate.x * elapsed.y + rate.y * elapsed.x + carry;
}

// Reads `count` clips from a row of the record on, and returns the row after them.
fn load_clips(first: u32, count: u32) -> u32 {
    var row = first;
    clip_count = 0u;
    for (var i = 0u; i < count; i++) {
        let head = instances[row];
        let span = instances[row + 1u];
        let course = instances[row + 2u];
        row += 3u;
        let clock = select(sight.clocks.xy, sight.clocks.zw, (head.z & COSMETIC) != 0u);
        let elapsed = since(span.xy, clock);
        var along = f32(advanced(course.xy, course.zw, elapsed)) / 4294967296.0;
        along = select(along, 1.0 - abs(1.0 - 2.0 * along), (head.z & YOYO) != 0u);
        if (head.z & LOOPS) == 0u {
            along = saturate(bitcast<f32>(course.x) + bitcast<f32>(course.y) * to_float(elapsed));
        }
        let lap = bitcast<vec2f>(span.zw);
        var time = lap.x + lap.y * along;
        if (head.z & STEPPED) != 0u {
            let steps = shelves[head.x];
            let passed = along * f32(steps.z);
            let step = min(u32(passed), steps.z - 1u);
            let ends = shelved(steps.y + step);
            time = mix(ends.x, ends.y, passed - f32(step));
            time -= select(0.0, bitcast<f32>(steps.w), time >= bitcast<f32>(steps.w));
        }
        // A time that should be exactly a key's must not fall short of it, since the key may be a jump.
        time += 3e-7 * max(time, lap.x) + 1e-9 * abs(lap.y);

        var weight = 1.0;
        var is_weighted = false;
        if (head.z & WEIGHTED) != 0u {
            let fade = instances[row];
            let values = bitcast<vec4f>(instances[row + 1u]);
            row += 3u;
            let passed = to_float(since(fade.xy, clock));
            let is_fading = passed < bitcast<f32>(fade.z);
            let left = select(1.0, min((1.0 - along) * values.w, 1.0), values.w >= 0.0);
            is_weighted = is_fading || (head.z & STAYS_WEIGHTED) != 0u || left < 1.0;
            if is_weighted {
                weight = select(values.y, mix(values.x, values.y, passed / bitcast<f32>(fade.z)), is_fading) * left * values.z;
            }
        }
        if weight != 0.0 {
            let way = select(select(REPLACES, MIXES, is_weighted), ADDS, (head.z & ADDITIVE) != 0u);
            clips[clip_count] = vec4(head.x | (way << 24u), head.y | (head.z << 24u), bitcast<vec2u>(vec2(time, weight)));
            clip_count++;
        }
    }
    return row;
}

// The rows of a clip's tracks for a node's translation, rotation and scale, or else for one morph target; 0 for
// those that it does not drive.
fn tracks_of(clip: vec4u, node: u32, morph: u32) -> vec3u {
    let first = clip.x & 0xffffffu;
    let mask = clip.y & 0xffffffu;
    if node >= shelves[first].x || (mask != 0u && ((shelves[mask + node / 128u][node / 32u % 4u] >> (node % 32u)) & 1u) == 0u) {
        return vec3(0u);
    }
    let tracks = shelves[first + 1u + node];
    if morph == NONE {
        return tracks.xyz;
    }
    if tracks.w == 0u || morph >= shelves[tracks.w].x {
        return vec3(0u);
    }
    return shelves[tracks.w + 1u + morph].xyz;
}

// The series of the core's `interpolate.rs`, since WGSL's trigonometry may be off by a thousandth.
fn slerp(a: vec4f, b: vec4f, u: f32) -> vec4f {
    let cosine = dot(a, b);
    let half_cosine = sqrt(0.5 + 0.5 * abs(cosine));
    let along = 1.0 - abs(1.0 - 2.0 * u);
    let t = vec2(1.0 - along, along);
    let sag = half_cosine - 1.0;
    var series = 1.0 + (t * t - 25.0) * (sag / 55.0);
    series = 1.0 + (t * t - 16.0) * (sag / 36.0) * series;
    series = 1.0 + (t * t - 9.0) * (sag / 21.0) * series;
    series = 1.0 + (t * t - 4.0) * (sag / 10.0) * series;
    series = t * (1.0 + (t * t - 1.0) * (sag / 3.0) * series);
    let middle = series.y * 0.5 / half_cosine;
    let weights = middle + select(vec2(0.0, series.x), vec2(series.x, 0.0), u < 0.5);
    return a * weights.x + b * select(weights.y, -weights.y, cosine < 0.0);
}

fn between(a: vec4f, b: vec4f, u: f32, is_rotation: bool) -> vec4f {
    if is_rotation {
        return slerp(a, b, u);
    }
    return a + (b - a) * u;
}

fn unit_or(value: vec4f, fallback: vec4f) -> vec4f {
    return normalize(select(fallback, value, dot(value, value) > 1e-20));
}

fn shelved(row: u32) -> vec4f {
    return bitcast<vec4f>(shelves[row]);
}

// The row of the last key that is not after `time`, or else of the first. Most tracks have even keys.
fn key_at(track: u32, head: vec4u, time: f32) -> u32 {
    let guess = u32(clamp((time - bitcast<f32>(head.z)) * bitcast<f32>(head.w), 0.0, f32(head.x - 1u)));
    let times = shelved(track + 1u + guess * head.y).xy;
    var keys = vec2(select(guess, 0u, time < times.x), select(guess + 1u, head.x, time >= times.y));
    while keys.y - keys.x > 1u {
        let middle = (keys.x + keys.y) / 2u;
        keys = select(vec2(keys.x, middle), vec2(middle, keys.y), shelved(track + 1u + middle * head.y).x <= time);
    }
    return track + 1u + keys.x * head.y;
}

fn sampled(track: u32, time: f32, is_rotation: bool) -> vec4f {
    let head = shelves[track];
    var key = track + 1u;
    if head.x > 1u {
        key = key_at(track, head, time);
    }
    let first = shelved(key + 1u);
    var value = first;
    if head.x > 1u {
        let leg = shelves[key];
        let times = bitcast<vec2f>(leg.xy);
        if leg.z != 0u && time >= times.x {
            let u = (time - times.x) / (times.y - times.x);
            let second = shelved(key + head.y + 1u);
            if leg.z == 1u {
                value = between(first, second, u, is_rotation);
            } else {
                let tangents = shelved(key + 3u) * (1.0 - u) - shelved(key + head.y + 2u) * u;
                value = mix(first, second, u * u * (3.0 - 2.0 * u)) + tangents * (u * (1.0 - u) * (times.y - times.x));
            }
        }
    }
    if is_rotation {
        return unit_or(value, first);
    }
    return value;
}

// Goes a `share` of the way to a track's value or, if the clip adds, adds its weight of that.
fn applied(old: vec4f, clip: vec4u, track: u32, share: f32, is_rotation: bool) -> vec4f {
    if track == 0u || share == 0.0 {
        return old;
    }
    var value = sampled(track, bitcast<f32>(clip.z), is_rotation);
    if clip.x >> 24u == ADDS {
        let turned = vec4(old.w * value.xyz + value.w * old.xyz + cross(old.xyz, value.xyz), old.w * value.w - dot(old.xyz, value.xyz));
        value = select(old + value, turned, is_rotation);
    }
    if share != 1.0 {
        value = between(old, value, share, is_rotation);
        if is_rotation {
            value = unit_or(value, old);
        }
    }
    return value;
}

// What the clips make of a node's translation, rotation and scale, or of the one morph weight in the first column.
fn blended(rest: mat3x4f, node: u32, morph: u32) -> mat3x4f {
    var values = rest;
    var layer_end = 0u;
    // For each of the three, in this layer: the weight that the value so far stands for, and the clip that replaces it.
    var held: vec3f;
    var replacing: vec3u;
    for (var i = 0u; i < clip_count; i++) {
        let clip = clips[i];
        if i == layer_end {
            var total = vec3(0.0);
            replacing = vec3(i);
            if clip_count > 1u {
                for (; layer_end < clip_count && clips[layer_end].y >> 24u == clip.y >> 24u; layer_end++) {
                    let other = clips[layer_end];
                    let drives = tracks_of(other, node, morph) != vec3(0u);
                    total += select(vec3(0.0), vec3(bitcast<f32>(other.w)), drives & vec3(other.x >> 24u == MIXES));
                    replacing = select(replacing, vec3(layer_end), drives & vec3(other.x >> 24u == REPLACES));
                }
            } else if clip.x >> 24u == MIXES {
                total = vec3(bitcast<f32>(clip.w));
            }
            replacing = select(replacing, vec3(NONE), total > vec3(0.0));
            held = select(vec3(0.0), 1.0 - total, total < vec3(FULL_WEIGHT));
        }
        let tracks = tracks_of(clip, node, morph);
        var shares = vec3(bitcast<f32>(clip.w));
        if clip.x >> 24u == REPLACES {
            shares = vec3f(replacing == vec3(i));
        } else if clip.x >> 24u == MIXES {
            let sums = held + shares;
            shares = select(shares / sums, vec3(1.0), held == vec3(0.0));
            held = select(held, sums, tracks != vec3(0u));
        }
        values[0] = applied(values[0], clip, tracks.x, shares.x, false);
        values[1] = applied(values[1], clip, tracks.y, shares.y, true);
        values[2] = applied(values[2], clip, tracks.z, shares.z, false);
    }
    return values;
}
