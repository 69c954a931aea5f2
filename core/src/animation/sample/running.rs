//! The state of playbacks.

use std::{
    ops::{Deref, DerefMut},
    sync::Arc,
};

use serde::{Deserialize, Serialize};

use super::{
    joint_rules::{JointRule, RuleKind},
    motion::Extraction,
    playhead::{Course, Playhead},
    source::Source,
};
use crate::{
    animation::clip::{Clip, JointMask, SECOND, Sample, Track},
    base::{
        asset::{Assets, Handle},
        graphics::Material,
        id::Entity,
        math::{
            lanes::LANES,
            shared::{prefetch, prefetch_whole},
        },
    },
    tree::storage::{LocalBlock, read_lane, write_lane},
};

/// What plays on one entity. An entity with nothing here has no playlist.
///
/// Snapshots share its contents with the world for as long as they stay the same.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(transparent)]
pub(crate) struct Playlist(Arc<Playing>);

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(rename = "Animator")]
pub(crate) struct Playing {
    /// By layer, and then in the order started.
    pub playbacks: Vec<Running>,
    pub rules: Vec<JointRule>,
}

impl Deref for Playlist {
    type Target = Playing;

    #[inline(always)]
    fn deref(&self) -> &Playing {
        &self.0
    }
}

impl DerefMut for Playlist {
    #[inline]
    fn deref_mut(&mut self) -> &mut Playing {
        Arc::make_mut(&mut self.0)
    }
}

impl Clone for Playlist {
    fn clone(&self) -> Self {
        Playlist(self.0.clone())
    }

    /// Copies into contents that nobody shares. So a playlist that is edited in every step soon has
    /// its own in every snapshot, and allocates no more.
    fn clone_from(&mut self, source: &Self) {
        if Arc::ptr_eq(&self.0, &source.0) {
            return;
        }
        match Arc::get_mut(&mut self.0) {
            Some(own) => {
                own.playbacks.clone_from(&source.playbacks);
                own.rules.clone_from(&source.rules);
            }
            None => self.0.clone_from(&source.0),
        }
    }
}

impl Playlist {
    /// One with room for exactly so many playbacks. Most only ever have one.
    pub fn with_room(playbacks: usize) -> Self {
        Playlist(Arc::new(Playing { playbacks: Vec::with_capacity(playbacks), rules: Vec::new() }))
    }

    /// Applies the rules of the nodes in `posed`, which are the blocks from number `first` on.
    pub fn apply_rules(&self, first: usize, authored: &[LocalBlock], posed: &mut [LocalBlock]) {
        for rule in &self.rules {
            let (block, lane) =
                ((rule.node as usize / LANES).wrapping_sub(first), rule.node as usize % LANES);
            if let Some((authored, posed)) = authored.get(block).zip(posed.get_mut(block)) {
                let mut local = read_lane(posed, lane);
                rule.apply(&mut local, &read_lane(authored, lane));
                write_lane(posed, lane, local);
            }
        }
    }

    /// Adds a playback. One that is synced and fades in takes its phase from the latest like it.
    pub fn insert(&mut self, mut running: Running, clock: i64) {
        let (serial, is_synced) =
            (running.serial, running.fade.is_some() && running.source.is_synced());
        let leader =
            self.playbacks.iter().rfind(|other| is_synced && other.is_in_step_with(&running));
        if let Some(leader) = leader {
            running.head.take_phase_of(&leader.head, clock);
        }
        let playbacks = &mut self.playbacks;
        let at = playbacks.partition_point(|other| other.layer <= running.layer);
        // Playbacks are large, and few entities ever have more than two.
        playbacks.reserve_exact(1);
        playbacks.insert(at, running);
        if is_synced {
            self.keep_in_step(serial, clock);
        }
    }

    /// Gives the pace of a synced playback to those that it is taking over from.
    pub fn keep_in_step(&mut self, serial: u64, clock: i64) {
        let leads =
            |it: &Running| it.serial == serial && it.source.is_synced() && !it.is_fading_out();
        if let Some(at) = self.playbacks.iter().position(leads) {
            let (earlier, leader) = self.playbacks.split_at_mut(at);
            let following = earlier
                .iter_mut()
                .filter(|it| it.is_fading_out() && it.is_in_step_with(&leader[0]));
            following.for_each(|it| it.head.keep_pace_with(&leader[0].head, clock));
        }
    }

