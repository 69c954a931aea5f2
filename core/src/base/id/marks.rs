use std::sync::atomic::{AtomicU8, Ordering::Relaxed};

use super::{ID_PAGE, PageMask, split};
use crate::base::math::shared::{SharedBit, SharedBits, plain_bytes};

/// A set of entity indices that parallel jobs add to. A byte each, so that adding needs no lock.
#[derive(Default)]
pub(crate) struct Marks {
    pages: Vec<Option<Box<[AtomicU8; ID_PAGE]>>>,
    touched: SharedBits,
}

impl Marks {
    /// Makes room for the indices of `page`. Others cannot be marked.
    #[inline]
    pub fn cover(&mut self, page: usize) {
        if self.pages.len() <= page {
            self.pages.resize_with(page + 1, || None);
            self.touched.cover(page);
        }
        self.pages[page].get_or_insert_with(|| Box::new([const { AtomicU8::new(0) }; ID_PAGE]));
    }

    /// Marks `index` if its page is covered.
    #[inline(always)]
    pub fn mark(&self, index: u32) {
        if let Some(page) = self.page(split(index).0) {
            page.mark(index);
        }
    }

    #[inline(always)]
    pub fn page(&self, page: usize) -> Option<PageMarks<'_>> {
        Some(PageMarks { bytes: self.pages.get(page)?.as_ref()?, touched: self.touched.bit(page) })
    }

    /// Empties the set into `visit`, in ascending order of pages.
    pub fn drain(&mut self, mut visit: impl FnMut(usize, &PageMask)) {
        self.touched.drain(|page| {
            let bytes = self.pages[page].as_mut().expect("only covered pages are touched");
            visit(page, &PageMask::take_bytes(plain_bytes(bytes)));
        });
    }
}

/// One page of [`Marks`].
#[derive(Clone, Copy)]
pub(crate) struct PageMarks<'a> {
    bytes: &'a [AtomicU8; ID_PAGE],
    touched: SharedBit<'a>,
}

impl PageMarks<'_> {
    #[inline(always)]
    pub fn mark(self, index: u32) {
        self.bytes[split(index).1].store(1, Relaxed);
        self.touched.set();
    }
}
