//! The two ways of hiding a node: in the simulation, and from this machine's player alone.

use super::tree::Hierarchy;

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
        let changed = |node| match self.links.is_shared(node) {
            true => self.links.instances.touch(node),
            false => self.store.local(self.ids.value(node)).mark_dirty(),
        };
        self.visibility.inherit(top, &self.links, changed);
        if self.has_hidden_locally() {
            self.local_visibility.inherit(top, &self.links, changed);
        }
    }
}
