//! The footfalls of a looping clip, by which it keeps in step with others.
//!
//! A *stride* is one of each, such as left and right. A *phase* counts strides, with [`SECOND`] for each, and runs
//! evenly from one footfall to the next.

use std::sync::Arc;

use super::seconds::SECOND;

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Steps {
    /// Ascending, from the first footfall of a stride to the same one a lap later.
    pub times: Box<[i64]>,
    /// The footfalls of a stride; `None` if they do not repeat in one order.
    pub stride: Option<Box<[Arc<str>]>>,
    per_stride: i64,
}

impl Steps {
    /// `None` if there are no markers, or the clip has no `length`.
    pub fn new(mut markers: Vec<(i64, Arc<str>)>, length: i64) -> Option<Self> {
        // The end of a loop is its start.
        markers.iter_mut().for_each(|marker| marker.0 = marker.0.checked_rem(length).unwrap_or(0));
        markers.sort();
        markers.dedup();
        // Clips agree on where a stride starts by its markers' names, wherever their own laps start.
        let first = (0..markers.len()).min_by_key(|&at| &markers[at].1).filter(|_| length > 0)?;
        markers[..first].iter_mut().for_each(|marker| marker.0 += length);
        markers.rotate_left(first);

        let (mut times, names): (Vec<_>, Vec<_>) = markers.into_iter().unzip();
        times.push(times[0] + length);
        let count = 1 + names[1..].iter().take_while(|&name| *name != names[0]).count();
        let is_regular = names.chunks(count).all(|stride| *stride == names[..count]);
        let stride = is_regular.then(|| names[..count].into());
        Some(Steps { times: times.into(), stride, per_stride: count as i64 })
    }

    /// How many strides a lap has.
    pub fn strides(&self) -> i64 {
        (self.count() / self.per_stride).max(1)
    }

    /// How far the clip has travelled at a phase, over all of its laps.
    pub fn travel_at(&self, phase: i64) -> i64 {
        let footfalls = i128::from(phase) * i128::from(self.per_stride);
        let (passed, part) =
            (footfalls.div_euclid(SECOND.into()), footfalls.rem_euclid(SECOND.into()));
        let count = i128::from(self.count());
        let (lap, at) = (passed.div_euclid(count), passed.rem_euclid(count) as usize);
        let [from, to] = [self.times[at], self.times[at + 1]].map(i128::from);
        saturated(lap * i128::from(self.length()) + from + (to - from) * part / i128::from(SECOND))
    }

    /// The inverse of [`Steps::travel_at`], but for rounding.
    pub fn phase_at(&self, travel: i64) -> i64 {
        let (since, length) =
            (i128::from(travel) - i128::from(self.times[0]), i128::from(self.length()));
        let time = since.rem_euclid(length) as i64 + self.times[0];
        let at = self.times.partition_point(|&footfall| footfall <= time) - 1;
        let part = i128::from(time - self.times[at]) * i128::from(SECOND)
            / i128::from(self.times[at + 1] - self.times[at]);
        let passed = since.div_euclid(length) * i128::from(self.count()) + at as i128;
        saturated((passed * i128::from(SECOND) + part) / i128::from(self.per_stride))
    }

    fn count(&self) -> i64 {
        self.times.len() as i64 - 1
    }

    fn length(&self) -> i64 {
        self.times[self.times.len() - 1] - self.times[0]
    }
}

fn saturated(value: i128) -> i64 {
    value.clamp(i64::MIN.into(), i64::MAX.into()) as i64
}
