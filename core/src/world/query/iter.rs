use std::ops::Range;

use super::{QueryData, filter::Test};
use crate::{
    base::id::{Audience, ID_PAGE, Kind, PageMask},
    tree::hierarchy::Hierarchy,
};

/// Decides which entities a query visits.
#[derive(Clone, Copy)]
pub(super) struct Matcher<'w, T> {
    pub hierarchy: &'w Hierarchy,
    pub audience: Audience,
    pub test: T,
}

impl<T: Test> Matcher<'_, T> {
    #[inline(always)]
    pub fn sees_page(&self, page: usize) -> bool {
        self.hierarchy.ids().is_page_used(page) && self.audience.sees(Kind::of_page(page))
    }

    #[inline]
    pub fn mask(&self, page: usize) -> Option<PageMask> {
        let may_match = self.test.may_pass(page) && self.sees_page(page);
        let mut mask = *may_match.then(|| self.hierarchy.alive_in(page))?;
        self.test.narrow(page, 0, &mut mask.0);
        (!mask.is_empty()).then_some(mask)
    }

    /// Whether the living entity at this place matches.
    #[inline(always)]
    pub fn matches(&self, page: usize, at: usize) -> bool {
        let mut word = [1 << (at % 64)];
        self.test.narrow(page, at / 64, &mut word);
        word != [0] && self.audience.sees(Kind::of_page(page))
    }
}

/// The first run of set bits in `mask` from place `from` on.
#[inline(always)]
fn next_run(mask: &PageMask, from: usize) -> Option<Range<usize>> {
    let first = |from: usize, flip: u64| {
        let mut word = from / 64;
        let mut found = (mask.0.get(word)? ^ flip) & !0 << (from % 64);
        while found == 0 {
            word += 1;
            found = mask.0.get(word)? ^ flip;
        }
        Some(word * 64 + found.trailing_zeros() as usize)
    };
    let start = first(from, 0)?;
    Some(start..first(start, !0).unwrap_or(ID_PAGE))
}

/// The items of a [`Query`](super::Query).
pub struct Iter<'a, 'w, D: QueryData, T> {
    matcher: Matcher<'w, T>,
    borrow: D::Borrow<'a>,
    pages: Range<usize>,
    /// The page that is under way, and what is left of its run.
    current: Option<(D::Page<'a>, PageMask)>,
    run: Range<usize>,
}

impl<'a, 'w, D: QueryData, T: Test> Iter<'a, 'w, D, T> {
    #[inline]
    pub(super) fn new(matcher: Matcher<'w, T>, borrow: D::Borrow<'a>, pages: Range<usize>) -> Self {
        Iter { matcher, borrow, pages, current: None, run: 0..0 }
    }

    #[inline]
    fn next_page(&mut self) -> Option<(D::Page<'a>, PageMask)> {
        let (number, mask) =
            self.pages.find_map(|number| Some((number, self.matcher.mask(number)?)))?;
        D::prepare(&mut self.borrow, number, &mask);
        Some((D::page(&mut self.borrow, number), mask))
    }
}

impl<'a, D: QueryData, T: Test> Iterator for Iter<'a, '_, D, T> {
    type Item = D::Item<'a>;

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        loop {
            if let Some((page, mask)) = &mut self.current {
                if let Some(at) = self.run.next() {
                    return Some(D::next(page, at));
                } else if let Some(run) = next_run(mask, self.run.end) {
                    D::seek(page, run.start, run.len());
                    self.run = run;
                    continue;
                }
            }
            (self.current, self.run) = (Some(self.next_page()?), 0..0);
        }
    }
}

/// Calls `visit` for the items of `pages`, in counted loops that the compiler can vectorise. It is
/// called in one place only, so that it is inlined however large it is.
#[inline(always)]
pub(super) fn visit_all<'a, D: QueryData, T: Test>(
    matcher: Matcher<'_, T>,
    mut borrow: D::Borrow<'a>,
    pages: Range<usize>,
    mut visit: impl FnMut(D::Item<'a>),
) {
    for number in pages {
        let Some(mask) = matcher.mask(number) else { continue };
        D::prepare(&mut borrow, number, &mask);
        let (mut page, mut from) = (D::page(&mut borrow, number), 0);
        while let Some(run) = next_run(&mask, from) {
            let len = run.len();
            D::seek(&mut page, run.start, len);
            for i in 0..len {
                visit(D::next(&mut page, run.start + i));
            }
            from = run.end;
        }
    }
}
