//! Which slots of a page hold the joints of each rig. The lists last from sweep to sweep, so that
//! posing a rig need not look up its joints' ids.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::address::SLOTS;
use crate::base::{
    id::{Entity, bits},
    math::lanes::LANES,
};

/// Enough for a page of the usual rigs, so that churn does not make the lists grow bit by bit.
const USUAL_LENGTH: usize = 256;
const WORDS: usize = SLOTS / 64;

/// The slots that up to [`LANES`] consecutive nodes of one rig have in a page.
#[derive(Clone, Copy)]
pub(crate) struct JointSlots {
    pub root: Entity,
    /// The first node's index in the rig, divided by [`LANES`].
    pub block: u32,
    /// The nodes that are in this page.
    pub lanes: u16,
    pub slots: [u16; LANES],
}

impl JointSlots {
    /// For the nodes of `block` that `slot_of` finds here, by lane.
    #[inline]
    pub fn new(root: Entity, block: u32, slot_of: impl Fn(usize) -> Option<usize>) -> Self {
        let mut joints = JointSlots { root, block, lanes: 0, slots: [0; LANES] };
        for lane in 0..LANES {
            if let Some(slot) = slot_of(lane) {
                joints.slots[lane] = slot as u16;
                joints.lanes |= 1 << lane;
            }
        }

        joints
    }
}

/// The joints in one page. Edits only leave notes here, and the next sweep that poses applies them.
pub(super) struct PageJoints {
    /// Those of a rig are together, in the order of their blocks.
    pub list: Vec<JointSlots>,
    /// The rigs, sorted, that have had a joint placed here since the last update.
    arrived: Vec<u32>,
    /// Nodes have left since then.
    thinned: bool,
    /// The slots that have been given to other nodes since then.
    retaken: [u64; WORDS],
}

impl Default for PageJoints {
    fn default() -> Self {
        let (list, arrived) = (Vec::with_capacity(USUAL_LENGTH), Vec::with_capacity(USUAL_LENGTH));
        PageJoints { list, arrived, thinned: false, retaken: [0; WORDS] }
    }
}

impl PageJoints {
    pub fn is_empty(&self) -> bool {
        self.list.is_empty() && self.arrived.is_empty()
    }

    /// Whether more rigs wait for an update than the page can hold.
    pub fn is_overdue(&self) -> bool {
        self.arrived.len() > SLOTS
    }

    pub fn clear(&mut self) {
        self.list.clear();
        self.arrived.clear();
    }

    #[inline]
    pub fn add_rig(&mut self, rig: u32) {
        if let Err(at) = self.arrived.binary_search(&rig) {
            self.arrived.insert(at, rig);
        }
    }

    #[inline(always)]
    pub fn note_taken(&mut self, slot: usize) {
        self.retaken[slot / 64] |= 1 << (slot % 64);
    }

    pub fn note_departures(&mut self) {
        self.thinned = true;
    }

    /// Forgets the joints that have left, and has `find` list those of the rigs that have arrived.
    pub fn update(&mut self, used: &[AtomicU64], find: impl Fn(u32, &mut Vec<JointSlots>)) {
        self.forget_departed(used);
        self.retaken = [0; WORDS];
        if !self.arrived.is_empty() {
            self.list.retain(|joints| self.arrived.binary_search(&joints.root.index()).is_err());
            self.arrived.drain(..).for_each(|rig| find(rig, &mut self.list));
        }
    }

    /// Whether the next update looks for the joints of `rig`.
    pub fn has_arrived(&self, rig: u32) -> bool {
        self.arrived.binary_search(&rig).is_ok()
    }

    /// The slot, rig and node of each listed joint, but for those that the next update replaces.
    pub fn lasting(&self) -> impl Iterator<Item = (usize, u32, u32)> {
        let listed = self.list.iter().filter(|joints| !self.has_arrived(joints.root.index()));
        let all = listed.flat_map(|joints| {
            bits(joints.lanes.into()).map(|lane| {
                let node = joints.block * LANES as u32 + lane as u32;
                (usize::from(joints.slots[lane]), joints.root.index(), node)
            })
        });
        all.filter(|(slot, ..)| self.retaken[slot / 64] >> (slot % 64) & 1 == 0)
    }

    /// Follows the nodes that were in the slots `used` to their new ones.
    pub fn renumber(&mut self, used: &[AtomicU64], new_slots: &[u16]) {
        self.thinned = true;
        self.forget_departed(used);
        self.retaken = [0; WORDS];
        for joints in &mut self.list {
            joints.slots = joints.slots.map(|slot| new_slots[usize::from(slot)]);
        }
    }

    fn forget_departed(&mut self, used: &[AtomicU64]) {
        if !std::mem::take(&mut self.thinned) {
            return;
        }
        let kept: [u64; WORDS] = std::array::from_fn(|i| used[i].load(Relaxed) & !self.retaken[i]);

        self.list.retain_mut(|joints| {
            for lane in bits(joints.lanes.into()) {
                let slot = usize::from(joints.slots[lane % LANES]);
                joints.lanes &= !((!(kept[slot / 64 % WORDS] >> (slot % 64)) as u16 & 1) << lane);
            }
            joints.lanes != 0
        });
    }
}
