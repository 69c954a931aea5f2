//! Steers one entity's playbacks from within a parallel job.

use std::time::Duration;

use glam::Vec2;

use super::{
    checks::finite_point,
    cross_fade::NEGLIGIBLE,
    error::{PlayError, duration, finite},
    playback::{Playback, Range},
};
use crate::{
    animation::{
        clip::{Clip, nanoseconds},
        sample::{Fade, Playlist, Rig, Running, Source},
    },
    base::{
        asset::Assets,
        id::{Entity, PageMask, split},
    },
    ecs::component::Mut,
};

/// One entity's playbacks, as [`World::steer`](crate::World::steer) lends them. It goes by layer: a layer's
/// *current* playback is its latest clip or blend space that is not fading out.
///
/// Most requests take effect at once, and the others when all entities have had their turn. So ask for
/// [`Steering::layer`] before changing that layer. A request that fails is reported as a
/// [`Refusal`](crate::Refusal).
pub struct Steering<'a> {
    pub(super) entity: Entity,
    pub(super) playlist: Option<Mut<'a, Playlist>>,
    pub(super) rig: Option<&'a Rig>,
    pub(super) assets: &'a Assets,
    pub(super) clock: i64,
    /// For its next playback. Entities have the same ones, so that none depends on another's turn.
    pub(super) serial: u64,
    pub(super) page: &'a mut SteeredPage,
}

/// How a layer stands: see [`Steering::layer`].
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct LayerProgress {
    /// How many times the current playback has played its range, which goes on rising if it holds its last
    /// value. `None` if there is no current playback.
    pub laps: Option<f64>,
    /// How much that rises in a second.
    pub rate: f64,
    /// How long until its fades are over.
    pub fading: Duration,
}

/// What a page's job leaves to be done in order.
#[derive(Default)]
pub(super) struct SteeredPage {
    /// The places that clips have left values on, which a cross-fade has to take back.
    pub with_leftovers: PageMask,
    pub changed: PageMask,
    /// Those whose root a new clip drives.
    pub posed: PageMask,
    /// The greatest of its entities' next serials.
    pub serial: u64,
    pub requests: Vec<(Entity, Request)>,
}

pub(super) enum Request {
    Play(Playback),
    Adjust(u8, Adjustment),
}

#[derive(Clone, Copy)]
pub(super) enum Adjustment {
    FadeOut(f32),
    Point(Vec2),
    Speed(f32),
    Weight(f32),
}

impl<'a> Steering<'a> {
    /// The entity.
    pub fn entity(&self) -> Entity {
        self.entity
    }

    /// The world's assets.
    pub fn assets(&self) -> &'a Assets {
        self.assets
    }

    /// How far a layer has got.
    pub fn layer(&self, layer: u8) -> LayerProgress {
        let Some(playlist) = &self.playlist else { return LayerProgress::default() };
        let fades = playlist.playbacks.iter().filter(|it| it.is_on(layer)).filter_map(|it| it.fade);
        let left = fades.map(|fade| fade.end().saturating_sub(self.clock)).fold(0, i64::max);
        let mut progress =
            LayerProgress { fading: Duration::from_nanos(left as u64), ..Default::default() };
        if let Some(running) = playlist.current(layer).map(|at| &playlist.playbacks[at]) {
            let length = running.course(self.assets).length.max(1) as f64;
            progress.laps = Some(running.head.progress_at(self.clock) as f64 / length);
            progress.rate =
                if running.head.is_paused() { 0.0 } else { running.head.pace() * 1e9 / length };
        }
        progress
    }

    /// As [`World::play`](crate::World::play), except that a reset may not put back the pose that it found.
    /// A cross-fade to clips that only pose the rig is the quickest.
    pub fn play(&mut self, playback: &Playback) {
        if self.is_waiting() || self.cross_fade(playback).is_none() {
            self.page.requests.push((self.entity, Request::Play(playback.clone())));
        }
    }

    /// Fades out and then stops all clips of a layer, additive ones too.
    pub fn fade_out(&mut self, layer: u8, seconds: f32) {
        self.adjust(layer, Adjustment::FadeOut(seconds));
    }

    /// Moves a layer's current playback, if it is a blend space. A line takes only `x`.
    pub fn set_blend_point(&mut self, layer: u8, position: Vec2) {
        self.adjust(layer, Adjustment::Point(position));
    }

    /// Changes the speed of a layer's current playback.
    pub fn set_speed(&mut self, layer: u8, speed: f32) {
        self.adjust(layer, Adjustment::Speed(speed));
    }

    /// Changes the weight that a layer's current playback has, or is fading in to.
    pub fn set_weight(&mut self, layer: u8, weight: f32) {
        self.adjust(layer, Adjustment::Weight(weight));
    }

    /// Whether an earlier request has been put off, so that later ones must be.
    fn is_waiting(&self) -> bool {
        self.page.requests.last().is_some_and(|request| request.0 == self.entity)
    }

    fn adjust(&mut self, layer: u8, adjustment: Adjustment) {
        if self.is_waiting() || adjustment.check().is_err() {
            self.page.requests.push((self.entity, Request::Adjust(layer, adjustment)));
        } else if let Some(playlist) =
            self.playlist.as_mut().filter(|it| adjustment.changes(it, layer))
        {
            adjustment.apply(playlist, layer, self.assets, self.clock);
            self.page.changed.set(split(self.entity.index()).1, true);
        }
    }

    /// Starts a playback, if that changes nothing but the playlist.
    fn cross_fade(&mut self, playback: &Playback) -> Option<()> {
        let (rig, playlist, at) =
            (self.rig?, self.playlist.as_mut()?, split(self.entity.index()).1);
        let seconds = playback.cross_fade.filter(|&seconds| seconds > 0.0)?;
        let is_plain = playback.range == Range::Whole
            && playback.blend_in == 0.0
            && playback.stop_others != Some(true)
            && playback.root_motion.is_none()
            && !self.page.with_leftovers.has(at);
        let source = playback.subject.plain_source().ok()?.filter(|_| is_plain)?;
        let mut drives_root = false;
        for index in 0..source.count() {
            let clip = source.clip(index, self.assets).filter(|clip| only_poses(clip, rig))?;
            drives_root |= clip.drives_root();
        }
        if source.is_phased() {
            source.check(self.entity, self.assets).ok()?;
        }
        let mut running = playback.start(source, [0, i64::MAX], self.assets).ok()?;

        let leaving = || playlist.playbacks.iter().filter(|other| running.takes_over_from(other));
        let shows = |other: &Running| {
            other
                .weight_at(self.clock)
                .map_or_else(|| leaving().count() == 1, |it| it >= NEGLIGIBLE)
        };
        leaving().all(|other| other.is_active() && shows(other)).then_some(())?;

        (running.serial, running.poses) = (self.serial, true);
        let fade = running.fade_in(self.clock, nanoseconds(seconds));
        let leaving = playlist.playbacks.iter_mut().filter(|other| running.takes_over_from(other));
        leaving.for_each(|other| other.start_fade(fade));
        playlist.insert(running, self.clock);
        self.serial += 1;
        self.page.serial = self.page.serial.max(self.serial);
        self.page.changed.set(at, true);
        self.page.posed.set(at, drives_root || self.page.posed.has(at));
        Some(())
    }
}

