use std::sync::Arc;

use glam::Vec2;
use serde::{Deserialize, Serialize};

use crate::{
    animation::{
        clip::{Clip, JointMask, Tween},
        sample::{LoopMode, MOST_POINTS, Plane, RootMotion},
    },
    base::{asset::Handle, id::Entity},
    ecs::component::Component,
};

/// What to play and how: see [`World::play`](crate::World::play).
#[derive(Clone, Debug, PartialEq)]
#[must_use]
pub struct Playback {
    pub(crate) subject: Content,
    pub(crate) range: Range,
    pub(crate) mode: LoopMode,
    pub(crate) speed: f32,
    pub(crate) phase: f32,
    pub(crate) weight: Option<f32>,
    pub(crate) additive: bool,
    pub(crate) layer: u8,
    pub(crate) mask: Option<JointMask>,
    pub(crate) blend_in: f32,
    pub(crate) cross_fade: Option<f32>,
    pub(crate) fade_out: f32,
    pub(crate) stop_others: Option<bool>,
    pub(crate) root_motion: Option<RootMotion>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Content {
    Clip(Handle<Clip>),
    Attached,
    /// Ascending points, and the position among them.
    Space(Arc<[(f32, Handle<Clip>)]>, f32),
    /// Or else what is wrong with it.
    Plane(Result<Arc<Plane>, &'static str>, Vec2),
    Tween(Box<Tween>),
}

fn plane_of(points: Box<[(Vec2, Handle<Clip>)]>) -> Result<Plane, &'static str> {
    let repeats = |at: usize| points[..at].iter().any(|other| other.0 == points[at].0);
    if !(1..=MOST_POINTS).contains(&points.len()) {
        Err("it needs from 1 to 256 points")
    } else if !points.iter().all(|point| point.0.is_finite()) {
        Err("a point is infinite or NaN")
    } else if (0..points.len()).any(repeats) {
        Err("two points are in the same place")
    } else {
        Ok(Plane::new(points))
    }
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Range {
    Whole,
    Seconds([f32; 2]),
    Named(String),
}

impl Playback {
    /// Plays `clip` once, from its start, at its own speed.
    pub fn new(clip: Handle<Clip>) -> Self {
        Self::of(Content::Clip(clip))
    }

    /// Plays all of the entity's [`AttachedClips`] with one playhead. Unless it has a weight or
    /// cross-fades, it stops the entity's other playbacks.
    pub fn attached() -> Self {
        Self::of(Content::Attached)
    }

    /// Cycles clips that lie at points along a line, such as a walk at 1.5 and a run at 4, blending
    /// the two around `position`, which [can be moved](crate::World::set_blend_position).
    ///
    /// All are at the same fraction of their duration, or of a stride if they have
    /// [sync markers](Clip::with_sync_marker). So the playback's times are fractions too.
    /// It has a weight, by default 1. Markers come from the nearer clip.
    pub fn blend_space(
        points: impl IntoIterator<Item = (f32, Handle<Clip>)>,
        position: f32,
    ) -> Self {
        let mut points = Vec::from_iter(points);
        points.sort_by(|a, b| a.0.total_cmp(&b.0));
        Self::of(Content::Space(points.into(), position)).looping(LoopMode::Cycle).weight(1.0)
    }

    /// [`Playback::blend_space`] in two dimensions, as for strafing. It blends the three clips of the triangle around
    /// `position`, which [can be moved](crate::World::set_blend_point). Outside of all, the nearest edge counts.
    pub fn blend_plane(
        points: impl IntoIterator<Item = (Vec2, Handle<Clip>)>,
        position: Vec2,
    ) -> Self {
        let plane = plane_of(points.into_iter().collect()).map(Arc::new);
        Self::of(Content::Plane(plane, position)).looping(LoopMode::Cycle).weight(1.0)
    }

    /// Has a clip or a blend space cycle in step with the synced playback that it cross-fades from: it starts on
    /// the same foot, and the other takes its pace. Its times become fractions, as those of a blend space are.
    pub fn synced(self) -> Self {
        let (plane, position) = match &self.subject {
            Content::Clip(clip) => (plane_of([(Vec2::ZERO, *clip)].into()), Vec2::ZERO),
            Content::Space(points, position) => {
                let points = points.iter().map(|&(x, clip)| (Vec2::new(x, 0.0), clip));
                (plane_of(points.collect()), Vec2::new(*position, 0.0))
            }
            Content::Plane(plane, position) => (plane.clone().map(Arc::unwrap_or_clone), *position),
            Content::Attached | Content::Tween(_) => {
                (Err("only clips and blend spaces can be synced"), Vec2::ZERO)
            }
        };
        let plane = plane.map(|mut plane| {
            plane.is_synced = true;
            Arc::new(plane)
        });
        Playback { subject: Content::Plane(plane, position), mode: LoopMode::Cycle, ..self }
    }

    /// Sets what happens at the end.
    pub fn looping(self, mode: LoopMode) -> Self {
        Playback { mode, ..self }
    }

    /// Plays from one time of the clip to another, both clamped to it; backwards if `to` is earlier.
    /// A range that lies wholly outside the clip is an error.
    pub fn range(self, from: f32, to: f32) -> Self {
        Playback { range: Range::Seconds([from, to]), ..self }
    }

    /// Plays a range that the entity's [`AttachedClips`] or the [clip](Clip::with_range) names.
    pub fn named_range(self, name: &str) -> Self {
        Playback { range: Range::Named(name.into()), ..self }
    }

    /// Multiplies its pace. With a negative speed it starts at the end and plays backwards.
    pub fn speed(self, speed: f32) -> Self {
        Playback { speed, ..self }
    }

    /// Starts it this many seconds into its range.
    pub fn phase(self, seconds: f32) -> Self {
        Playback { phase: seconds, ..self }
    }

    /// Blends it with the other weighted playbacks of its layer, and with the rest value as far as
    /// their weights fall short of 1. Clamped to `0..=1`. Without a weight, the latest started wins.
    pub fn weight(self, weight: f32) -> Self {
        Playback { weight: Some(weight), ..self }
    }

    /// Adds its values, times its weight, on top of the rest of its layer: see [`Clip::additive`].
    pub fn additive(self) -> Self {
        Playback { additive: true, ..self }
    }

    /// Puts it above the playbacks of lower layers, whose result is its rest value. The default is 0.
    pub fn layer(self, layer: u8) -> Self {
        Playback { layer, ..self }
    }

    /// Has it drive only these nodes.
    pub fn mask(self, mask: JointMask) -> Self {
        Playback { mask: Some(mask), ..self }
    }

    /// Moves from the values that it finds to its own over this time.
    pub fn blend_in(self, seconds: f32) -> Self {
        Playback { blend_in: seconds, ..self }
    }

    /// Takes over from the other playbacks of its layer, which play on, fade out over this time and
    /// then stop. Another cross-fade may interrupt it with no jump. Additive playbacks are left
    /// alone, and an additive one just fades in.
    ///
    /// What clips that have ended left behind, and this one does not drive, goes back to rest meanwhile.
    pub fn cross_fade(self, seconds: f32) -> Self {
        Playback { cross_fade: Some(seconds), ..self }
    }

    /// Has a playback that plays once lose its weight over the last `seconds` before it ends.
    pub fn fade_out(self, seconds: f32) -> Self {
        Playback { fade_out: seconds, ..self }
    }

    /// Says whether starting it stops the entity's other playbacks.
    pub fn stop_others(self, stop: bool) -> Self {
        Playback { stop_others: Some(stop), ..self }
    }

    /// Takes the travel of one node out of the pose, and moves the entity by it instead.
    pub fn root_motion(self, motion: RootMotion) -> Self {
        Playback { root_motion: Some(motion), ..self }
    }

    fn of(subject: Content) -> Self {
        Playback {
            subject,
            range: Range::Whole,
            mode: LoopMode::Once,
            speed: 1.0,
            phase: 0.0,
            weight: None,
            additive: false,
            layer: 0,
            mask: None,
            blend_in: 0.0,
            cross_fade: None,
            fade_out: 0.0,
            stop_others: None,
            root_motion: None,
        }
    }
}

impl From<Tween> for Playback {
    fn from(tween: Tween) -> Self {
        Self::of(Content::Tween(Box::new(tween)))
    }
}

/// Names a running playback.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct PlaybackId {
    pub(crate) root: Entity,
    pub(crate) serial: u64,
}

impl PlaybackId {
    /// What tells it from the other playbacks of its entity, for scripts and other languages.
    pub fn serial(self) -> u64 {
        self.serial
    }

