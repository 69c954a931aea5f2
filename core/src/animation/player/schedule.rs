//! Which entities a pass can leave alone.
//!
//! Each has a span of its clock in which nothing happens to it. A span has a start as well as an
//! end, so a restore that sets the clock back wakes only those that have met something since.

use crate::base::id::PageMask;

/// Readings of a clock, or progress through a clip, with both ends included.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Span {
    pub first: i64,
    pub last: i64,
}

impl Span {
    pub const ALL: Span = Span { first: i64::MIN, last: i64::MAX };

    pub fn and(self, other: Span) -> Span {
        Span { first: self.first.max(other.first), last: self.last.min(other.last) }
    }

    pub fn contains(self, value: i64) -> bool {
        (self.first..=self.last).contains(&value)
    }

    pub fn covers(self, other: Span) -> bool {
        self.first <= other.first && other.last <= self.last
    }
}

impl Default for Span {
    fn default() -> Self {
        Span::ALL
    }
}

/// The quiet spans of a page of ids. It is derived data, and may name dead entities.
#[derive(Default)]
pub(super) struct Schedule {
    /// The places whose spans do not cover all time.
    waiting: PageMask,
    /// Those places, and the starts and ends of their spans, in any order. Most passes read only the ends.
    places: Vec<u16>,
    firsts: Vec<i64>,
    lasts: Vec<i64>,
    /// Within all of their spans.
    pub quiet: Span,
}

impl Schedule {
    pub fn set(&mut self, at: usize, quiet: Span) {
        if self.waiting.has(at) {
            self.forget(
                self.places
                    .iter()
                    .position(|&place| usize::from(place) == at)
                    .expect("it is waiting"),
            );
        }
        if quiet != Span::ALL {
            self.waiting.set(at, true);
            self.places.push(at as u16);
            self.firsts.push(quiet.first);
            self.lasts.push(quiet.last);
            self.quiet = self.quiet.and(quiet);
        }
    }

    /// Returns the places whose spans do not cover `pass`, and forgets those spans.
    pub fn wake(&mut self, pass: Span) -> PageMask {
        let before = self.waiting;
        if pass.first < self.quiet.first {
            (0..self.firsts.len())
                .rev()
                .for_each(|at| _ = (pass.first < self.firsts[at]).then(|| self.forget(at)));
            self.quiet.first = self.firsts.iter().copied().fold(i64::MIN, i64::max);
        }
        if self.quiet.last < pass.last {
            (0..self.lasts.len())
                .rev()
                .for_each(|at| _ = (self.lasts[at] < pass.last).then(|| self.forget(at)));
            self.quiet.last = self.lasts.iter().copied().fold(i64::MAX, i64::min);
        }
        before.without(&self.waiting)
    }

    fn forget(&mut self, position: usize) {
        self.waiting.set(self.places.swap_remove(position).into(), false);
        self.firsts.swap_remove(position);
        self.lasts.swap_remove(position);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pass_wakes_only_those_whose_spans_it_leaves_at_either_end() {
        let mut schedule = Schedule::default();
        for (at, first, last) in [(410, 0, 100), (7, 50, 100), (3, 0, 60)] {
            schedule.set(at, Span { first, last });
        }
        let mut wake =
            |first, last| schedule.wake(Span { first, last }).places().collect::<Vec<_>>();
        assert_eq!(wake(50, 60), [0; 0]);
        assert_eq!(wake(49, 60), [7], "the clock went back");
        assert_eq!(wake(60, 61), [3]);
        assert_eq!(wake(61, 101), [410], "the others are awake already");
    }
}
