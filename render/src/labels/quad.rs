//! The rectangles that labels are made of, as `label.wgsl` reads them.

use bytemuck::{Pod, Zeroable};
use tierra_core::{Color, Component, Handle, Material, glam::Vec2};

use crate::{Anchor, AnchorSpace, packing::color_words};

/// The bits of [`Quad::word`] that hold the row of its spot.
pub(super) const SPOT_BITS: u32 = 24;

/// One of all zeros draws nothing.
#[derive(Clone, Copy, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Quad {
    /// The bits of its left, top, right and bottom, with Y up.
    sides: [u32; 4],
    colors: [[u32; 2]; 2],
    /// What its kind needs besides.
    paint: [u32; 2],
    layers: u32,
    /// Its spot, its space, whether it is on top, and its order.
    word: u32,
}

impl Quad {
    /// One in these colours, with no size yet.
    pub fn new(anchor: &Anchor, colors: [Color; 2]) -> Self {
        let space = match anchor.space {
            AnchorSpace::World => 0,
            AnchorSpace::Pinned => 1,
            AnchorSpace::Screen(_) => 2,
            AnchorSpace::Flat => 3,
        };
        let word = (space | u32::from(anchor.on_top) << 2 | u32::from(anchor.order.min(31)) << 3)
            << SPOT_BITS;
        Self { colors: colors.map(color_words), layers: anchor.layers.0, word, ..Self::default() }
    }

    /// With this top left corner and size, both counted to the right and down from the anchor.
    #[inline]
    pub fn placed(self, anchor: &Anchor, mut corner: Vec2, size: Vec2, paint: [u32; 2]) -> Self {
        if let AnchorSpace::Screen(_) = anchor.space {
            corner += anchor.offset.truncate();
        }
        let sides = [corner.x, -corner.y, corner.x + size.x, -corner.y - size.y];
        Self { sides: sides.map(f32::to_bits), paint, ..self }
    }

    /// With its spot so many rows further on.
    #[inline]
    pub fn shifted(self, rows: u32) -> Self {
        Self { word: self.word + rows, ..self }
    }
}

/// What quads are drawn with: a billboard's material, or nothing.
pub(super) type Paint = Option<Handle<Material>>;

/// A component that is drawn as quads.
pub(super) trait Label: Component {
    /// What it looks up its shape in.
    type Source: Sync + ?Sized;

    fn anchor(&self) -> &Anchor;

    /// The one number that may change without changing its quads: a bar's fill, or else the opacity.
    fn level(&self) -> f32;

    /// Whether its quads are surely those of `other`.
    fn looks_like(&self, other: &Self) -> bool;

    /// Adds its quads to `out`. `None` if the source lacks something.
    fn quads(&self, source: &Self::Source, out: &mut Vec<Quad>) -> Option<Paint>;
}
