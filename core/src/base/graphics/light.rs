use serde::{Deserialize, Serialize};

use super::Color;
use crate::Component;

/// The shape of a [`Light`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum LightKind {
    /// Parallel rays along the entity's −Z, like the sun's.
    Directional,
    /// Rays in all directions from the entity.
    Point,
    /// A cone around the entity's −Z.
    Spot,
}

/// The component that lights the world, as in `KHR_lights_punctual`. Hiding it turns it off.
///
/// A white matte surface that faces a directional light of intensity π is drawn white.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Light {
    /// Directional, point or spot.
    pub kind: LightKind,
    /// Multiplies `intensity`. Alpha is ignored.
    pub color: Color,
    /// For point and spot lights, as measured at a distance of 1.
    pub intensity: f32,
    /// The distance at which a point or spot light has faded to nothing. It may be infinite,
    /// but a light costs time wherever it reaches.
    pub range: f32,
    /// The angle from a spot light's axis at which it starts to fade, in radians.
    pub inner_angle: f32,
    /// The angle from a spot light's axis at which it is dark, in radians.
    pub outer_angle: f32,
    /// Whether it casts shadows. Of the directional lights, only the first that asks for them does.
    pub shadows: bool,
}

impl Component for Light {}

impl Light {
    /// A white directional light without shadows.
    pub fn directional(intensity: f32) -> Self {
        Self { kind: LightKind::Directional, ..Self::point(intensity, f32::INFINITY) }
    }

    /// A white point light.
    pub fn point(intensity: f32, range: f32) -> Self {
        Self {
            kind: LightKind::Point,
            color: Color::WHITE,
            intensity,
            range,
            inner_angle: 0.0,
            outer_angle: std::f32::consts::FRAC_PI_4,
            shadows: false,
        }
    }

    /// A white spot light that fades from its axis out to 45°.
    pub fn spot(intensity: f32, range: f32) -> Self {
        Self { kind: LightKind::Spot, ..Self::point(intensity, range) }
    }

    /// Sets [`Light::color`].
    #[must_use]
    pub fn with_color(self, color: Color) -> Self {
        Self { color, ..self }
    }

    /// Sets [`Light::inner_angle`] and [`Light::outer_angle`].
    #[must_use]
    pub fn with_cone(self, inner_angle: f32, outer_angle: f32) -> Self {
        Self { inner_angle, outer_angle, ..self }
    }

    /// Sets [`Light::shadows`].
    #[must_use]
    pub fn with_shadows(self) -> Self {
        Self { shadows: true, ..self }
    }
}
