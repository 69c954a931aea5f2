use std::sync::atomic::{AtomicBool, AtomicU8, AtomicU64, Ordering::Relaxed};

use super::{
    address::{Address, BLOCKS, SLOTS},
    joints::PageJoints,
    plan::Plan,
};
use crate::base::{
    id::bits,
    math::{
        lanes::{LANES, Row},
        shared::SharedRow,
        slab::{SlabBox, Slabs},
        trs::Matrix,
    },
};

/// How far new trees fill a page. The rest is for nodes that join those trees later.
pub(crate) const FILL: usize = SLOTS - 3 * LANES;
/// The tier of pages whose nodes wait for a place. They are in no order and are never swept.
pub(crate) const STAGED: u32 = u32::MAX;

pub(crate) type LocalBlock = [Row; 10];
pub(crate) type WorldBlock = [Row; 12];
pub(super) type Matrices = [WorldBlock; BLOCKS];

/// Up to [`SLOTS`] nodes, parents before children: the unit of parallel work.
pub(crate) struct Page {
    /// Pages are swept in ascending order of tiers. A node's parent is in its own page or a lower tier.
    pub tier: u32,
    /// Slots in use.
    pub len: usize,
    /// Nodes put into holes since the page was last in depth order.
    pub disorder: usize,
    /// Emptying this page would move too many descendants in other pages, so it is not tried again
    /// until the page loses nodes.
    pub pinned: bool,
    /// The latest of its blocks' stamps.
    pub(super) stamp: u64,
    /// Made when the first joint is placed here.
    pub(super) joints: Option<Box<PageJoints>>,
    /// Every page with a child of a node here, sorted; some may have none any more.
    pub(super) dependents: Vec<u32>,
    pub(super) nodes: SlabBox<Nodes>,
    /// Allocated by the first sweep, so that a worker takes the page faults.
    pub(super) worlds: Option<SlabBox<Matrices>>,
    /// The world matrices of one step ago, while drawing is interpolated.
    pub(super) previous: Option<SlabBox<Matrices>>,
}

pub(super) struct Nodes {
    pub locals: [[SharedRow; 10]; BLOCKS],
    /// Addresses. Those of unused slots mean nothing.
    pub parents: [[u32; LANES]; BLOCKS],
    pub entities: [u32; SLOTS],
    /// 1 where the local transform or the parent changed since the last sweep.
    pub dirty: [AtomicU8; SLOTS],
    pub used: [AtomicU64; SLOTS / 64],
    /// For each block, at least the lanes in use whose parent is not in this page.
    pub tops: [u16; BLOCKS],
    /// For each block, at least the blocks of this page that hold its parents.
    pub sources: [u128; BLOCKS],
    /// Whether a scale other than 1 has been stored here.
    pub is_scaled: AtomicBool,
    pub plans: [Plan; BLOCKS],
    /// The blocks whose plan is out of date, and the width that the others were made for.
    pub unplanned: u128,
    pub planned_width: usize,
    /// The revision at which each block last moved, and which of its lanes did then.
    pub stamps: [u64; BLOCKS],
    pub moved: [u16; BLOCKS],
}

pub(super) fn new_matrices(slabs: &Slabs<Matrices>) -> SlabBox<Matrices> {
    slabs.boxed(|| [[Row([0.0; LANES]); 12]; BLOCKS])
}

#[inline(always)]
pub(crate) fn read_lane<const N: usize>(block: &[Row; N], lane: usize) -> [f32; N] {
    std::array::from_fn(|i| block[i].0[lane])
}

#[inline(always)]
pub(crate) fn write_lane<const N: usize>(block: &mut [Row; N], lane: usize, values: [f32; N]) {
    for i in 0..N {
        block[i].0[lane] = values[i];
    }
}

/// Adds `value` to a sorted list that lacks it.
#[inline]
pub(super) fn insert_sorted(list: &mut Vec<u32>, value: u32) {
    if let Err(at) = list.binary_search(&value) {
        list.insert(at, value);
    }
}

impl Page {
    pub(super) fn new(slabs: &Slabs<Nodes>) -> Self {
        let nodes = slabs.boxed(|| Nodes {
            locals: [const { [const { SharedRow::new() }; 10] }; BLOCKS],
            parents: [[0; LANES]; BLOCKS],
            entities: [0; SLOTS],
            dirty: [const { AtomicU8::new(0) }; SLOTS],
            used: [const { AtomicU64::new(0) }; SLOTS / 64],
            tops: [0; BLOCKS],
            sources: [0; BLOCKS],
            is_scaled: AtomicBool::new(false),
            plans: [Plan::default(); BLOCKS],
            unplanned: 0,
            planned_width: 0,
            stamps: [0; BLOCKS],
            moved: [0; BLOCKS],
        });
        Page {
            tier: STAGED,
            len: 0,
            disorder: 0,
            pinned: false,
            stamp: 0,
            joints: None,
            dependents: Vec::new(),
            nodes,
            worlds: None,
            previous: None,
        }
    }

