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
    /// How many point and spot lights cast shadows for each camera, the nearest first: at most 16.
    pub shadowed_lamps: u32,
    /// Whether graphics and lights out of view are skipped. The picture is the same without.
    pub culling: bool,
    /// Whether culling also skips solid things that are hidden behind others.
    pub occlusion: bool,
    /// By how many pixels the levels of detail that the renderer makes may differ from their meshes. 0 turns
    /// them off.
    pub lod_pixels: u32,
}

impl Default for RenderSettings {
    fn default() -> Self {
        Self { msaa: true, shadow_cascades: 3, ..Self::PLAIN }
    }
}

impl RenderSettings {
    /// No anti-aliasing and no shadows.
    pub const PLAIN: Self = Self {
        msaa: false,
        shadow_map_size: 2048,
        shadow_cascades: 0,
        shadowed_lamps: 4,
        culling: true,
        occlusion: true,
        lod_pixels: 1,
    };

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

    /// Sets [`RenderSettings::occlusion`].
    #[must_use]
    pub fn with_occlusion(self, occlusion: bool) -> Self {
        Self { occlusion, ..self }
    }

    /// Sets [`RenderSettings::lod_pixels`].
    #[must_use]
    pub fn with_lod_pixels(self, lod_pixels: u32) -> Self {
        Self { lod_pixels, ..self }
    }

    /// The nearest settings that the device can do.
    pub(crate) fn within(self, limits: &wgpu::Limits) -> Self {
        let size = self.shadow_map_size.clamp(64, limits.max_texture_dimension_2d);
        let shadowed_lamps =
            if self.shadow_cascades == 0 { 0 } else { self.shadowed_lamps.min(16) };
        Self { shadowed_lamps, ..self.with_shadows(self.shadow_cascades.min(4), size) }
    }
}
