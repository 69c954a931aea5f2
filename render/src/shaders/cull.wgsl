// Decides which views draw each seat, and at which level. `sight.rs` has the same rules.

// A sphere that is relative to an entity, in the world. Its stretch is bounded as in `bounds.rs`.
fn placed(matrix: mat3x4f, center: vec3f, radius: f32) -> vec4f {
    let axes = transpose(mat3x3f(matrix[0].xyz, matrix[1].xyz, matrix[2].xyz));
    let shear = abs(vec3(dot(axes[0], axes[1]), dot(axes[0], axes[2]), dot(axes[1], axes[2])));
    let squares = vec3(dot(axes[0], axes[0]), dot(axes[1], axes[1]), dot(axes[2], axes[2])) + shear.xxy + shear.yzz;
    return vec4(vec4(center, 1.0) * matrix, radius * sqrt(max(squares.x, max(squares.y, squares.z))));
}

fn bounds_of(pack: Pack, member: u32, matrix: mat3x4f) -> vec4f {
    let row = instances[look_block(pack, member) * 3u];
    let center = select(row.xyz, vec3(0u), (pack.piece & POSED) != 0u);
    return placed(matrix, bitcast<vec3f>(center), bitcast<f32>(row.w));
}

// The radius, with room for the rounding of a vertex far from the origin.
fn safe_radius(bounds: vec4f) -> f32 {
    return bounds.w + 1e-5 * dot(abs(bounds), vec4(1.0));
}

fn touches(frustum: u32, bounds: vec4f) -> bool {
    let at = vec4(bounds.xyz, 1.0);
    let first = frustum * 6u;
    let ends = min(dot(sight.planes[first], at), dot(sight.planes[first + 1u], at));
    let across = min(dot(sight.planes[first + 2u], at), dot(sight.planes[first + 3u], at));
    let upright = min(dot(sight.planes[first + 4u], at), dot(sight.planes[first + 5u], at));
    return min(ends, min(across, upright)) + safe_radius(bounds) >= 0.0;
}

// Whether a box is so small on the screen that it lies between two rows or two columns of samples.
fn misses_samples(matrix: mat3x4f, bounds: vec4f, half_size: vec4f) -> bool {
    let middle = sight.clip_from_world * vec4(bounds.xyz, 1.0);
    let at = middle.xy / middle.w;
    let x = sight.clip_from_world * vec4(matrix[0].x, matrix[1].x, matrix[2].x, 0.0) * half_size.x;
    let y = sight.clip_from_world * vec4(matrix[0].y, matrix[1].y, matrix[2].y, 0.0) * half_size.y;
    let z = sight.clip_from_world * vec4(matrix[0].z, matrix[1].z, matrix[2].z, 0.0) * half_size.z;
    let nearest = middle.w - abs(x.w) - abs(y.w) - abs(z.w);
    let rounding = (safe_radius(bounds) - bounds.w) * sight.lens * 0.2;
    let reach = (abs(x.xy - at * x.w) + abs(y.xy - at * y.w) + abs(z.xy - at * z.w) + rounding) / nearest;
    // The grid is the same from either end of an axis. Corners are snapped to a 256th of a pixel.
    let grid = vec2f(sight.size) * sight.sample_grid;
    let center = (at * 0.5 + 0.5) * grid;
    let margin = reach * 0.5 * grid + sight.sample_grid / 128.0;
    return half_size.w * sight.sample_grid > 0.0 && nearest > 0.0 && any(round(center - margin) == round(center + margin));
}

fn measure(metric: u32, bounds: vec4f, gauge: vec4f) -> f32 {
    let distance_away = distance(gauge.xyz, sight.eye);
    if metric == 0u {
        return distance_away;
    }
    if metric == 1u {
        let apparent = gauge.w / select(1.0, distance_away, sight.perspective != 0u);
        return -apparent * apparent * sight.unit_coverage;
    }
    return sight.unit_error * select(1.0, distance(bounds.xyz, sight.eye) - bounds.w, sight.perspective != 0u) / gauge.w;
}