    /// Forgets every node and keeps the memory.
    pub(super) fn clear(&mut self) {
        self.nodes.clear_layout();
        *self.nodes.is_scaled.get_mut() = false;
        (self.len, self.disorder, self.pinned) = (0, 0, false);
        self.joints.iter_mut().for_each(|joints| joints.clear());
        self.dependents.clear();
    }

    #[inline]
    pub(super) fn has_rigs(&self) -> bool {
        self.joints.as_ref().is_some_and(|joints| !joints.is_empty())
    }

    /// The first unused slot from `slot` on.
    #[inline]
    pub fn hole_from(&self, slot: usize) -> Option<usize> {
        let mut word = slot / 64;
        let mut holes = !self.nodes.used.get(word)?.load(Relaxed) & !0 << (slot % 64);
        while holes == 0 {
            word += 1;
            holes = !self.nodes.used.get(word)?.load(Relaxed);
        }
        Some(word * 64 + holes.trailing_zeros() as usize)
    }

    pub fn holes_from(&self, slot: usize) -> usize {
        if self.len == SLOTS || slot == SLOTS {
            return 0;
        }
        let used = &self.nodes.used;
        let whole_words = used[..slot / 64].iter().map(|word| word.load(Relaxed).count_ones());
        let part = used[slot / 64].load(Relaxed) & !(!0 << (slot % 64));
        let used_before = (whole_words.sum::<u32>() + part.count_ones()) as usize;
        (SLOTS - slot) - (self.len - used_before)
    }

    /// The entity index of every node.
    pub fn entities(&self) -> impl Iterator<Item = u32> {
        self.nodes.used_slots().map(|slot| self.nodes.entities[slot])
    }

    /// The entity index of every node whose parent is elsewhere.
    pub fn tops(&self) -> impl Iterator<Item = u32> {
        self.nodes.top_slots().map(|slot| self.nodes.entities[slot])
    }

    #[inline(always)]
    pub fn world(&self, address: Address) -> Option<Matrix<f32>> {
        Some(read_lane(&self.worlds.as_ref()?[address.block()], address.lane()))
    }
}

impl Nodes {
    #[inline(always)]
    pub fn used_lanes(&self, block: usize) -> u16 {
        (self.used[block / 4].load(Relaxed) >> (block % 4 * LANES)) as u16
    }

    pub fn used_slots(&self) -> impl Iterator<Item = usize> {
        let words = self.used.iter().enumerate();
        words.flat_map(|(i, word)| bits(word.load(Relaxed)).map(move |bit| i * 64 + bit))
    }

    pub fn top_slots(&self) -> impl Iterator<Item = usize> {
        (0..BLOCKS).flat_map(|block| {
            let lanes = self.tops[block] & self.used_lanes(block);
            bits(lanes.into()).map(move |lane| block * LANES + lane)
        })
    }

    #[inline(always)]
    pub fn parent(&self, slot: usize) -> Address {
        Address(self.parents[slot / LANES][slot % LANES])
    }

    /// Takes the slot at `address` for entity `index`, and marks it dirty.
    #[inline(always)]
    pub fn occupy(&mut self, address: Address, index: u32) {
        let slot = address.slot();
        *self.used[slot / 64].get_mut() |= 1 << (slot % 64);
        *self.dirty[slot].get_mut() = 1;
        self.entities[slot] = index;
    }

    #[inline(always)]
    pub fn set_parent(&mut self, address: Address, parent: Address) {
        let (block, lane) = (address.block(), address.lane());
        self.parents[block][lane] = parent.0;
        self.unplanned |= 1 << block;
        if parent.page() == address.page() {
            self.tops[block] &= !(1 << lane);
            self.sources[block] |= 1 << parent.block();
        } else {
            self.tops[block] |= 1 << lane;
        }
    }

    /// Brings up to date the plans of page `number` for vectors of `width`.
    pub fn plan(&mut self, number: usize, width: usize) {
        if std::mem::replace(&mut self.planned_width, width) != width {
            self.unplanned = !0;
        }
        while self.unplanned != 0 {
            let block = self.unplanned.trailing_zeros() as usize % BLOCKS;
            let own = Address::new(number, block * LANES);
            self.plans[block] = Plan::new(own, self.used_lanes(block), &self.parents[block], width);
            self.unplanned &= self.unplanned - 1;
        }
    }

    pub fn clear_layout(&mut self) {
        self.used.iter_mut().for_each(|word| *word.get_mut() = 0);
        self.tops = [0; BLOCKS];
        self.sources = [0; BLOCKS];
    }
}
