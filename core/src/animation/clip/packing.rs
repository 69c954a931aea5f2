//! Quantises the transform tracks of a clip, and fits their bits into records.

use std::sync::Arc;

use super::{
    definition::Clip,
    group::{GroupKeys, Part},
    interpolate::{SHORT_ARC, dot},
    keys::{Curve, Interpolation},
    packed::{Field, PackedKeys, Records},
    timeline::Timeline,
    track_keys::TrackKeys,
    value::{Sample, SampleKind},
};
use crate::base::{id::bits, math::lanes::LANES};

/// An `f32` holds no more exactly.
const MOST_BITS: u32 = 24;
/// Coarser rotations would be too far from unit length for one step of Newton's method.
const COARSEST_ROTATION: f32 = 1e-3;
/// Bounds the search for keys that can go.
const LONGEST_GAP: usize = 32;
/// Uneven keys take longer to find, so keys are dropped only if one in so many can go.
const WORTH_DROPPING: usize = 6;

/// A track, sampled at the times of all.
struct Sampled {
    /// Among the packed groups.
    group: usize,
    lane: usize,
    kind: SampleKind,
    /// How far any float may be off.
    tolerance: f32,
    /// One for each time, or only one.
    values: Vec<[f32; 4]>,
}

/// One float of one track, as whole steps above its least value.
#[derive(Clone, Copy, Default)]
struct Levels {
    least: f32,
    step: f64,
    bits: u32,
    shift: u32,
}

impl Clip {
    /// A copy in which no float of a transform is further off than `tolerance` says for its node and property.
    /// `None` if that would be no smaller. Groups with splines or easing stay as they are.
    pub(crate) fn packed(&self, tolerance: impl Fn(u32, usize) -> f32) -> Option<Clip> {
        let (mut parts, mut curves, mut bytes) = (Vec::new(), Vec::new(), 0);
        for part in self.parts() {
            let (Part::Transform { block, property }, group) = (part, self.group(part)?) else {
                continue;
            };
            let GroupKeys::Exact(exact) = &group.keys else { return None };
            let curve = |lane: usize| {
                let node = (block * LANES + lane) as u32;
                let TrackKeys::Listed(curve) = self.transform_keys(node, property)? else {
                    return None;
                };
                let is_straight =
                    curve.is_constant() || curve.tangents.is_empty() && !curve.is_eased();
                is_straight.then(|| (parts.len(), lane, tolerance(node, property), curve))
            };
            if let Some(own) = bits(group.lanes.into()).map(curve).collect::<Option<Vec<_>>>() {
                bytes += exact.bytes()
                    + own.iter().map(|it| size_of_val(&it.3.values[..])).sum::<usize>();
                curves.extend(own);
                parts.push(part);
            }
        }
        let mut times = common_times(curves.iter().map(|it| it.3));
        // Tracks whose keys all have other times would each get those of all.
        if parts.is_empty()
            || times.len() * curves.iter().filter(|it| !it.3.is_constant()).count() > bytes
        {
            return None;
        }
        let mut tracks: Vec<_> =
            curves.into_iter().map(|track| Sampled::new(track, &times)).collect();
        drop_needless_keys(&mut times, &mut tracks);
        let groups = pack(&parts, times, &tracks);
        Some(self.with_packed(parts.into_iter().zip(groups)))
    }
}

/// The times of all keys that matter. One at which a track jumps comes twice.
fn common_times<'a>(curves: impl Iterator<Item = &'a Curve>) -> Vec<f32> {
    let (mut times, mut jumps) = (Vec::new(), Vec::new());
    for curve in curves.filter(|curve| !curve.is_constant()) {
        times.extend(&curve.times);
        jumps.extend(
            curve.times.iter().filter(|&&time| value_before(curve, time) != value_at(curve, time)),
        );
    }
    for list in [&mut times, &mut jumps] {
        list.sort_by(f32::total_cmp);
        list.dedup();
    }
    times.extend(jumps);
    times.sort_by(f32::total_cmp);
    times
}

fn key_value(curve: &Curve, key: usize) -> [f32; 4] {
    Sample::new(curve.kind, curve.value(key)).first()
}

fn value_at(curve: &Curve, time: f32) -> [f32; 4] {
    match curve.times.partition_point(|&key| key <= time).checked_sub(1) {
        Some(key) if curve.times[key] == time && curve.tangents.is_empty() => key_value(curve, key),
        _ => curve.sample(time).first(),
    }
}

