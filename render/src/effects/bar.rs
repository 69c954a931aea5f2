use tierra_core::{Color, Component, glam::Vec2};

use super::Anchor;

/// The component that shows a share, such as health. All bars together are two draw calls.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Bar {
    /// How much of it is full, from the left: 0 to 1.
    pub fill: f32,
    /// Width and height.
    pub size: Vec2,
    /// Of the part that is full.
    pub color: Color,
    /// Of the rest, and of the border.
    pub background: Color,
    /// The width of the border, which is part of `size`.
    pub border: f32,
    /// Where it is.
    pub anchor: Anchor,
}

impl Component for Bar {}

impl Bar {
    /// A full bar on black, with a thin border.
    pub fn new(width: f32, height: f32, color: Color) -> Self {
        let (size, anchor) = (Vec2::new(width, height), Anchor::default());
        Self { fill: 1.0, size, color, background: Color::BLACK, border: height / 8.0, anchor }
    }

    /// Sets [`Bar::fill`].
    #[must_use]
    pub fn with_fill(self, fill: f32) -> Self {
        Self { fill, ..self }
    }

    /// Sets [`Bar::background`].
    #[must_use]
    pub fn with_background(self, background: Color) -> Self {
        Self { background, ..self }
    }

    /// Sets [`Bar::border`].
    #[must_use]
    pub fn with_border(self, border: f32) -> Self {
        Self { border, ..self }
    }

    /// Sets [`Bar::anchor`].
    #[must_use]
    pub fn with_anchor(self, anchor: Anchor) -> Self {
        Self { anchor, ..self }
    }
}
