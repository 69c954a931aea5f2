//! The checks of a playback that need no entity, and the state that it starts with.

use super::{
    error::{PlayError, duration, finite},
    playback::{Content, Playback},
};
use crate::{
    animation::{
        clip::nanoseconds,
        sample::{Playhead, Running, Source},
    },
    base::{asset::Assets, id::Entity},
};

impl Playback {
    /// Finds the mistakes that would have it refused on any entity, such as a clip that `assets` lack.
    pub fn check(&self, assets: &Assets) -> Result<(), PlayError> {
        let Some(source) = self.subject.plain_source()? else { return Ok(()) };
        source.check(Entity::NONE, assets)?;
        self.start(source, [0, i64::MAX], assets).map(drop)
    }

    /// It has no serial, poses nothing, and has no bindings or root motion yet.
    pub(super) fn start(
        &self,
        source: Source,
        range: [i64; 2],
        assets: &Assets,
    ) -> Result<Running, PlayError> {
        let (speed, phase) = (finite("speed", self.speed)?, finite("phase", self.phase)?);
        let mut head = Playhead::new(self.mode, range, speed, nanoseconds(phase));
        head.set_tempo(source.tempo(assets, head.cycles_whole()), 0);
        self.cross_fade.map(|seconds| duration("cross-fade", seconds)).transpose()?;
        let (blend_in, fade_out) =
            (duration("blend-in", self.blend_in)?, duration("fade-out", self.fade_out)?);
        let weight = self.weight.map(|weight| finite("weight", weight)).transpose()?;
        let mut running = Running {
            serial: 0,
            weight: weight.map(|weight| weight.clamp(0.0, 1.0)),
            fade: None,
            layer: self.layer,
            additive: self.additive,
            poses: false,
            awaits_restart: false,
            extras: None,
            source,
            head,
        };
        if self.mask.is_some() || blend_in.max(fade_out) > 0 {
            let extras = running.extras_mut();
            // The fade-out is kept in the time of the clip, so that a change of speed makes no jump.
            (extras.mask, extras.blend_in) = (self.mask.clone(), blend_in);
            extras.fade_out = (fade_out as f64 * head.pace()) as i64;
        }
        Ok(running)
    }
}

impl Content {
    /// `None` if it depends on the entity.
    pub(super) fn plain_source(&self) -> Result<Option<Source>, PlayError> {
        Ok(Some(match self {
            Content::Clip(clip) => Source::Clip(*clip),
            Content::Space(points, position) => {
                points.iter().try_for_each(|point| finite("blend position", point.0).map(drop))?;
                Source::Space(points.clone(), finite("blend position", *position)?)
            }
            Content::Plane(plane, position) => {
                let plane = plane.clone().map_err(PlayError::BadBlendSpace)?;
                let corners = plane.corners_at(finite_point(*position)?);
                Source::Plane(plane, corners)
            }
            Content::Attached | Content::Tween(_) => return Ok(None),
        }))
    }
}

pub(super) fn finite_point(position: glam::Vec2) -> Result<glam::Vec2, PlayError> {
    position.is_finite().then_some(position).ok_or(PlayError::NotFinite("blend position"))
}

impl Source {
    pub(super) fn check(&self, entity: Entity, assets: &Assets) -> Result<(), PlayError> {
        let mut stride = None;
        for handle in (0..self.count()).filter_map(|index| self.handle(index)) {
            let clip = assets.get(handle).ok_or(PlayError::MissingClip(handle))?;
            if let Some(steps) = clip.steps.as_ref().filter(|_| self.is_phased())
                && (steps.stride.is_none() || **stride.get_or_insert(&steps.stride) != steps.stride)
            {
                return Err(PlayError::OutOfStep(clip.name().into()));
            }
        }
        (self.count() > 0).then_some(()).ok_or(PlayError::NoClips(entity))
    }
}
