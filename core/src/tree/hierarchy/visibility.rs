//! Hiding a node hides everything beneath it.

use super::links::LinkTable;
use crate::base::id::{IdSet, PageMask};

#[derive(Default)]
pub(super) struct Visibility {
    /// Hidden themselves.
    pub hidden: IdSet,
    /// Hidden, or beneath something hidden.
    pub invisible: IdSet,
}

impl Visibility {
    /// For a `child` that was just spawned.
    #[inline(always)]
    pub fn inherit_new(&mut self, parent: u32, child: u32) {
        if self.invisible.contains(parent) {
            self.invisible.insert(child);
        }
    }

    pub fn forget(&mut self, index: u32) {
        self.hidden.set(index, false);
        self.invisible.set(index, false);
    }

    pub fn forget_page(&mut self, page: usize, dead: &PageMask) {
        self.hidden.remove_page(page, dead);
        self.invisible.remove_page(page, dead);
    }

    pub fn forget_all(&mut self, dead: &IdSet) {
        self.hidden.remove_all(dead);
        self.invisible.remove_all(dead);
    }

    /// Updates the subtree of `top`, as far as its visibility changes.
    pub fn inherit(&mut self, top: u32, links: &LinkTable, mut changed: impl FnMut(u32)) {
        let mut next = Some(top);
        while let Some(node) = next {
            let invisible = self.hidden.contains(node)
                || links.parent(node).is_some_and(|parent| self.invisible.contains(parent));
            next = if invisible == self.invisible.contains(node) {
                links.after_subtree(node, top)
            } else {
                self.invisible.set(node, invisible);
                changed(node);
                links.after(node, top)
            };
        }
    }
}
