use serde::{Deserialize, Serialize};

use super::{Color, Image};
use crate::{Component, Handle};

/// The component, beside a [`Camera`](super::Camera), that sets the sky, fog and exposure of its
/// picture. A camera without one gets the default: a clear day.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Environment {
    /// What shows where nothing is drawn.
    pub background: Background,
    /// What surrounds the scene. It lights surfaces and shows in their reflections.
    pub sky: Sky,
    /// Multiplies the sky. At 0 it gives no light.
    pub sky_intensity: f32,
    /// Even light from all around, besides the sky's, in the units of
    /// [`Light::intensity`](super::Light::intensity).
    pub ambient: Color,
    /// What distant surfaces fade to.
    pub fog_color: Color,
    /// A surface at distance `d` keeps `exp(-(d × fog_density)²)` of its own colour.
    pub fog_density: f32,
    /// Multiplies all light before tone mapping.
    pub exposure: f32,
    /// How light brighter than white is shown.
    pub tone_mapping: ToneMapping,
    /// How far ahead of the camera shadows reach, and behind it if it sees there. They are sharper
    /// the shorter it is.
    pub shadow_distance: f32,
}

impl Component for Environment {}

impl Default for Environment {
    fn default() -> Self {
        let horizon = Color::linear(0.62, 0.70, 0.80);
        let (zenith, ground) = (Color::linear(0.14, 0.30, 0.68), Color::linear(0.20, 0.19, 0.17));
        Self {
            background: Background::Sky,
            sky: Sky::Gradient { zenith, horizon, ground },
            sky_intensity: 1.0,
            ambient: Color::BLACK,
            fog_color: horizon,
            fog_density: 0.0,
            exposure: 1.0,
            tone_mapping: ToneMapping::Neutral,
            shadow_distance: 100.0,
        }
    }
}

impl Environment {
    /// One colour behind everything, no light from the sky and no tone mapping, so that unlit
    /// materials and sprites keep their exact colours.
    pub fn plain(background: Color) -> Self {
        let unlit = Self { sky_intensity: 0.0, tone_mapping: ToneMapping::None, ..Self::default() };
        unlit.with_background(Background::Color(background))
    }

    /// Sets [`Environment::background`].
    #[must_use]
    pub fn with_background(self, background: Background) -> Self {
        Self { background, ..self }
    }

    /// Sets [`Environment::sky`] and [`Environment::sky_intensity`].
    #[must_use]
    pub fn with_sky(self, sky: Sky, sky_intensity: f32) -> Self {
        Self { sky, sky_intensity, ..self }
    }

    /// Sets [`Environment::ambient`].
    #[must_use]
    pub fn with_ambient(self, ambient: Color) -> Self {
        Self { ambient, ..self }
    }

    /// Sets [`Environment::fog_color`] and [`Environment::fog_density`].
    #[must_use]
    pub fn with_fog(self, fog_color: Color, fog_density: f32) -> Self {
        Self { fog_color, fog_density, ..self }
    }

    /// Sets [`Environment::shadow_distance`].
    #[must_use]
    pub fn with_shadow_distance(self, shadow_distance: f32) -> Self {
        Self { shadow_distance, ..self }
    }
}

/// What a camera shows where nothing is drawn.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Background {
    /// The environment's sky.
    Sky,
    /// Exactly this colour, whatever the exposure and tone mapping.
    Color(Color),
    /// What an earlier camera, or the host, left in the target.
    Keep,
}

/// The light that arrives from far away.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Sky {
    /// A blend of three colours by height.
    Gradient {
        /// Straight up.
        zenith: Color,
        /// Level.
        horizon: Color,
        /// Below the horizon.
        ground: Color,
    },
    /// An equirectangular panorama, usually of high dynamic range, whose middle lies along −Z.
    Image(Handle<Image>),
}

/// How light brighter than white is brought into a screen's range.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum ToneMapping {
    /// It is clipped.
    None,
    /// Khronos PBR Neutral: base colours stay true and highlights roll off to white.
    Neutral,
    /// A fit of the ACES curve, with more contrast.
    Filmic,
}
