//! Hiding a node hides everything beneath it.

use super::{Hierarchy, LinkTable};
use crate::id::IdSet;

#[derive(Default)]
pub(super) struct Visibility {
    pub hidden: IdSet,
    /// Hidden, or beneath something hidden.
    pub invisible: IdSet,
}

impl Visibility {
    /// For a `child` that was just spawned.
    #[inline(always)]
    pub fn adopt(&mut self, parent: u32, child: u32) {
        if self.invisible.contains(parent) {
            self.invisible.insert(child);
        }
    }

    pub fn forget(&mut self, index: u32) {
        self.hidden.set(index, false);
        self.invisible.set(index, false);
    }

    pub fn forget_all(&mut self, dead: &IdSet) {
        self.hidden.remove_all(dead);
        self.invisible.remove_all(dead);
    }

    /// Updates the subtree of `top`, as far as its visibility changes.
    fn inherit(&mut self, top: u32, links: &LinkTable, mut changed: impl FnMut(u32)) {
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

impl Hierarchy {
    #[inline(always)]
    pub fn is_visible(&self, index: u32) -> bool {
        !self.visibility.invisible.contains(index)
    }

    /// Whether it is visible, and not hidden from this machine's player either.
    #[inline(always)]
    pub fn is_drawn(&self, index: u32) -> bool {
        self.is_visible(index) && !self.local_visibility.invisible.contains(index)
    }

    pub fn is_hidden(&self, index: u32) -> bool {
        self.visibility.hidden.contains(index)
    }

    pub fn is_hidden_locally(&self, index: u32) -> bool {
        self.local_visibility.hidden.contains(index)
    }

    pub fn has_hidden_locally(&self) -> bool {
        !self.local_visibility.hidden.is_untouched()
    }

    pub fn set_hidden(&mut self, index: u32, hidden: bool) {
        if self.is_hidden(index) != hidden {
            self.visibility.hidden.set(index, hidden);
            self.edits.record(index);
            self.inherit_visibility(index);
        }
    }

    pub fn set_hidden_locally(&mut self, index: u32, hidden: bool) {
        if self.is_hidden_locally(index) != hidden {
            self.local_visibility.hidden.set(index, hidden);
            self.edits.record(index);
            self.inherit_visibility(index);
        }
    }

    /// Updates the subtree of `top`, which has a new parent or hidden flag.
    pub(super) fn inherit_visibility(&mut self, top: u32) {
        // The next sweep stamps the node, which is how renderers hear.
        let changed = |node| self.store.local(self.ids.value(node)).mark_dirty();
        self.visibility.inherit(top, &self.links, changed);
        if self.has_hidden_locally() {
            self.local_visibility.inherit(top, &self.links, changed);
        }
    }
}
