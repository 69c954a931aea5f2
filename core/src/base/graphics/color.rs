use bytemuck::{Pod, Zeroable};
use serde::{Deserialize, Serialize};

/// A colour in linear light, with straight (not premultiplied) alpha.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, Pod, Zeroable)]
#[repr(C)]
pub struct Color {
    /// Red.
    pub r: f32,
    /// Green.
    pub g: f32,
    /// Blue.
    pub b: f32,
    /// Opacity, from 0 to 1.
    pub a: f32,
}

impl Color {
    /// Opaque white.
    pub const WHITE: Self = Self::linear(1.0, 1.0, 1.0);
    /// Opaque black.
    pub const BLACK: Self = Self::linear(0.0, 0.0, 0.0);

    /// An opaque colour from linear components, as glTF gives them.
    pub const fn linear(r: f32, g: f32, b: f32) -> Self {
        Self { r, g, b, a: 1.0 }
    }

    /// An opaque colour from the bytes that a colour picker shows.
    pub fn srgb8(r: u8, g: u8, b: u8) -> Self {
        let [r, g, b] = [r, g, b].map(|byte| srgb_to_linear(f32::from(byte) / 255.0));
        Self::linear(r, g, b)
    }

    /// An opaque colour from a hue in degrees, and saturation and lightness from 0 to 1.
    pub fn hsl(hue: f32, saturation: f32, lightness: f32) -> Self {
        let chroma = saturation * lightness.min(1.0 - lightness);
        let [r, g, b] = [0.0, 8.0, 4.0].map(|offset: f32| {
            let sector = (offset + hue / 30.0).rem_euclid(12.0);
            srgb_to_linear(lightness - chroma * (sector - 3.0).min(9.0 - sector).clamp(-1.0, 1.0))
        });
        Self::linear(r, g, b)
    }

    /// The same colour with another opacity.
    #[must_use]
    pub const fn with_alpha(self, a: f32) -> Self {
        Self { a, ..self }
    }

    /// Red, green, blue and alpha.
    pub const fn to_array(self) -> [f32; 4] {
        [self.r, self.g, self.b, self.a]
    }
}

impl From<[f32; 4]> for Color {
    fn from([r, g, b, a]: [f32; 4]) -> Self {
        Self { r, g, b, a }
    }
}

impl From<[f32; 3]> for Color {
    fn from([r, g, b]: [f32; 3]) -> Self {
        Self::linear(r, g, b)
    }
}

fn srgb_to_linear(value: f32) -> f32 {
    if value <= 0.04045 { value / 12.92 } else { libm::powf((value + 0.055) / 1.055, 2.4) }
}
