//! Which entities a pass can leave alone.
//!
//! Each has a span of its clock in which nothing happens to it. A span has a start as well as an
//! end, so a restore that sets the clock back wakes only those that have met something since.

use crate::base::id::{ID_PAGE, PageMask};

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
    /// By place. Empty until the page has its first.
    spans: Vec<Span>,
    /// The places whose spans do not cover all time.
    waiting: PageMask,
    /// Within all of their spans.
    pub quiet: Span,
}

impl Schedule {
    pub fn set(&mut self, at: usize, quiet: Span) {
        self.spans.resize(ID_PAGE, Span::ALL);
        self.waiting.set(at, quiet != Span::ALL);
        if quiet != Span::ALL {
            (self.spans[at], self.quiet) = (quiet, self.quiet.and(quiet));
        }
    }

    /// Returns the places whose spans do not cover `pass`, and forgets those spans.
    pub fn wake(&mut self, pass: Span) -> PageMask {
        let mut woken = PageMask::EMPTY;
        if !self.quiet.covers(pass) {
            self.quiet = Span::ALL;
            for at in self.waiting.places() {
                match self.spans[at].covers(pass) {
                    true => self.quiet = self.quiet.and(self.spans[at]),
                    false => woken.set(at, true),
                }
            }
            self.waiting = self.waiting.without(&woken);
        }
        woken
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
