//! The times of keys, and where a time falls among them.

use std::sync::Arc;

/// Times that do not decrease. They cut time into one more segment than there are of them.
#[derive(Clone, Debug, Default)]
pub(crate) struct Timeline {
    pub times: Arc<[f32]>,
    /// Segments to the second, if they were even.
    rate: f32,
}

impl Timeline {
    pub fn new(times: Arc<[f32]>) -> Self {
        let span = times.last().zip(times.first()).map_or(0.0, |(last, first)| last - first);
        Timeline { rate: if span > 0.0 { (times.len() - 1) as f32 / span } else { 0.0 }, times }
    }

    /// The key before `time`, if they are evenly spaced from 0 on.
    #[inline(always)]
    pub fn guess(&self, time: f32) -> usize {
        (time * self.rate) as u32 as usize
    }

    /// The segment of `time`, and how far through it that is.
    #[inline(always)]
    pub fn locate(&self, time: f32) -> (usize, f32) {
        let times = &*self.times;
        let guess = self.guess(time - times.first().unwrap_or(&0.0));
        let index = match times.get(guess..guess + 2) {
            Some(&[start, end]) if start <= time && time < end => guess + 1,
            _ => times.partition_point(|&key| key <= time),
        };
        let fraction = match times.get(index.wrapping_sub(1)..index + 1) {
            Some(&[start, end]) => (time - start) / (end - start),
            _ => 0.0,
        };
        (index, fraction)
    }
}
