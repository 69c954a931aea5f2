use serde::{Deserialize, Serialize};

use super::{Color, Graphic, Layers};
use crate::Component;

/// The component that changes how an entity and everything beneath it are drawn. On the root of a
/// model it stands for all of its graphics, and can be tweened there as `"Appearance.tint"`.
///
/// ```
/// use tierra_core::{Appearance, Color, Transform, Tween, World};
///
/// let mut world = World::new();
/// let unit = world.spawn((Transform::IDENTITY, Appearance::new().without_shadow()))?;
/// world.play(unit, Tween::new("Appearance.tint", Color::BLACK, 0.5))?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Appearance {
    /// Multiplies the graphics' tints.
    pub tint: Color,
    /// Replaces their layers. Of several along the way to the root, the highest counts.
    pub layers: Option<Layers>,
    /// If it is false, none of them casts a shadow.
    pub casts_shadow: bool,
}

impl Component for Appearance {}

impl Appearance {
    /// Changes nothing yet.
    pub const fn new() -> Self {
        Appearance { tint: Color::WHITE, layers: None, casts_shadow: true }
    }

    /// Sets [`Appearance::tint`].
    #[must_use]
    pub fn with_tint(self, tint: Color) -> Self {
        Self { tint, ..self }
    }

    /// Sets [`layers`](field@Appearance::layers).
    #[must_use]
    pub fn with_layers(self, layers: Layers) -> Self {
        Self { layers: Some(layers), ..self }
    }

    /// Clears [`Appearance::casts_shadow`].
    #[must_use]
    pub fn without_shadow(self) -> Self {
        Self { casts_shadow: false, ..self }
    }

    #[inline]
    pub(crate) fn apply(&self, graphic: &mut Graphic) {
        let (own, ours) = (graphic.tint.to_array(), self.tint.to_array());
        graphic.tint = Color::from([0, 1, 2, 3].map(|i| own[i] * ours[i]));
        graphic.layers = self.layers.unwrap_or(graphic.layers);
        graphic.casts_shadow &= self.casts_shadow;
    }
}

impl Default for Appearance {
    fn default() -> Self {
        Self::new()
    }
}
