//! The view of the tree that moving nodes between slots needs.

use super::links::LinkTable;
use crate::{
    base::id::{IdTable, Ids},
    tree::{
        node::RigNode,
        storage::{Address, Store},
    },
};

/// Where the nodes are stored, which may be changed, and how they are related, which may not.
pub(super) struct Layout<'a> {
    pub ids: &'a mut Ids<Address>,
    pub store: &'a mut Store,
    pub links: &'a LinkTable,
    pub joints: &'a IdTable<RigNode>,
}

impl Layout<'_> {
    /// Moves the subtree that `top` has in the storage to staging.
    #[inline]
    pub fn restage(&mut self, top: u32) {
        let mut next = Some(top);
        while let Some(node) = next {
            next = if self.links.is_shared(node) || self.is_staged(node) {
                self.links.after_subtree(node, top)
            } else {
                let address = self.store.restage(node, self.ids.value(node));
                self.ids.set_value(node, address);
                self.links.after(node, top)
            };
        }
    }

    #[inline(always)]
    pub fn is_staged(&self, index: u32) -> bool {
        self.store.is_staged(self.ids.value(index))
    }
}
