use glam::Vec2;
use serde::{Deserialize, Serialize};

/// A part of an image or a render target, in fractions of it from the top left.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Rect {
    /// The top left corner.
    pub origin: Vec2,
    /// Width and height.
    pub size: Vec2,
}

impl Rect {
    /// All of it.
    pub const FULL: Self = Self::new(0.0, 0.0, 1.0, 1.0);

    /// The rectangle whose top left corner is at `x`, `y`.
    pub const fn new(x: f32, y: f32, width: f32, height: f32) -> Self {
        Self { origin: Vec2::new(x, y), size: Vec2::new(width, height) }
    }

    /// Cell `index` of an even grid, counting along the rows.
    pub fn cell(columns: u32, rows: u32, index: u32) -> Self {
        let (columns, rows) = (columns.max(1), rows.max(1));
        let size = Vec2::new(columns as f32, rows as f32).recip();
        Self { origin: Vec2::new((index % columns) as f32, (index / columns) as f32) * size, size }
    }
}
