//! Nodes that have slots beneath a shared node, such as a sword in a hand. Like shared nodes, they are
//! evaluated when they are read.

use super::tree::Hierarchy;

impl Hierarchy {
    /// Whether sweeps store no world matrix for the node.
    #[inline(always)]
    pub fn is_on_demand(&self, index: u32) -> bool {
        self.links.is_shared(index) || self.is_attached(index)
    }

    #[inline(always)]
    pub(super) fn is_attached(&self, index: u32) -> bool {
        self.attached.contains(index)
    }

    /// The nearest shared ancestor of a node that is attached.
    pub fn attached_to(&self, index: u32) -> Option<u32> {
        let mut lineage = self.is_attached(index).then(|| self.links.lineage(index))?;
        lineage.find(|&node| self.links.is_shared(node))
    }

    pub fn any_reattached(&self) -> bool {
        !self.reattached.is_untouched()
    }

    /// Gives `visit` the nodes that may hang from another joint than at the last call.
    pub fn drain_reattached(&mut self, visit: impl FnMut(u32)) {
        self.reattached.iter().for_each(visit);
        self.reattached.clear();
    }

    /// Keeps the local transforms of the attached nodes for [`Hierarchy::world_at_last_sweep`].
    pub fn remember_attached(&mut self) {
        for index in self.attached.iter() {
            self.attached_locals[index] = self.store.local(self.ids.value(index)).read(0);
        }
    }

    /// Updates the subtree of `top`, which has a new parent, and has been or is now on demand.
    pub(super) fn reattach(&mut self, top: u32) {
        let mut next = Some(top);
        while let Some(node) = next {
            let is_attached =
                self.links.parent(node).is_some_and(|parent| self.is_on_demand(parent));
            next = if self.links.is_shared(node) {
                self.instances().mark_jump(node);
                self.links.after_subtree(node, top)
            } else if is_attached == self.is_attached(node) && self.reattached.contains(node) {
                // Its subtree has been dealt with since the last sweep.
                self.links.after_subtree(node, top)
            } else {
                self.attached.set(node, is_attached);
                self.reattached.insert(node);
                // Its previous matrix is relative to something else.
                if self.store.keeps_previous() {
                    self.interpolation.new.insert(node);
                }
                self.links.after(node, top)
            };
        }
    }
}
