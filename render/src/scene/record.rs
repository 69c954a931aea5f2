//! The 64 bytes that describe an instance to the vertex shader.
//!
//! Three rows hold its matrix. The fourth holds its tint as four half floats, and then either a
//! sprite's atlas region or the distances, in rows, to its joints and to its morph weights.

use half::f16;
use tierra_core::{
    Color, Sprite,
    glam::{Affine3A, Mat4, Vec2},
};

use crate::store::{Block, Row};

pub(super) const WORDS_PER_BLOCK: usize = 16;

/// A power of two, so that the texel edges of the usual atlas sizes are exact.
const REGION_STEPS: f32 = 32768.0;

#[inline]
pub(super) fn matrix_rows(matrix: &Affine3A) -> [Row; 3] {
    let rows = Mat4::from(*matrix).transpose();
    bytemuck::cast([rows.x_axis, rows.y_axis, rows.z_axis])
}

pub(super) fn pack_tint(tint: Color) -> [u32; 2] {
    let [r, g, b, a] = tint.to_array().map(|value| u32::from(f16::from_f32(value).to_bits()));
    [r | g << 16, b | a << 16]
}

/// The record of a mesh in block `own`, whose joints and weights start at the given blocks.
#[inline]
pub(super) fn mesh(matrix: &Affine3A, tint: [u32; 2], own: usize, data: [usize; 2]) -> Block {
    let [x, y, z] = matrix_rows(matrix);
    let [joints, weights] = data.map(|block| block.saturating_sub(own) as u32 * 4);
    [x, y, z, [tint[0], tint[1], joints, weights]]
}

/// The record that stretches a centred unit square over `sprite`.
#[inline]
pub(super) fn sprite(matrix: &Affine3A, tint: [u32; 2], sprite: &Sprite) -> Block {
    let center = (0.5 - sprite.pivot) * sprite.size * Vec2::new(1.0, -1.0);
    let [x, y, z] = matrix_rows(&Affine3A::from_cols(
        matrix.x_axis * sprite.size.x,
        matrix.y_axis * sprite.size.y,
        matrix.z_axis * (sprite.size.x * sprite.size.y).signum(),
        matrix.transform_point3a(center.extend(0.0).into()),
    ));
    let pack = |corner: Vec2| {
        let steps = corner * REGION_STEPS + 0.5;
        u32::from(steps.x as u16) | u32::from(steps.y as u16) << 16
    };
    let region = sprite.region;
    [x, y, z, [tint[0], tint[1], pack(region.origin), pack(region.origin + region.size)]]
}
