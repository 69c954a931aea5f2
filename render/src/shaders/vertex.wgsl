// Morphs, skins and places the vertices of an instance. `scene/look.rs` lays out its data.

// 0 for an instance with its entity's matrix, 1 for one with a palette after its look, 2 for one that is posed, and 3 for a
// particle.
override PLACEMENT: u32;
// Whether the CPU has listed the instances.
override SORTED: bool;
// Each has four joints of a vertex. 0 unless it is skinned.
override JOINT_SETS: u32;
// Whether the game has written the shader. The block before a look then has its values.
override HAS_VALUES: bool;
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
    @location(9) joints_1: vec4u,
    @location(10) weights_1: vec4f,
    @location(11) joints_2: vec4u,
    @location(12) weights_2: vec4f,
    @location(13) joints_3: vec4u,
    @location(14) weights_3: vec4f,
}

// What a game's `displace` function is given and returns. Vectors are in world space, but for `local`.
struct MeshPoint {
    position: vec3f,
    normal: vec3f,
    color: vec4f,
    uv: vec2f,
    local: vec3f,
    origin: vec3f,
    time: f32,
    values: vec4f,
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
    @location(6) @interpolate(flat) values: vec4f,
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

fn pulled_by(first: u32, joints: vec4u, weights: vec4f) -> mat3x4f {
    return matrix_at(first + joints.x) * weights.x + matrix_at(first + joints.y) * weights.y
        + matrix_at(first + joints.z) * weights.z + matrix_at(first + joints.w) * weights.w;
}

// `matrix` takes the vertex to the world, and `origin` is where its instance is.
fn placed_vertex(vertex: Vertex, matrix: mat3x4f, origin: vec3f, tint: vec4f, values: vec4f) -> Pixel {
    let x = matrix[0].xyz;
    let y = matrix[1].xyz;
    let z = matrix[2].xyz;
    var pixel: Pixel;
    pixel.handedness = select(1.0, -1.0, dot(x, cross(y, z)) < 0.0);
    if HAS_NORMALS {
        let cofactors = mat3x3f(cross(y, z), cross(z, x), cross(x, y));
        pixel.normal = unit(vertex.normal * cofactors) * pixel.handedness;
    }
    if HAS_TANGENTS {
        pixel.tangent = vec4(unit(vertex.tangent.xyz * mat3x3f(x, y, z)), vertex.tangent.w * pixel.handedness);
    }
    let position = vec4(vertex.position, 1.0) * matrix;
    let point = displaced_point(MeshPoint(position, pixel.normal, vertex.color * tint, vertex.uv0, vertex.position, origin, view.time, values));
    pixel.clip = view.clip_from_world * vec4(point.position, 1.0);
    pixel.offset = point.position - view.eye;
    pixel.normal = point.normal;
    pixel.uvs = vec4(point.uv, vertex.uv1);
    pixel.color = point.color;
    pixel.values = values;
    return pixel;
}

fn place(rest: Vertex) -> Pixel {
    var vertex = rest;
    if PLACEMENT == 3u {
        let particle = placed_particle(rest.draw.xy, rest.instance);
        if SPRITE {
            vertex.uv0 = mix(atlas_corner(particle.region.x), atlas_corner(particle.region.y), vertex.uv0);
        }
        var pixel = placed_vertex(vertex, particle.matrix, vec4(0.0, 0.0, 0.0, 1.0) * particle.matrix, particle.color, particle.values);
        // One that has died has no size, and a game's shader must not give it any.
        pixel.clip = select(pixel.clip, vec4(2.0, 2.0, 0.0, 1.0), all(particle.matrix[0] == vec4(0.0)));
        return pixel;
    }

    var item = rest.draw.xy;
    if !SORTED {
        item = listed[rest.draw.x + rest.instance];
    }
    let paint = rows[item.x * 3u + 1u];
    let root = item.x - paint.w / 2u;
    let pose = select(item.x + 1u, item.y, PLACEMENT == 2u);
    if MORPHED {
        vertex = morph(rest, (pose + rest.draw.w) * 3u);
    }

    var matrix: mat3x4f;
    if JOINT_SETS > 0u {
        matrix = pulled_by(pose + rest.draw.z, vertex.joints, vertex.weights);
        if JOINT_SETS > 1u {
            matrix += pulled_by(pose + rest.draw.z, vertex.joints_1, vertex.weights_1);
        }
        if JOINT_SETS > 2u {
            matrix += pulled_by(pose + rest.draw.z, vertex.joints_2, vertex.weights_2);
        }
        if JOINT_SETS > 3u {
            matrix += pulled_by(pose + rest.draw.z, vertex.joints_3, vertex.weights_3);
        }
    } else if PLACEMENT == 0u {
        matrix = matrix_at(root);
    } else {
        matrix = matrix_at(pose + rest.draw.z);
    }
    if PLACEMENT == 1u {
        let above = matrix_at(root);
        let w = vec4(0.0, 0.0, 0.0, 1.0);
        matrix = mat3x4f(matrix * above[0].xyz + w * above[0].w, matrix * above[1].xyz + w * above[1].w, matrix * above[2].xyz + w * above[2].w);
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

    var origin = vec3(0.0);
    var values = vec4(0.0);
    if HAS_VALUES {
        origin = bitcast<vec3f>(vec3(rows[root * 3u].w, rows[root * 3u + 1u].w, rows[root * 3u + 2u].w));
        values = bitcast<vec4f>(rows[(item.x - 1u) * 3u]);
    }
    return placed_vertex(vertex, matrix, origin, vec4(unpack2x16float(paint.x), unpack2x16float(paint.y)), values);
}

@vertex
fn color_vertex(vertex: Vertex) -> Pixel {
    return place(vertex);
}

@vertex
fn shadow_vertex(vertex: Vertex) -> Pixel {
    var pixel = place(vertex);
    // What lies between the sun and the near plane is flattened onto it.
    pixel.clip.z = select(pixel.clip.z, min(pixel.clip.z, 1.0), view.flattens != 0u);
    return pixel;
}