fn only_poses(clip: &Clip, rig: &Rig) -> bool {
    !clip.has_properties
        && !clip.has_once_markers()
        && clip.node_count as usize <= rig.len()
        && clip.skeleton.as_ref().is_none_or(|own| own.id == rig.skeleton)
}

impl Running {
    fn is_on(&self, layer: u8) -> bool {
        self.layer == layer && !matches!(self.source, Source::Tween(_))
    }
}

impl Playlist {
    fn current(&self, layer: u8) -> Option<usize> {
        let is_leaving = |running: &Running| running.fade.is_some_and(|fade| fade.then_stop);
        self.playbacks.iter().rposition(|running| running.is_on(layer) && !is_leaving(running))
    }
}

impl Adjustment {
    pub fn check(self) -> Result<(), PlayError> {
        match self {
            Adjustment::FadeOut(seconds) => duration("fade", seconds).map(drop),
            Adjustment::Point(position) => finite_point(position).map(drop),
            Adjustment::Speed(speed) => finite("speed", speed).map(drop),
            Adjustment::Weight(weight) => finite("weight", weight).map(drop),
        }
    }

    pub fn changes(self, playlist: &Playlist, layer: u8) -> bool {
        let Some(current) = playlist.current(layer).map(|at| &playlist.playbacks[at]) else {
            return false;
        };
        match self {
            Adjustment::FadeOut(_) => true,
            Adjustment::Point(position) => !current.source.is_at(position),
            Adjustment::Speed(speed) => current.head.speed() != speed,
            Adjustment::Weight(weight) => {
                current.fade.map_or(current.weight, |fade| fade.to) != Some(weight.clamp(0.0, 1.0))
            }
        }
    }

    pub fn apply(self, playlist: &mut Playlist, layer: u8, assets: &Assets, clock: i64) {
        let Some(at) = playlist.current(layer) else { return };
        let current = &mut playlist.playbacks[at];
        match self {
            Adjustment::FadeOut(seconds) => {
                let fade = Fade {
                    start: clock,
                    length: nanoseconds(seconds),
                    to: Some(0.0),
                    then_stop: true,
                };
                return playlist
                    .playbacks
                    .iter_mut()
                    .filter(|it| it.is_on(layer))
                    .for_each(|it| it.start_fade(fade));
            }
            Adjustment::Point(position) => _ = current.move_to(position, assets, clock),
            Adjustment::Speed(speed) => current.head.set_speed(speed, clock),
            Adjustment::Weight(weight) => {
                *current.fade.as_mut().map_or(&mut current.weight, |fade| &mut fade.to) =
                    Some(weight.clamp(0.0, 1.0));
            }
        }
        let serial = current.serial;
        playlist.keep_in_step(serial, clock);
    }
}
