//! The labels that are one quad.

use tierra_core::{Assets, Color, glam::Vec4};

use super::quad::{Label, Paint, Quad};
use crate::{Anchor, Bar, Billboard, packing::region_words};

impl Label for Bar {
    type Source = ();

    fn anchor(&self) -> &Anchor {
        &self.anchor
    }

    fn level(&self) -> f32 {
        self.fill
    }

    #[inline]
    fn looks_like(&self, other: &Self) -> bool {
        let vectors = |it: &Self| {
            [it.color.to_array(), it.background.to_array(), [it.size.x, it.size.y, it.border, 0.0]]
                .map(Vec4::from)
        };
        vectors(self) == vectors(other) && self.anchor == other.anchor
    }

    fn quads(&self, (): &(), out: &mut Vec<Quad>) -> Option<Paint> {
        let Self { size, color, background, border, anchor, .. } = self;
        out.push(Quad::new(anchor, [*color, *background]).placed(
            anchor,
            -anchor.pivot * size,
            *size,
            [border.max(0.0).to_bits(), 0],
        ));
        Some(None)
    }
}

impl Label for Billboard {
    type Source = Assets;

    fn anchor(&self) -> &Anchor {
        &self.anchor
    }

    fn level(&self) -> f32 {
        self.tint.a
    }

    fn looks_like(&self, other: &Self) -> bool {
        Self { tint: self.tint.with_alpha(other.tint.a), ..*self } == *other
    }

    fn quads(&self, assets: &Assets, out: &mut Vec<Quad>) -> Option<Paint> {
        let (Some(sprite), anchor) = (assets.get(self.sprite), &self.anchor) else {
            return Some(None);
        };
        let base = assets.get(sprite.material).map_or(Color::WHITE, |material| material.base_color);
        let color = Vec4::from(base.to_array()) * Vec4::from(self.tint.with_alpha(1.0).to_array());
        let (quad, size) =
            (Quad::new(anchor, [color.to_array().into(); 2]), sprite.size * self.scale);
        out.push(quad.placed(anchor, -anchor.pivot * size, size, region_words(sprite.region)));
        Some(Some(sprite.material))
    }
}
