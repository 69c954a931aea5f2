//! Keys as floats, laid out so that one search finds those of all lanes. Nothing is resampled: each lane keeps
//! its own keys and their times.

use std::{collections::HashMap, sync::Arc};

use super::{
    easing::Easing,
    interpolate::{SHORT_ARC, hermite, mix, normalise_or, select, short_slerp},
    keys::{Curve, Interpolation},
    timeline::Timeline,
    value::SampleKind,
};
use crate::base::math::{
    lanes::{LANES, Real, Row, load_rows},
    shared::prefetch,
};

#[derive(Clone, Debug)]
pub(crate) struct ExactKeys {
    has_tangents: bool,
    /// Every time at which some lane has a key.
    pub timeline: Timeline,
    /// Every lane that varies has a key at each of them, and none is a spline.
    pub is_uniform: bool,
    segments: Vec<Ends>,
    /// Sets of keys: a row of times and rows of values; with tangents, also rows of in- and
    /// out-tangents and one that is 1 where a spline starts.
    rows: Vec<Row>,
    /// For each segment, if any key is eased.
    easings: Vec<[Option<Easing>; LANES]>,
}

#[derive(Clone, Copy, Debug)]
struct Ends {
    /// Where in the group's rows the lanes' keys before and after the segment are.
    before: u32,
    after: u32,
    /// No lane has a spline or easing, and no rotation turns far.
    is_gentle: bool,
}

/// The keys on either side of one time.
pub(crate) struct ExactSegment<'a> {
    has_tangents: bool,
    is_gentle: bool,
    time: f32,
    /// How far it is from the one to the other, if that is the same in all lanes.
    fraction: Option<f32>,
    before: &'a [Row],
    after: &'a [Row],
    easings: Option<&'a [Option<Easing>; LANES]>,
}

impl ExactKeys {
    /// `shared_times` are those of an earlier group, which it shares if its own are equal.
    pub fn new(curves: &[Option<&Curve>; LANES], shared_times: &mut Arc<[f32]>) -> Self {
        // Only the first key of a track that never changes matters.
        let lane_times = curves.map(|curve| match curve {
            Some(curve) if curve.is_constant() => &curve.times[..1],
            Some(curve) => &curve.times[..],
            None => &[],
        });
        let varying = lane_times.iter().filter(|times| times.len() > 1);
        let mut times: Vec<f32> = varying.clone().flat_map(|times| times.iter().copied()).collect();
        times.sort_unstable_by(f32::total_cmp);
        times.dedup();
        let is_uniform = varying.into_iter().all(|own| *own == times)
            && curves.iter().flatten().all(|curve| curve.tangents.is_empty());
        if !times.is_empty() && **shared_times != times {
            *shared_times = times.as_slice().into();
        }
        let times = if times.is_empty() { Arc::default() } else { shared_times.clone() };

        let present = || curves.iter().flatten();
        let has_tangents = present().any(|curve| !curve.tangents.is_empty());
        let is_eased = present().flat_map(|curve| &curve.legs).any(|leg| leg.easing.is_some());
        let (mut rows, mut stored, mut easings) = (Vec::new(), HashMap::new(), Vec::new());
        let mut store = |keys: [usize; LANES]| {
            *stored.entry(keys).or_insert_with(|| push_keys(&mut rows, curves, keys, has_tangents))
        };
        let starts = std::iter::once(f32::NEG_INFINITY).chain(times.iter().copied());
        let segments = starts.map(|start| {
            let passed = lane_times.map(|times| times.partition_point(|&time| time <= start));
            let before = passed.map(|passed| passed.saturating_sub(1));
            let leg = |lane: usize| curves[lane].map(|curve| curve.leg(before[lane]));
            let after = std::array::from_fn(|lane| match leg(lane).map(|leg| leg.interpolation) {
                Some(Interpolation::Step) => before[lane],
                _ => passed[lane].min(lane_times[lane].len().saturating_sub(1)),
            });
            easings.extend(is_eased.then(|| std::array::from_fn(|lane| leg(lane)?.easing)));
            let is_short = |lane: usize| {
                curves[lane].is_none_or(|curve| is_short_way(curve, before[lane], after[lane]))
            };
            let is_gentle = !has_tangents && !is_eased && (0..LANES).all(is_short);
            Ends { before: store(before), after: store(after), is_gentle }
        });
        let segments = segments.collect();

        ExactKeys {
            has_tangents,
            timeline: Timeline::new(times),
            is_uniform,
            segments,
            rows,
            easings,
        }
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&self.rows[..]) + size_of_val(&self.segments[..])
    }

    #[inline(always)]
    pub fn segment(&self, time: f32) -> ExactSegment<'_> {
        let (index, fraction) = self.timeline.locate(time);
        let Ends { before, after, is_gentle } = self.segments[index];
        let (before, after) = (&self.rows[before as usize..], &self.rows[after as usize..]);
        ExactSegment {
            has_tangents: self.has_tangents,
            is_gentle,
            time,
            fraction: self.is_uniform.then_some(fraction),
            before,
            after,
            easings: self.easings.get(index),
        }
    }

    /// The values at both ends of a segment, if they lie on straight lines or short arcs.
    #[inline(always)]
    pub fn gentle_ends<const N: usize>(&self, index: usize) -> Option<[&[Row; N]; 2]> {
        let Ends { before, after, is_gentle } = self.segments[index];
        let values = |keys: u32| self.rows[keys as usize + 1..].first_chunk().filter(|_| is_gentle);
        Some([values(before)?, values(after)?])
    }

    /// Asks for the memory of the keys around `time`, if they are evenly spaced, for a property of this `width`.
    #[inline(always)]
    pub(crate) fn request(&self, time: f32, width: usize) {
        let guess = self.timeline.guess(time) + 1;
        let Ends { before, after, .. } = self.segments[guess.min(self.segments.len() - 1)];
        for keys in [before, after] {
            self.rows[keys as usize + 1..].iter().take(width).for_each(prefetch);
        }
    }
}

