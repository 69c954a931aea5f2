//! How one clip of a playback follows the playhead.

use super::{
    playhead::{Course, Playhead},
    running::Running,
};
use crate::animation::clip::{Clip, SECOND, Steps, seconds};

#[derive(Clone, Copy)]
pub(crate) struct Passage<'a> {
    /// The playhead's, or with `steps` the clip's own.
    pub course: Course,
    clip: &'a Clip,
    /// The course's times are fractions of the clip.
    is_stretched: bool,
    /// It goes by these sync markers, at this multiple of the playhead's progress.
    pub steps: Option<(&'a Steps, i64)>,
}

impl Running {
    /// `course` is its playhead's.
    #[inline]
    pub fn passage<'a>(&self, course: Course, clip: &'a Clip) -> Passage<'a> {
        let is_phased = self.source.is_phased();
        match clip.steps.as_ref().filter(|_| is_phased && self.head.cycles_whole()) {
            Some(steps) => Passage {
                course: Playhead::whole_cycle(clip.length),
                clip,
                is_stretched: false,
                steps: Some((steps, self.head.direction())),
            },
            None => Passage { course, clip, is_stretched: is_phased, steps: None },
        }
    }
}

impl Passage<'_> {
    /// Its progress along its course, given the playhead's.
    #[inline]
    pub fn progress(&self, playhead: i64) -> i64 {
        self.steps.map_or(playhead, |(steps, direction)| {
            steps.travel_at(playhead.saturating_mul(direction))
        })
    }

    /// The seconds of the clip at a time of its course.
    #[inline]
    pub fn clip_time(&self, time: i64) -> f32 {
        if self.is_stretched {
            seconds(time) * self.clip.duration()
        } else {
            self.clip.seconds_at(time)
        }
    }

    /// [`Passage::clip_time`], but going on evenly beyond the clip's end.
    pub fn lap_time(&self, time: i64) -> f32 {
        if time > self.clip.length && !self.is_stretched {
            seconds(time)
        } else {
            self.clip_time(time)
        }
    }

    /// The time of its course at some nanoseconds of the clip.
    pub fn course_time(&self, time: i64) -> i64 {
        match self.is_stretched {
            true => (time as f64 / self.clip.length.max(1) as f64 * SECOND as f64) as i64,
            false => time,
        }
    }
}
