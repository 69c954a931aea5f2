//! Fits shadow maps to slices of a camera's view. Each is a square around its slice's bounding
//! sphere, moved in whole texels, so that shadows do not crawl as the camera moves.

use std::ops::Range;

use tierra_core::{
    Camera,
    glam::{Affine3A, Mat3, Mat4, Vec2, Vec3},
};

use crate::{RenderSettings, sight::MOST_CASCADES};

/// How many radii of depth a cascade keeps between its slice and the sun.
const DEPTH_BEHIND: f32 = 8.0;

#[derive(Clone, Copy)]
pub(crate) struct Cascade {
    pub clip_from_world: Mat4,
    /// The side of one texel in the world.
    pub texel: f32,
}

/// The depths that one of `count` cascades covers. A pixel uses the first cascade that holds it.
fn slice(depths: &Range<f32>, index: usize, count: usize, perspective: bool) -> (f32, f32) {
    let Range { start, end } = *depths;
    // An orthographic view may also see far behind its camera. Most scenes lie ahead, so the last
    // cascade has all that is well behind, and the first is a short one around the camera.
    let behind = -0.1 * end;
    if start < behind && end > 0.0 && count > 1 {
        let split =
            |at: usize| behind + (end - behind) * (at as f32 / (count - 1) as f32).powf(1.5);
        return if index + 1 < count { (split(index), split(index + 1)) } else { (start, behind) };
    }
    let split = |at: usize| {
        let share = at as f32 / count as f32;
        let even = start + (end - start) * share;
        if perspective { 0.3 * even + 0.7 * start * (end / start).powf(share) } else { even }
    };
    (split(index), split(index + 1))
}

pub(super) fn fit(
    world_from_view: &Affine3A,
    clip_from_view: &Mat4,
    depths: Range<f32>,
    direction: Vec3,
    settings: &RenderSettings,
) -> [Option<Cascade>; MOST_CASCADES] {
    let count = settings.shadow_cascades as usize;
    let perspective = clip_from_view.w_axis.w == 0.0;
    let corner = Vec2::new(clip_from_view.x_axis.x, clip_from_view.y_axis.y).recip().length();
    let (right, up) = (-direction).any_orthonormal_pair();
    let light_from_world = Mat3::from_cols(right, up, -direction).transpose();

    std::array::from_fn(|index| {
        if index >= count || depths.is_empty() || !depths.end.is_finite() {
            return None;
        }
        let (near, far) = slice(&depths, index, count, perspective);
        let (lean, far_corner) =
            if perspective { (corner * corner, corner * far) } else { (0.0, corner) };
        // As far from the slice's near corners as from its far ones, unless that is outside it.
        let middle = (near.midpoint(far) * (1.0 + lean)).min(far);
        // The margin covers snapping and the shader's filter.
        let radius = far_corner.hypot(far - middle) * (1.0 + 8.0 / settings.shadow_map_size as f32);
        let texel = 2.0 * radius / settings.shadow_map_size as f32;
        let center = light_from_world * world_from_view.transform_point3(Vec3::NEG_Z * middle);
        let snapped = (center / texel).round() * texel;
        let lens = Camera::orthographic(2.0 * radius).with_range(-DEPTH_BEHIND * radius, radius);
        let view_from_world = Affine3A::from_mat3_translation(light_from_world, -snapped);
        Some(Cascade { clip_from_world: lens.clip_from_view(1.0) * view_from_world, texel })
    })
}
