//! The state of playbacks.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use super::{
    Clip, JointMask, LoopMode, MarkerReached, Notification, PlaybackId, PlaybackStatus,
    PlaybackWrapped, Track,
    blend::Layer,
    motion::Extraction,
    playhead::{Course, Playhead, SECOND, Stretch, seconds},
    rules::{Action, Rule},
    tween::TweenClip,
    value::Sample,
};
use crate::{
    asset::{Assets, Handle},
    graphics::Material,
    id::Entity,
};

/// What plays on one entity. An entity with nothing here has no animator.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Animator {
    /// By layer, and then in the order started.
    pub playbacks: Vec<Running>,
    pub rules: Vec<Rule>,
}

impl Clone for Animator {
    fn clone(&self) -> Self {
        Animator { playbacks: self.playbacks.clone(), rules: self.rules.clone() }
    }

    /// Reuses the allocations, which snapshots count on.
    fn clone_from(&mut self, source: &Self) {
        self.playbacks.clone_from(&source.playbacks);
        self.rules.clone_from(&source.rules);
    }
}

impl Animator {
    pub fn has_ik(&self) -> bool {
        self.rules.iter().any(|rule| matches!(rule.action, Action::Ik(_)))
    }

    /// Whether a pass has more to do for it than move the clock.
    pub fn needs_passes(&self) -> bool {
        self.playbacks.iter().any(Running::needs_passes) || self.has_ik()
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) enum Source {
    Clip(Handle<Clip>),
    Together(Arc<[Handle<Clip>]>),
    /// Ascending points, and the position among them.
    Space(Arc<[(f32, Handle<Clip>)]>, f32),
    Tween(Arc<TweenClip>),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Running {
    pub serial: u64,
    pub source: Source,
    pub head: Playhead,
    /// During a fade, the weight that it began with.
    pub weight: Option<f32>,
    pub fade: Option<Fade>,
    pub layer: u8,
    pub additive: bool,
    /// It drives a rig's pose, which is sampled on demand.
    pub poses: bool,
    /// It was reset, and shows nothing until its next pass.
    pub withheld: bool,
    /// What a plain playback does without. Shared with snapshots until it changes.
    pub extras: Option<Arc<Extras>>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Fade {
    pub start: i64,
    pub length: i64,
    /// `None` to end at full weight and write directly from then on.
    pub to: Option<f32>,
    pub then_stop: bool,
}

impl Fade {
    pub fn end(&self) -> i64 {
        self.start.saturating_add(self.length)
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Extras {
    pub mask: Option<JointMask>,
    pub blend_in: i64,
    pub fade_out: i64,
    pub motion: Option<Extraction>,
    /// The pose found at the start, as rows for each group of each clip; `None` while the authored
    /// pose is still that.
    pub found: Option<Arc<[f32]>>,
    pub bindings: Vec<Binding>,
    /// The once-only markers that have fired, by clip and position; `None` if there are none to.
    pub fired: Option<Vec<(u32, u32)>>,
}

/// A track that is written on every pass.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Binding {
    pub clip: u32,
    pub track: u32,
    pub owner: Owner,
    pub identity: u64,
    pub found: Sample,
    pub rest: Sample,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) enum Owner {
    Entity(Entity),
    Material(Handle<Material>),
}

impl Binding {
    /// Its track, unless the clip has been replaced by one that lacks it.
    pub fn track_in<'a>(&self, clip: &'a Clip) -> Option<&'a Track> {
        let is_same =
            |track: &&Track| track.identity == self.identity && track.curve.kind == self.found.kind;
        clip.tracks().get(self.track as usize).filter(is_same)
    }
}

impl Source {
    pub fn count(&self) -> usize {
        match self {
            Source::Clip(_) | Source::Tween(_) => 1,
            Source::Together(clips) => clips.len(),
            Source::Space(points, _) => points.len(),
        }
    }

    pub fn handle(&self, index: usize) -> Option<Handle<Clip>> {
        match self {
            Source::Clip(clip) => Some(*clip),
            Source::Together(clips) => clips.get(index).copied(),
            Source::Space(points, _) => Some(points.get(index)?.1),
            Source::Tween(_) => None,
        }
    }

    pub fn clip<'a>(&'a self, index: usize, assets: &'a Assets) -> Option<&'a Clip> {
        match self {
            Source::Tween(tween) => Some(&tween.clip),
            _ => assets.get(self.handle(index)?),
        }
    }

    /// Those of its clips that are loaded, with their positions.
    pub fn clips<'a>(
        &'a self,
        assets: &'a Assets,
    ) -> impl Iterator<Item = (usize, &'a Clip)> + Clone {
        (0..self.count()).filter_map(|index| Some((index, self.clip(index, assets)?)))
    }

    /// How many cycles a blend space makes in a second.
    pub fn tempo(&self, assets: &Assets) -> f32 {
        let Source::Space(..) = self else { return 1.0 };
        let clips = self.clips(assets);
        let duration: f32 = clips.map(|(index, clip)| self.share(index) * clip.duration()).sum();
        if duration > 1e-6 { 1.0 / duration } else { 1.0 }
    }

    /// The part of the playback's weight that goes to one clip.
    pub(super) fn share(&self, index: usize) -> f32 {
        let Source::Space(points, position) = self else { return 1.0 };
        let passed = points.partition_point(|point| point.0 <= *position);
        let (before, after) = (passed.saturating_sub(1), passed.min(points.len() - 1));
        let (from, to) = (points[before].0, points[after].0);
        let along = if before == after { 0.0 } else { (position - from) / (to - from) };
        if index == before { 1.0 - along } else { along * f32::from(index == after) }
    }

    fn is_leading(&self, index: usize) -> bool {
        self.share(index) >= 0.5 && (index == 0 || self.share(index - 1) != 0.5)
    }

    /// The time in `clip` for a time of the playhead.
    pub(super) fn clip_time(&self, time: i64, clip: &Clip) -> f32 {
        match self {
            Source::Space(..) => seconds(time) * clip.duration(),
            _ if time >= clip.length => clip.duration(),
            _ => seconds(time),
        }
    }
}

impl Running {
    pub fn extras_mut(&mut self) -> &mut Extras {
        Arc::make_mut(self.extras.get_or_insert_default())
    }