    /// The entity that it was started on.
    pub fn entity(self) -> Entity {
        self.root
    }
}

/// How a playback stands: see [`Scene::playbacks`](crate::Scene::playbacks).
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct PlaybackStatus {
    /// Its id.
    pub id: PlaybackId,
    /// Its clip: the first of those attached, the nearest of a blend space, or none for a tween.
    pub clip: Option<Handle<Clip>>,
    /// Where it is in the clip, in seconds.
    pub time: f32,
    /// The least and the greatest time that it plays.
    pub range: [f32; 2],
    /// The lap that it is in, from 0. Playing backwards past the start makes it negative.
    pub lap: i64,
    /// Its weight as far as it has faded, if it has one.
    pub weight: Option<f32>,
    /// Whether it is being faded to weight 0, as by another's cross-fade.
    pub fading_out: bool,
    /// Whether it is paused.
    pub paused: bool,
}

/// The component that holds what [`Playback::attached`] starts.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[must_use]
pub struct AttachedClips {
    pub(crate) clips: Vec<Handle<Clip>>,
    pub(crate) ranges: Vec<(String, [f32; 2])>,
}

impl Component for AttachedClips {}

impl AttachedClips {
    /// These clips, with no named ranges but their own.
    pub fn new(clips: impl IntoIterator<Item = Handle<Clip>>) -> Self {
        AttachedClips { clips: clips.into_iter().collect(), ranges: Vec::new() }
    }

    /// Names a range, for [`Playback::named_range`].
    pub fn with_range(mut self, name: &str, from: f32, to: f32) -> Self {
        self.ranges.insert(0, (name.into(), [from, to]));
        self
    }
}
