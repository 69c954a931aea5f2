// Works out a particle from its number and its age alone. `particles/puff.rs` lays out the puffs in `rows`.

const PUFF_ROWS = 13u;

struct PlacedParticle {
    matrix: mat3x4f,
    color: vec4f,
    // Its age as a share of its life and in seconds, and a number of its own from 0 to 1.
    values: vec4f,
    // The corners of its part of an atlas.
    region: vec2u,
}

// pcg4d, from Jarzynski and Olano, "Hash Functions for GPU Rendering" (2020).
fn particle_chance(seed: u32, draw: u32) -> vec4f {
    var v = vec4(seed, draw, 7u, 13u) * 1664525u + 1013904223u;
    for (var turn = 0; turn < 2; turn++) {
        v.x += v.y * v.w;
        v.y += v.z * v.x;
        v.z += v.x * v.y;
        v.w += v.y * v.z;
        v ^= v >> vec4(16u);
    }
    return vec4f(v >> vec4(8u)) / 16777216.0;
}

fn particle_direction(chance: vec2f) -> vec3f {
    let height = chance.x * 2.0 - 1.0;
    return vec3(vec2(cos(2.0 * PI * chance.y), sin(2.0 * PI * chance.y)) * sqrt(max(1.0 - height * height, 0.0)), height);
}

fn puff_row(row: u32) -> vec4f {
    return bitcast<vec4f>(rows[row]);
}

fn puff_color(first: u32, key: u32) -> vec4f {
    let pair = rows[first + key / 2u];
    let halves = select(pair.xy, pair.zw, key % 2u == 1u);
    return vec4(unpack2x16float(halves.x), unpack2x16float(halves.y));
}

// The two of so many `keys` that a share of life lies between, and how far.
fn puff_keys(keys: u32, share: f32) -> vec3f {
    let at = share * f32(keys - 1u);
    return vec3(floor(at), min(floor(at) + 1.0, f32(keys - 1u)), fract(at));
}

// Of the living `puffs`, which are a range.
fn placed_particle(puffs: vec2u, instance: u32) -> PlacedParticle {
    let base = rows[1u + puffs.x * PUFF_ROWS].x;
    var left = puffs;
    while left.y - left.x > 1u {
        let middle = (left.x + left.y) / 2u;
        left = select(vec2(left.x, middle), vec2(middle, left.y), rows[1u + middle * PUFF_ROWS].x - base <= instance);
    }
    let row = 1u + left.x * PUFF_ROWS;
    let head = rows[row];
    // Counted back from the puff's last.
    let earlier = instance - (head.x - base);
    let seed = head.z - earlier;
    let trail = puff_row(row + 4u);
    let life = puff_row(row + 8u);
    let own = particle_chance(seed, 0u);
    let age = f32(bitcast<i32>(view.micros - head.y)) * 1e-6 + f32(earlier) * trail.w;
    let share = age / mix(life.x, life.y, own.x);

    var particle: PlacedParticle;
    if !(age >= 0.0 && share < 1.0) || earlier < (head.w >> 8u) {
        return particle;
    }
    let region = puff_row(row + 5u);
    let spot = particle_chance(seed, 1u);
    var outward = particle_direction(spot.xy);
    var start = outward * pow(spot.z + 1e-9, 1.0 / 3.0);
    if (head.w & 3u) == 1u {
        start = spot.xyz * 2.0 - 1.0;
        outward = unit(start * region.xyz);
    } else if (head.w & 3u) == 2u {
        outward = vec3(cos(2.0 * PI * spot.y), 0.0, sin(2.0 * PI * spot.y));
        start = outward * sqrt(spot.z);
    }
    let emitter = mat3x4f(puff_row(row + 1u), puff_row(row + 2u), puff_row(row + 3u));
    let axes = transpose(mat3x3f(emitter[0].xyz, emitter[1].xyz, emitter[2].xyz));
    let launch = puff_row(row + 6u);
    let aim = particle_chance(seed, 2u);
    let aimed = launch.xyz + outward * region.w + particle_direction(aim.xy) * (pow(aim.z + 1e-9, 1.0 / 3.0) * launch.w);
    let first_velocity = mat3x3f(unit(axes[0]), unit(axes[1]), unit(axes[2])) * aimed;

    // The solution of v' = gravity − drag × v, by its series where that is the more exact.
    let forces = puff_row(row + 7u);
    let u = forces.w * age;
    let coasted = age * select((1.0 - exp(-u)) / u, 1.0 - u / 2.0 + u * u / 6.0, u < 0.1);
    let fallen = select((age - coasted) / forces.w, age * age * (0.5 - u / 6.0 + u * u / 24.0), u < 0.1);
    let position = vec4(start * region.xyz, 1.0) * emitter + trail.xyz * f32(earlier) + first_velocity * coasted + forces.xyz * fallen;

    let sizes = puff_row(row + 9u);
    let size_keys = puff_keys((head.w >> 2u) & 7u, share);
    let size = mix(sizes[u32(size_keys.x)], sizes[u32(size_keys.y)], size_keys.z);
    let color_keys = puff_keys((head.w >> 5u) & 7u, share);
    particle.color = mix(puff_color(row + 10u, u32(color_keys.x)), puff_color(row + 10u, u32(color_keys.y)), color_keys.z);
    particle.values = vec4(share, age, own.y, 0.0);

    let angle = select(2.0 * PI * own.z + life.z * age * sign(own.w - 0.5), 0.0, life.z == 0.0);
    var basis: mat3x3f;
    if SPRITE {
        let card = rows[row + 12u];
        let sides = bitcast<vec2f>(card.zw) * size;
        let velocity = first_velocity * exp(-u) + forces.xyz * coasted;
        let streak = (velocity - view.forward * dot(velocity, view.forward)) * life.w;
        var up = unit(view.ray_from_clip[1]) * cos(angle) - unit(view.ray_from_clip[0]) * sin(angle);
        up = select(up, unit(streak), dot(streak, streak) > 1e-12);
        basis = mat3x3f(cross(view.forward, up) * sides.x, up * (sides.y + length(streak)), -view.forward * size);
        particle.region = card.xy;
    } else {
        // Rodrigues' rotation about an axis of its own.
        let axis = particle_direction(vec2(spot.w, aim.w));
        let skew = mat3x3f(0.0, axis.z, -axis.y, -axis.z, 0.0, axis.x, axis.y, -axis.x, 0.0);
        basis = (mat3x3f(1.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0) + skew * sin(angle) + skew * skew * (1.0 - cos(angle))) * size;
    }
    particle.matrix = transpose(mat4x3f(basis[0], basis[1], basis[2], position));
    return particle;
}