fn mark(view: u32, places: PackPlaces, level: u32, seat: u32) {
    let cell = view * tables.cells + places.cell + level * places.stride;
    atomicOr(&marks[tables.masks + cell], 1u << (seat % 32u));
    atomicAdd(&marks[tables.sums + cell / 32u], 1u);
}

fn history_word(seat: u32) -> u32 {
    return tables.marks_end - 1u - (seat / 32u * tables.cameras + sight.camera);
}

fn was_hidden(seat: u32) -> bool {
    return ((atomicLoad(&marks[history_word(seat)]) >> (seat % 32u)) & 1u) != 0u;
}

fn ask_for_pose(seat: u32) {
    work[tables.jobs + atomicAdd(&marks[JOB_COUNT + sight.is_late], 1u)] = seat;
}

// A level, and a place for its pose. Where there is no room for that, the coarsest level has its own.
fn choose(pack: Pack, places: PackPlaces, seat: u32, wanted: u32) -> u32 {
    if (pack.piece & POSED) == 0u {
        return wanted << 24u;
    }
    let level = tables.rows[places.levels + wanted];
    let room = tables.poses_end - tables.first_free_pose;
    var chosen = wanted;
    if (level.w & HAS_OWN_POSE) == 0u {
        if atomicLoad(&marks[POSE_COUNT]) < room {
            let first = atomicAdd(&marks[POSE_COUNT], level.z);
            if first + level.z <= room {
                return (wanted << 24u) | (tables.first_free_pose + first);
            }
        }
        chosen = (pack.piece & 255u) - 1u;
    }
    return (chosen << 24u) | (places.poses + seat % 32u * tables.rows[places.levels + chosen].z);
}

fn present_word(position: u32) -> u32 {
    return tables.jobs + tables.packs * 32u + position;
}

// Lists the seats that are present. Those that follow are dispatched for just so many: a software driver pays for
// every branch of a thread, taken or not.
@compute @workgroup_size(64)
fn gather(@builtin(global_invocation_id) id: vec3u) {
    if id.x < tables.packs {
        var left = instance_word(pack_at(id.x).presence);
        var position = atomicAdd(&marks[PRESENT_COUNT], countOneBits(left));
        for (; left != 0u; left &= left - 1u) {
            work[present_word(position)] = id.x * 32u + firstTrailingBit(left);
            position++;
        }
        atomicMax(&dispatches[CLASSIFY_GROUPS], (position + 63u) / 64u);
    }
}

