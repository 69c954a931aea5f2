use tierra_core::{Color, Component, Handle, Sprite};

use super::Anchor;

/// The component that shows a sprite which faces the camera, and neither turns nor scales with its entity. It has the
/// colour and texture of the sprite's material, unlit. All billboards of one material are two draw calls.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Billboard {
    /// The picture and its size. The anchor's pivot takes the place of its own.
    pub sprite: Handle<Sprite>,
    /// Multiplies its colour.
    pub tint: Color,
    /// Multiplies its size.
    pub scale: f32,
    /// Where it is.
    pub anchor: Anchor,
}

impl Component for Billboard {}

impl Billboard {
    /// `sprite`, as it is, at its entity.
    pub fn new(sprite: Handle<Sprite>) -> Self {
        Self { sprite, tint: Color::WHITE, scale: 1.0, anchor: Anchor::default() }
    }

    /// Sets [`Billboard::tint`].
    #[must_use]
    pub fn with_tint(self, tint: Color) -> Self {
        Self { tint, ..self }
    }

    /// Sets [`Billboard::scale`].
    #[must_use]
    pub fn with_scale(self, scale: f32) -> Self {
        Self { scale, ..self }
    }

    /// Sets [`Billboard::anchor`].
    #[must_use]
    pub fn with_anchor(self, anchor: Anchor) -> Self {
        Self { anchor, ..self }
    }
}
