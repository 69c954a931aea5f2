//! Gives staged subtrees their slots: beside their parent if there is room, else with other
//! subtrees in a page of the next tier, breadth first.

use tierra_jobs::Pool;

use super::layout::Layout;
use crate::{
    base::{id::IdSet, math::lanes::LANES},
    tree::{
        node::RigNode,
        storage::{Address, FILL, SLOTS},
    },
};

/// When a page is full, a subtree up to this size moves out whole rather than be split.
const SMALL_SUBTREE: usize = 512;
/// Tall subtrees are measured to this depth only, so that a page gets enough of them to fill lanes.
pub(super) const LEVELS_PER_PAGE: usize = FILL / LANES;
/// A new page takes a subtree that has to be split, rather than leave more slots than this unused.
const TOLERATED_GAP: usize = FILL / 8;

/// The lists that placing works through, kept for their memory.
#[derive(Default)]
pub(super) struct Placer {
    tops: Vec<u32>,
    /// Subtrees to be placed, each with its tier, highest tier first once sorted.
    waiting: Vec<(u32, u32)>,
    /// What the tier being filled has no room for.
    overflow: Vec<u32>,
    /// Nodes to be placed in one page, breadth first, each with its parent's address.
    queue: Vec<(u32, Address)>,
    /// Nodes whose subtree is known not to be small.
    large: IdSet,
}

