//! Playbacks as functions of their clock, for a renderer that samples them itself.

use super::{playhead::LoopMode, running::Running};
use crate::{
    animation::clip::{Channel, Clip, JointMask, PoseTrack, SECOND},
    base::asset::{Assets, Handle},
};

/// One clip that shapes a rig's pose. It holds for any clock, until the rig's playbacks change.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct PlayingClip<'a> {
    /// It is loaded.
    pub clip: Handle<Clip>,
    /// See [`Playback::layer`](crate::Playback::layer).
    pub layer: u8,
    /// See [`Playback::additive`](crate::Playback::additive).
    pub additive: bool,
    /// The only nodes that it drives, if it is masked.
    pub mask: Option<&'a JointMask>,
    /// Where in the clip it is.
    pub timing: ClipTiming,
    /// `None` if it never has a weight.
    pub weight: Option<ClipWeight>,
}

/// At a clock, a clip has made `progress + pace × max(clock − anchor, 0)` along laps of `length`. All are
/// in nanoseconds.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the formula explains the fields")]
pub struct ClipTiming {
    pub anchor: i64,
    pub progress: i64,
    pub pace: f64,
    pub length: i64,
    /// What happens beyond a lap.
    pub mode: LoopMode,
    /// The seconds of the clip at which a lap starts and ends.
    pub ends: [f32; 2],
    /// Whether a lap is shared evenly among the clip's [`sync_spans`](crate::drawing::sync_spans) instead.
    pub is_stepped: bool,
}

/// A weight that goes evenly from `from` to `to` in the `length` nanoseconds from `start` on.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the summary explains the fields")]
pub struct ClipWeight {
    pub start: i64,
    pub length: i64,
    pub from: f32,
    /// `None` heads for 1, and has no weight once it is there.
    pub to: Option<f32>,
    /// It also falls to 0 over the last so many nanoseconds of the lap.
    pub fade_out: i64,
    /// Multiplies the result, in a blend space.
    pub share: f32,
}

impl Running {
    /// Those of its clips that have a say in the pose.
    pub(crate) fn playing<'a>(
        &'a self,
        assets: &'a Assets,
        visit: &mut impl FnMut(PlayingClip<'a>),
    ) {
        let (course, extras) = (self.course(assets), self.extras.as_deref());
        let ((anchor, progress, pace), mode) = (self.head.line(), self.head.mode);
        let fade_out = extras.filter(|_| mode == LoopMode::Once).map_or(0, |it| it.fade_out);
        let (start, length, to) =
            self.fade.map_or((0, 0, self.weight), |it| (it.start, it.length, it.to));
        for (index, clip) in self.source.clips(assets) {
            let (from, share) = (self.weight.unwrap_or(1.0), self.source.share(index));
            let is_silent = length == 0 && to.is_some_and(|weight| weight * share == 0.0);
            let Some(handle) = self.source.handle(index).filter(|_| !is_silent) else { continue };
            // Clips that play together may be shorter than the lap, and then hold their ends.
            let passage = self.passage(course, clip);
            let ends = [0, passage.course.length]
                .map(|along| passage.lap_time(passage.course.time(0, along)));
            let (lap, direction) = passage
                .steps
                .map_or((course.length, 1), |(steps, way)| (steps.strides() * SECOND, way));
            let (progress, pace) = (progress.saturating_mul(direction), pace * direction as f64);
            visit(PlayingClip {
                clip: handle,
                layer: self.layer,
                additive: self.additive,
                mask: extras.and_then(|it| it.mask.as_ref()),
                timing: ClipTiming {
                    anchor,
                    progress,
                    pace,
                    length: lap,
                    mode,
                    ends,
                    is_stepped: passage.steps.is_some(),
                },
                weight: (length > 0 || to.is_some() || fade_out > 0).then_some(ClipWeight {
                    start,
                    length,
                    from,
                    to,
                    fade_out,
                    share,
                }),
            });
        }
    }

    /// Reports what it drives in a way that [`PlayingClip`] does not tell: with eased keys, relative laps,
    /// root motion, or a blend-in that is under way at `clock`.
    pub(crate) fn untold(
        &self,
        assets: &Assets,
        clock: i64,
        report: &mut impl FnMut(u32, Channel),
    ) {
        let extras = self.extras.as_deref();
        let blends_in = extras.is_some_and(|it| self.head.age_at(clock) < it.blend_in);
        for (_, clip) in self.source.clips(assets) {
            if blends_in || clip.is_eased || self.head.mode == LoopMode::Relative {
                PoseTrack::all_of(clip).for_each(|track| report(track.node, track.channel));
            }
        }
        if let Some(taken) = extras.and_then(|it| it.motion.as_ref()) {
            report(taken.motion.node, Channel::Transform(0));
        }
    }
}
