// Morphs, skins and places the vertices of an instance. `scene/record.rs` lays out its data.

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
@group(3) @binding(0) var<storage, read> morphs: Morphs;

struct Vertex {
    @builtin(vertex_index) index: u32,
    @location(0) block: u32,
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

// Its columns are the rows of an affine matrix.
fn matrix_at(row: u32) -> mat3x4f {
    return mat3x4f(bitcast<vec4f>(rows[row]), bitcast<vec4f>(rows[row + 1u]), bitcast<vec4f>(rows[row + 2u]));
}

fn displacement(index: u32) -> vec3f {
    return vec3(morphs.values[index * 3u], morphs.values[index * 3u + 1u], morphs.values[index * 3u + 2u]);
}

fn morph(rest: Vertex, weights_row: u32) -> Vertex {
    var vertex = rest;
    for (var i = 0u; i < morphs.targets; i++) {
        let weight = bitcast<f32>(rows[weights_row + i / 4u][i % 4u]);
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
    let row = rest.block * 4u;
    let extras = rows[row + 3u];
    var vertex = rest;
    if MORPHED {
        vertex = morph(rest, row + extras.w);
    }
    var matrix: mat3x4f;
    if SKINNED {
        let joints = row + extras.z + vertex.joints * 3u;
        matrix = matrix_at(joints.x) * vertex.weights.x + matrix_at(joints.y) * vertex.weights.y
            + matrix_at(joints.z) * vertex.weights.z + matrix_at(joints.w) * vertex.weights.w;
    } else {
        matrix = matrix_at(row);
    }
    if SPRITE {
        vertex.uv0 = mix(atlas_corner(extras.z), atlas_corner(extras.w), vertex.uv0);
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
    pixel.color = vertex.color * vec4(unpack2x16float(extras.x), unpack2x16float(extras.y));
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
