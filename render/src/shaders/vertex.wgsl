// Morphs, skins and places the vertices of an instance. `scene/look.rs` lays out its data.

// 0 for an instance with its entity's matrix, 1 for one with a palette after its look, and 2 for one that is posed.
override PLACEMENT: u32;
// Whether the CPU has listed the instances.
override SORTED: bool;
override SKINNED: bool;
override MORPHED: bool;
override SPRITE: bool;
override HAS_NORMALS: bool;
override HAS_TANGENTS: bool;

struct Morphs {
    targets: u32,
    vertices: u32,
    // Displacements for each vertex of a target: position, and maybe normal, and maybe tangent.
    attributes: u32,
    values: array<f32>,
}

@group(1) @binding(0) var<storage, read> rows: array<vec4u>;
@group(1) @binding(1) var<storage, read> pose_rows: array<vec4u>;
@group(1) @binding(2) var<storage, read> listed: array<vec2u>;
@group(3) @binding(0) var<storage, read> morphs: Morphs;

struct Vertex {
    @builtin(vertex_index) index: u32,
    @builtin(instance_index) instance: u32,
    // Where the draw's list starts, or else the blocks of the instance's look and pose. Then the blocks of a pose at
    // which the draw's matrices and its weights start.
    @location(0) draw: vec4u,
    @location(1) position: vec3f,
    @location(2) normal: vec3f,
    @location(3) tangent: vec4f,
    @location(4) uv0: vec2f,
    @location(5) uv1: vec2f,
    @location(6) color: vec4f,
    @location(7) joints: vec4u,
    @location(8) weights: vec4f,
}

struct Pixel {
    @builtin(position) clip: vec4f,
    // Relative to the eye, so that its derivatives stay precise far from the origin.
    @location(0) offset: vec3f,
    @location(1) normal: vec3f,
    @location(2) tangent: vec4f,
    @location(3) uvs: vec4f,
    @location(4) color: vec4f,
    // −1 if the instance is mirrored, else 1.
    @location(5) @interpolate(flat) handedness: f32,
}

fn pose_row(row: u32) -> vec4f {
    if PLACEMENT == 2u {
        return bitcast<vec4f>(pose_rows[row]);
    }
    return bitcast<vec4f>(rows[row]);
}

// Its columns are the rows of an affine matrix.
fn matrix_at(block: u32) -> mat3x4f {
    return mat3x4f(pose_row(block * 3u), pose_row(block * 3u + 1u), pose_row(block * 3u + 2u));
}

fn displacement(index: u32) -> vec3f {
    return vec3(morphs.values[index * 3u], morphs.values[index * 3u + 1u], morphs.values[index * 3u + 2u]);
}

fn morph(rest: Vertex, weights_row: u32) -> Vertex {
    var vertex = rest;
    for (var i = 0u; i < morphs.targets; i++) {
        let weight = pose_row(weights_row + i / 4u)[i % 4u];
        if weight != 0.0 {
            let first = (i * morphs.vertices + vertex.index) * morphs.attributes;
            vertex.position += weight * displacement(first);
            if morphs.attributes > 1u {
                vertex.normal += weight * displacement(first + 1u);
            }
            if morphs.attributes > 2u {
                vertex.tangent += vec4(weight * displacement(first + 2u), 0.0);
            }
        }
    }
    return vertex;
}

// Scaling first keeps the squares of very small and very large vectors in range.
fn unit(vector: vec3f) -> vec3f {
    let scaled = vector / max(max(abs(vector.x), abs(vector.y)), max(abs(vector.z), 1e-37));
    return scaled * inverseSqrt(max(dot(scaled, scaled), 1e-37));
}

fn atlas_corner(packed: u32) -> vec2f {
    return vec2(f32(packed & 0xffffu), f32(packed >> 16u)) / 32768.0;
}

fn place(rest: Vertex) -> Pixel {
    var item = rest.draw.xy;
    if !SORTED {
        item = listed[rest.draw.x + rest.instance];
    }
    let paint = rows[item.x * 3u + 1u];
    let pose = select(item.x + 1u, item.y, PLACEMENT == 2u);
    var vertex = rest;
    if MORPHED {
        vertex = morph(rest, (pose + rest.draw.w) * 3u);
    }
    var matrix: mat3x4f;
    if SKINNED {
        let joints = pose + rest.draw.z + vertex.joints;
        matrix = matrix_at(joints.x) * vertex.weights.x + matrix_at(joints.y) * vertex.weights.y
            + matrix_at(joints.z) * vertex.weights.z + matrix_at(joints.w) * vertex.weights.w;
    } else if PLACEMENT == 0u {
        matrix = matrix_at(item.x - paint.w / 2u);
    } else {
        matrix = matrix_at(pose + rest.draw.z);
    }
    if PLACEMENT == 1u {
        let root = matrix_at(item.x - paint.w / 2u);
        let w = vec4(0.0, 0.0, 0.0, 1.0);
        matrix = mat3x4f(matrix * root[0].xyz + w * root[0].w, matrix * root[1].xyz + w * root[1].w, matrix * root[2].xyz + w * root[2].w);
    }
    if SPRITE {
        let sprite = rows[item.x * 3u + 2u];
        vertex.uv0 = mix(atlas_corner(sprite.x), atlas_corner(sprite.y), vertex.uv0);
        if PLACEMENT == 0u {
            let size = bitcast<vec2f>(sprite.zw);
            vertex.position = bitcast<vec3f>(rows[item.x * 3u].xyz) + vec3(vertex.position.xy * size, 0.0);
            vertex.normal *= sign(size.x * size.y);
        }
    }

    let position = vec4(vertex.position, 1.0) * matrix;
    let x = matrix[0].xyz;
    let y = matrix[1].xyz;
    let z = matrix[2].xyz;
    var pixel: Pixel;
    pixel.clip = view.clip_from_world * vec4(position, 1.0);
    pixel.offset = position - view.eye;
    pixel.handedness = select(1.0, -1.0, dot(x, cross(y, z)) < 0.0);
    if HAS_NORMALS {
        let cofactors = mat3x3f(cross(y, z), cross(z, x), cross(x, y));
        pixel.normal = unit(vertex.normal * cofactors) * pixel.handedness;
    }
    if HAS_TANGENTS {
        pixel.tangent = vec4(unit(vertex.tangent.xyz * mat3x3f(x, y, z)), vertex.tangent.w * pixel.handedness);
    }
    pixel.uvs = vec4(vertex.uv0, vertex.uv1);
    pixel.color = vertex.color * vec4(unpack2x16float(paint.x), unpack2x16float(paint.y));
    return pixel;
}

@vertex
fn color_vertex(vertex: Vertex) -> Pixel {
    return place(vertex);
}

@vertex
fn shadow_vertex(vertex: Vertex) -> Pixel {
    var pixel = place(vertex);
    // What lies between the sun and the near plane is flattened onto it.
    pixel.clip.z = min(pixel.clip.z, 1.0);
    return pixel;
}
