//! A node as plain data, and how such data is put back.

use serde::{Deserialize, Serialize};

use super::{Hierarchy, Links, RigNode};
use crate::{
    base::{
        id::{Entity, ID_PAGE, IdSet, IdTable, PageMask, bits},
        math::{hash::StableHasher, shared::prefetch, trs::Trs},
    },
    tree::storage::Address,
};

/// How many nodes ahead their memory is requested.
const LOOKAHEAD: usize = 6;

/// All that the simulation knows of one entity index.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct NodeState {
    pub generation: u32,
    pub links: Links,
    pub joint: RigNode,
    pub hidden: bool,
    pub local: Trs<f32>,
}

impl Default for NodeState {
    fn default() -> Self {
        NodeState::dead(0)
    }
}

impl NodeState {
    pub fn dead(generation: u32) -> Self {
        NodeState {
            generation,
            links: Links::ALONE,
            joint: RigNode::NONE,
            hidden: false,
            local: [0.0; 10],
        }
    }

    #[inline]
    pub fn is_alive(&self) -> bool {
        self.generation % 2 == 1
    }

    /// Zero for an index that was never used, so that such indices need not be visited.
    #[inline]
    pub fn hash(&self, index: u32) -> u64 {
        if self.generation == 0 {
            return 0;
        }
        // Two chains, so that their multiplications overlap.
        let mut place = StableHasher::new(u64::from(index) << 1 | u64::from(self.hidden));
        let Links { parent, first_child, next, previous } = self.links;
        place.word(self.generation.into()).pair(parent, first_child).pair(next, previous);
        place.pair(self.joint.rig, self.joint.node);
        let mut pose = StableHasher::new(0);
        for &[a, b] in self.local.as_chunks().0 {
            pose.pair(a.to_bits(), b.to_bits());
        }
        place.word(pose.finish()).finish()
    }
}

impl Hierarchy {
    /// Calls `visit` with the state of each place of `page` in `mask`, and that place's entry in
    /// `table`. Changed nodes are scattered, so their memory is requested before it is read.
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

    /// Makes the nodes in `changed` as they are in `saved`, which the others are already.
    /// `lost` becomes the set of those whose entity is no more.
    pub fn restore(&mut self, saved: &IdTable<NodeState>, changed: &IdSet, lost: &mut IdSet) {
        lost.clear();
        // First, while the links are whole, stage each node that gets another generation, parent or joint.
        let mut restructured = std::mem::take(&mut self.restructured);
        restructured.clear();
        changed.iter().for_each(|index| {
            let (now, then) = (self.ids.generation(index), &saved[index]);
            let keeps_place = now == then.generation
                && (!then.is_alive()
                    || self.links.nodes[index].parent == then.links.parent
                        && self.joints[index] == then.joint);
            if !keeps_place && now % 2 == 1 {
                self.restage(index);
                lost.set(index, now != then.generation);
            }
            if !keeps_place || self.is_hidden(index) != then.hidden {
                restructured.push(index);
            }
        });

        changed.iter().for_each(|index| self.restore_node(index, &saved[index]));
        self.store.recount();

        for &index in restructured.iter().filter(|&&index| saved[index].is_alive()) {
            self.inherit_visibility(index);
        }
        self.restructured = restructured;
    }

    /// Tells the pages that hold `nodes` of their rig, which a restore has revived. They forgot it
    /// when it died.
    pub fn rejoin_rig(&mut self, root: u32, nodes: &[Entity]) {
        for address in nodes.iter().filter_map(|&node| self.ids.get(node)) {
            if !self.store.is_staged(address) {
                self.store.add_rig(address.page(), root);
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
        let is_same = now == then.generation
            && self.is_hidden(index) == then.hidden
            && (!then.is_alive()
                || self.links.nodes[index] == then.links && self.joints[index] == then.joint);
        if !is_same {
            self.edits.record(index);
        }
        self.visibility.hidden.set(index, then.hidden);
        if then.is_alive() {
            self.links.nodes[index] = then.links;
            self.set_joint(index, then.joint);
            if self.local(index).read::<10>(0).map(f32::to_bits) != then.local.map(f32::to_bits) {
                self.write(index, 0, then.local);
            }
        }
    }
}
