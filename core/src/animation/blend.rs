//! Samples the playbacks of one rig and combines them, sixteen nodes of one property at a time.

use super::{
    Clip,
    group::Group,
    interpolate::{mix, select},
};
use crate::math::lanes::{LANES, Real, Row, load_rows, store_rows};

/// A playback as it stands at one moment.
#[derive(Clone, Copy)]
pub(super) struct Layer<'a> {
    pub clip: &'a Clip,
    pub time: f32,
    /// Above 0, or `None` for a playback that writes directly.
    pub weight: Option<f32>,
}

/// Which group of each clip to blend.
#[derive(Clone, Copy)]
pub(super) enum Part {
    Transform { block: usize, property: usize },
    Morph { node: u32, block: usize },
}

impl<'a> Layer<'a> {
    #[inline(always)]
    fn group(&self, part: Part) -> Option<&'a Group> {
        match part {
            Part::Transform { block, property } => self.clip.group(block, property),
            Part::Morph { node, block } => self.clip.morph_group(node, block),
        }
    }
}

/// What the layers drive in one part.
pub(super) struct Blend<'a> {
    layers: &'a [Layer<'a>],
    part: Part,
    /// The lanes that some layer drives.
    pub lanes: u16,
    /// The lanes that a weighted layer drives.
    weighted: u16,
    /// The sum of the weights in each lane.
    total: Row,
}

impl<'a> Blend<'a> {
    #[inline(always)]
    pub fn new(layers: &'a [Layer<'a>], part: Part) -> Self {
        let mut blend = Blend { layers, part, lanes: 0, weighted: 0, total: Row::default() };
        for layer in layers {
            let Some(group) = layer.group(part) else { continue };
            blend.lanes |= group.lanes;
            if let Some(weight) = layer.weight {
                blend.weighted |= group.lanes;
                for lane in 0..LANES {
                    blend.total.0[lane] += weight * group.present.0[lane];
                }
            }
        }
        blend
    }

    /// Whether the result depends on the values that [`Blend::run`] is given.
    #[inline(always)]
    pub fn needs_rest(&self) -> bool {
        self.weighted != 0 && self.total.0.iter().fold(false, |any, &w| any | (0.0 < w) & (w < 1.0))
    }

    /// Replaces `values`, the rest values, with the result in those of `lanes` that are driven.
    /// `N` is the property's width; 4 means a rotation.
    #[inline(always)]
    pub fn run<F: Real, const N: usize>(&self, like: F, lanes: u16, values: &mut [Row; N]) {
        if lanes & self.weighted != 0 {
            self.weighted_layers(like, lanes & self.weighted, values);
        }
        // The latest direct layer wins, where no weighted one overrides it.
        let mut open = lanes & self.lanes & !self.weighted;
        let mut taken = self.total;
        for layer in self.layers.iter().rev().filter(|layer| layer.weight.is_none()) {
            let Some(group) = layer.group(self.part).filter(|g| g.lanes & open != 0) else {
                continue;
            };
            let segment = group.segment(layer.time);
            for first in vectors::<F>(open & group.lanes) {
                let (present, was_taken) =
                    (like.load(&group.present, first), like.load(&taken, first));
                let wins = like.splat(0.0).if_less(was_taken, like.splat(0.0), present);
                let value =
                    select(wins, segment.sample(like, first), load_rows(like, values, first));
                store_rows::<F, N>(value, values, first);
                (was_taken + present).store(&mut taken, first);
            }
            open &= !group.lanes;
        }
    }

    /// Folds the layers in one by one, each by its share of the weight so far.
    #[inline(always)]
    fn weighted_layers<F: Real, const N: usize>(&self, like: F, lanes: u16, values: &mut [Row; N]) {
        let (zero, one) = (like.splat(0.0), like.splat(1.0));
        // The weight of what `values` holds: at first, what is left for the rest value.
        let mut held = Row::default();
        for first in vectors::<F>(lanes) {
            let total = like.load(&self.total, first);
            total.if_less(one, one - total, zero).store(&mut held, first);
        }
        let mut nothing_held = !self.needs_rest();

        for layer in self.layers {
            let (Some(weight), Some(group)) = (layer.weight, layer.group(self.part)) else {
                continue;
            };
            let segment = group.segment(layer.time);
            for first in vectors::<F>(lanes & group.lanes) {
                let weight = like.splat(weight) * like.load(&group.present, first);
                let (before, old) = (like.load(&held, first), load_rows(like, values, first));
                let mut value: [F; N] = segment.sample(like, first);
                if !nothing_held {
                    value = select(before, mix(old, value, weight / (before + weight)), value);
                }
                store_rows(select(weight, value, old), values, first);
                (before + weight).store(&mut held, first);
            }
            nothing_held = false;
        }
    }
}

/// The first lane of each vector that has one of `lanes`.
#[inline(always)]
fn vectors<F: Real>(lanes: u16) -> impl Iterator<Item = usize> {
    let mut left = u32::from(lanes);
    std::iter::from_fn(move || {
        let first =
            (left != 0).then(|| left.trailing_zeros() as usize % LANES / F::WIDTH * F::WIDTH)?;
        left &= !0 << (first + F::WIDTH);
        Some(first)
    })
}
