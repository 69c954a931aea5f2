//! Samples the playbacks of one rig and combines them, sixteen nodes of one property at a time.

use smallvec::SmallVec;

use super::{
    active_clip::ActiveClip,
    blend_rules::{Operation, for_each_operation, ones},
    kernels::Kernels,
};
use crate::{
    animation::clip::Part,
    base::math::lanes::{LANES, Row},
};

/// The blend of one part of a pose.
pub(crate) struct Blend<'a> {
    /// In the order of their playbacks.
    clips: &'a [ActiveClip<'a>],
    part: Part,
    /// The lanes that some clip drives.
    pub lanes: u16,
    /// Every clip drives all of `lanes`, so the rules are the same for them all.
    is_uniform: bool,
}

/// Loads the rest values of a blend. Most blends replace them all, and so never call it.
pub(crate) type LoadRest<'a, const N: usize> = &'a dyn Fn(&mut [Row; N]);

impl<'a> Blend<'a> {
    #[inline(always)]
    pub fn new(clips: &'a [ActiveClip<'a>], part: Part) -> Self {
        let (mut lanes, mut common) = (0, u16::MAX);
        for active in clips {
            let own = active.group(part).map_or(0, |(_, lanes)| lanes);
            (lanes, common) = (lanes | own, common & own);
        }
        Blend { clips, part, lanes, is_uniform: lanes == common }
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
        match self.clips.as_array::<2>() {
            _ if !self.is_uniform => self.run_by_lane(&mut result),
            // With the count known, the compiler unrolls the rules for a cross-fade.
            Some(pair) => result.apply_all(pair),
            None => result.apply_all(self.clips),
        }
        result.start_from_rest();
    }

    #[inline(never)]
    fn run_by_lane<const N: usize>(&self, result: &mut Accumulator<'_, N>) {
        let mut inputs = SmallVec::<[_; 8]>::new();
        for active in self.clips {
            let own = active.group(self.part).map_or(0, |(_, own)| own & result.lanes);
            if own != 0 {
                inputs.push((active, active.influence(own)));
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

    /// Blends clips that each drive all lanes.
    #[inline(always)]
    fn apply_all(&mut self, clips: &[ActiveClip<'_>]) {
        for_each_operation::<1, _>(
            clips,
            |active| active.influence(1),
            #[inline(always)]
            |active, _, operation| self.apply(active, self.lanes, operation),
        );
    }

    /// Samples a clip, and applies it to the lanes that are its `own`.
    #[inline(always)]
    fn apply<const L: usize>(
        &mut self,
        active: &ActiveClip<'_>,
        own: u16,
        operation: Operation<L>,
    ) {
        let (kernels, part) = (self.kernels, self.part);
        let Some(group) = active.clip.group(part) else { return };
        if matches!(operation, Operation::Replace) && own == self.lanes {
            self.load_rest = None;
            return active.sample(kernels, part, group, own, self.values);
        }
        self.start_from_rest();
        let mut sampled = [Row::default(); N];
        active.sample(kernels, part, group, own, &mut sampled);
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