impl Layout<'_> {
    /// Places every staged node, and returns how many there were.
    pub fn place_staged(&mut self, placer: &mut Placer, pool: &Pool) -> usize {
        let staged = self.store.staged_count();
        if staged > 0 {
            self.store.allocate_spares(staged / FILL, pool);
            placer.tops.clear();
            placer.tops.extend(self.store.staged_entities().filter(|&node| self.is_top(node)));
            for position in 0..placer.tops.len() {
                self.place_near_parent(placer.tops[position], placer);
            }
            placer.large.clear();
            self.store.recount();
            self.place_waiting(placer);
            // A whole world may have passed through; a frame's churn is far less.
            for list in [&mut placer.tops, &mut placer.overflow] {
                list.clear();
                list.shrink_to(16 * SLOTS);
            }
            placer.waiting.shrink_to(16 * SLOTS);
            placer.queue.shrink_to(16 * SLOTS);
        }
        self.store.end_staging();
        staged
    }

    /// Whether a staged node's parent has a place already.
    #[inline]
    fn is_top(&self, node: u32) -> bool {
        self.links.stored_parent(node).is_none_or(|parent| !self.is_staged(parent))
    }

    #[inline]
    fn parent_address(&self, node: u32) -> Address {
        self.links.stored_parent(node).map_or(Address::NONE, |parent| self.ids.value(parent))
    }

    /// The tier for a subtree that does not share its parent's page.
    #[inline]
    fn own_tier(&self, top: u32) -> u32 {
        match self.parent_address(top) {
            Address::NONE => 0,
            parent => self.store.page(parent.page()).tier.saturating_add(1),
        }
    }

    fn place_near_parent(&mut self, mut top: u32, placer: &mut Placer) {
        let parent = self.parent_address(top);
        if parent != Address::NONE {
            if self.store.is_staged(parent) {
                return; // An ancestor has been restaged since, and takes this subtree along.
            }
            let room = self.store.page(parent.page()).holes_from(parent.slot() + 1);
            if self.links.count(top, usize::MAX, room + 1) <= room {
                placer.queue.push((top, parent));
                return self.fill(parent.page(), parent.slot() + 1, SLOTS, placer);
            }
            top = self.highest_small_ancestor(top, &mut placer.large);
            self.restage(top);
        }
        placer.waiting.push((self.own_tier(top), top));
    }

    fn highest_small_ancestor(&self, mut top: u32, large: &mut IdSet) -> u32 {
        let count = |node, limit| self.links.count(node, usize::MAX, limit);
        let mut size = None;
        while let Some(parent) =
            self.links.stored_parent(top).filter(|&parent| !large.contains(parent))
        {
            let mut total = size.unwrap_or_else(|| count(top, SMALL_SUBTREE)) + 1;
            for sibling in self.links.stored_children(parent).filter(|&child| child != top) {
                if total > SMALL_SUBTREE {
                    break;
                }
                total += count(sibling, SMALL_SUBTREE + 1 - total);
            }
            if total > SMALL_SUBTREE {
                large.insert(parent);
                break;
            }
            (top, size) = (parent, Some(total));
        }
        top
    }

    fn place_waiting(&mut self, placer: &mut Placer) {
        // Ascending ids within a tier make queries walk the pages in order.
        placer.waiting.sort_unstable_by(|a, b| b.cmp(a));
        let mut tier = 0;
        loop {
            placer.tops.clear();
            std::mem::swap(&mut placer.tops, &mut placer.overflow);
            if placer.tops.is_empty() {
                let Some(&(next, _)) = placer.waiting.last() else { return };
                tier = next;
            }
            while let Some((_, top)) = placer.waiting.pop_if(|&mut (next, _)| next == tier) {
                // If an ancestor was restaged after this was queued, it travels with that.
                if self.is_staged(top) && self.own_tier(top) == tier {
                    placer.tops.push(top);
                }
            }
            self.place_tier(tier, placer);
            tier += 1;
        }
    }

    /// Places `placer.tops` in pages of `tier`: those with room first, then new ones.
    fn place_tier(&mut self, tier: u32, placer: &mut Placer) {
        let mut candidate = 0;
        // The page being gathered for, and the slots that it can still promise.
        let (mut target, mut room, mut is_new) = (None, 0, false);
        for position in 0..placer.tops.len() {
            let top = placer.tops[position];
            let size = self.links.count(top, LEVELS_PER_PAGE, FILL);
            if size > room && !(is_new && room > TOLERATED_GAP) {
                if let Some(page) = target {
                    self.fill(page, 0, FILL, placer);
                }
                let found = self.store.page_with_room(tier, size, &mut candidate);
                let page = found.unwrap_or_else(|| self.store.open_page(tier));
                (target, room, is_new) =
                    (Some(page), FILL - self.store.page(page).len, found.is_none());
            }
            room = room.saturating_sub(size);
            placer.queue.push((top, self.parent_address(top)));
        }
        if let Some(page) = target {
            self.fill(page, 0, FILL, placer);
        }
    }

    /// Places the subtrees in `placer.queue` breadth first, in the holes of `page` from `slot` on,
    /// until the page has `limit` nodes. The tops of what is left go to `placer.overflow`.
    fn fill(&mut self, page: usize, mut slot: usize, limit: usize, placer: &mut Placer) {
        let (before, first_hole) = (self.store.page(page).len, self.store.page(page).hole_from(0));
        let (tops, mut position) = (placer.queue.len(), 0);
        while let Some(&(node, parent)) = placer.queue.get(position) {
            position += 1;
            let from = self.ids.value(node);
            if !self.store.is_staged(from) {
                continue; // Queued twice: on its own, and as overflow of a restaged ancestor.
            }
            let target = self.store.page(page);
            let Some(hole) = target.hole_from(slot).filter(|_| target.len < limit) else {
                placer.overflow.push(node);
                continue;
            };
            let to = Address::new(page, hole);
            self.store.place(node, from, to, parent);
            self.ids.set_value(node, to);
            if self.joints[node] != RigNode::NONE {
                self.store.add_rig(page, self.joints[node].rig);
            }
            for child in self.links.stored_children(node) {
                placer.queue.push((child, to));
            }
            slot = hole + 1;
        }
        placer.queue.clear();
        // Many subtrees that went in together, behind all others, are in good order among themselves.
        let is_orderly =
            tops >= LANES / 2 && slot == self.store.page(page).len && first_hole == Some(before);
        if before > 0 && !is_orderly {
            let page = self.store.page_mut(page);
            page.disorder += page.len - before;
        }
    }
}