    pub fn bindings(&self) -> &[Binding] {
        self.extras.as_ref().map_or(&[], |extras| &extras.bindings)
    }

    pub fn course(&self, assets: &Assets) -> Course {
        self.head.course(match self.source {
            Source::Space(..) => SECOND,
            _ => self.source.clips(assets).map(|(_, clip)| clip.length).max().unwrap_or(0),
        })
    }

    #[inline]
    pub fn is_active(&self) -> bool {
        !self.head.is_paused() && !self.withheld
    }

    pub fn track<'a>(&'a self, binding: &Binding, assets: &'a Assets) -> Option<&'a Track> {
        binding.track_in(self.source.clip(binding.clip as usize, assets)?)
    }

    /// Starts a fade from the weight that it has by then.
    pub fn start_fade(&mut self, fade: Fade) {
        (self.weight, self.fade) = (self.weight_at(fade.start).or(Some(1.0)), Some(fade));
    }

    fn needs_passes(&self) -> bool {
        let is_busy = |extras: &Arc<Extras>| {
            !extras.bindings.is_empty() || extras.motion.is_some() || extras.fired.is_some()
        };
        self.fade.is_some()
            || !self.head.is_paused()
                && (self.head.fresh
                    || self.head.mode == LoopMode::Once
                    || self.extras.as_ref().is_some_and(is_busy))
    }

    #[inline]
    pub fn weight_at(&self, clock: i64) -> Option<f32> {
        let Some(fade) = self.fade else { return self.weight };
        let (from, passed) = (self.weight.unwrap_or(1.0), clock.saturating_sub(fade.start).max(0));
        match passed < fade.length {
            true => Some(
                from + (fade.to.unwrap_or(1.0) - from)
                    * (passed as f64 / fade.length as f64) as f32,
            ),
            false => fade.to,
        }
    }

