//! Removing subtrees takes two calls, so that the layers above can drop their data in between.

use tierra_jobs::Pool;

use super::{cascade::Subtrees, tree::Hierarchy};
use crate::base::id::{Entity, IdSet};

impl Hierarchy {
    /// Appends each entity of the subtrees of `tops` once, parents first. The tops may repeat or lie
    /// beneath each other.
    pub fn list_subtrees(&self, tops: &[Entity], scratch: &mut IdSet, out: &mut Vec<Entity>) {
        let (unlisted, tops) = (scratch, tops.iter().map(|top| top.index()));
        unlisted.clear();
        tops.clone().for_each(|top| unlisted.insert(top));
        // One that lies beneath another is listed with that, after its parent.
        for top in tops.clone() {
            if unlisted.contains(top) {
                self.links.subtree(top).skip(1).for_each(|node| unlisted.set(node, false));
            }
        }
        for top in tops {
            if unlisted.contains(top) {
                unlisted.set(top, false);
                out.extend(self.links.subtree(top).map(|node| self.entity(node)));
            }
        }
    }

    /// Unlinks `tops`, frees the slots of their subtrees, and makes `dead` the sorted set of those
    /// nodes. Their ids stay alive until [`Hierarchy::free_ids`], which must follow.
    pub fn remove_subtrees(&mut self, tops: &[Entity], dead: &mut IdSet, pool: &Pool) {
        for top in tops {
            self.links.unlink(top.index(), |index| self.edits.record(index));
            self.cascade.push(top.index());
        }
        let subtrees = Subtrees { ids: &self.ids, links: &self.links, store: &self.store };
        self.cascade.run(subtrees, dead, pool);
        self.store.recount();
    }

    /// Ends the lives of the nodes that [`Hierarchy::remove_subtrees`] has removed.
    pub fn free_ids(&mut self, dead: &IdSet, pool: &Pool) {
        self.ids.free_all(dead, pool);
        for (page, mask) in dead.pages().filter(|(_, mask)| !mask.is_empty()) {
            if self.links.instances.page(page).is_some() {
                self.links.instances.free(page, mask);
                // A node with a slot forgets them when its index is next used.
                if self.links.first_cosmetic.page(page).is_some() {
                    mask.indices(page).for_each(|index| self.links.first_cosmetic.reset(index));
                }
            }
        }
        self.attached.remove_all(dead);
        self.visibility.forget_all(dead);
        self.local_visibility.forget_all(dead);
        dead.pages().for_each(|(page, mask)| self.edits.record_page(page, mask));
    }
}
