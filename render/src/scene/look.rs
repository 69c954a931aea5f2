//! The block that describes one instance of a piece to the shaders. Its own matrices and morph weights, if
//! it has any, follow it. For a shader of the game's, the block before it has its values.
//!
//! | Row | Holds |
//! | --- | --- |
//! | 0 | Its bounds. Those of a posed piece are centred on the root, so in place of a centre they say where its record and rest pose are, and count its clips, own nodes and weights |
//! | 1 | Its tint as four half floats, its layers, and how far back its entity's matrix is, beside a bit for its shadow |
//! | 2 | Its [gauge](crate::sight::Sight::measure), or a sprite's atlas region and size |

use tierra_core::{Graphic, Layers, Sprite, glam::Affine3A};

use crate::{
    bounds::Sphere,
    packing::{color_words, region_words},
    store::{Block, Row},
};

/// What an instance takes from its graphic, besides its shape.
#[derive(Clone, Copy)]
pub(super) struct Paint {
    tint: [u32; 2],
    pub layers: Layers,
    casts_shadow: bool,
}

impl Paint {
    pub fn of(&Graphic { tint, layers, casts_shadow, .. }: &Graphic) -> Self {
        Self { tint: color_words(tint), layers, casts_shadow }
    }
}

pub(super) struct Look {
    pub paint: Paint,
    pub sprite: Option<Sprite>,
    /// Both are relative to the entity.
    pub bounds: Sphere,
    pub gauge: Sphere,
    pub pose: Option<PoseCounts>,
}

/// What is kept of a look: an instance of a piece.
#[derive(Clone, Copy)]
pub(super) struct Seat {
    pub piece: u32,
    /// Where in the page's area its look is.
    pub block: u32,
    pub has_values: bool,
    pub paint: Paint,
    pub bounds: Sphere,
    pub gauge: Sphere,
}

#[derive(Clone, Copy)]
pub(super) struct PoseCounts {
    pub rest: u32,
    pub clips: usize,
    pub own_nodes: usize,
    pub weights: usize,
}

impl Look {
    /// `record` is the block of the page at which the rig's starts, and `back` the distance to the matrix.
    pub fn block(&self, record: u32, back: u32) -> Block {
        let row = |sphere: Sphere| -> Row { bytemuck::cast(sphere.center.extend(sphere.radius)) };
        let mut bounds = row(self.bounds);
        if let Some(PoseCounts { rest, clips, own_nodes, weights }) = self.pose {
            bounds = [record, rest, (clips | own_nodes << 8 | weights << 20) as u32, bounds[3]];
        }
        let Paint { tint, layers, casts_shadow } = self.paint;
        let paint = [tint[0], tint[1], layers.0, back << 1 | u32::from(casts_shadow)];
        [bounds, paint, self.sprite.as_ref().map_or(row(self.gauge), sprite_row)]
    }
}

fn sprite_row(&Sprite { region, size, .. }: &Sprite) -> Row {
    let [start, end] = region_words(region);
    [start, end, size.x.to_bits(), size.y.to_bits()]
}

/// Stretches a centred unit square over `sprite`, without mirroring it.
pub(super) fn sprite_matrix(sprite: &Sprite) -> Affine3A {
    let scale = sprite.size.extend(sprite.size.element_product().signum());
    Affine3A::from_translation(sprite.bounds().center()) * Affine3A::from_scale(scale)
}
