//! Up to sixteen tracks of one property, a lane each, laid out so that one search finds the keys of
//! them all. Nothing is resampled: each lane keeps its own keys and their times.

use std::collections::HashMap;

use super::{
    interpolate::{hermite, mix, normalise_or, select},
    track::{Interpolation, Track},
};
use crate::math::lanes::{LANES, Real, Row, load_rows};

#[derive(Clone, Debug)]
pub(super) struct Group {
    /// The lanes that have a track.
    pub lanes: u16,
    cubic_lanes: u16,
    /// 1 in the lanes that have a track, else 0.
    pub present: Row,
    is_cubic: Row,
    /// Every time at which some lane has a key. They cut time into `times.len() + 1` segments.
    times: Vec<f32>,
    /// Segments to the second, if they were even.
    rate: f32,
    /// For each segment, where in `rows` the lanes' keys before and after it are.
    segments: Vec<[u32; 2]>,
    /// Sets of keys: a row of times, rows of values and, with cubic lanes, in- and out-tangents.
    rows: Vec<Row>,
}

/// The keys on either side of one time.
pub(super) struct Segment<'a> {
    group: &'a Group,
    time: f32,
    before: &'a [Row],
    after: &'a [Row],
}

impl Group {
    pub fn new(tracks: &[Option<&Track>; LANES]) -> Self {
        let lane_times = tracks.map(|track| track.map_or(&[][..], significant_times));
        let varying = lane_times.iter().filter(|times| times.len() > 1);
        let mut times: Vec<f32> = varying.flat_map(|times| times.iter().copied()).collect();
        times.sort_unstable_by(f32::total_cmp);
        times.dedup();

        let is = |kind| tracks.map(|track| track.is_some_and(|track| track.interpolation == kind));
        let (cubic, step) = (is(Interpolation::Cubic), is(Interpolation::Step));
        let (mut rows, mut stored, tangents) = (Vec::new(), HashMap::new(), cubic.contains(&true));
        let mut store = |keys: [usize; LANES]| {
            *stored.entry(keys).or_insert_with(|| push_keys(&mut rows, tracks, keys, tangents))
        };
        let starts = std::iter::once(f32::NEG_INFINITY).chain(times.iter().copied());
        let segments = starts.map(|start| {
            let passed = lane_times.map(|times| times.partition_point(|&time| time <= start));
            let before = passed.map(|passed| passed.saturating_sub(1));
            let after = std::array::from_fn(|lane| match step[lane] {
                true => before[lane],
                false => passed[lane].min(lane_times[lane].len().saturating_sub(1)),
            });
            [store(before), store(after)]
        });
        let segments = segments.collect();

        let present = tracks.map(|track| track.is_some());
        let bits =
            |flags: [bool; LANES]| flags.iter().rfold(0, |bits, &set| bits << 1 | u16::from(set));
        let span = times.last().zip(times.first()).map_or(0.0, |(last, first)| last - first);
        Group {
            lanes: bits(present),
            cubic_lanes: bits(cubic),
            present: Row(present.map(f32::from)),
            is_cubic: Row(cubic.map(f32::from)),
            rate: if span > 0.0 { (times.len() - 1) as f32 / span } else { 0.0 },
            times,
            segments,
            rows,
        }
    }

    #[inline(always)]
    pub fn segment(&self, time: f32) -> Segment<'_> {
        let guess = ((time - self.times.first().unwrap_or(&0.0)) * self.rate) as u32 as usize;
        let index = match self.times.get(guess..guess + 2) {
            Some(&[start, end]) if start <= time && time < end => guess + 1,
            _ => self.times.partition_point(|&key| key <= time),
        };
        let [before, after] = self.segments[index];
        let (before, after) = (&self.rows[before as usize..], &self.rows[after as usize..]);
        Segment { group: self, time, before, after }
    }
}

impl Segment<'_> {
    /// The values of the lanes from `first` on. `N` is the property's width; 4 means a rotation.
    #[inline(always)]
    pub fn sample<F: Real, const N: usize>(&self, like: F, first: usize) -> [F; N] {
        let (before, after, group) = (self.before, self.after, self.group);
        let from: [F; N] = load_rows(like, &before[1..], first);
        if std::ptr::eq(before, after) && group.cubic_lanes == 0 {
            return from;
        }
        let to = load_rows(like, &after[1..], first);
        let (zero, start) = (like.splat(0.0), like.load(&before[0], first));
        let span = like.load(&after[0], first) - start;
        let u = zero.if_less(span, (like.splat(self.time) - start) / span, zero);

        let mut value = from;
        if group.cubic_lanes != group.lanes {
            value = mix(from, to, u);
        }
        if group.cubic_lanes != 0 {
            let leaving = load_rows(like, &before[1 + 2 * N..], first);
            let arriving = load_rows(like, &after[1 + N..], first);
            let mut curved = hermite([from, leaving, to, arriving], span, u);
            if N == 4 {
                curved = normalise_or(curved, from);
            }
            value = select(like.load(&group.is_cubic, first), curved, value);
        }
        value
    }
}

/// The times of the keys that matter: only the first, if the track never changes.
fn significant_times(track: &Track) -> &[f32] {
    let mut keys = track.values.chunks(track.key_width());
    let first = keys.next();
    let constant =
        track.interpolation != Interpolation::Cubic && keys.all(|key| Some(key) == first);
    if constant { &track.times[..1] } else { &track.times }
}

/// Appends the rows for key `keys[lane]` of each lane, and returns where they start.
fn push_keys(
    rows: &mut Vec<Row>,
    tracks: &[Option<&Track>; LANES],
    keys: [usize; LANES],
    tangents: bool,
) -> u32 {
    let width = tracks.iter().flatten().next().map_or(0, |track| track.target.property.width());
    let start = rows.len();
    rows.resize(start + 1 + width * if tangents { 3 } else { 1 }, Row::default());
    for (lane, track) in tracks.iter().enumerate() {
        let Some(track) = track else { continue };
        let key = &track.values[keys[lane] * track.key_width()..][..track.key_width()];
        // Cubic keys are given as in-tangent, value, out-tangent.
        let (arriving, rest) = key.split_at(if key.len() > width { width } else { 0 });
        let (value, leaving) = rest.split_at(width);
        let floats =
            [&track.times[keys[lane]]].into_iter().chain(value).chain(arriving).chain(leaving);
        rows[start..].iter_mut().zip(floats).for_each(|(row, &float)| row.0[lane] = float);
    }
    start as u32
}