/// What a track comes to as it nears `time`.
fn value_before(curve: &Curve, time: f32) -> [f32; 4] {
    let key = curve.times.partition_point(|&key| key < time);
    match curve.times.get(key) == Some(&time) {
        true if key > 0 && curve.leg(key - 1).interpolation == Interpolation::Step => {
            key_value(curve, key - 1)
        }
        true => key_value(curve, key),
        false => value_at(curve, time),
    }
}

impl Sampled {
    fn new((group, lane, tolerance, curve): (usize, usize, f32, &Curve), times: &[f32]) -> Self {
        let is_rotation = curve.kind == SampleKind::Rotation;
        let tolerance = if is_rotation { tolerance.min(COARSEST_ROTATION) } else { tolerance };
        let mut track = Sampled { group, lane, kind: curve.kind, tolerance, values: Vec::new() };
        for (key, &time) in times.iter().enumerate().take_while(|_| !curve.is_constant()) {
            let value = if times.get(key + 1) == Some(&time) {
                value_before(curve, time)
            } else {
                value_at(curve, time)
            };
            // A quaternion and its negative are the same rotation, and the nearer needs fewer bits.
            let flips =
                is_rotation && track.values.last().is_some_and(|&last| dot(last, value) < 0.0);
            track.values.push(if flips { value.map(|float| -float) } else { value });
        }
        let first = track.values.first().copied().unwrap_or_else(|| value_at(curve, 0.0));
        if track.values.iter().all(|&value| track.is_near(value, first)) {
            track.values = vec![first];
        }
        track
    }

    fn is_near(&self, a: [f32; 4], b: [f32; 4]) -> bool {
        a.iter().zip(b).all(|(a, b)| (a - b).abs() <= self.tolerance / 2.0)
    }

    fn varies(&self) -> bool {
        self.values.len() > 1
    }

    fn is_gentle(&self, from: usize, to: usize) -> bool {
        self.kind != SampleKind::Rotation || dot(self.values[from], self.values[to]) >= SHORT_ARC
    }

    /// Whether the keys between two lie on the way from the one to the other.
    fn is_straight(&self, times: &[f32], from: usize, to: usize) -> bool {
        let [start, end] =
            [from, to].map(|key| Sample::new(self.kind, &self.values[key][..self.kind.width()]));
        let along = |key: usize| (times[key] - times[from]) / (times[to] - times[from]);
        let is_on_way =
            |key: usize| self.is_near(start.mix(&end, along(key)).first(), self.values[key]);
        self.is_gentle(from, to) && (from + 1..to).all(is_on_way)
    }

    fn levels(&self, float: usize) -> Levels {
        let floats = || self.values.iter().map(|value| value[float]);
        let (least, most) = (floats().fold(f32::MAX, f32::min), floats().fold(f32::MIN, f32::max));
        let range = f64::from(most) - f64::from(least);
        if range <= f64::from(self.tolerance) {
            return Levels { least: (f64::from(least) + range / 2.0) as f32, ..Levels::default() };
        }
        let steps = (range / f64::from(self.tolerance) / 2.0).ceil() as u32;
        let bits = (u32::BITS - steps.leading_zeros()).clamp(1, MOST_BITS);
        Levels { least, step: range / f64::from((1u32 << bits) - 1), bits, shift: 0 }
    }
}

impl Levels {
    /// A field that reaches the top of its word is signed, so its levels are counted from the middle.
    fn code(self, level: u32) -> u32 {
        level << self.shift ^ u32::from(self.shift + self.bits == u32::BITS) << 31
    }

    fn encode(self, value: f32) -> u32 {
        self.code(((f64::from(value) - f64::from(self.least)) / self.step).round() as u32)
    }

    fn describe(self, field: &mut Field, lane: usize) {
        let step = self.step / f64::from(1u32 << self.shift);
        field.base.0[lane] =
            (f64::from(self.least) - f64::from(self.code(0).cast_signed()) * step) as f32;
        (field.step.0[lane], field.mask.0[lane]) =
            (step as f32, ((1 << self.bits) - 1) << self.shift);
    }
}

