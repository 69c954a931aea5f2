//! The clips that a playback plays.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::{
    animation::clip::{Clip, TweenClip, seconds},
    base::asset::{Assets, Handle},
};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) enum Source {
    Clip(Handle<Clip>),
    Together(Arc<[Handle<Clip>]>),
    /// Ascending points, and the position among them.
    Space(Arc<[(f32, Handle<Clip>)]>, f32),
    Tween(Arc<TweenClip>),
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
    pub(crate) fn share(&self, index: usize) -> f32 {
        let Source::Space(points, position) = self else { return 1.0 };
        let passed = points.partition_point(|point| point.0 <= *position);
        let (before, after) = (passed.saturating_sub(1), passed.min(points.len() - 1));
        let (from, to) = (points[before].0, points[after].0);
        let along = if before == after { 0.0 } else { (position - from) / (to - from) };
        if index == before { 1.0 - along } else { along * f32::from(index == after) }
    }

    /// Whether this is the one clip of a blend space whose markers count. Other sources' all do.
    pub fn is_leading(&self, index: usize) -> bool {
        self.share(index) >= 0.5 && (index == 0 || self.share(index - 1) != 0.5)
    }

    /// The time in `clip` for a time of the playhead.
    pub(crate) fn clip_time(&self, time: i64, clip: &Clip) -> f32 {
        match self {
            Source::Space(..) => seconds(time) * clip.duration(),
            _ if time >= clip.length => clip.duration(),
            _ => seconds(time),
        }
    }

    /// [`Source::clip_time`], but going on evenly beyond the clip's end.
    pub(crate) fn lap_time(&self, time: i64, clip: &Clip) -> f32 {
        let is_beyond = time > clip.length && !matches!(self, Source::Space(..));
        if is_beyond { seconds(time) } else { self.clip_time(time, clip) }
    }
}
