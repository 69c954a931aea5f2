//! The clips that a playback plays.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::plane::{Corners, Plane};
use crate::{
    animation::clip::{Clip, TweenClip},
    base::asset::{Assets, Handle},
};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) enum Source {
    Clip(Handle<Clip>),
    Together(Arc<[Handle<Clip>]>),
    /// Ascending points, and the position among them.
    Space(Arc<[(f32, Handle<Clip>)]>, f32),
    Tween(Arc<TweenClip>),
    Plane(Arc<Plane>, Corners),
}

impl Source {
    pub fn count(&self) -> usize {
        match self {
            Source::Clip(_) | Source::Tween(_) => 1,
            Source::Together(clips) => clips.len(),
            Source::Space(points, _) => points.len(),
            Source::Plane(plane, _) => plane.points.len(),
        }
    }

    pub fn handle(&self, index: usize) -> Option<Handle<Clip>> {
        match self {
            Source::Clip(clip) => Some(*clip),
            Source::Together(clips) => clips.get(index).copied(),
            Source::Space(points, _) => Some(points.get(index)?.1),
            Source::Plane(plane, _) => Some(plane.points.get(index)?.1),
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

    /// Whether its playhead counts cycles, and not seconds.
    #[inline]
    pub fn is_phased(&self) -> bool {
        matches!(self, Source::Space(..) | Source::Plane(..))
    }

    pub fn is_synced(&self) -> bool {
        matches!(self, Source::Plane(plane, _) if plane.is_synced)
    }

    /// Whether [`Source::move_to`] would change nothing.
    pub fn is_at(&self, position: glam::Vec2) -> bool {
        match self {
            Source::Space(_, own) => *own == position.x,
            Source::Plane(plane, corners) => *corners == plane.corners_at(position),
            _ => true,
        }
    }

    /// Moves a blend space, and says whether it is one. A line takes only `x`.
    pub fn move_to(&mut self, position: glam::Vec2) -> bool {
        match self {
            Source::Space(_, own) => *own = position.x,
            Source::Plane(plane, corners) => *corners = plane.corners_at(position),
            _ => return false,
        }
        true
    }

    /// How many cycles a blend space makes in a second. They are strides if it `goes_by_steps`.
    pub fn tempo(&self, assets: &Assets, goes_by_steps: bool) -> f32 {
        if !self.is_phased() {
            return 1.0;
        }
        let cycle = |clip: &Clip| match clip.steps.as_ref().filter(|_| goes_by_steps) {
            Some(steps) => clip.duration() / steps.strides() as f32,
            None => clip.duration(),
        };
        let shares =
            (0..self.count()).map(|index| (index, self.share(index))).filter(|it| it.1 != 0.0);
        let duration: f32 = shares
            .filter_map(|(index, share)| Some(share * cycle(self.clip(index, assets)?)))
            .sum();
        if duration > 1e-6 { 1.0 / duration } else { 1.0 }
    }

    /// The part of the playback's weight that goes to one clip.
    pub(crate) fn share(&self, index: usize) -> f32 {
        let (points, position) = match self {
            Source::Space(points, position) => (points, position),
            Source::Plane(_, corners) => return corners.share(index),
            _ => return 1.0,
        };
        let passed = points.partition_point(|point| point.0 <= *position);
        let (before, after) = (passed.saturating_sub(1), passed.min(points.len() - 1));
        let (from, to) = (points[before].0, points[after].0);
        let along = if before == after { 0.0 } else { (position - from) / (to - from) };
        if index == before { 1.0 - along } else { along * f32::from(index == after) }
    }

    /// Whether this is the one clip of a blend space whose markers count. Other sources' all do.
    pub fn is_leading(&self, index: usize) -> bool {
        match self {
            Source::Plane(_, corners) => corners.leader() == index,
            _ => self.share(index) >= 0.5 && (index == 0 || self.share(index - 1) != 0.5),
        }
    }
}
