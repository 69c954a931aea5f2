//! Colours and parts of an atlas, as the shaders unpack them.

use half::f16;
use tierra_core::{Color, Rect, glam::Vec2};

/// A power of two, so that the texel edges of the usual atlas sizes are exact.
const REGION_STEPS: f32 = 32768.0;

/// Four half floats.
pub(crate) fn color_words(color: Color) -> [u32; 2] {
    let [r, g, b, a] = color.to_array().map(|value| u32::from(f16::from_f32(value).to_bits()));
    [r | g << 16, b | a << 16]
}

/// Its top left and bottom right corners.
pub(crate) fn region_words(region: Rect) -> [u32; 2] {
    let pack = |corner: Vec2| {
        let steps = corner * REGION_STEPS + 0.5;
        u32::from(steps.x as u16) | u32::from(steps.y as u16) << 16
    };
    [pack(region.origin), pack(region.origin + region.size)]
}
