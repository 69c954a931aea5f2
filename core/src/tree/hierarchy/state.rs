//! Copies the nodes' state out, and puts it back.

use tierra_jobs::Pool;

use super::tree::Hierarchy;
use crate::{
    base::{
        id::{Entity, ID_PAGE, IdSet, IdTable, PageMask, bits, split},
        math::shared::prefetch,
    },
    tree::{
        instances::SavedPages,
        node::{NodeState, RigNode, is_same},
        storage::Address,
    },
};

/// How many nodes ahead their memory is requested.
const LOOKAHEAD: usize = 6;
/// About how long it takes to put a node back where it was.
const NANOS_PER_RESTORE: usize = 15;

/// The nodes of a snapshot: those with slots, and the shared ones.
type Saved<'a> = (&'a IdTable<NodeState>, &'a SavedPages);

impl Hierarchy {
    /// Calls `visit` with the state of each place of `page` in `mask`, and that place's entry in
    /// `table`. Shared nodes count as never used. Changed nodes are scattered, so their memory is requested before it is read.
    #[inline(always)]
    pub fn visit_states<T>(
        &self,
        page: usize,
        mask: &PageMask,
        table: &mut [T; ID_PAGE],
        mut visit: impl FnMut(u32, NodeState, &mut T),
    ) {
        let (records, alive) = (self.ids.records_if_any(page), self.ids.alive_in(page));
        let (links, joints) = (self.links.nodes.page(page), self.joints.page(page));
        let hidden = self.visibility.hidden.page(page);
        let (mut places, mut count) = ([0u16; ID_PAGE], 0);
        for word in 0..PageMask::WORDS {
            for at in bits(mask.0[word]).map(|bit| (word * 64 + bit) % ID_PAGE) {
                records.inspect(|records| prefetch(&records[at]));
                (places[count], count) = (at as u16, count + 1);
            }
        }

        let places = &places[..count];
        for (position, at) in places.iter().map(|&at| usize::from(at) % ID_PAGE).enumerate() {
            if let Some(soon) =
                places.get(position + LOOKAHEAD).map(|&at| usize::from(at) % ID_PAGE)
            {
                prefetch(&table[soon]);
                if let (Some(records), Some(links), true) = (records, links, alive.has(soon)) {
                    self.store.local(records[soon].1).request();
                    prefetch(&links[soon]);
                    joints.inspect(|joints| prefetch(&joints[soon]));
                }
            }
            let (generation, address) = records.map_or((0, Address::NONE), |records| records[at]);
            let state = match links.filter(|_| generation % 2 == 1) {
                Some(links) => NodeState {
                    generation,
                    links: links[at],
                    joint: joints.map_or(RigNode::NONE, |joints| joints[at]),
                    hidden: hidden.has(at),
                    local: self.store.local(address).read(0),
                },
                None => NodeState::dead(generation),
            };
            visit((page * ID_PAGE + at) as u32, state, &mut table[at]);
        }
    }

    /// Makes `lost` those of `changed` whose entity does not live in the saved state.
    pub fn find_lost(&self, (nodes, shared): Saved<'_>, changed: &IdSet, lost: &mut IdSet) {
        lost.clear();
        for (page, mask) in changed.pages() {
            let alive = mask.and(self.alive_in(page));
            let gone = match (self.instances().page(page), shared.page(page)) {
                (Some(now), Some(then)) => now.occupancy.alive_only_here(&then.occupancy),
                (None, None) => {
                    let differs = |&index: &u32| self.generation(index) != nodes[index].generation;
                    PageMask::of(alive.indices(page).filter(differs).map(|index| split(index).1))
                }
                _ => alive,
            };
            lost.insert_page(page, &gone);
        }
    }

    /// Makes the nodes in `changed` as they were saved, which the others are already. `lost` is from
    /// [`Hierarchy::find_lost`].
    pub fn restore(&mut self, (nodes, shared): Saved<'_>, all: &IdSet, lost: &IdSet, pool: &Pool) {
        let mut changed = std::mem::take(&mut self.unrestored);
        changed.copy_from(all);
        let plain = changed.pages_mut().filter(|(page, _)| {
            self.instances().page(*page).is_none() && shared.page(*page).is_none()
        });
        pool.for_each_if_worth(all.len() * NANOS_PER_RESTORE, plain, |(page, mask)| {
            self.restore_moved((nodes, shared), lost, page, mask)
        });
        self.restore_edited((nodes, shared), &changed, lost, pool);
        self.unrestored = changed;
    }

