//! Samples the playbacks of one rig and combines them, sixteen nodes of one property at a time.

use smallvec::SmallVec;

use super::{
    Clip, Running, Share,
    blend_rules::{Influence, Mode, Operation, for_each_operation, ones},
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
    pub(super) is_plain: bool,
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
        Share { value, influence: self.influence(1) }
    }

    /// How it takes part in a blend in which it drives `lanes`.
    #[inline(always)]
    pub(super) fn influence(&self, lanes: u16) -> Influence {
        let mode = match self.weight {
            weight if self.running.additive => {
                Mode::Additive(weight.unwrap_or(1.0) * self.blend_in)
            }
            Some(weight) => Mode::Weighted(weight),
            None => Mode::Unweighted,
        };
        Influence { layer: self.running.layer, mode, lanes }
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

/// The blend of one part of a pose.
pub(crate) struct Blend<'a> {
    /// In the order of their playbacks.
    layers: &'a [Layer<'a>],
    part: Part,
    /// The lanes that some clip drives.
    pub lanes: u16,
    /// Every clip drives all of `lanes`, so the rules are the same for them all.
    is_uniform: bool,
}

/// Loads the rest values of a blend. Most blends replace them all, and so never call it.
pub(super) type LoadRest<'a, const N: usize> = &'a dyn Fn(&mut [Row; N]);

impl<'a> Blend<'a> {
    #[inline(always)]
    pub fn new(layers: &'a [Layer<'a>], part: Part) -> Self {
        let (mut lanes, mut common) = (0, u16::MAX);
        for layer in layers {
            let own = layer.group(part).map_or(0, |(_, lanes)| lanes);
            (lanes, common) = (lanes | own, common & own);
        }
        Blend { layers, part, lanes, is_uniform: lanes == common }
    }

    /// Puts the result in `lanes` of `values`, which must all be driven. Other lanes are left with
    /// anything. `N` is the property's width; 4 means a rotation.
    #[inline(always)]
    pub fn run<const N: usize>(
        &self,
        kernels: Kernels,
        lanes: u16,
        values: &mut [Row; N],
        load_rest: LoadRest<'_, N>,
    ) {
        let mut result =
            Accumulator { kernels, part: self.part, lanes, values, load_rest: Some(load_rest) };
        if self.is_uniform {
            for_each_operation::<1, _>(
                self.layers,
                |layer| layer.influence(1),
                #[inline(always)]
                |layer, _, operation| result.apply(layer, lanes, operation),
            );
        } else {
            self.run_by_lane(&mut result);
        }
        result.start_from_rest();
    }

    #[inline(never)]
    fn run_by_lane<const N: usize>(&self, result: &mut Accumulator<'_, N>) {
        let mut inputs = SmallVec::<[_; 8]>::new();
        for layer in self.layers {
            let own = layer.group(self.part).map_or(0, |(_, own)| own & result.lanes);
            if own != 0 {
                inputs.push((layer, layer.influence(own)));
            }
        }
        for_each_operation::<LANES, _>(
            &inputs,
            |input| input.1,
            |input, own, operation| result.apply(input.0, own, operation),
        );
    }
}

/// The values of a blend so far.
struct Accumulator<'a, const N: usize> {
    kernels: Kernels,
    part: Part,
    lanes: u16,
    values: &'a mut [Row; N],
    /// `None` once `values` are loaded or replaced.
    load_rest: Option<LoadRest<'a, N>>,
}

impl<const N: usize> Accumulator<'_, N> {
    #[inline(always)]
    fn start_from_rest(&mut self) {
        if let Some(load) = self.load_rest.take() {
            load(self.values);
        }
    }

    /// Samples a clip, and applies it to the lanes that are its `own`.
    #[inline(always)]
    fn apply<const L: usize>(&mut self, layer: &Layer<'_>, own: u16, operation: Operation<L>) {
        let (kernels, part) = (self.kernels, self.part);
        let Some(group) = layer.clip.group(part) else { return };
        if matches!(operation, Operation::Replace) && own == self.lanes {
            self.load_rest = None;
            return layer.sample(kernels, part, group, own, self.values);
        }
        self.start_from_rest();
        let mut sampled = [Row::default(); N];
        layer.sample(kernels, part, group, own, &mut sampled);
        match operation {
            Operation::Replace => kernels.mix(own, self.values, &sampled, &Row(ones(own))),
            Operation::Mix(fractions) => {
                let fractions = Row(std::array::from_fn(|lane| fractions[lane % L]));
                kernels.mix(own, self.values, &sampled, &fractions);
            }
            Operation::Add(weight) => {
                kernels.add(own, self.values, &sampled, &Row(ones(own).map(|one| one * weight)));
            }
        }
    }
}
