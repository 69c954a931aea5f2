//! Which entities a pass can leave alone.
//!
//! Each has a span of its clock in which nothing happens to it. A span has a start as well as an
//! end, so a restore that sets the clock back wakes only those that have met something since.

use crate::base::id::{IdSet, split};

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

    fn covers(self, other: Span) -> bool {
        self.first <= other.first && other.last <= self.last
    }
}

impl Default for Span {
    fn default() -> Self {
        Span::ALL
    }
}

/// The quiet spans of the entities of one kind. It is derived data, and may name dead entities.
#[derive(Default)]
pub(super) struct Schedule {
    /// By page of ids. They come out in order, which a heap or a timing wheel would have to sort for.
    pages: Vec<Page>,
    /// Within those of all pages.
    quiet: Span,
    clips_revision: u64,
    is_heard: bool,
}

#[derive(Default)]
struct Page {
    /// Ascending. An entry is never removed, so that a steady frame does not allocate.
    indices: Vec<u32>,
    spans: Vec<Span>,
    /// Within all of `spans`.
    quiet: Span,
}

impl Schedule {
    /// Notes what spans are worked out for from now on, and says if the earlier ones may be too long.
    pub fn is_outdated_by(&mut self, clips_revision: u64, is_heard: bool) -> bool {
        let is_outdated = self.clips_revision != clips_revision || is_heard && !self.is_heard;
        (self.clips_revision, self.is_heard) = (clips_revision, is_heard);
        is_outdated
    }

    pub fn set(&mut self, index: u32, quiet: Span) {
        let number = split(index).0;
        if self.pages.len() <= number {
            self.pages.resize_with(number + 1, Page::default);
        }
        let page = &mut self.pages[number];
        match page.indices.binary_search(&index) {
            Ok(at) => page.spans[at] = quiet,
            Err(at) => {
                page.indices.insert(at, index);
                page.spans.insert(at, quiet);
            }
        }
        page.quiet = page.quiet.and(quiet);
        self.quiet = self.quiet.and(quiet);
    }

    /// Adds to `woken` the entities whose spans do not cover `pass`, and forgets those spans.
    pub fn wake(&mut self, pass: Span, woken: &mut IdSet) {
        if self.quiet.covers(pass) {
            return;
        }
        self.quiet = Span::ALL;
        for page in &mut self.pages {
            if !page.quiet.covers(pass) {
                page.wake(pass, woken);
            }
            self.quiet = self.quiet.and(page.quiet);
        }
    }
}

impl Page {
    fn wake(&mut self, pass: Span, woken: &mut IdSet) {
        let mut quiet = Span::ALL;
        for (&index, span) in self.indices.iter().zip(&mut self.spans) {
            if span.covers(pass) {
                quiet = quiet.and(*span);
            } else {
                *span = Span::ALL;
                woken.insert(index);
            }
        }
        self.quiet = quiet;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pass_wakes_only_those_whose_spans_it_leaves_at_either_end() {
        let mut schedule = Schedule::default();
        for (index, first, last) in [(4100, 0, 100), (7, 50, 100), (3, 0, 60)] {
            schedule.set(index, Span { first, last });
        }
        let mut wake = |first, last| {
            let mut woken = IdSet::default();
            schedule.wake(Span { first, last }, &mut woken);
            woken.iter().collect::<Vec<_>>()
        };
        assert_eq!(wake(50, 60), [0; 0]);
        assert_eq!(wake(49, 60), [7], "the clock went back");
        assert_eq!(wake(60, 61), [3]);
        assert_eq!(wake(61, 101), [4100], "the others are awake already");
    }
}