    /// Restores those of `mask` that have done nothing but move, and takes them out of it.
    fn restore_moved(
        &self,
        (nodes, shared): Saved<'_>,
        lost: &IdSet,
        page: usize,
        mask: &mut PageMask,
    ) {
        let Some(saved) = nodes.page(page) else { return };
        let all = *mask;
        self.visit_states(page, &all, &mut [(); ID_PAGE], |index, now, ()| {
            let (at, parent) = (split(index).1, now.links.parent);
            let then = &saved[at];
            let is_same_node = (now.generation, now.links, now.joint, now.hidden)
                == (then.generation, then.links, then.joint, then.hidden);
            if is_same_node && now.is_alive() && self.keeps_parent(parent, shared, lost) {
                if !is_same(&now.local, &then.local) {
                    self.write(index, 0, then.local);
                }
                mask.set(at, false);
            }
        });
    }

    /// Whether the index of a node's `parent`, which is the same then and now, is also the same node.
    #[inline]
    fn keeps_parent(&self, parent: u32, shared: &SavedPages, lost: &IdSet) -> bool {
        self.links.is_shared(parent) == shared.page(split(parent).0).is_some()
            && !lost.contains(parent)
    }

    fn restore_edited(
        &mut self,
        (nodes, shared): Saved<'_>,
        changed: &IdSet,
        lost: &IdSet,
        pool: &Pool,
    ) {
        let mut restructured = std::mem::take(&mut self.restructured);
        restructured.clear();
        // First, while the links are whole, stage each node that gets another generation, parent or joint.
        for (page, mask) in changed.pages() {
            let is_shared = self.instances().page(page).is_some();
            if is_shared && shared.page(page).is_some() {
                continue;
            }
            mask.indices(page).for_each(|index| {
                let (now, then) = (self.ids.generation(index), &nodes[index]);
                let keeps_parent = || {
                    let parent = then.links.parent;
                    self.links.nodes[index].parent == parent
                        && self.keeps_parent(parent, shared, lost)
                };
                let keeps_place = now == then.generation
                    && (!then.is_alive() || keeps_parent() && self.joints[index] == then.joint);
                if !keeps_place && now % 2 == 1 {
                    self.displace(index);
                    self.relinked.extend((now == then.generation).then_some(index));
                }
                if !keeps_place || self.is_hidden(index) != then.hidden {
                    restructured.push(index);
                }
            });
        }
        let (mut layout, placer, _) = self.layout();
        layout.stage_all(placer, pool);
        self.attached.remove_all(lost);
        for (page, mask) in changed.pages() {
            let (saved, places) = (shared.page(page), (mask, lost.page(page)));
            if self.instances().page(page).is_some() && saved.is_none() {
                self.restore_shared(page, None, places);
            }
            if self.instances().page(page).is_none() {
                mask.indices(page).for_each(|index| self.restore_node(index, &nodes[index]));
            }
            if saved.is_some() {
                self.restore_shared(page, saved, places);
            }
        }
        self.store.recount();
        for &index in restructured.iter().filter(|&&index| nodes[index].is_alive()) {
            self.inherit_visibility(index);
            if self.is_attached(index)
                || self.links.parent(index).is_some_and(|it| self.is_on_demand(it))
            {
                self.reattach(index);
            }
        }
        self.restructured = restructured;
        if !self.visibility.hidden.is_untouched() || self.has_hidden_locally() {
            for (page, mask) in changed.pages().filter(|&(page, _)| shared.page(page).is_some()) {
                let alive = mask.and(self.alive_in(page));
                alive.indices(page).for_each(|index| self.inherit_visibility(index));
            }
        }
    }

    /// One of the nodes that have lived through a restore, and have another parent for it.
    pub fn pop_relinked(&mut self) -> Option<u32> {
        self.relinked.pop()
    }

    /// Tells the pages that hold `nodes` of their rig, which a restore has revived. They forgot it
    /// when it died.
    pub fn rejoin_rig(&mut self, root: u32, nodes: impl Iterator<Item = Entity>) {
        for address in nodes.filter_map(|node| self.ids.get(node)) {
            if !self.store.is_staged(address) {
                self.store.page_mut(address.page()).add_rig(root);
            }
        }
    }

    #[inline]
    fn restore_node(&mut self, index: u32, then: &NodeState) {
        let now = self.ids.generation(index);
        if now != then.generation {
            if now % 2 == 1 {
                self.store.slot_freer().free(self.ids.value(index));
                self.visibility.invisible.set(index, false);
                self.local_visibility.forget(index);
            }
            match then.is_alive() {
                true => self.spawn(Entity::new(index, then.generation), then.local, then.joint),
                false => self.ids.set_generation(index, then.generation),
            }
        }
        let is_unedited = now == then.generation
            && self.is_hidden(index) == then.hidden
            && (!then.is_alive()
                || self.links.nodes[index] == then.links && self.joints[index] == then.joint);
        if !is_unedited {
            self.edits.record(index);
        }
        self.visibility.hidden.set(index, then.hidden);
        if then.is_alive() {
            self.links.nodes[index] = then.links;
            self.set_joint(index, then.joint);
            if !is_same(&self.authored(index), &then.local) {
                self.write(index, 0, then.local);
            }
        }
    }
}
