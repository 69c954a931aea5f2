//! One clip of a playback at one moment: its time, its weight and its samples.

use smallvec::SmallVec;

use super::{
    blend_rules::{Influence, Mode},
    combine::Share,
    kernels::Kernels,
    playhead::LoopMode,
    running::Running,
    source::Source,
};
use crate::{
    animation::clip::{Clip, Group, Part, Sample},
    base::{
        asset::Assets,
        id::bits,
        math::lanes::{LANES, Row},
    },
};

pub(crate) type ActiveClips<'a> = SmallVec<[ActiveClip<'a>; 4]>;

/// One clip of a playback as it stands at one moment.
#[derive(Clone, Copy)]
pub(crate) struct ActiveClip<'a> {
    pub running: &'a Running,
    pub clip: &'a Clip,
    pub time: f32,
    /// `None` for a playback that writes directly.
    pub weight: Option<f32>,
    /// Its position among the playback's clips.
    pub index: u32,
    /// Where its rows begin in the pose that the playback found at its start.
    pub first_row: u32,
    /// The times at which a lap starts and ends.
    pub(crate) ends: [f32; 2],
    /// How many laps of a relative loop lie behind it.
    pub(crate) laps: i64,
    pub(crate) blend_in: f32,
    /// It has no mask, root motion, relative laps or blend-in, so its values are just its samples.
    pub(crate) is_plain: bool,
    /// Kept here because a blend asks for them for each part of a pose.
    layer: u8,
    mode: Mode,
}

impl<'a> ActiveClip<'a> {
    #[inline(always)]
    fn plain(running: &'a Running, clip: &'a Clip, time: f32, weight: Option<f32>) -> Self {
        let (index, first_row, ends, laps, blend_in) = (0, 0, [0.0; 2], 0, 1.0);
        ActiveClip {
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
            layer: running.layer,
            mode: mode_of(running, weight, blend_in),
        }
    }

    fn with_extras(self) -> Self {
        let is_cut =
            self.running.extras.as_ref().is_some_and(|e| e.mask.is_some() || e.motion.is_some());
        let mode = mode_of(self.running, self.weight, self.blend_in);
        ActiveClip { mode, is_plain: !is_cut && self.laps == 0 && self.blend_in == 1.0, ..self }
    }

    /// The group for `part`, and those of its lanes that it drives.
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

    /// Applies relative laps and the blend-in to a sampled `value`. `sample` samples the same track
    /// at another time, and `found` is what the property held when the playback started.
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
    pub(crate) fn influence(&self, lanes: u16) -> Influence {
        Influence { layer: self.layer, mode: self.mode, lanes }
    }

    #[inline(always)]
    pub fn sample<const N: usize>(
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

#[inline(always)]
fn mode_of(running: &Running, weight: Option<f32>, blend_in: f32) -> Mode {
    match weight {
        _ if running.additive => Mode::Additive(weight.unwrap_or(1.0) * blend_in),
        Some(weight) => Mode::Weighted(weight),
        None => Mode::Unweighted,
    }
}

impl Running {
    /// Gives each of its clips as it stands at `clock`, even at weight 0.
    #[inline(always)]
    pub fn for_each_clip<'a>(
        &'a self,
        assets: &'a Assets,
        clock: i64,
        mut found: impl FnMut(ActiveClip<'a>),
    ) {
        if let (Source::Clip(clip), None, false) =
            (&self.source, &self.extras, self.head.mode == LoopMode::Relative)
        {
            if let Some(clip) = assets.get(*clip) {
                let course = self.head.course(clip.length);
                let (lap, along) = course.lap(self.head.progress_at(clock));
                let time = clip.seconds_at(course.time(lap, along));
                found(ActiveClip::plain(self, clip, time, self.weight_at(clock)));
            }
        } else {
            self.for_each_clip_with_extras(assets, clock, &mut found);
        }
    }

    #[inline(never)]
    fn for_each_clip_with_extras<'a>(
        &'a self,
        assets: &'a Assets,
        clock: i64,
        found: &mut dyn FnMut(ActiveClip<'a>),
    ) {
        let (course, progress) = (self.course(assets), self.head.progress_at(clock));
        let (_, along) = course.lap(progress);
        let (blend_in, fade_out) =
            self.extras.as_ref().map_or((0, 0), |e| (e.blend_in, e.fade_out));
        let (mut weight, age) = (self.weight_at(clock), self.head.age_at(clock));
        if fade_out > 0 && self.head.mode == LoopMode::Once {
            let left = (course.length - along) as f64 / fade_out as f64;
            if left < 1.0 {
                weight = Some(weight.unwrap_or(1.0) * left as f32);
            }
        }
        let mut first_row = 0;
        for (index, clip) in self.source.clips(assets) {
            let passage = self.passage(course, clip);
            let (course, time) =
                (passage.course, |lap, along| passage.clip_time(passage.course.time(lap, along)));
            let (lap, along) = course.lap(passage.progress(progress));
            let weight = weight.map(|weight| weight * self.source.share(index));
            let mut active = ActiveClip::plain(self, clip, time(lap, along), weight);
            active.laps = if self.head.mode == LoopMode::Relative { lap } else { 0 };
            active.blend_in =
                if age < blend_in { (age as f64 / blend_in as f64) as f32 } else { 1.0 };
            active.ends = [time(0, 0), time(0, course.length)];
            (active.index, active.first_row) = (index as u32, first_row);
            found(active.with_extras());
            first_row += clip.rows as u32;
        }
    }
}
