//! Samples and blends the clips of one rig, a joint to a lane.

use fearless_simd::{Level, Simd, SimdBase, dispatch};

use super::{
    active_clip::ActiveClip,
    blend::Blend,
    blend_rules::{Operation, for_each_operation},
    kernels::Kernels,
};
use crate::{
    animation::clip::{Cursor, Group, Part, move_towards},
    base::math::{
        lanes::{LANES, Real, Row, Wide, load_rows, store_rows},
        trs::{ROTATION, SCALE, TRANSLATION},
    },
    tree::storage::LocalBlock,
};

/// Consecutive blocks of a rig's local transforms, to be posed.
pub(crate) struct PoseBlocks<'a> {
    pub clips: &'a [ActiveClip<'a>],
    /// The number of the first block.
    pub first: usize,
    /// The lanes that are needed. The others may be left with anything.
    pub lanes: u16,
    /// The authored transforms, which show wherever no clip drives them.
    pub rest: &'a [LocalBlock],
}

impl PoseBlocks<'_> {
    /// Writes a block of `out` for each of `rest`, and says whether any clip drives a scale.
    #[inline(never)]
    pub fn run(&self, level: Level, out: &mut [LocalBlock]) -> bool {
        dispatch!(level, simd => self.run_with(simd, out))
    }

    #[inline(always)]
    fn run_with<S: Simd>(&self, simd: S, out: &mut [LocalBlock]) -> bool {
        let (Some(first), Some(last)) = (self.clips.first(), self.clips.last()) else {
            out[..self.rest.len()].copy_from_slice(self.rest);
            return false;
        };
        let (clips, quick, cursors) = (self.clips, Quick::of(self.clips), Default::default());
        let (mut sampler, mut is_scaled) =
            (Sampler { clips, quick, cursors, wanted: self.lanes }, false);
        for (block, (rest, out)) in (self.first..).zip(self.rest.iter().zip(out)) {
            let groups = [first.clip.transform_groups(block), last.clip.transform_groups(block)];
            sampler.pose::<S, 3>(
                simd,
                (block, 0),
                groups,
                &rest[TRANSLATION..],
                &mut out[TRANSLATION..],
            );
            sampler.pose::<S, 4>(simd, (block, 1), groups, &rest[ROTATION..], &mut out[ROTATION..]);
            is_scaled |=
                sampler.pose::<S, 3>(simd, (block, 2), groups, &rest[SCALE..], &mut out[SCALE..]);
        }
        is_scaled
    }
}

/// The most clips that are blended without leaving the registers: a cross-fade has two.
const QUICK_CLIPS: usize = 2;

/// A blend that is simple enough to do in registers, as that of nearly every rig is.
#[derive(Clone, Copy)]
enum Quick {
    /// The samples of the only clip.
    Alone,
    /// This fraction of the way from the first clip to the second.
    Pair(f32),
}

