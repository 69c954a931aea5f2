//! The shadows of point and spot lights: *lamps*. Each has a tile of the shadow map, or one for each face of a cube.
//! `shadows.wgsl` aims them by the same rules.

use std::f32::consts::FRAC_PI_3;

use tierra_core::{
    Light, LightKind,
    glam::{Affine3A, Mat4, Vec3, Vec4},
};

use crate::bounds::Frustum;

pub(crate) const TILES_PER_LAYER: usize = 4;
/// A wider cone would be blurred on one tile.
const WIDEST_CONE: f32 = FRAC_PI_3;
/// Nothing nearer to a lamp casts a shadow.
const NEAR: f32 = 0.05;

#[derive(Clone, Copy)]
pub(super) struct Lamp {
    position: Vec3,
    range: f32,
    /// Its axis, and the tangent of its angle from that. `None` for a cube.
    cone: Option<(Vec3, f32)>,
}

#[derive(Clone, Copy)]
pub(crate) struct Tile {
    pub clip_from_world: Mat4,
    pub frustum: Frustum,
}

impl Lamp {
    pub fn new(light: &Light, position: Vec3, direction: Vec3) -> Self {
        let is_narrow = light.kind == LightKind::Spot && light.outer_angle <= WIDEST_CONE;
        Self {
            position,
            range: light.range,
            cone: is_narrow.then(|| (direction, light.outer_angle.tan().max(0.01))),
        }
    }

    pub fn tile_count(&self) -> usize {
        if self.cone.is_some() { 1 } else { 6 }
    }

    /// How its projection scales X and Y, with a margin for the filter in a map of this `side`; and where it starts.
    pub fn lens(&self, side: u32) -> (f32, f32) {
        (
            (1.0 - 8.0 / side as f32) / self.cone.map_or(1.0, |(_, tangent)| tangent),
            NEAR.min(self.range / 100.0),
        )
    }

    pub fn tiles(self, side: u32) -> impl Iterator<Item = Tile> {
        let (scale, near) = self.lens(side);
        let clip_from_view =
            Mat4::from_cols(Vec4::X * scale, Vec4::Y * scale, Vec4::NEG_W, Vec4::Z * near);
        let faces = [Vec3::X, Vec3::NEG_X, Vec3::Y, Vec3::NEG_Y, Vec3::Z, Vec3::NEG_Z];
        faces.into_iter().take(self.tile_count()).map(move |face| {
            let forward = self.cone.map_or(face, |(axis, _)| axis);
            let right =
                forward.cross(if forward.y.abs() > 0.9 { Vec3::X } else { Vec3::Y }).normalize();
            let world_from_view = Affine3A::from_cols(
                right.into(),
                right.cross(forward).into(),
                (-forward).into(),
                self.position.into(),
            );
            let clip_from_world = clip_from_view * world_from_view.inverse();
            let frustum = Frustum::new(&clip_from_world).with_far_plane(
                (-forward).extend(forward.dot(self.position) + self.range.min(1e15)),
            );
            Tile { clip_from_world, frustum }
        })
    }
}