    /// Gives each of its clips as it stands at `clock`, even at weight 0.
    #[inline(always)]
    pub fn layers<'a>(&'a self, assets: &'a Assets, clock: i64, mut found: impl FnMut(Layer<'a>)) {
        if let (Source::Clip(clip), None, false) =
            (&self.source, &self.extras, self.head.mode == LoopMode::Relative)
        {
            if let Some(clip) = assets.get(*clip) {
                let course = self.head.course(clip.length);
                let (lap, along) = course.lap(self.head.progress_at(clock));
                let time = self.source.clip_time(course.time(lap, along), clip);
                found(Layer::plain(self, clip, time, self.weight_at(clock)));
            }
        } else {
            self.full_layers(assets, clock, &mut found);
        }
    }

    #[inline(never)]
    fn full_layers<'a>(&'a self, assets: &'a Assets, clock: i64, found: &mut dyn FnMut(Layer<'a>)) {
        let (course, progress) = (self.course(assets), self.head.progress_at(clock));
        let (lap, along) = course.lap(progress);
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
            let time = |lap, along| self.source.clip_time(course.time(lap, along), clip);
            let weight = weight.map(|weight| weight * self.source.share(index));
            let mut layer = Layer::plain(self, clip, time(lap, along), weight);
            layer.laps = if self.head.mode == LoopMode::Relative { lap } else { 0 };
            layer.blend_in =
                if age < blend_in { (age as f64 / blend_in as f64) as f32 } else { 1.0 };
            layer.ends = [time(0, 0), time(0, course.length)];
            (layer.index, layer.first_row) = (index as u32, first_row);
            found(layer.with_extras());
            first_row += clip.rows as u32;
        }
    }

    pub fn status(&self, root: Entity, assets: &Assets, clock: i64) -> PlaybackStatus {
        let course = self.course(assets);
        let (lap, along) = course.lap(self.head.progress_at(clock));
        let leader = (0..self.source.count()).find(|&index| self.source.is_leading(index));
        let [from, to] = [0, course.length].map(|along| seconds(course.time(0, along)));
        PlaybackStatus {
            range: [from.min(to), from.max(to)],
            id: PlaybackId { root, serial: self.serial },
            clip: leader.and_then(|index| self.source.handle(index)),
            time: seconds(course.time(lap, along)),
            lap,
            weight: self.weight_at(clock),
            fading_out: self.is_fading_out(),
            paused: self.head.is_paused(),
        }
    }

    fn is_fading_out(&self) -> bool {
        self.fade.is_some_and(|fade| fade.to == Some(0.0))
    }

    /// The last reading of the clock at which it has any weight; `None` if it has none as it is.
    fn shown_until(&self) -> Option<i64> {
        match self.fade {
            Some(_) if !self.is_fading_out() => Some(i64::MAX),
            _ if self.weight == Some(0.0) => None,
            Some(fade) => (fade.length > 0).then(|| fade.end()),
            None => Some(i64::MAX),
        }
    }

    /// Reports the markers and wraps between two readings of the clock, in travel order. Returns
    /// the once-only markers among them.
    pub fn crossings(
        &self,
        root: Entity,
        assets: &Assets,
        clocks: [i64; 2],
        mut report: impl FnMut(Notification),
    ) -> SmallVec<[(u32, u32); 4]> {
        let playback = PlaybackId { root, serial: self.serial };
        let earlier =
            self.extras.as_ref().and_then(|extras| extras.fired.as_deref()).unwrap_or_default();
        let (mut fired, course) = (SmallVec::new(), self.course(assets));
        let mut visit = |stretch, count, is_shown: bool| {
            let Stretch::Run { from, to, includes_from } = stretch else {
                return report(Notification::Wrapped(PlaybackWrapped { playback, count }));
            };
            let mut met = SmallVec::<[_; 8]>::new();
            for (index, clip) in
                self.source.clips(assets).filter(|clip| is_shown && self.source.is_leading(clip.0))
            {
                for (position, marker) in (0..).zip(&clip.markers) {
                    let time = match self.source {
                        Source::Space(..) => {
                            (marker.time as f64 / clip.length.max(1) as f64 * 1e9) as i64
                        }
                        _ => marker.time,
                    };
                    if (from.min(to)..=from.max(to)).contains(&time)
                        && (includes_from || time != from)
                    {
                        met.push((time.abs_diff(from), (index as u32, position), marker));
                    }
                }
            }
            met.sort_unstable_by_key(|&(distance, key, _)| (distance, key));
            for (_, key, marker) in met {
                if !earlier.contains(&key) && !fired.contains(&key) {
                    fired.extend(marker.once.then_some(key));
                    let (name, count) = (marker.name.clone(), if marker.once { 1 } else { count });
                    let (weight, fading_out) =
                        (self.weight_at(clocks[1]).unwrap_or(1.0), self.is_fading_out());
                    let reached = MarkerReached { playback, name, count, weight, fading_out };
                    report(Notification::Marker(reached));
                }
            }
        };
        let mut travel = |clocks: [i64; 2], is_shown| {
            let progress = clocks.map(|clock| self.head.progress_at(clock));
            course.travel(progress, self.head.fresh, |it, count| visit(it, count, is_shown));
        };
        match self.shown_until() {
            Some(end) if end >= clocks[1] => travel(clocks, true),
            Some(end) if end > clocks[0] => {
                travel([clocks[0], end], true);
                travel([end, clocks[1]], false);
            }
            _ => travel(clocks, false),
        }
        fired
    }
}