impl ExactSegment<'_> {
    /// The values of the lanes from `first` on. `N` is the property's width; 4 means a rotation.
    #[inline(always)]
    pub fn sample<F: Real, const N: usize>(&self, like: F, first: usize) -> [F; N] {
        let (before, after) = (self.before, self.after);
        let from: [F; N] = load_rows(like, &before[1..], first);
        if std::ptr::eq(before, after) && !self.has_tangents {
            return from;
        }
        let to = load_rows(like, &after[1..], first);
        let mut u = match self.fraction {
            Some(fraction) => like.splat(fraction),
            None => {
                let (zero, span) = (like.splat(0.0), self.span(like, first));
                zero.if_less(
                    span,
                    (like.splat(self.time) - like.load(&before[0], first)) / span,
                    zero,
                )
            }
        };
        if N == 4 && self.is_gentle {
            return short_slerp(from, to, u);
        }
        if let Some(easings) = self.easings {
            let mut row = Row::default();
            u.store(&mut row, first);
            ease(&mut row.0[first..first + F::WIDTH], &easings[first..]);
            u = like.load(&row, first);
        }

        let mut value = mix(from, to, u);
        if self.has_tangents {
            let leaving = load_rows(like, &before[1 + 2 * N..], first);
            let arriving = load_rows(like, &after[1 + N..], first);
            let curved = hermite([from, leaving, to, arriving], self.span(like, first), u);
            value = select(like.load(&before[1 + 3 * N], first), curved, value);
        }
        if N == 4 && (self.has_tangents || self.easings.is_some()) {
            value = normalise_or(value, from);
        }
        value
    }

    #[inline(always)]
    fn span<F: Real>(&self, like: F, first: usize) -> F {
        like.load(&self.after[0], first) - like.load(&self.before[0], first)
    }
}

fn is_short_way(curve: &Curve, from: usize, to: usize) -> bool {
    let cosine: f32 = curve.value(from).iter().zip(curve.value(to)).map(|(a, b)| a * b).sum();
    curve.kind != SampleKind::Rotation || cosine.abs() >= SHORT_ARC
}

#[inline(never)]
fn ease(fractions: &mut [f32], easings: &[Option<Easing>]) {
    for (u, easing) in fractions.iter_mut().zip(easings) {
        *u = easing.map(|easing| easing.apply(*u)).filter(|eased| eased.is_finite()).unwrap_or(*u);
    }
}

/// Appends the rows for key `keys[lane]` of each lane, and returns where they start.
fn push_keys(
    rows: &mut Vec<Row>,
    curves: &[Option<&Curve>; LANES],
    keys: [usize; LANES],
    has_tangents: bool,
) -> u32 {
    let width = curves.iter().flatten().next().map_or(0, |curve| curve.kind.width());
    let start = rows.len();
    rows.resize(start + if has_tangents { 2 + 3 * width } else { 1 + width }, Row::default());
    for (lane, (curve, key)) in curves.iter().zip(keys).enumerate() {
        let Some(curve) = curve else { continue };
        let is_spline = f32::from(curve.leg(key).interpolation == Interpolation::Cubic);
        let floats = [&curve.times[key]].into_iter().chain(curve.value(key));
        let floats = floats.chain(curve.tangents(key)).chain([&is_spline]);
        rows[start..].iter_mut().zip(floats).for_each(|(row, &float)| row.0[lane] = float);
    }
    start as u32
}
