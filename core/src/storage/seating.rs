//! Where in a page the joints of each rig are. It lasts from sweep to sweep, so that posing looks
//! up no ids.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::address::SLOTS;
use crate::{
    id::{Entity, bits},
    math::lanes::LANES,
};

/// Enough for a page of the usual rigs, so that churn does not make the lists grow bit by bit.
const USUAL_SEATS: usize = 256;
const WORDS: usize = SLOTS / 64;

/// The slots that up to [`LANES`] consecutive nodes of one rig have in a page.
#[derive(Clone, Copy)]
pub(crate) struct Seats {
    pub root: Entity,
    /// The first node's index in the rig, divided by [`LANES`].
    pub block: u32,
    /// The nodes that are in this page.
    pub lanes: u16,
    pub slots: [u16; LANES],
    /// The lanes whose slot does not follow that of the lane before.
    pub(super) breaks: u16,
}

impl Seats {
    /// For the nodes of `block` that `slot_of` finds here, by lane.
    #[inline]
    pub fn new(root: Entity, block: u32, slot_of: impl Fn(usize) -> Option<usize>) -> Self {
        let mut seats = Seats { root, block, lanes: 0, slots: [0; LANES], breaks: 0 };
        for lane in 0..LANES {
            if let Some(slot) = slot_of(lane) {
                seats.slots[lane] = slot as u16;
                seats.lanes |= 1 << lane;
            }
        }
        seats.find_breaks();
        seats
    }

    fn find_breaks(&mut self) {
        let is_break = |lane: usize| self.slots[lane] != self.slots[lane - 1] + 1;
        self.breaks = (1..LANES).fold(0, |breaks, lane| breaks | u16::from(is_break(lane)) << lane);
    }
}

pub(super) struct Seating {
    /// Those of a rig are together, in the order of their blocks.
    pub list: Vec<Seats>,
    /// The rigs, sorted, that have had a joint placed here since the last update.
    arrived: Vec<u32>,
    /// Nodes have left since then.
    thinned: bool,
    /// The slots that have been given to other nodes since then.
    retaken: [u64; WORDS],
}

impl Default for Seating {
    fn default() -> Self {
        let (list, arrived) = (Vec::with_capacity(USUAL_SEATS), Vec::with_capacity(USUAL_SEATS));
        Seating { list, arrived, thinned: false, retaken: [0; WORDS] }
    }
}

impl Seating {
    pub fn is_empty(&self) -> bool {
        self.list.is_empty() && self.arrived.is_empty()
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

    /// Forgets the joints that have left, and has `seat` list those of the rigs that have arrived.
    pub fn update(&mut self, used: &[AtomicU64], seat: impl Fn(u32, &mut Vec<Seats>)) {
        self.forget_departed(used);
        self.retaken = [0; WORDS];
        if !self.arrived.is_empty() {
            self.list.retain(|seats| self.arrived.binary_search(&seats.root.index()).is_err());
            self.arrived.drain(..).for_each(|rig| seat(rig, &mut self.list));
        }
    }

    /// Follows the nodes that were in the slots `used` to their new ones.
    pub fn renumber(&mut self, used: &[AtomicU64], new_slots: &[u16]) {
        self.thinned = true;
        self.forget_departed(used);
        self.retaken = [0; WORDS];
        for seats in &mut self.list {
            seats.slots = seats.slots.map(|slot| new_slots[usize::from(slot)]);
            seats.find_breaks();
        }
    }

    fn forget_departed(&mut self, used: &[AtomicU64]) {
        if !std::mem::take(&mut self.thinned) {
            return;
        }
        let kept: [u64; WORDS] = std::array::from_fn(|i| used[i].load(Relaxed) & !self.retaken[i]);

        self.list.retain_mut(|seats| {
            for lane in bits(seats.lanes.into()) {
                let slot = usize::from(seats.slots[lane % LANES]);
                seats.lanes &= !((!(kept[slot / 64 % WORDS] >> (slot % 64)) as u16 & 1) << lane);
            }
            seats.lanes != 0
        });
    }
}
