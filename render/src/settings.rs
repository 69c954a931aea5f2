/// The trade between quality and speed, which a player might choose. It may change between frames.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct RenderSettings {
    /// Smooths edges with four samples a pixel.
    pub msaa: bool,
    /// The side of each shadow map in texels, from 64 up to what the device allows.
    pub shadow_map_size: u32,
    /// How many shadow maps share the view, from near to far: at most 4. 0 turns shadows off.
    pub shadow_cascades: u32,
    /// Whether graphics and lights out of view are skipped. The picture is the same without.
    pub culling: bool,
}

impl Default for RenderSettings {
    fn default() -> Self {
        Self { msaa: true, shadow_map_size: 2048, shadow_cascades: 3, culling: true }
    }
}

impl RenderSettings {
    /// No anti-aliasing and no shadows.
    pub const PLAIN: Self =
        Self { msaa: false, shadow_map_size: 2048, shadow_cascades: 0, culling: true };

    /// Sets [`RenderSettings::msaa`].
    #[must_use]
    pub fn with_msaa(self, msaa: bool) -> Self {
        Self { msaa, ..self }
    }

    /// Sets [`RenderSettings::shadow_cascades`] and [`RenderSettings::shadow_map_size`].
    #[must_use]
    pub fn with_shadows(self, shadow_cascades: u32, shadow_map_size: u32) -> Self {
        Self { shadow_cascades, shadow_map_size, ..self }
    }

    /// Sets [`RenderSettings::culling`].
    #[must_use]
    pub fn with_culling(self, culling: bool) -> Self {
        Self { culling, ..self }
    }

    /// The nearest settings that the device can do.
    pub(crate) fn within(self, limits: &wgpu::Limits) -> Self {
        let size = self.shadow_map_size.clamp(64, limits.max_texture_dimension_2d);
        self.with_shadows(self.shadow_cascades.min(4), size)
    }
}
