//! Panoramas blurred for each roughness, after Karis, "Real Shading in Unreal Engine 4" (2013).
//!
//! The gradient is one column whose channels are the weights of its three colours. Blurring is
//! linear, so the shader applies the colours afterwards and changing them costs nothing.

use std::f32::consts::{PI, TAU};

use tierra_core::{
    Assets, Color, Environment, Handle, Image, Pixels, Sky, World,
    glam::{Mat3, Vec3, Vec3A, Vec4},
    jobs::Pool,
};
use wgpu::TextureFormat;

use super::{
    mipmaps::{Bytes, Encoding, Halves, Level},
    textures::{Reading, Textures, to_halves, upload},
};
use crate::{
    context::{Context, texture_bytes},
    map::HashMap,
};

/// The size at which a panorama is summed over.
const SOURCE_SIZE: [u32; 2] = [64, 32];
const BLURRED_SIZE: [u32; 2] = [128, 64];
const BLURRED_LEVELS: u32 = 4;
const GRADIENT_ROWS: u32 = 256;

#[derive(Clone, PartialEq)]
pub(crate) struct SkyTextures {
    pub sharp: wgpu::TextureView,
    pub blurred: wgpu::TextureView,
}

#[derive(Default)]
pub(crate) struct Skies {
    /// With the image's revision. `None` is the gradient.
    entries: HashMap<Option<Handle<Image>>, (Option<u64>, SkyTextures)>,
}

impl Skies {
    pub fn follow(&mut self, assets: &Assets) {
        self.entries
            .retain(|image, (revision, _)| image.and_then(|i| assets.revision(i)) == *revision);
    }

    /// The sky's textures, and the matrix that takes their texels to light. An image that is not
    /// loaded, or has no pixels on the CPU, gives a black sky.
    pub fn get(
        &mut self,
        context: &Context,
        world: &World,
        textures: &mut Textures,
        environment: &Environment,
    ) -> (SkyTextures, Mat3) {
        let (assets, pool) = (world.assets(), world.pool());
        let has_pixels = |image: &Image| !matches!(image.pixels(), Pixels::Rendered);
        let (handle, colors) = match environment.sky {
            Sky::Gradient { zenith, horizon, ground } => {
                (None, Mat3::from_cols(rgb(zenith), rgb(horizon), rgb(ground)))
            }
            Sky::Image(image) if assets.get(image).is_some_and(has_pixels) => {
                (Some(image), Mat3::IDENTITY)
            }
            _ => (None, Mat3::ZERO),
        };
        let (_, sky) = self.entries.entry(handle).or_insert_with(|| {
            let image = handle.and_then(|handle| assets.get(handle));
            let sharp =
                handle.and_then(|handle| textures.get(context, world, handle, Reading::Color));
            let sharp =
                sharp.unwrap_or_else(|| upload(context, TextureFormat::Rgba16Float, &[gradient()]));
            let (source, width) =
                (summed_source(image, pool), image.map_or(1, |_| BLURRED_SIZE[0]));
            let levels: Vec<_> =
                (0..BLURRED_LEVELS).map(|level| blur(&source, width, level, pool)).collect();
            let blurred = upload(context, TextureFormat::Rgba16Float, &levels);
            (handle.and_then(|handle| assets.revision(handle)), SkyTextures { sharp, blurred })
        });
        (sky.clone(), colors * environment.sky_intensity)
    }

    /// Shares what `other` has and this lacks.
    pub fn absorb(&mut self, other: &Skies) {
        other
            .entries
            .iter()
            .for_each(|(&key, entry)| _ = self.entries.entry(key).or_insert_with(|| entry.clone()));
    }

    pub fn gpu_bytes(&self) -> u64 {
        self.entries.values().map(|(_, sky)| texture_bytes(&sky.blurred)).sum()
    }
}

fn rgb(color: Color) -> Vec3 {
    Vec3::new(color.r, color.g, color.b)
}

/// The direction of a texel's centre. `panorama_uv` in `view.wgsl` is its inverse.
fn direction(index: usize, [width, height]: [u32; 2]) -> Vec3A {
    let (x, y) = (index % width as usize, index / width as usize);
    let (ring, up) = ((y as f32 + 0.5) / height as f32 * PI).sin_cos();
    let (right, ahead) = (((x as f32 + 0.5) / width as f32 - 0.5) * TAU).sin_cos();
    Vec3A::new(ring * right, up, -ring * ahead)
}

fn gradient() -> Level<'static, [u16; 4]> {
    let size = [1, GRADIENT_ROWS];
    let weights = |row| {
        let height = direction(row, size).y;
        let zenith = 1.0 - (1.0 - height.max(0.0)).powi(3);
        let ground = 1.0 - (1.0 + height.min(0.0)).powi(8);
        Halves.encode(Vec4::new(zenith, 1.0 - zenith - ground, ground, 1.0))
    };
    Level { size, texels: (0..GRADIENT_ROWS as usize).map(weights).collect() }
}

/// Directions all around, each with its light times its solid angle, and that angle in `w`.
fn summed_source(image: Option<&Image>, pool: &Pool) -> Vec<(Vec3A, Vec4)> {
    fn shrink<E: Encoding>(level: Level<'_, E::Texel>, encoding: &E, pool: &Pool) -> Vec<Vec4> {
        let small = level.resized(SOURCE_SIZE, encoding, pool);
        small.texels.iter().map(|&texel| encoding.decode(texel)).collect()
    }
    let lights = match image.map(|image| ([image.width(), image.height()], image.pixels())) {
        Some((size, Pixels::Rgba32F(floats))) => shrink(to_halves(size, floats), &Halves, pool),
        Some((size, Pixels::Rgba8(bytes))) => {
            shrink(Level { size, texels: bytes.as_chunks().0.into() }, &Bytes::new(true), pool)
        }
        _ => shrink(gradient(), &Halves, pool),
    };
    let weigh = |(index, light): (usize, Vec4)| {
        let towards = direction(index, SOURCE_SIZE);
        (towards, light.with_w(1.0) * (1.0 - towards.y * towards.y).sqrt())
    };
    lights.into_iter().enumerate().map(weigh).collect()
}

/// The source as a GGX surface reflects it head on. At roughness 1 that is a plain cosine lobe.
fn blur(source: &[(Vec3A, Vec4)], width: u32, level: u32, pool: &Pool) -> Level<'static, [u16; 4]> {
    let size = [(width >> level).max(1), BLURRED_SIZE[1] >> level];
    let alpha_squared = ((level + 1) as f32 / BLURRED_LEVELS as f32).powi(4);
    let mut texels = vec![[0; 4]; (size[0] * size[1]) as usize];
    pool.for_each(texels.iter_mut().enumerate(), |(index, texel)| {
        let normal = direction(index, size);
        let mut sum = Vec4::ZERO;
        for &(towards, light) in source {
            let facing = normal.dot(towards);
            if facing > 0.0 {
                let spread = 0.5 * (1.0 + facing) * (alpha_squared - 1.0) + 1.0;
                sum += light * (facing / (spread * spread));
            }
        }
        *texel = Halves.encode(sum / sum.w);
    });
    Level { size, texels: texels.into() }
}
