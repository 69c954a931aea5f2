use tierra_core::{
    Layers,
    glam::{Vec2, Vec3},
};

/// Where a *label*, which is a text, a [`Bar`](super::Bar) or a [`Billboard`](super::Billboard), is drawn. By default
/// its middle is at its entity, and it faces the camera.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Anchor {
    /// What it turns with, and the unit of its size.
    pub space: AnchorSpace,
    /// From its entity, along the world's axes; in the entity's own if it is flat. On the screen it is pixels to the right
    /// and down.
    pub offset: Vec3,
    /// The point of the label that is there, from (0, 0) at its top left to (1, 1). Lines of text align by it too.
    pub pivot: Vec2,
    /// Whether it shows through the scene.
    pub on_top: bool,
    /// Of labels at one depth, the greater is in front. It counts up to 31.
    pub order: u8,
    /// A camera draws the label if they share a layer.
    pub layers: Layers,
}

/// What a label turns with, and the unit of its size.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum AnchorSpace {
    /// It faces the camera, and takes only its position from its entity. Sizes are the world's units.
    World,
    /// The same, but sizes are pixels, at any distance.
    Pinned,
    /// It is over everything, at this point of the viewport, from (0, 0) at the top left to (1, 1). Sizes are pixels.
    Screen(Vec2),
    /// It lies in its entity's XY plane, and turns and scales with that, as a sign does.
    Flat,
}

impl Default for Anchor {
    fn default() -> Self {
        Self::new(AnchorSpace::World)
    }
}

impl Anchor {
    /// With its middle at its entity.
    pub fn new(space: AnchorSpace) -> Self {
        Self {
            space,
            offset: Vec3::ZERO,
            pivot: Vec2::splat(0.5),
            on_top: false,
            order: 0,
            layers: Layers::DEFAULT,
        }
    }

    /// This far above its entity, facing the camera.
    pub fn above(height: f32) -> Self {
        Self::default().with_offset(Vec3::Y * height)
    }

    /// On the screen, with that same point as its pivot. So (1, 0) fits it into the top right corner.
    pub fn screen(x: f32, y: f32) -> Self {
        Self::new(AnchorSpace::Screen(Vec2::new(x, y))).with_pivot(Vec2::new(x, y))
    }

    /// Sets [`on_top`](field@Anchor::on_top).
    #[must_use]
    pub fn on_top(self) -> Self {
        Self { on_top: true, ..self }
    }

    /// Sets [`Anchor::offset`].
    #[must_use]
    pub fn with_offset(self, offset: Vec3) -> Self {
        Self { offset, ..self }
    }

    /// Sets [`Anchor::pivot`].
    #[must_use]
    pub fn with_pivot(self, pivot: Vec2) -> Self {
        Self { pivot, ..self }
    }

    /// Sets [`Anchor::order`].
    #[must_use]
    pub fn with_order(self, order: u8) -> Self {
        Self { order, ..self }
    }

    /// Sets [`Anchor::layers`].
    #[must_use]
    pub fn with_layers(self, layers: Layers) -> Self {
        Self { layers, ..self }
    }
}
