//! Samples the playbacks of one rig and combines them, sixteen nodes of one property at a time.

use smallvec::SmallVec;

use super::{
    Clip, Running, Share,
    combine::FULL,
    group::{Group, Part},
    kernels::Kernels,
    value::Sample,
};
use crate::{
    id::bits,
    math::lanes::{LANES, Row},
};

pub(crate) type Layers<'a> = SmallVec<[Layer<'a>; 4]>;

/// One clip of a playback as it stands at one moment.
#[derive(Clone, Copy)]
pub(crate) struct Layer<'a> {
    pub running: &'a Running,
    pub clip: &'a Clip,
    pub time: f32,
    /// `None` for a playback that writes directly.
    pub weight: Option<f32>,
    /// Its place among the playback's clips, and that of its rows in the pose found at the start.
    pub index: u32,
    pub first_row: u32,
    /// The times at which a lap starts and ends, and how many laps to build on.
    pub(super) ends: [f32; 2],
    pub(super) laps: i64,
    pub(super) blend_in: f32,
    /// Whether it drives all of its clip's lanes with just their samples.
    is_plain: bool,
}

impl<'a> Layer<'a> {
    #[inline(always)]
    pub(super) fn plain(
        running: &'a Running,
        clip: &'a Clip,
        time: f32,
        weight: Option<f32>,
    ) -> Self {
        let (index, first_row, ends, laps, blend_in) = (0, 0, [0.0; 2], 0, 1.0);
        Layer {
            running,
            clip,
            time,
            weight,
            index,
            first_row,
            ends,
            laps,
            blend_in,
            is_plain: true,
        }
    }

    pub(super) fn with_extras(self) -> Self {
        let is_cut =
            self.running.extras.as_ref().is_some_and(|e| e.mask.is_some() || e.motion.is_some());
        Layer { is_plain: !is_cut && self.laps == 0 && self.blend_in == 1.0, ..self }
    }

    /// The group for `part`, and those of its lanes that this layer drives.
    #[inline(always)]
    pub fn group(&self, part: Part) -> Option<(&'a Group, u16)> {
        let group = self.clip.group(part)?;
        Some((group, if self.is_plain { group.lanes } else { group.lanes & self.allowed(part) }))
    }

    fn allowed(&self, part: Part) -> u16 {
        let Some(extras) = &self.running.extras else { return u16::MAX };
        match (part, &extras.mask) {
            (Part::Morph { node, .. }, mask) => {
                u16::MAX * u16::from(mask.as_ref().is_none_or(|m| m.contains(node)))
            }
            (Part::Transform { block, property }, mask) => {
                let moves_root =
                    extras.motion.is_some_and(|e| e.motion.node == 0 && e.takes(property));
                mask.as_ref().map_or(u16::MAX, |mask| mask.block(block))
                    & !u16::from(block == 0 && moves_root)
            }
        }
    }

    /// A value of this layer from a track's samples and the value found at the start.
    pub fn value(
        &self,
        mut value: Sample,
        sample: impl Fn(f32) -> Sample,
        found: Option<Sample>,
    ) -> Sample {
        if self.laps != 0 {
            value = value.after_laps(self.ends.map(sample), self.laps);
        }
        match found {
            Some(found) if self.blend_in < 1.0 && !self.running.additive => {
                found.mix(&value, self.blend_in)
            }
            _ => value,
        }
    }

    pub fn share(&self, value: Sample) -> Share {
        let (additive, layer) = (self.running.additive, self.running.layer);
        Share {
            value,
            weight: if additive { Some(self.strength()) } else { self.weight },
            additive,
            layer,
        }
    }

    /// How much of an additive layer applies.
    #[inline(always)]
    pub fn strength(&self) -> f32 {
        self.weight.unwrap_or(1.0) * self.blend_in
    }

    #[inline(always)]
    fn is_even_among(&self, layers: &[Layer<'_>]) -> bool {
        self.running.layer == 0
            && !self.running.additive
            && (self.weight.is_some() || layers.len() == 1)
    }

    #[inline(always)]
    fn sample<const N: usize>(
        &self,
        kernels: Kernels,
        part: Part,
        group: &Group,
        lanes: u16,
        out: &mut [Row; N],
    ) {
        kernels.sample(lanes, &group.segment(self.time), out);
        if !self.is_plain {
            self.adjust(part, group, lanes, out);
        }
    }

    /// Applies laps, root motion and blend-in, lane by lane: few lanes have any for long.
    #[inline(never)]
    fn adjust<const N: usize>(&self, part: Part, group: &Group, lanes: u16, rows: &mut [Row; N]) {
        let (kind, extras) = (part.kind(), self.running.extras.as_deref());
        let motion = extras.and_then(|extras| extras.motion.as_ref());
        let moving = match (part, motion) {
            (Part::Transform { block, property }, Some(taken)) if taken.takes(property) => {
                let node = taken.motion.node as usize;
                u16::from(node / LANES == block) << (node % LANES)
            }
            _ => 0,
        };
        let adjusted = if self.laps != 0 || self.blend_in < 1.0 { lanes } else { lanes & moving };
        let start = (self.first_row as usize + group.first_row) * LANES;
        let found = extras.and_then(|extras| extras.found.as_ref()?.get(start..start + N * LANES));
        for lane in bits(adjusted.into()) {
            let raw = |time| Sample::new(kind, &group.segment(time).sample::<f32, N>(0.0, lane));
            let staying = |value| match motion.filter(|_| moving >> lane & 1 == 1) {
                Some(motion) => motion.remainder(&value, &raw(self.ends[0])),
                None => value,
            };
            let gather = |float: &dyn Fn(usize) -> f32| {
                Sample::new(kind, &std::array::from_fn::<_, N, _>(float))
            };
            let found = found.map(|found| gather(&|i| found[i * LANES + lane]));
            let value =
                self.value(staying(gather(&|i| rows[i].0[lane])), |time| staying(raw(time)), found);
            rows.iter_mut().zip(value.floats).for_each(|(row, float)| row.0[lane] = float);
        }
    }
}

/// Whether `layers` are just their clips' samples, with weights that leave the rest values none.
#[inline(always)]
pub(super) fn are_plain(layers: &[Layer<'_>]) -> bool {
    let is_plain = |layer: &Layer<'_>| layer.is_plain && layer.is_even_among(layers);
    layers.iter().all(is_plain)
        && layers.iter().fold(0.0, |sum, layer| sum + layer.weight.unwrap_or(1.0)) >= FULL
}

/// What some layers, in the order of their playbacks, drive in one part.
pub(crate) struct Blend<'a> {
    layers: &'a [Layer<'a>],
    part: Part,
    /// The lanes that some layer drives.
    pub lanes: u16,
    /// Every layer is of the first stage, drives all of `lanes`, and has a weight or is alone.
    is_even: bool,
    total: f32,
}