@compute @workgroup_size(64)
fn classify(@builtin(global_invocation_id) id: vec3u) {
    if id.x >= atomicLoad(&marks[PRESENT_COUNT]) {
        return;
    }
    let seat = work[present_word(id.x)];
    let pack = pack_at(seat / 32u);
    let member = instance_word(pack.members + seat % 32u);
    let look = look_block(pack, member) * 3u;
    let paint = instances[look + 1u];
    let matrix = instance_matrix(matrix_row(pack, member));
    let bounds = bounds_of(pack, member, matrix);
    let places = places_of(seat / 32u);
    let half_size = bitcast<vec4f>(tables.rows[places.levels - 1u]);
    let in_view = touches(sight.cascades, bounds) && !misses_samples(matrix, bounds, half_size);
    var shadows = 0u;
    for (var cascade = 0u; cascade < sight.cascades; cascade++) {
        shadows |= (u32(touches(cascade, bounds)) & paint.w) << cascade;
    }
    if (paint.z & sight.layers) == 0u || !(in_view || shadows != 0u) {
        return;
    }

    let levels = pack.piece & 255u;
    var wanted = 0u;
    if levels > 1u {
        let gauge = bitcast<vec4f>(instances[look + 2u]);
        let coarseness = measure((pack.piece >> 8u) & 3u, bounds, placed(matrix, gauge.xyz, gauge.w));
        while wanted + 1u < levels && bitcast<f32>(tables.rows[places.levels + wanted + 1u].x) < coarseness {
            wanted++;
        }
    }
    let flags = tables.rows[places.levels + wanted].w;
    if (flags & DRAWN) == 0u {
        return;
    }
    let choice = choose(pack, places, seat, wanted);
    shadows = select(0u, shadows, (flags & CASTS_SHADOW) != 0u);
    for (var left = shadows; left != 0u; left &= left - 1u) {
        mark(firstTrailingBit(left), places, level_of(choice), seat);
    }
    var is_early = in_view;
    if in_view && sight.occludes != 0u && (pack.piece & OCCLUDABLE) != 0u {
        work[tables.candidates + atomicAdd(&marks[CANDIDATE_COUNT], 1u)] = seat;
        is_early = !was_hidden(seat);
    }
    if is_early {
        mark(tables.cascades, places, level_of(choice), seat);
    }
    let is_posed = (pack.piece & POSED) != 0u && (is_early || shadows != 0u);
    if is_posed {
        ask_for_pose(seat);
    }
    work[seat] = choice | select(0u, WAS_POSED, is_posed);
}

// Whether all that the sphere could cover has something nearer.
fn is_hidden(bounds: vec4f) -> bool {
    let radius = safe_radius(bounds);
    let nearest = sight.clip_from_world * vec4(bounds.xyz - sight.forward * radius, 1.0);
    if nearest.w <= 0.0 || nearest.z >= nearest.w {
        return false;
    }
    // The corners of a box around it that faces the camera.
    let middle = sight.clip_from_world * vec4(bounds.xyz, 1.0);
    let sides = middle.xyxy + vec4(-sight.lens, sight.lens) * radius;
    let front = sides / nearest.w;
    let back = sides / (2.0 * middle.w - nearest.w);
    let clip = vec4(min(front.xy, back.xy), max(front.zw, back.zw));
    // Lines and points reach up to a pixel further.
    let size = vec2f(sight.size).xyxy;
    let pixels = (clip.xwzy * vec4(0.5, -0.5, 0.5, -0.5) + 0.5) * size + vec4(-1.0, -1.0, 1.0, 1.0);
    var cells = vec4u(clamp(pixels, vec4(0.0), size - 1.0)) / 4u;

    var level = (sight.size + 3u) / 4u;
    var start = 0u;
    while any(cells.zw - cells.xy > vec2(3u)) {
        start += level.x * level.y;
        level = (level + 3u) / 4u;
        cells /= 4u;
    }
    let depth = nearest.z / nearest.w * 1.0001 + 1e-7;
    var hidden = true;
    for (var y = cells.y; hidden && y <= cells.w; y++) {
        for (var x = cells.x; hidden && x <= cells.z; x++) {
            hidden = depth < pyramid[start + y * level.x + x];
        }
    }
    return hidden;
}

@compute @workgroup_size(64)
fn retest(@builtin(global_invocation_id) id: vec3u) {
    if id.x < atomicLoad(&marks[CANDIDATE_COUNT]) {
        let seat = work[tables.candidates + id.x];
        let pack = pack_at(seat / 32u);
        let member = instance_word(pack.members + seat % 32u);
        let hidden = is_hidden(bounds_of(pack, member, instance_matrix(matrix_row(pack, member))));
        if hidden != was_hidden(seat) {
            atomicXor(&marks[history_word(seat)], 1u << (seat % 32u));
            if !hidden {
                mark(tables.cascades + 1u, places_of(seat / 32u), level_of(work[seat]), seat);
                if (pack.piece & POSED) != 0u && (work[seat] & WAS_POSED) == 0u {
                    ask_for_pose(seat);
                }
            }
        }
    }
}
