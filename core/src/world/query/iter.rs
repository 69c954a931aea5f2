use std::ops::Range;

use super::{QueryData, filter::Test};
use crate::{
    base::id::{Audience, Kind, PageMask, bits},
    ecs::component::PageMatches,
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

    /// Those of `pages` in which something may match.
    #[inline(always)]
    pub fn candidates(self, pages: Range<usize>) -> Candidates<Self> {
        Candidates { matcher: self, word: pages.start / 64, left: 0, pages }
    }

    #[inline]
    pub fn mask(&self, page: usize) -> Option<PageMask> {
        let mut mask = *self.hierarchy.alive_in(page);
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

#[derive(Clone)]
pub(super) struct Candidates<M> {
    matcher: M,
    pages: Range<usize>,
    /// The next word of pages to ask for, and what is left of the last.
    word: usize,
    left: u64,
}

impl<T: Test> Iterator for Candidates<Matcher<'_, T>> {
    type Item = usize;

    #[inline]
    fn next(&mut self) -> Option<usize> {
        loop {
            while self.left == 0 {
                if 64 * self.word >= self.pages.end {
                    return None;
                }
                let passed = self.pages.start.saturating_sub(64 * self.word);
                (self.left, self.word) =
                    (self.matcher.test.candidates(self.word) & !0 << passed, self.word + 1);
            }
            let page = 64 * (self.word - 1) + self.left.trailing_zeros() as usize;
            self.left &= self.left - 1;
            if page >= self.pages.end {
                return None;
            } else if self.matcher.sees_page(page) {
                return Some(page);
            }
        }
    }
}

/// The pages in which something matches. It looks one ahead, so that its values can load meanwhile.
struct Pages<'w, T> {
    candidates: Candidates<Matcher<'w, T>>,
    ahead: Option<PageMatches>,
    /// The words of that page whose values have been requested, or need not be.
    requested: usize,
}

impl<'w, T: Test> Pages<'w, T> {
    #[inline(always)]
    fn new(matcher: Matcher<'w, T>, pages: Range<usize>) -> Self {
        let mut pages = Pages { candidates: matcher.candidates(pages), ahead: None, requested: 0 };
        pages.look_ahead();
        pages
    }

    #[inline]
    fn look_ahead(&mut self) -> Option<PageMatches> {
        let matcher = self.candidates.matcher;
        let found = self.candidates.find_map(|number| Some((number, matcher.mask(number)?)));
        let ahead =
            found.map(|(number, places)| PageMatches { number, count: places.count(), places });
        self.requested = 0;
        std::mem::replace(&mut self.ahead, ahead)
    }

    /// Requests the next page's values as far as the word `end`.
    #[inline(always)]
    fn request<D: QueryData>(&mut self, borrow: &D::Borrow<'_>, end: usize) {
        while self.requested < end {
            let is_needed =
                self.ahead.as_ref().is_some_and(|ahead| D::request(borrow, ahead, self.requested));
            self.requested = if is_needed { self.requested + 1 } else { PageMask::WORDS };
        }
    }

    #[inline(always)]
    fn next<'a, D: QueryData>(
        &mut self,
        borrow: &mut D::Borrow<'a>,
    ) -> Option<(D::Page<'a>, PageMask)> {
        self.request::<D>(borrow, PageMask::WORDS);
        let PageMatches { number, places, .. } = self.look_ahead()?;
        D::prepare(borrow, number, &places);
        Some((D::page(borrow, number), places))
    }
}

/// The items of a [`Query`](super::Query).
pub struct Iter<'a, 'w, D: QueryData, T> {
    pages: Pages<'w, T>,
    borrow: D::Borrow<'a>,
    /// The page that is under way, its matches, the word of those that is under way, and what is left of that.
    page: Option<D::Page<'a>>,
    mask: PageMask,
    word: usize,
    left: u64,
}

impl<'a, 'w, D: QueryData, T: Test> Iter<'a, 'w, D, T> {
    #[inline]
    pub(super) fn new(matcher: Matcher<'w, T>, borrow: D::Borrow<'a>, pages: Range<usize>) -> Self {
        let (pages, mask) = (Pages::new(matcher, pages), PageMask::EMPTY);
        Iter { pages, borrow, page: None, mask, word: PageMask::WORDS, left: 0 }
    }

    #[inline]
    fn next_page(&mut self) -> Option<()> {
        let (page, mask) = self.pages.next::<D>(&mut self.borrow)?;
        (self.page, self.mask, self.word) = (Some(page), mask, 0);
        Some(())
    }
}

impl<'a, D: QueryData, T: Test> Iterator for Iter<'a, '_, D, T> {
    type Item = D::Item<'a>;

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        while self.left == 0 {
            self.word += 1;
            if self.word >= PageMask::WORDS {
                self.next_page()?;
            }
            self.left = self.mask.0[self.word];
            self.pages.request::<D>(&self.borrow, self.word + 1);
        }
        let at = 64 * self.word + self.left.trailing_zeros() as usize;
        self.left &= self.left - 1;
        Some(D::item(self.page.as_mut()?, at))
    }
}

/// Calls `visit` for the items of `pages`. Runs of whole words get counted loops, which the compiler can
/// vectorise. For data that has none, `visit` is called in one place only, and so is inlined however large it is.
#[inline(always)]
pub(super) fn visit_all<'a, D: QueryData, T: Test>(
    matcher: Matcher<'_, T>,
    mut borrow: D::Borrow<'a>,
    pages: Range<usize>,
    mut visit: impl FnMut(D::Item<'a>),
) {
    let mut pages = Pages::new(matcher, pages);
    while let Some((mut page, mask)) = pages.next::<D>(&mut borrow) {
        let (has_runs, mut word) = (D::HAS_RUNS && D::has_runs(&page), 0);
        while let Some(&places) = mask.0.get(word) {
            pages.request::<D>(&borrow, word + 1);
            let start = 64 * word;
            if has_runs && places == !0 {
                let words = mask.0[word..].iter().take_while(|&&places| places == !0).count();
                D::seek(&mut page, start, 64 * words);
                for i in 0..64 * words {
                    visit(D::next(&mut page, start + i));
                }
                word += words;
            } else {
                for bit in bits(places) {
                    visit(D::item(&mut page, start + bit));
                }
                word += 1;
            }
        }
    }
}
