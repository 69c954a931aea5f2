//! Parent, child and sibling links by entity index. Every edit takes constant time, and no walk
//! needs a stack.

use crate::{
    base::{
        id::{IdTable, Kind, split},
        math::shared::prefetch,
    },
    tree::{
        instances::Instances,
        node::{Links, NONE},
    },
};

pub(crate) struct LinkTable {
    /// It has no page that `instances` has.
    pub(super) nodes: IdTable<Links>,
    /// The shared nodes, whose links are their template's until they are edited.
    pub instances: Instances,
    /// The first cosmetic child of each simulated entity. Those children have a list of their own,
    /// which walks visit after the simulated ones, so that no saved link names a cosmetic entity.
    pub(super) first_cosmetic: IdTable<u32>,
}

impl Default for LinkTable {
    fn default() -> Self {
        let (nodes, first_cosmetic) = (IdTable::new(Links::ALONE), IdTable::new(NONE));
        LinkTable { nodes, instances: Instances::default(), first_cosmetic }
    }
}

#[inline(always)]
fn some(index: u32) -> Option<u32> {
    (index != NONE).then_some(index)
}

impl LinkTable {
    #[inline(always)]
    pub fn of(&self, index: u32) -> Links {
        let (page, at) = split(index);
        match self.nodes.page(page) {
            Some(links) => links[at],
            None => self.instances.links(index),
        }
    }

    /// Starts loading the links of a node with a slot.
    #[inline(always)]
    pub fn request(&self, index: u32) {
        prefetch(&self.nodes[index]);
    }

    #[inline(always)]
    pub fn of_mut(&mut self, index: u32) -> &mut Links {
        match self.is_shared(index) {
            true => self.instances.links_mut(index),
            false => &mut self.nodes[index],
        }
    }

    /// Whether `index` is that of a [shared node](crate::tree::instances), and so has no slot.
    #[inline(always)]
    pub fn is_shared(&self, index: u32) -> bool {
        self.instances.has(index)
    }

    /// The parent of a node in the storage, where the child of a shared node is a root.
    #[inline(always)]
    pub fn stored_parent(&self, index: u32) -> Option<u32> {
        self.parent(index).filter(|&parent| !self.is_shared(parent))
    }

    /// The children that have slots.
    #[inline]
    pub fn stored_children(&self, index: u32) -> impl Iterator<Item = u32> {
        self.children(index).filter(|&child| !self.is_shared(child))
    }

    #[inline(always)]
    pub fn parent(&self, index: u32) -> Option<u32> {
        let (page, at) = split(index);
        some(
            self.nodes
                .page(page)
                .map_or_else(|| self.instances.parent(index), |links| links[at].parent),
        )
    }

    #[inline(always)]
    pub fn first_child(&self, index: u32) -> Option<u32> {
        some(self.of(index).first_child).or_else(|| some(self.first_cosmetic[index]))
    }

    #[inline(always)]
    pub fn next_sibling(&self, index: u32) -> Option<u32> {
        let links = self.of(index);
        let first_cosmetic = || match Kind::of(index) {
            Kind::Simulated => some(self.first_cosmetic[links.parent]),
            Kind::Cosmetic => None,
        };
        some(links.next).or_else(first_cosmetic)
    }

    pub fn last_child(&self, index: u32) -> Option<u32> {
        let first =
            some(self.first_cosmetic[index]).or_else(|| some(self.of(index).first_child))?;
        Some(self.of(first).previous)
    }

    pub fn previous_sibling(&self, index: u32) -> Option<u32> {
        let parent = self.parent(index)?;
        if self.first_child(parent) == Some(index) {
            return None;
        }
        // The first cosmetic child follows the last simulated child.
        let is_first_cosmetic = self.first_cosmetic[parent] == index;
        Some(self.of(if is_first_cosmetic { self.of(parent).first_child } else { index }).previous)
    }

    #[inline]
    pub fn children(&self, index: u32) -> impl Iterator<Item = u32> {
        std::iter::successors(self.first_child(index), |&child| self.next_sibling(child))
    }

    /// The cosmetic children of a simulated node.
    pub fn cosmetic_children(&self, index: u32) -> impl Iterator<Item = u32> {
        std::iter::successors(some(self.first_cosmetic[index]), |&child| self.next_sibling(child))
    }