impl<'a> Blend<'a> {
    #[inline(always)]
    pub fn new(layers: &'a [Layer<'a>], part: Part) -> Self {
        let (mut lanes, mut common, mut total, mut is_even) = (0, u16::MAX, 0.0, true);
        for layer in layers {
            let own = layer.group(part).map_or(0, |(_, lanes)| lanes);
            (lanes, common) = (lanes | own, common & own);
            total += layer.weight.unwrap_or(1.0);
            is_even &= layer.is_even_among(layers);
        }
        Blend { layers, part, lanes, is_even: is_even && lanes == common, total }
    }

    /// Whether the result may depend on the values that [`Blend::run`] is given.
    #[inline(always)]
    pub fn needs_rest(&self) -> bool {
        !self.is_even || self.total < FULL
    }

    /// Replaces `values`, the rest values, with the result in `lanes`, which are all driven. Other
    /// lanes are left with anything. `N` is the property's width; 4 means a rotation.
    #[inline(always)]
    pub fn run<const N: usize>(&self, kernels: Kernels, lanes: u16, values: &mut [Row; N]) {
        if self.needs_rest() {
            return self.run_by_lane(kernels, lanes, values);
        }
        // As below, where all lanes have the same weights and the rest value has none.
        let mut held = 0.0;
        for layer in self.layers {
            let Some(group) = layer.clip.group(self.part) else { continue };
            let weight = layer.weight.unwrap_or(1.0);
            if held > 0.0 {
                let mut sampled = [Row::default(); N];
                layer.sample(kernels, self.part, group, lanes, &mut sampled);
                kernels.mix(lanes, values, &sampled, &Row([weight / (held + weight); LANES]));
            } else {
                layer.sample(kernels, self.part, group, lanes, values);
            }
            held += weight;
        }
    }

    /// Within each stage: the latest direct layer where no weighted one overrides it, the weighted
    /// ones, each by its share of the weight so far, and then the additive ones.
    #[inline(never)]
    fn run_by_lane<const N: usize>(&self, kernels: Kernels, lanes: u16, values: &mut [Row; N]) {
        let mut sampled = [Row::default(); N];
        for stage in self.layers.chunk_by(|a, b| a.running.layer == b.running.layer) {
            let (mut turns, mut held) = (Turns::new(), Row::default());
            self.plan(stage, lanes, &mut turns, &mut held);
            for (layer, group, own) in turns {
                layer.sample(kernels, self.part, group, own, &mut sampled);
                let mut shares = ones(own);
                if layer.running.additive {
                    kernels.add(
                        own,
                        values,
                        &sampled,
                        &Row(shares.map(|one| one * layer.strength())),
                    );
                    continue;
                } else if let Some(weight) = layer.weight {
                    for (share, held) in shares.iter_mut().zip(&mut held.0) {
                        let total = *held + weight;
                        (*held, *share) = (*held + weight * *share, weight / total * *share);
                    }
                }
                kernels.mix(own, values, &sampled, &Row(shares));
            }
        }
    }

    /// Lists the layers of a stage in the order to apply them, and gives `held` the weight that is
    /// left for the rest value.
    #[inline(never)]
    fn plan(&self, stage: &'a [Layer<'a>], lanes: u16, turns: &mut Turns<'a>, held: &mut Row) {
        let own = |layer: &'a Layer<'a>| {
            layer
                .group(self.part)
                .map(|(group, own)| (layer, group, own & lanes))
                .filter(|turn| turn.2 != 0)
        };
        let (mut total, mut taken) = ([0.0; LANES], 0);
        let mixed = || stage.iter().filter(|layer| !layer.running.additive);
        for turn @ (layer, _, own) in mixed().filter_map(own) {
            let Some(weight) = layer.weight else { continue };
            total.iter_mut().zip(ones(own)).for_each(|(total, one)| *total += weight * one);
            taken |= own;
            turns.push(turn);
        }
        held.0 = total.map(|total| if total < FULL { 1.0 - total } else { 0.0 });
        for (layer, group, own) in
            mixed().rev().filter(|layer| layer.weight.is_none()).filter_map(own)
        {
            turns.extend((own & !taken != 0).then_some((layer, group, own & !taken)));
            taken |= own;
        }
        turns.extend(stage.iter().filter(|layer| layer.running.additive).filter_map(own));
    }
}

type Turns<'a> = SmallVec<[(&'a Layer<'a>, &'a Group, u16); 8]>;

/// 1 in each of `lanes`, else 0.
#[inline(always)]
fn ones(lanes: u16) -> [f32; LANES] {
    std::array::from_fn(|lane| if lanes & 1 << lane != 0 { 1.0 } else { 0.0 })
}
