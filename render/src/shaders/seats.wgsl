// What culling and posing share. `culling/layout.rs` fills the tables, and `scene/look.rs` lays out a look.
//
// A *seat* is an instance of a piece, and a *pack* has up to 32 of one piece. A *cell* is a word with a bit for
// each seat of a pack that a view draws at one level. The cells of a level lie side by side in the order of their
// entities, so that counting bits gives each instance its place in the list: no order depends on timing.

const NONE = 0xffffffffu;

struct Sight {
    clip_from_world: mat4x4f,
    // Six for each cascade, and then the camera's.
    planes: array<vec4f, 30>,
    eye: vec3f,
    unit_coverage: f32,
    forward: vec3f,
    unit_error: f32,
    // The nanoseconds of the simulation and of the presentation, low word first.
    clocks: vec4u,
    // How the projection scales X and Y.
    lens: vec2f,
    size: vec2u,
    layers: u32,
    cascades: u32,
    perspective: u32,
    camera: u32,
    occludes: u32,
    is_late: u32,
    // Along each axis, samples lie at the centres of so many equal parts of a pixel. 0 if nothing is culled.
    sample_grid: f32,
}

struct Tables {
    packs: u32,
    // For each view.
    cells: u32,
    draws: u32,
    // The views are so many cascades, the camera's early list, and its late one.
    cascades: u32,
    // Where things are in `marks`: the bits set in each 32 cells, and the cells. Back from its end, a word for
    // each pack and camera tells which seats were hidden.
    sums: u32,
    masks: u32,
    cameras: u32,
    marks_end: u32,
    // Where things are in `work`, which starts with each seat's choice: the first item of each 32 cells, the seats
    // to test against depth, those to pose and then those that are present, each draw's record, and the items of all lists.
    starts: u32,
    candidates: u32,
    jobs: u32,
    records: u32,
    items: u32,
    // The blocks of `poses` that are handed out anew in each frame.
    first_free_pose: u32,
    poses_end: u32,
    first_draw: u32,
    // Two rows for each pack, one for each level, and two for each draw.
    rows: array<vec4u>,
}

// The counters at the start of `marks`. After them each draw's instances are counted, for the CPU.
const JOB_COUNT = 0u; // and the next, for the late ones
const CANDIDATE_COUNT = 2u;
const POSE_COUNT = 3u;
const JOINT_COUNT = 4u;
const PRESENT_COUNT = 5u;
const COUNTERS = 8u;

@group(0) @binding(0) var<uniform> sight: Sight;
@group(0) @binding(1) var<storage, read> pyramid: array<f32>;
@group(1) @binding(0) var<storage, read> shelves: array<vec4u>;
@group(1) @binding(1) var<storage, read> instances: array<vec4u>;
@group(1) @binding(2) var<storage, read> tables: Tables;
@group(1) @binding(3) var<storage, read_write> marks: array<atomic<u32>>;
@group(1) @binding(4) var<storage, read_write> work: array<u32>;
@group(1) @binding(5) var<storage, read_write> poses: array<vec4u>;

// The workgroups of three indirect dispatches, three words apart. Only `gather` and `sum` have it bound.
@group(2) @binding(0) var<storage, read_write> dispatches: array<atomic<u32>>;

const CLASSIFY_GROUPS = 0u;
const RETEST_GROUPS = 3u;
const POSE_GROUPS = 6u;

struct Pack {
    // The words of `instances` at which its seats are listed, and which has a bit for each whose entity is
    // visible and has had its matrix sent.
    members: u32,
    presence: u32,
    // The first block of its page.
    page: u32,
    // The piece's number of levels, its metric, and the flags below.
    piece: u32,
}

const OCCLUDABLE = 0x400u;
const POSED = 0x800u;

struct PackPlaces {
    // Its cell for the first level, and the distance to that for the next.
    cell: u32,
    stride: u32,
    // The row of the first level: its threshold, plan, blocks of pose, and the flags below. The row before has half the
    // size of the piece's box, and then 1 if it may be culled for missing all samples.
    levels: u32,
    // The poses that its seats have to themselves.
    poses: u32,
}

const DRAWN = 1u;
const CASTS_SHADOW = 2u;
const HAS_OWN_POSE = 4u;

// A seat's choice is the block of its pose, its level, and whether it has been posed.
const POSE_BITS = 0xffffffu;
const WAS_POSED = 0x80000000u;

fn level_of(choice: u32) -> u32 {
    return (choice >> 24u) & 63u;
}

fn pack_at(number: u32) -> Pack {
    let row = tables.rows[2u * number];
    return Pack(row.x, row.y, row.z, row.w);
}

fn places_of(number: u32) -> PackPlaces {
    let row = tables.rows[2u * number + 1u];
    return PackPlaces(row.x, row.y, row.z, row.w);
}

fn instance_word(word: u32) -> u32 {
    return instances[word / 4u][word % 4u];
}

// A member has the block of its look in the page, and in its low 10 bits its entity's place.
fn look_block(pack: Pack, member: u32) -> u32 {
    return pack.page + (member >> 10u);
}

fn matrix_row(pack: Pack, member: u32) -> u32 {
    return (pack.page + 2u * (member & 1023u)) * 3u;
}

// Its columns are the rows of an affine matrix.
fn instance_matrix(row: u32) -> mat3x4f {
    return mat3x4f(bitcast<vec4f>(instances[row]), bitcast<vec4f>(instances[row + 1u]), bitcast<vec4f>(instances[row + 2u]));
}
