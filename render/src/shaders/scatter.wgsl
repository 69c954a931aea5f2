// Copies blocks of three rows to their places. A parcel is a row of four addresses, then four blocks.

@group(0) @binding(0) var<storage, read> parcels: array<vec4u>;
@group(0) @binding(1) var<storage, read_write> rows: array<vec4u>;

@compute @workgroup_size(64)
fn scatter(@builtin(global_invocation_id) id: vec3u) {
    let parcel = id.x / 4u * 13u;
    if parcel < arrayLength(&parcels) {
        let source = parcel + 1u + id.x % 4u * 3u;
        let place = parcels[parcel][id.x % 4u] * 3u;
        rows[place] = parcels[source];
        rows[place + 1u] = parcels[source + 1u];
        rows[place + 2u] = parcels[source + 2u];
    }
}
