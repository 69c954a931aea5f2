//! Parent, child and sibling links by entity index. Every edit takes constant time, and no walk
//! needs a stack.

use serde::{Deserialize, Serialize};

use crate::base::id::{IdTable, Kind};

/// No entity.
pub(crate) const NONE: u32 = u32::MAX;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Links {
    pub parent: u32,
    pub first_child: u32,
    pub next: u32,
    /// The first child's is the last child.
    pub previous: u32,
}

impl Links {
    pub const ALONE: Links = Links { parent: NONE, first_child: NONE, next: NONE, previous: NONE };
}

pub(crate) struct LinkTable {
    pub(super) nodes: IdTable<Links>,
    /// The first cosmetic child of each simulated entity. Those children have a list of their own,
    /// which walks visit after the simulated ones, so that no saved link names a cosmetic entity.
    pub(super) first_cosmetic: IdTable<u32>,
}

impl Default for LinkTable {
    fn default() -> Self {
        LinkTable { nodes: IdTable::new(Links::ALONE), first_cosmetic: IdTable::new(NONE) }
    }
}

#[inline(always)]
fn some(index: u32) -> Option<u32> {
    (index != NONE).then_some(index)
}

impl LinkTable {
    #[inline(always)]
    pub fn of(&self, index: u32) -> Links {
        self.nodes[index]
    }

    #[inline(always)]
    pub fn parent(&self, index: u32) -> Option<u32> {
        some(self.nodes[index].parent)
    }

    #[inline(always)]
    pub fn first_child(&self, index: u32) -> Option<u32> {
        some(self.nodes[index].first_child).or_else(|| some(self.first_cosmetic[index]))
    }

    #[inline(always)]
    pub fn next_sibling(&self, index: u32) -> Option<u32> {
        let links = &self.nodes[index];
        let first_cosmetic = || match Kind::of(index) {
            Kind::Simulated => some(self.first_cosmetic[links.parent]),
            Kind::Cosmetic => None,
        };
        some(links.next).or_else(first_cosmetic)
    }

    pub fn last_child(&self, index: u32) -> Option<u32> {
        let first =
            some(self.first_cosmetic[index]).or_else(|| some(self.nodes[index].first_child))?;
        Some(self.nodes[first].previous)
    }

    pub fn previous_sibling(&self, index: u32) -> Option<u32> {
        let parent = self.parent(index)?;
        if self.first_child(parent) == Some(index) {
            return None;
        }
        // The first cosmetic child follows the last simulated child.
        let is_first_cosmetic = self.first_cosmetic[parent] == index;
        Some(
            self.nodes[if is_first_cosmetic { self.nodes[parent].first_child } else { index }]
                .previous,
        )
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
            node = self.nodes[node].parent;
        }
        None
    }

    /// Counts the first `levels` levels of the subtree of `top`, giving up at `limit`.
    pub fn count(&self, top: u32, levels: usize, limit: usize) -> usize {
        let (mut node, mut level, mut count) = (top, 1, 1);
        while count < limit {
            if level < levels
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
                        None => (node, level) = (self.nodes[node].parent, level - 1),
                    }
                };
            }
            count += 1;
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
        let head = self.head_mut(parent, child);
        let first = *head;
        let last = if first == NONE {
            *head = child;
            changed(parent);
            child
        } else {
            let last = std::mem::replace(&mut self.nodes[first].previous, child);
            self.nodes[last].next = child;
            changed(first);
            changed(last);
            last
        };
        let links = &mut self.nodes[child];
        (links.parent, links.previous) = (parent, last);
        changed(child);
    }

    /// Makes `child` a root.
    #[inline]
    pub fn unlink(&mut self, child: u32, mut changed: impl FnMut(u32)) {
        let Links { parent, next, previous, first_child } = self.nodes[child];
        if parent == NONE {
            return;
        }
        let head = self.head_mut(parent, child);
        let first = *head;
        if first == child {
            *head = next;
            changed(parent);
        } else {
            self.nodes[previous].next = next;
            changed(previous);
        }
        let follower = if next == NONE { first } else { next };
        self.nodes[follower].previous = previous;
        self.nodes[child] = Links { first_child, ..Links::ALONE };
        changed(follower);
        changed(child);
    }

    /// The start of the list of `parent` in which `child` belongs.
    #[inline(always)]
    fn head_mut(&mut self, parent: u32, child: u32) -> &mut u32 {
        if Kind::of(parent) == Kind::of(child) {
            &mut self.nodes[parent].first_child
        } else {
            &mut self.first_cosmetic[parent]
        }
    }
}
