use std::{fmt, sync::Arc};

use crate::Asset;

/// The contents of an [`Image`], in rows from the top.
#[derive(Clone, PartialEq)]
pub enum Pixels {
    /// Four bytes a pixel, with straight alpha. The use decides the encoding: sRGB for base
    /// colour, emission and skies, and linear for everything else.
    Rgba8(Vec<u8>),
    /// Four floats a pixel, in linear light.
    Rgba32F(Vec<f32>),
    /// None on the CPU: a [`Camera`](super::Camera) draws them.
    Rendered,
}

/// A form in which GPUs read RGBA texels, in blocks of 4 by 4 that take 16 bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum BlockFormat {
    /// Of desktop GPUs.
    Bc7,
    /// Of newer mobile ones.
    Astc,
    /// Of older mobile ones.
    Etc2,
}

/// Gives an [`Image`] in the block-compressed form that a GPU asks for, as a KTX2 file can.
pub trait BlockSource: Send + Sync {
    /// The blocks of each mipmap level, from the largest, in rows from the top. `None` has the pixels used instead.
    fn levels(&self, format: BlockFormat) -> Option<Vec<Vec<u8>>>;
}

/// A picture for a texture, a sprite atlas or a sky.
#[derive(Clone)]
pub struct Image {
    width: u32,
    height: u32,
    pixels: Pixels,
    blocks: Option<Arc<dyn BlockSource>>,
}

impl PartialEq for Image {
    fn eq(&self, other: &Self) -> bool {
        (self.width, self.height, &self.pixels) == (other.width, other.height, &other.pixels)
    }
}

impl Asset for Image {
    const KIND: &str = "image";

    fn same_as(&self, other: &Self) -> bool {
        self == other
    }
}

/// Why an [`Image`] cannot be made.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages explain the fields")]
pub enum ImageError {
    #[error("an image of {width} by {height} has no pixels")]
    Empty { width: u32, height: u32 },
    #[error("{len} values are not 4 for each pixel of an image of {width} by {height}")]
    WrongLength { width: u32, height: u32, len: usize },
}

impl Image {
    /// An image of at least one pixel.
    pub fn new(width: u32, height: u32, pixels: Pixels) -> Result<Self, ImageError> {
        let len = match &pixels {
            Pixels::Rgba8(values) => Some(values.len()),
            Pixels::Rgba32F(values) => Some(values.len()),
            Pixels::Rendered => None,
        };
        let expected = u128::from(width) * u128::from(height) * 4;
        match len {
            _ if expected == 0 => Err(ImageError::Empty { width, height }),
            Some(len) if len as u128 != expected => {
                Err(ImageError::WrongLength { width, height, len })
            }
            _ => Ok(Self { width, height, pixels, blocks: None }),
        }
    }

    /// Offers GPUs the same picture in a quarter of the memory.
    #[must_use]
    pub fn with_blocks(self, source: impl BlockSource + 'static) -> Self {
        Self { blocks: Some(Arc::new(source)), ..self }
    }

    /// What [`Image::with_blocks`] was given.
    pub fn blocks(&self) -> Option<&dyn BlockSource> {
        self.blocks.as_deref()
    }

    /// The width in pixels.
    pub fn width(&self) -> u32 {
        self.width
    }

    /// The height in pixels.
    pub fn height(&self) -> u32 {
        self.height
    }

    /// The contents.
    pub fn pixels(&self) -> &Pixels {
        &self.pixels
    }
}

impl fmt::Debug for Image {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Image({} by {}, {:?})", self.width, self.height, self.pixels)
    }
}

impl fmt::Debug for Pixels {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Rgba8(_) => "Rgba8",
            Self::Rgba32F(_) => "Rgba32F",
            Self::Rendered => "Rendered",
        })
    }
}
