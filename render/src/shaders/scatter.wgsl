// Copies blocks of four rows to their places. A parcel is a row of four addresses, then four blocks.

@group(0) @binding(0) var<storage, read> parcels: array<vec4u>;
@group(0) @binding(1) var<storage, read_write> rows: array<vec4u>;

@compute @workgroup_size(256)
fn scatter(@builtin(global_invocation_id) id: vec3u) {
    let parcel = id.x / 16u * 17u;
    let row = id.x % 16u;
    if parcel < arrayLength(&parcels) {
        rows[parcels[parcel][row / 4u] * 4u + row % 4u] = parcels[parcel + 1u + row];
    }
}
