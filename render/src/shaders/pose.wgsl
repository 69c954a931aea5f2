// Works out the palette and the morph weights of one seat, by the steps that `catalog/plan.rs` has laid down.

const NODE = 1u;
const MORPH = 2u;
const BIND = 3u;
const ATTACH = 4u;
const ROOT = 0xfffffffeu;

fn product(a: mat3x4f, b: mat3x4f) -> mat3x4f {
    let w = vec4(0.0, 0.0, 0.0, 1.0);
    return mat3x4f(b * a[0].xyz + w * a[0].w, b * a[1].xyz + w * a[1].w, b * a[2].xyz + w * a[2].w);
}

// From a translation, a rotation and a scale.
fn to_matrix(local: mat3x4f) -> mat3x4f {
    let q = local[1];
    let twice = 2.0 * q.xyz;
    let squares = q.xyz * twice;
    let across = q.yzx * twice.zxy;
    let along = q.w * twice;
    let diagonal = 1.0 - squares.yzx - squares.zxy;
    let scale = local[2].xyz;
    return mat3x4f(
        vec4(vec3(diagonal.x, across.z - along.z, across.y + along.y) * scale, local[0].x),
        vec4(vec3(across.z + along.z, diagonal.y, across.x - along.x) * scale, local[0].y),
        vec4(vec3(across.y - along.y, across.x + along.x, diagonal.z) * scale, local[0].z),
    );
}

fn shelved_matrix(row: u32) -> mat3x4f {
    return mat3x4f(shelved(row), shelved(row + 1u), shelved(row + 2u));
}

fn stored(block: u32) -> mat3x4f {
    let row = block * 3u;
    return mat3x4f(bitcast<vec4f>(poses[row]), bitcast<vec4f>(poses[row + 1u]), bitcast<vec4f>(poses[row + 2u]));
}

fn store(block: u32, matrix: mat3x4f) {
    poses[block * 3u] = bitcast<vec4u>(matrix[0]);
    poses[block * 3u + 1u] = bitcast<vec4u>(matrix[1]);
    poses[block * 3u + 2u] = bitcast<vec4u>(matrix[2]);
}

// The row of `node` among the `count` own nodes from the row `first` on, which ascend.
fn own_row(first: u32, count: u32, node: u32) -> u32 {
    var left = vec2(0u, count);
    var found = NONE;
    while left.x < left.y {
        let middle = (left.x + left.y) / 2u;
        let other = instances[first + 3u * middle].w;
        found = select(found, first + 3u * middle, other == node);
        left = select(vec2(left.x, middle), vec2(middle + 1u, left.y), other < node);
    }
    return found;
}

@compute @workgroup_size(64)
fn pose(@builtin(global_invocation_id) id: vec3u) {
    if id.x < atomicLoad(&marks[JOB_COUNT + sight.is_late]) {
        pose_seat(work[tables.jobs + id.x]);
    }
}

fn pose_seat(seat: u32) {
    let pack = pack_at(seat / 32u);
    let member = instance_word(pack.members + seat % 32u);
    let look = look_block(pack, member) * 3u;
    let rig = instances[look];
    let own_nodes = load_clips((pack.page + rig.x) * 3u, rig.z & 255u);
    let first = work[seat] & POSE_BITS;
    let root = instance_matrix(matrix_row(pack, member));

    var matrix = root;
    var joints = 0u;
    var row = tables.rows[places_of(seat / 32u).levels + level_of(work[seat])].y;
    for (var order = shelves[row]; order.x != 0u; order = shelves[row]) {
        row++;
        if order.x >= BIND {
            var bind: mat3x4f;
            if order.x == BIND {
                bind = shelved_matrix(row);
                row += 3u;
            } else {
                bind = instance_matrix(look + 3u);
            }
            store(first + order.y, product(matrix, bind));
            continue;
        }

        var values = mat3x4f();
        var is_final = false;
        if order.x == MORPH {
            // A target that the entity has no weight for stays at 0.
            is_final = order.z >= rig.z >> 20u;
            if !is_final {
                values[0].x = bitcast<f32>(instance_word((look + 3u) * 4u + order.z));
            }
        } else {
            let own = own_row(own_nodes, (rig.z >> 8u) & 0xfffu, order.y);
            if own == NONE {
                values = shelved_matrix(rig.y + 3u * order.y);
            } else {
                values = instance_matrix(own);
                is_final = instances[own + 2u].w != 0u;
            }
        }
        if !is_final {
            values = blended(values, order.y, select(NONE, order.z, order.x == MORPH));
        }

        if order.x == MORPH {
            poses[first * 3u + order.w / 4u][order.w % 4u] = bitcast<u32>(values[0].x);
        } else {
            if order.z == ROOT {
                matrix = root;
            } else if order.z != NONE {
                matrix = stored(first + order.z);
            }
            matrix = product(matrix, to_matrix(values));
            if order.w != NONE {
                store(first + order.w, matrix);
            }
            joints++;
        }
    }
    atomicAdd(&marks[JOINT_COUNT], joints);
}
