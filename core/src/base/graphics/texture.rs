use glam::Vec2;
use serde::{Deserialize, Serialize};

use super::Image;
use crate::Handle;

/// An image, and how a material lays it on a mesh.
///
/// Coordinates are scaled, then rotated, then offset, as in `KHR_texture_transform`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Texture {
    /// The picture.
    pub image: Handle<Image>,
    /// Filtering and wrapping.
    pub sampler: Sampler,
    /// Which of the mesh's coordinates to use.
    pub uv_set: UvSet,
    /// Added to the coordinates.
    pub offset: Vec2,
    /// Radians that the coordinates turn counter-clockwise, which turns the picture clockwise.
    pub rotation: f32,
    /// Multiplies the coordinates.
    pub scale: Vec2,
}

impl Texture {
    /// `image`, repeated and smoothly filtered, on the first UV set.
    pub fn new(image: Handle<Image>) -> Self {
        let (sampler, uv_set) = (Sampler::default(), UvSet::First);
        Self { image, sampler, uv_set, offset: Vec2::ZERO, rotation: 0.0, scale: Vec2::ONE }
    }
}

/// One of a mesh's two sets of texture coordinates.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum UvSet {
    /// glTF's `TEXCOORD_0`.
    First,
    /// glTF's `TEXCOORD_1`.
    Second,
}

/// How a texture is filtered and wrapped. The default is trilinear and repeats.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Sampler {
    /// Used when a texel covers more than a pixel.
    pub magnify: Filter,
    /// Used when a texel covers less than a pixel.
    pub minify: Filter,
    /// Used between mipmap levels. `None` reads only the full-size image.
    pub mipmaps: Option<Filter>,
    /// Beyond the left and right edges.
    pub wrap_u: Wrap,
    /// Beyond the top and bottom edges.
    pub wrap_v: Wrap,
}

impl Default for Sampler {
    fn default() -> Self {
        let (filter, wrap) = (Filter::Linear, Wrap::Repeat);
        Self { magnify: filter, minify: filter, mipmaps: Some(filter), wrap_u: wrap, wrap_v: wrap }
    }
}

/// How neighbouring texels are combined.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Filter {
    /// Take the nearest, as pixel art wants.
    Nearest,
    /// Interpolate.
    Linear,
}

/// What lies beyond a texture's edge.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Wrap {
    /// The image again.
    Repeat,
    /// The image again, flipped each time.
    Mirror,
    /// The texels of the edge.
    Clamp,
}
