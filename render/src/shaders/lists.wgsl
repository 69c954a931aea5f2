// Turns the cells into lists of instances, and fills in the draws. The late list goes on from the early ones.

const SUMMERS = 128u;

var<workgroup> totals: array<u32, SUMMERS>;

// The first of this pass's views, and how many it has.
fn views() -> vec2u {
    return select(vec2(0u, tables.cascades + 1u), vec2(tables.cascades + 1u, 1u), sight.is_late != 0u);
}

// Works out the first item of every 32 cells, and of those that would follow the last. It also sizes the
// dispatches to come.
@compute @workgroup_size(SUMMERS)
fn sum(@builtin(local_invocation_index) summer: u32) {
    let stretches = views() * (tables.cells / 32u);
    let share = (stretches.y + SUMMERS - 1u) / SUMMERS;
    let own = stretches.x + min(vec2(summer, summer + 1u) * share, vec2(stretches.y));
    var total = 0u;
    if summer == 0u && sight.is_late != 0u {
        total = work[tables.starts + stretches.x];
    }
    let before = total;
    for (var stretch = own.x; stretch < own.y; stretch++) {
        total += atomicLoad(&marks[tables.sums + stretch]);
    }
    totals[summer] = total;
    workgroupBarrier();

    if summer == 0u {
        atomicStore(&dispatches[CLASSIFY_GROUPS], 0u);
        atomicStore(&dispatches[RETEST_GROUPS], (atomicLoad(&marks[CANDIDATE_COUNT]) + 63u) / 64u);
        atomicStore(&dispatches[POSE_GROUPS], (atomicLoad(&marks[JOB_COUNT + sight.is_late]) + 63u) / 64u);
    }

    if own.x < own.y {
        total = before;
        for (var earlier = 0u; earlier < summer; earlier++) {
            total += totals[earlier];
        }
        if summer == 0u {
            work[tables.starts + own.x] = total;
        }
        for (var stretch = own.x; stretch < own.y; stretch++) {
            total += atomicLoad(&marks[tables.sums + stretch]);
            work[tables.starts + stretch + 1u] = total;
        }
    }
}

fn first_item(cell: u32) -> u32 {
    var first = work[tables.starts + cell / 32u];
    for (var earlier = cell & ~31u; earlier < cell; earlier++) {
        first += countOneBits(atomicLoad(&marks[tables.masks + earlier]));
    }
    return first;
}

// An item is the block of a look, and that of its pose.
fn emit_pack(view: u32, number: u32) {
    let pack = pack_at(number);
    let places = places_of(number);
    for (var level = 0u; level < (pack.piece & 255u); level++) {
        let cell = view * tables.cells + places.cell + level * places.stride;
        var left = atomicLoad(&marks[tables.masks + cell]);
        if left != 0u {
            for (var word = tables.items + 2u * first_item(cell); left != 0u; word += 2u) {
                let lane = firstTrailingBit(left);
                work[word] = look_block(pack, instance_word(pack.members + lane));
                work[word + 1u] = work[number * 32u + lane] & POSE_BITS;
                left &= left - 1u;
            }
        }
    }
}

// A record is five arguments, which suit a draw with indices or without, and then the vertex shader's `draw`.
fn emit_draw(view: u32, number: u32) {
    let cells = tables.rows[tables.first_draw + 2u * number];
    let offsets = tables.rows[tables.first_draw + 2u * number + 1u];
    let first = first_item(view * tables.cells + cells.x);
    let count = first_item(view * tables.cells + cells.y) - first;
    atomicStore(&marks[COUNTERS + view * tables.draws + number], count);
    let record = tables.records + (view * tables.draws + number) * 9u;
    work[record] = cells.z;
    work[record + 1u] = count;
    work[record + 2u] = 0u;
    work[record + 3u] = 0u;
    work[record + 4u] = 0u;
    work[record + 5u] = tables.items / 2u + first;
    work[record + 7u] = offsets.x;
    work[record + 8u] = offsets.y;
}

@compute @workgroup_size(64)
fn emit(@builtin(global_invocation_id) id: vec3u) {
    let each = tables.packs + tables.draws;
    let number = id.x % each;
    if id.x / each >= views().y {
        return;
    }
    if number < tables.packs {
        emit_pack(views().x + id.x / each, number);
    } else {
        emit_draw(views().x + id.x / each, number - tables.packs);
    }
}