    /// Whether a simulated node has ever had a cosmetic child.
    pub fn has_had_cosmetic_children(&self) -> bool {
        !self.first_cosmetic.is_unused()
    }

    /// `index`, its parent, and so on to the root.
    #[inline]
    pub fn lineage(&self, index: u32) -> impl Iterator<Item = u32> {
        std::iter::successors(Some(index), |&node| self.parent(node))
    }

    /// `top` and everything beneath it, parents first.
    #[inline]
    pub fn subtree(&self, top: u32) -> impl Iterator<Item = u32> {
        std::iter::successors(Some(top), move |&node| self.after(node, top))
    }

    /// What follows `node` in a walk of the subtree of `top`.
    #[inline(always)]
    pub fn after(&self, node: u32, top: u32) -> Option<u32> {
        self.first_child(node).or_else(|| self.after_subtree(node, top))
    }

    /// What follows everything beneath `node` in a walk of the subtree of `top`.
    #[inline(always)]
    pub fn after_subtree(&self, mut node: u32, top: u32) -> Option<u32> {
        while node != top {
            if let Some(next) = self.next_sibling(node) {
                return Some(next);
            }
            node = self.of(node).parent;
        }
        None
    }

    /// Counts the first `levels` levels of the subtree that `top` has in the storage, giving up at
    /// `limit`.
    pub fn count(&self, top: u32, levels: usize, limit: usize) -> usize {
        let (mut node, mut level, mut count) = (top, 1, 1);
        let mut is_stored = true;
        while count < limit {
            if level < levels
                && is_stored
                && let Some(child) = self.first_child(node)
            {
                (node, level) = (child, level + 1);
            } else {
                node = loop {
                    if node == top {
                        return count;
                    }
                    match self.next_sibling(node) {
                        Some(next) => break next,
                        None => (node, level) = (self.of(node).parent, level - 1),
                    }
                };
            }
            is_stored = !self.is_shared(node);
            count += usize::from(is_stored);
        }
        count
    }

    /// Whether `node` is `top` or lies beneath it. A lineage inside a subtree is no longer than
    /// the subtree is large, so this costs the lesser of the two.
    pub fn is_within(&self, node: u32, top: u32) -> bool {
        self.lineage(node).zip(self.subtree(top)).any(|(ancestor, _)| ancestor == top)
    }

    /// Makes the root `child` the last child of `parent`.
    #[inline]
    pub fn link(&mut self, child: u32, parent: u32, mut changed: impl FnMut(u32)) {
        let first = self.head(parent, child);
        let last = if first == NONE {
            *self.head_mut(parent, child) = child;
            changed(parent);
            child
        } else {
            let last = std::mem::replace(&mut self.of_mut(first).previous, child);
            self.of_mut(last).next = child;
            changed(first);
            changed(last);
            last
        };
        let links = self.of_mut(child);
        (links.parent, links.previous) = (parent, last);
        changed(child);
    }

    /// Makes `child` a root.
    #[inline]
    pub fn unlink(&mut self, child: u32, mut changed: impl FnMut(u32)) {
        let Links { parent, next, previous, first_child } = self.of(child);
        if parent == NONE {
            return;
        }
        let first = self.head(parent, child);
        if first == child {
            *self.head_mut(parent, child) = next;
            changed(parent);
        } else {
            self.of_mut(previous).next = next;
            changed(previous);
        }
        let follower = if next == NONE { first } else { next };
        self.of_mut(follower).previous = previous;
        *self.of_mut(child) = Links { first_child, ..Links::ALONE };
        changed(follower);
        changed(child);
    }

    /// The start of the list of `parent` in which `child` belongs.
    #[inline(always)]
    fn head(&self, parent: u32, child: u32) -> u32 {
        match Kind::of(parent) == Kind::of(child) {
            true => self.of(parent).first_child,
            false => self.first_cosmetic[parent],
        }
    }

    #[inline(always)]
    fn head_mut(&mut self, parent: u32, child: u32) -> &mut u32 {
        if Kind::of(parent) == Kind::of(child) {
            &mut self.of_mut(parent).first_child
        } else {
            &mut self.first_cosmetic[parent]
        }
    }
}
