use tierra_core::Component;

/// The component, beside a camera, that has bright things glow.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Bloom {
    /// The light, after exposure, above which things glow. White is 1.
    pub threshold: f32,
    /// The share of the light above that which is spread around.
    pub intensity: f32,
}

impl Component for Bloom {}

impl Default for Bloom {
    fn default() -> Self {
        Self { threshold: 1.0, intensity: 0.3 }
    }
}

impl Bloom {
    /// Sets [`Bloom::threshold`].
    #[must_use]
    pub fn with_threshold(self, threshold: f32) -> Self {
        Self { threshold, ..self }
    }

    /// Sets [`Bloom::intensity`].
    #[must_use]
    pub fn with_intensity(self, intensity: f32) -> Self {
        Self { intensity, ..self }
    }
}
