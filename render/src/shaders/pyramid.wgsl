// Makes one level of the depth pyramid. Depth is reversed, so the farthest is the least. `culling/kernels.rs`
// defines `Depth` and `SAMPLES`.

struct Step {
    // Of what is read.
    size: vec2u,
    // Where that starts in the pyramid, or all ones for the picture's own depth; and where the result does.
    source: u32,
    start: u32,
}

@group(0) @binding(0) var<uniform> level: Step;
@group(0) @binding(1) var<storage, read_write> pyramid: array<f32>;
@group(0) @binding(2) var depth: Depth;

@compute @workgroup_size(8, 8)
fn reduce(@builtin(global_invocation_id) id: vec3u) {
    let size = (level.size + 3u) / 4u;
    if any(id.xy >= size) {
        return;
    }
    var farthest = 1.0;
    if level.source == 0xffffffffu {
        for (var i = 0u; i < 16u * SAMPLES; i++) {
            let at = min(id.xy * 4u + vec2(i % 4u, i / 4u % 4u), level.size - 1u);
            farthest = min(farthest, textureLoad(depth, at, i32(i / 16u)));
        }
    } else {
        for (var i = 0u; i < 16u; i++) {
            let at = min(id.xy * 4u + vec2(i % 4u, i / 4u), level.size - 1u);
            farthest = min(farthest, pyramid[level.source + at.y * level.size.x + at.x]);
        }
    }
    pyramid[level.start + id.y * size.x + id.x] = farthest;
}
