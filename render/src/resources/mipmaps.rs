//! Shrinks images by averaging their light, not their encoded values.

use std::borrow::Cow;

use half::f16;
use tierra_core::{Color, glam::Vec4, jobs::Pool};

/// How the texels of an image stand for linear values.
pub(super) trait Encoding: Sync {
    type Texel: bytemuck::Pod + Send + Sync;

    fn decode(&self, texel: Self::Texel) -> Vec4;
    fn encode(&self, value: Vec4) -> Self::Texel;
}

/// Bytes, whose colours are sRGB or linear. Alpha is always linear.
pub(super) struct Bytes {
    values: [f32; 256],
    /// The nearest byte for each of evenly spaced values.
    bytes: Vec<u8>,
}

impl Bytes {
    /// Finer than the gap between the two darkest sRGB values.
    const STEPS: f32 = 8191.0;

    pub fn new(srgb: bool) -> Self {
        let values: [f32; 256] = std::array::from_fn(|byte| match srgb {
            true => Color::srgb8(byte as u8, 0, 0).r,
            false => byte as f32 / 255.0,
        });
        let midpoints: Vec<_> = values.windows(2).map(|pair| pair[0].midpoint(pair[1])).collect();
        let nearest =
            |step| midpoints.partition_point(|&mid| mid < step as f32 / Self::STEPS) as u8;
        Self { values, bytes: (0..=Self::STEPS as u32).map(nearest).collect() }
    }
}

impl Encoding for Bytes {
    type Texel = [u8; 4];

    #[inline]
    fn decode(&self, [r, g, b, a]: [u8; 4]) -> Vec4 {
        let value = |byte: u8| self.values[usize::from(byte)];
        Vec4::new(value(r), value(g), value(b), f32::from(a) / 255.0)
    }

    #[inline]
    fn encode(&self, value: Vec4) -> [u8; 4] {
        let byte = |value: f32| self.bytes[(value * Self::STEPS + 0.5) as usize];
        [byte(value.x), byte(value.y), byte(value.z), (value.w * 255.0 + 0.5) as u8]
    }
}

/// Half floats, which unlike full ones can be filtered on every GPU.
pub(super) struct Halves;

impl Encoding for Halves {
    type Texel = [u16; 4];

    fn decode(&self, texel: [u16; 4]) -> Vec4 {
        texel.map(|bits| f16::from_bits(bits).to_f32()).into()
    }

    fn encode(&self, value: Vec4) -> [u16; 4] {
        // One infinity or NaN, as a photograph of the sun can have, would spread to every level.
        let bounded = |v: f32| if v > 0.0 { v.min(f16::MAX.to_f32()) } else { 0.0 };
        value.to_array().map(|value| f16::from_f32(bounded(value)).to_bits())
    }
}

#[derive(Clone)]
pub(super) struct Level<'a, T: Clone> {
    pub size: [u32; 2],
    pub texels: Cow<'a, [T]>,
}

impl<T: bytemuck::Pod + Send + Sync> Level<'_, T> {
    /// This level and each smaller one, down to a single texel.
    pub fn chain(
        self,
        encoding: &impl Encoding<Texel = T>,
        pool: &Pool,
    ) -> impl Iterator<Item = Self> {
        std::iter::successors(Some(self), move |level| {
            let half = level.size.map(|side| (side / 2).max(1));
            (half != level.size).then(|| level.resized(half, encoding, pool))
        })
    }

    /// Each new texel is the mean of the old ones that it overlaps.
    pub fn resized(
        &self,
        size: [u32; 2],
        encoding: &impl Encoding<Texel = T>,
        pool: &Pool,
    ) -> Level<'static, T> {
        let ([width, height], [old_width, old_height]) = (size, self.size);
        let span = |index: usize, new: u32, old: u32| {
            let (new, old) = (new as usize, old as usize);
            index * old / new..((index + 1) * old).div_ceil(new)
        };
        let columns: Vec<_> = (0..width as usize).map(|x| span(x, width, old_width)).collect();
        let mut texels = vec![T::zeroed(); width as usize * height as usize];
        pool.for_each(texels.chunks_mut(width as usize).enumerate(), |(y, row)| {
            let rows = span(y, height, old_height);
            for (texel, columns) in row.iter_mut().zip(&columns) {
                let mut sum = Vec4::ZERO;
                for old_y in rows.clone() {
                    for &old in &self.texels[old_y * old_width as usize..][columns.clone()] {
                        sum += encoding.decode(old);
                    }
                }
                *texel = encoding.encode(sum / (rows.len() * columns.len()) as f32);
            }
        });
        Level { size, texels: texels.into() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn black_and_white_average_to_half_the_light() {
        let level = Level { size: [2, 1], texels: vec![[0; 4], [255; 4]].into() };
        let smallest =
            |srgb| level.clone().chain(&Bytes::new(srgb), &Pool::new(1)).last().unwrap().texels[0];
        assert_eq!(smallest(true), [188, 188, 188, 128]);
        assert_eq!(smallest(false), [128; 4]);
    }

    #[test]
    fn a_flat_colour_survives_every_level_of_an_odd_size() {
        let (encoding, pool) = (Bytes::new(true), Pool::new(1));
        for byte in 0..=255 {
            let level = Level { size: [7, 3], texels: vec![[byte; 4]; 21].into() };
            let levels: Vec<_> = level.chain(&encoding, &pool).collect();
            assert_eq!(levels.iter().map(|l| l.size).collect::<Vec<_>>(), [[7, 3], [3, 1], [1, 1]]);
            assert_eq!(levels[2].texels[0], [byte; 4]);
        }
    }
}
