use std::sync::{
    OnceLock,
    atomic::{AtomicU8, AtomicU64, Ordering::Relaxed},
};

use super::{
    address::{Address, BLOCKS, SLOTS},
    joints::PageJoints,
    plan::Plan,
};
use crate::base::{
    id::bits,
    math::{
        lanes::{LANES, Row},
        quads::Quads,
        shared::{SharedRow, plain_rows},
        slab::{SlabBox, Slabs},
        trs::{Matrix, SCALE, Trs},
    },
};

/// How far new trees fill a page. The rest is for nodes that join those trees later.
pub(crate) const FILL: usize = SLOTS - 3 * LANES;
/// The tier of pages whose nodes wait for a place. They are in no order and are never swept.
pub(crate) const STAGED: u32 = u32::MAX;

pub(crate) type LocalBlock = [Row; 10];
pub(crate) type WorldBlock = [Row; 12];
pub(super) type Scales = [[SharedRow; 3]; BLOCKS];
pub(super) type Matrices = [Quads; BLOCKS];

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
    /// Made when a scale other than 1 is first stored here.
    pub(super) scales: OnceLock<Box<Scales>>,
    /// Allocated by the first sweep, so that a worker takes the page faults.
    pub(super) worlds: Option<SlabBox<Matrices>>,
    /// The world matrices of one step ago, while drawing is interpolated.
    pub(super) previous: Option<SlabBox<Matrices>>,
}

pub(super) struct Nodes {
    /// Local translations and rotations.
    pub placements: [[SharedRow; SCALE]; BLOCKS],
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
    pub plans: [Plan; BLOCKS],
    /// The blocks whose plan is out of date, and the width that the others were made for.
    pub unplanned: u128,
    pub planned_width: usize,
    /// The revision at which each block last moved, and which of its lanes did then.
    pub stamps: [u64; BLOCKS],
    pub moved: [u16; BLOCKS],
}

/// The local transforms of a page that nothing is writing.
#[derive(Clone, Copy)]
pub(super) struct Authored<'a> {
    pub placements: &'a [[Row; SCALE]; BLOCKS],
    pub scales: Option<&'a [[Row; 3]; BLOCKS]>,
}

impl<'a> Authored<'a> {
    pub fn of(
        placements: &'a mut [[SharedRow; SCALE]; BLOCKS],
        scales: &'a mut OnceLock<Box<Scales>>,
    ) -> Self {
        Authored {
            placements: plain_rows(placements),
            scales: scales.get_mut().map(|scales| &*plain_rows(scales)),
        }
    }

    #[inline(always)]
    pub fn block(self, block: usize) -> (&'a [Row; SCALE], &'a [Row; 3]) {
        static UNIT: [Row; 3] = [Row([1.0; LANES]); 3];
        (&self.placements[block], self.scales.map_or(&UNIT, |scales| &scales[block]))
    }
}

/// One node's transform, out of an [`Authored::block`].
#[inline(always)]
pub(super) fn read_local(
    (placements, scales): (&[Row; SCALE], &[Row; 3]),
    lane: usize,
) -> Trs<f32> {
    let mut local = [0.0; 10];
    for (value, row) in local.iter_mut().zip(placements.iter().chain(scales)) {
        *value = row.0[lane % LANES];
    }
    local
}

#[cold]
pub(super) fn unit_scales() -> Box<Scales> {
    let mut scales = Box::new([const { [const { SharedRow::new() }; 3] }; BLOCKS]);
    plain_rows(&mut scales).fill([Row([1.0; LANES]); 3]);
    scales
}

pub(super) fn new_matrices(slabs: &Slabs<Matrices>) -> SlabBox<Matrices> {
    slabs.boxed(|| [Quads::ZERO; BLOCKS])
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
    pub(super) fn new(slabs: &Slabs<Nodes>, tier: u32) -> Self {
        let nodes = slabs.boxed(|| Nodes {
            placements: [const { [const { SharedRow::new() }; SCALE] }; BLOCKS],
            parents: [[0; LANES]; BLOCKS],
            entities: [0; SLOTS],
            dirty: [const { AtomicU8::new(0) }; SLOTS],
            used: [const { AtomicU64::new(0) }; SLOTS / 64],
            tops: [0; BLOCKS],
            sources: [0; BLOCKS],

            plans: [Plan::default(); BLOCKS],
            unplanned: 0,
            planned_width: 0,
            stamps: [0; BLOCKS],
            moved: [0; BLOCKS],
        });
        Page {
            tier,
            len: 0,
            disorder: 0,
            pinned: false,
            stamp: 0,
            joints: None,
            dependents: Vec::new(),
            nodes,
            scales: OnceLock::new(),
            worlds: None,
            previous: None,
        }
    }

    /// Forgets every node and keeps the memory.
    pub(super) fn clear(&mut self) {
        self.nodes.clear_layout();

        (self.len, self.disorder, self.pinned) = (0, 0, false);
        self.joints.iter_mut().for_each(|joints| joints.clear());
        self.dependents.clear();
    }

    /// Takes the hole at `address` for entity `index`, and marks it dirty.
    #[inline(always)]
    pub(super) fn occupy(&mut self, address: Address, index: u32, local: Trs<f32>) {
        self.len += 1;
        self.nodes.occupy(address, index);
        self.set_local(address, local);
    }

    #[inline(always)]
    pub(super) fn set_local(&mut self, address: Address, [placement @ .., x, y, z]: Trs<f32>) {
        let (block, lane) = (address.block(), address.lane());
        write_lane(&mut plain_rows(&mut self.nodes.placements)[block], lane, placement);
        if [x, y, z] != [1.0; 3] {
            self.scales.get_or_init(unit_scales);
        }
        if let Some(scales) = self.scales.get_mut() {
            write_lane(&mut plain_rows(scales)[block], lane, [x, y, z]);
        }
    }

    #[inline]
    pub(super) fn set_previous(
        &mut self,
        address: Address,
        matrix: Matrix<f32>,
        slabs: &Slabs<Matrices>,
    ) {
        let previous = self.previous.get_or_insert_with(|| new_matrices(slabs));
        previous[address.block()].set(address.lane(), matrix);
    }

    /// Has its sweeps ask for the pose of `rig`.
    #[inline]
    pub fn add_rig(&mut self, rig: u32) {
        self.joints.get_or_insert_default().add_rig(rig);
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

    /// The entity index of every node whose parent is elsewhere.
    pub fn tops(&self) -> impl Iterator<Item = u32> {
        self.nodes.top_slots().map(|slot| self.nodes.entities[slot])
    }

    #[inline(always)]
    pub fn world(&self, address: Address) -> Option<Matrix<f32>> {
        Some(self.worlds.as_ref()?[address.block()].get(address.lane()))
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

    /// What [`Nodes::occupy`] and [`Nodes::set_parent`] note for the whole of a block, for many lanes at once.
    #[inline(always)]
    pub fn take_lanes(&mut self, block: usize, [taken, tops]: [u16; 2], sources: u128) {
        if taken != 0 {
            *self.used[block / 4].get_mut() |= u64::from(taken) << (block % 4 * LANES);
            self.tops[block] = self.tops[block] & !taken | tops;
            self.sources[block] |= sources;
            self.unplanned |= 1 << block;
        }
    }

    /// Brings up to date the plans of page `number` for vectors of `width`.
    #[inline(always)]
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