    /// Starts loading what lies some pointers away from these. Waiting for that one playlist at a time would
    /// take most of a pass.
    #[inline]
    pub fn request<'a>(playlists: impl Iterator<Item = &'a Playlist> + Clone) {
        playlists.clone().for_each(prefetch);
        playlists.clone().for_each(|playlist| prefetch(&**playlist));
        let playbacks = playlists.flat_map(|playlist| &playlist.playbacks);
        playbacks.clone().for_each(prefetch_whole);
        playbacks.filter_map(|running| running.extras.as_deref()).for_each(prefetch_whole);
    }

    pub fn has_ik(&self) -> bool {
        self.rules.iter().any(|rule| matches!(rule.action, RuleKind::Ik(_)))
    }

    /// Whether it has work in every pass, and not only at times that can be scheduled.
    pub fn needs_passes(&self) -> bool {
        self.playbacks.iter().any(Running::needs_passes) || self.has_ik()
    }
}

/// A playback that has started.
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
    #[serde(rename = "withheld")]
    pub awaits_restart: bool,
    /// The settings and state that most playbacks lack. Snapshots share it until it changes.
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
    /// The pose that it found at its start, as rows for each group of each clip. `None` as long as
    /// the authored pose is still that pose.
    pub found: Option<Arc<[f32]>>,
    /// Stands for that pose until it is needed, if it was simply this clip at this time, over the prefab's pose.
    #[serde(default)]
    pub found_in: Option<(Handle<Clip>, f32)>,
    pub bindings: Vec<BoundTrack>,
    /// The once-only markers that have fired, by clip and position. `None` if its clips have none.
    pub fired: Option<Vec<(u32, u32)>>,
}

/// A track that is not part of a pose, and so is written in every pass.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(rename = "Binding")]
pub(crate) struct BoundTrack {
    pub clip: u32,
    pub track: u32,
    pub owner: TrackTarget,
    pub identity: u64,
    /// What the property held when the playback started.
    pub found: Sample,
    /// What it is blended over.
    pub rest: Sample,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename = "Owner")]
pub(crate) enum TrackTarget {
    Entity(Entity),
    Material(Handle<Material>),
}

impl BoundTrack {
    /// Its track, unless the clip has been replaced by one that lacks it.
    pub fn track_in<'a>(&self, clip: &'a Clip) -> Option<&'a Track> {
        let is_same =
            |track: &&Track| track.identity == self.identity && track.curve.kind == self.found.kind;
        clip.listed.get(self.track as usize).filter(is_same)
    }
}

impl Running {
    pub fn extras_mut(&mut self) -> &mut Extras {
        Arc::make_mut(self.extras.get_or_insert_default())
    }

    pub fn bindings(&self) -> &[BoundTrack] {
        self.extras.as_ref().map_or(&[], |extras| &extras.bindings)
    }

    pub fn course(&self, assets: &Assets) -> Course {
        self.head.course(match self.source {
            Source::Space(..) | Source::Plane(..) => SECOND,
            _ => self.source.clips(assets).map(|(_, clip)| clip.length).max().unwrap_or(0),
        })
    }

    #[inline]
    pub fn is_active(&self) -> bool {
        !self.head.is_paused() && !self.awaits_restart
    }

    pub fn track<'a>(&'a self, binding: &BoundTrack, assets: &'a Assets) -> Option<&'a Track> {
        binding.track_in(self.source.clip(binding.clip as usize, assets)?)
    }

    /// Moves a blend space, and says whether it is one. Its phase stays.
    pub fn move_to(&mut self, position: glam::Vec2, assets: &Assets, clock: i64) -> bool {
        let is_space = self.source.move_to(position);
        if is_space {
            self.head.set_tempo(self.source.tempo(assets, self.head.cycles_whole()), clock);
        }
        is_space
    }

    fn is_in_step_with(&self, other: &Running) -> bool {
        self.source.is_synced()
            && self.is_active()
            && (self.layer, self.additive) == (other.layer, other.additive)
    }

    /// Its fade, if that is over.
    #[inline]
    pub fn ended_fade(&self, clock: i64) -> Option<Fade> {
        self.fade.filter(|fade| clock.saturating_sub(fade.start) >= fade.length)
    }

    /// Takes the weight that a fade has ended with.
    #[inline]
    pub fn settle_fade(&mut self, clock: i64) {
        if let Some(fade) = self.ended_fade(clock) {
            (self.weight, self.fade) = (fade.to, None);
        }
    }

    /// Whether it is being faded to weight 0.
    pub fn is_fading_out(&self) -> bool {
        self.fade.is_some_and(|fade| fade.to == Some(0.0))
    }

    /// Starts a fade from the weight that it has by then.
    pub fn start_fade(&mut self, fade: Fade) {
        (self.weight, self.fade) = (self.weight_at(fade.start).or(Some(1.0)), Some(fade));
    }

    fn needs_passes(&self) -> bool {
        let is_busy = |extras: &Arc<Extras>| !extras.bindings.is_empty() || extras.motion.is_some();
        self.head.is_due() || !self.head.is_paused() && self.extras.as_ref().is_some_and(is_busy)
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
}