impl Quick {
    /// What the rules of blending come to where all clips drive the same joints, if it is that simple.
    #[inline(always)]
    fn of(clips: &[ActiveClip<'_>]) -> Option<Self> {
        #[inline(always)]
        fn among<const COUNT: usize>(clips: &[ActiveClip<'_>; COUNT]) -> Option<Quick> {
            let (mut quick, mut done) = (None, 0);
            for_each_operation(
                clips,
                |active| active.influence(1),
                #[inline(always)]
                |active, _, operation| {
                    let is_next = active.is_plain
                        && clips.get(done).is_some_and(|next| std::ptr::eq(next, active));
                    quick = match (operation, done, quick) {
                        (Operation::Replace, 0, _) if is_next => Some(Quick::Alone),
                        (Operation::Mix([fraction]), 1, Some(_)) if is_next => {
                            Some(Quick::Pair(fraction))
                        }
                        _ => None,
                    };
                    done += 1;
                },
            );
            quick.filter(|_| done == COUNT)
        }

        // With the count known, the compiler unrolls the rules into a few comparisons.
        match clips.as_array::<1>() {
            Some(alone) => among(alone),
            None => among(clips.as_array::<QUICK_CLIPS>()?),
        }
    }
}

/// One rig's clips, as they are sampled block after block.
struct Sampler<'a> {
    clips: &'a [ActiveClip<'a>],
    quick: Option<Quick>,
    cursors: [Cursor<'a>; QUICK_CLIPS],
    wanted: u16,
}

impl<'a> Sampler<'a> {
    /// Poses one property of a block, and says whether any clip drives it. `groups` are those of the
    /// first and the last clip for the block.
    #[inline(always)]
    fn pose<S: Simd, const N: usize>(
        &mut self,
        simd: S,
        (block, property): (usize, usize),
        groups: [&'a [Option<Group>; 3]; QUICK_CLIPS],
        rest: &[Row],
        out: &mut [Row],
    ) -> bool {
        let rest: &[Row; N] = rest.first_chunk().expect("a block has all properties");
        let out: &mut [Row; N] = out.first_chunk_mut().expect("a block has all properties");
        let quick = match (&groups[0][property], &groups[1][property]) {
            _ if self.quick.is_none() => None,
            (None, None) => Some(0),
            (Some(first), Some(last)) => self.sample_quickly(simd, [first, last], out),
            _ => None,
        };
        let part = Part::Transform { block, property };
        let driven = quick.unwrap_or_else(|| self.blend(simd.level(), part, rest, out));
        let (like, width) = (Wide::zero(simd), S::f32s::LEN);
        for start in (0..LANES / width).map(|vector| vector * width) {
            let lanes_of = |lanes: u16| u32::from(lanes) >> start & ((1 << width) - 1);
            if lanes_of(self.wanted & !driven) != 0 {
                let mut values: [_; N] = load_rows(like, rest, start);
                if lanes_of(driven) != 0 {
                    // Hidden from the compiler, which would make a slow masked store of this.
                    let sampled: [_; N] = load_rows(like, std::hint::black_box(&*out), start);
                    for i in 0..N {
                        values[i] = values[i].where_set(lanes_of(driven), sampled[i]);
                    }
                }
                store_rows(values, out, start);
            }
        }
        driven != 0
    }

    /// Does a [`Quick`] blend and returns the lanes that it drives, or `None` if the keys are not
    /// simple or the clips drive different joints.
    #[inline(always)]
    fn sample_quickly<S: Simd, const N: usize>(
        &mut self,
        simd: S,
        [group, theirs]: [&'a Group; QUICK_CLIPS],
        values: &mut [Row; N],
    ) -> Option<u16> {
        let [own_cursor, other_cursor] = &mut self.cursors;
        let segment = group.simple_segment::<N>(self.clips[0].time, own_cursor)?;
        let mut second = None;
        if let (Some(Quick::Pair(fraction)), [_, other]) = (self.quick, self.clips) {
            let theirs = Some(theirs).filter(|theirs| theirs.lanes == group.lanes)?;
            let segment = theirs.simple_segment::<N>(other.time, other_cursor)?;
            second = Some((segment, fraction));
        }
        let (like, lanes, width) = (Wide::zero(simd), group.lanes & self.wanted, S::f32s::LEN);
        for vector in 0..LANES / width {
            let start = vector * width;
            if u32::from(lanes) >> start & ((1 << width) - 1) != 0 {
                let mut value = segment.sample(like, start);
                if let Some((segment, share)) = &second {
                    value = move_towards(value, segment.sample(like, start), like.splat(*share));
                }
                store_rows(value, values, start);
            }
        }
        Some(lanes)
    }

    #[inline(never)]
    fn blend<const N: usize>(
        &self,
        level: Level,
        part: Part,
        rest: &[Row; N],
        values: &mut [Row; N],
    ) -> u16 {
        let blend = Blend::new(self.clips, part);
        let lanes = blend.lanes & self.wanted;
        if lanes != 0 {
            blend.run(Kernels(Some(level)), lanes, values, &|values| *values = *rest);
        }
        lanes
    }
}