fn drop_needless_keys(times: &mut Vec<f32>, tracks: &mut [Sampled]) {
    let (mut kept, mut from) = (vec![true; times.len()], 0);
    for key in 1..times.len().saturating_sub(1) {
        let is_jump = times[key - 1] == times[key] || times[key] == times[key + 1];
        let can_go = !is_jump
            && key - from < LONGEST_GAP
            && tracks
                .iter()
                .all(|track| !track.varies() || track.is_straight(times, from, key + 1));
        (kept[key], from) = (!can_go, if can_go { from } else { key });
    }
    if kept.iter().filter(|&&is_kept| !is_kept).count() * WORTH_DROPPING < times.len() {
        return;
    }
    fn retain<T>(values: &mut Vec<T>, kept: &[bool]) {
        let mut kept = kept.iter();
        values.retain(|_| kept.next() == Some(&true));
    }
    retain(times, &kept);
    tracks
        .iter_mut()
        .filter(|track| track.varies())
        .for_each(|track| retain(&mut track.values, &kept));
}

/// Finds the first place for a row of fields in a record, of whose words `used` bits are taken, and returns its
/// offset.
fn place(row: &mut [Levels; LANES], used: &mut Vec<u32>) -> usize {
    let fits = |offset: &usize| {
        row.iter().enumerate().filter(|(_, own)| own.bits > 0).all(|(lane, own)| {
            let word = (offset + lane).checked_sub(LANES);
            word.is_some_and(|word| used.get(word).unwrap_or(&0) + own.bits <= u32::BITS)
        })
    };
    let offset = (0..).find(fits).expect("there is room at the end");
    for (lane, own) in row.iter_mut().enumerate().filter(|(_, own)| own.bits > 0) {
        let word = offset + lane - LANES;
        used.resize(used.len().max(word + 1), 0);
        own.shift = used[word];
        used[word] += own.bits;
    }
    offset
}

fn pack(parts: &[Part], times: Vec<f32>, tracks: &[Sampled]) -> Vec<PackedKeys> {
    let mut rows = vec![[[Levels::default(); LANES]; 4]; parts.len()];
    for track in tracks {
        (0..track.kind.width())
            .for_each(|float| rows[track.group][float][track.lane] = track.levels(float));
    }
    // The widest go first, and the narrow ones fill the gaps.
    let mut order: Vec<_> =
        (0..parts.len()).flat_map(|group| (0..4).map(move |float| (group, float))).collect();
    order
        .sort_by_key(|&(group, float)| !rows[group][float].iter().map(|own| own.bits).sum::<u32>());
    let (mut offsets, mut used) = (vec![[0; 4]; parts.len()], Vec::new());
    for (group, float) in order {
        offsets[group][float] = place(&mut rows[group][float], &mut used) as u32;
    }

    let (stride, varying) = (used.len(), || tracks.iter().filter(|track| track.varies()));
    let mut words = vec![0; times.len() * stride + 2 * LANES];
    for (track, float) in varying().flat_map(|track| (0..4).map(move |float| (track, float))) {
        let (levels, first) = (
            rows[track.group][float][track.lane],
            offsets[track.group][float] as usize + track.lane,
        );
        for (key, value) in track.values.iter().enumerate().take_while(|_| levels.bits > 0) {
            words[key * stride + first] |= levels.encode(value[float]);
        }
    }
    let is_gentle = |index: usize| {
        index == 0 || index == times.len() || varying().all(|it| it.is_gentle(index - 1, index))
    };
    let gentle = (0..=times.len()).map(is_gentle).collect();
    let records = Arc::new(Records {
        timeline: Timeline::new(times.into()),
        stride,
        words: words.into(),
        gentle,
    });

    let group = |((part, rows), offsets): ((&Part, &[[Levels; LANES]; 4]), [u32; 4])| {
        let field = |row: &[Levels; LANES]| {
            let mut field = Field::default();
            row.iter().enumerate().for_each(|(lane, levels)| levels.describe(&mut field, lane));
            field
        };
        let fields = rows[..part.kind().width()].iter().map(field);
        match rows.as_flattened().iter().any(|levels| levels.bits > 0) {
            true => {
                PackedKeys::Varying { fields: fields.collect(), offsets, records: records.clone() }
            }
            false => PackedKeys::Constant(fields.map(|field| field.base).collect()),
        }
    };
    parts.iter().zip(&rows).zip(offsets).map(group).collect()
}
