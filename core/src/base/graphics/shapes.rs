//! Generated meshes, centred on the origin. Size them with their entity's scale.

use std::f32::consts::{PI, TAU};

use glam::{Vec2, Vec3};

use super::{Geometry, Mesh, Primitive};

impl Mesh {
    /// A cube with sides of 1, each showing the whole texture.
    pub fn cube() -> Self {
        let mut geometry = Geometry::default();
        for normal in [Vec3::X, Vec3::NEG_X, Vec3::Y, Vec3::NEG_Y, Vec3::Z, Vec3::NEG_Z] {
            add_square(&mut geometry, normal * 0.5, normal);
        }
        finish(geometry)
    }

    /// A square with sides of 1 that faces +Y.
    pub fn plane() -> Self {
        let mut geometry = Geometry::default();
        add_square(&mut geometry, Vec3::ZERO, Vec3::Y);
        finish(geometry)
    }

    /// A square with sides of 1 that faces +Z.
    pub fn quad() -> Self {
        let mut geometry = Geometry::default();
        add_square(&mut geometry, Vec3::ZERO, Vec3::Z);
        finish(geometry)
    }

    /// A sphere of diameter 1, with `rings` bands (at least 2) from pole to pole and twice as
    /// many around.
    pub fn sphere(rings: u8) -> Self {
        let rings = u32::from(rings.max(2));
        let mut geometry = Geometry::default();
        add_grid(&mut geometry, 2 * rings, rings, |uv| {
            let (ring, height) = libm::sincosf(uv.y * PI);
            let (x, z) = libm::sincosf(uv.x * TAU);
            let normal = Vec3::new(ring * x, height, ring * z);
            (normal * 0.5, normal)
        });
        finish(geometry)
    }
}

fn add_square(geometry: &mut Geometry, center: Vec3, normal: Vec3) {
    let up = if normal.y == 0.0 { Vec3::Y } else { Vec3::NEG_Z * normal.y };
    let right = up.cross(normal);
    add_grid(geometry, 1, 1, |uv| (center + right * (uv.x - 0.5) + up * (0.5 - uv.y), normal));
}

/// Adds a sheet of quads. `surface` gives the position and normal at a texture coordinate.
fn add_grid(
    geometry: &mut Geometry,
    columns: u32,
    rows: u32,
    surface: impl Fn(Vec2) -> (Vec3, Vec3),
) {
    for row in 0..=rows {
        for column in 0..=columns {
            if row < rows && column < columns {
                let above = geometry.positions.len() as u32;
                let below = above + columns + 1;
                let corners = [above, below, below + 1, above, below + 1, above + 1];
                geometry.indices.get_or_insert_default().extend(corners);
            }
            let uv = Vec2::new(column as f32 / columns as f32, row as f32 / rows as f32);
            let (position, normal) = surface(uv);
            geometry.positions.push(position);
            geometry.normals.push(normal);
            geometry.uvs[0].push(uv);
        }
    }
}

fn finish(geometry: Geometry) -> Mesh {
    Mesh::new([Primitive::new(geometry, None).expect("generated geometry is valid")])
}
