//! Finds what is out of date and sweeps it: the pages of a tier in parallel, tier after tier.

use std::{cmp::Reverse, collections::BinaryHeap};

use fearless_simd::{Level, dispatch, prelude::*, u32x16};
use tierra_jobs::{Arena, FrameArenas, Pool};

use super::{
    address::{Address, BLOCKS, SLOTS},
    kernel::Propagate,
    page::{Authored, Matrices, Nodes, Page, STAGED, new_matrices},
    pose::{PagePose, Posed, Poser, Samples},
    store::Store,
};
use crate::base::{
    id::bits,
    math::{
        lanes::LANES,
        shared::{SharedRow, plain_bytes, prefetch, prefetch_whole},
        slab::Slabs,
        take_flags,
    },
};

/// About how long it takes to sweep a node that is not animated.
const NANOS_PER_NODE: usize = 3;
/// The transforms and matrices of this many pages are 44 MiB, which few caches hold.
const PAGES_IN_CACHE: usize = 256;
/// What posing up to a block of one rig's joints costs, in plain nodes.
const POSE_COST: usize = 40;
const POSES_PER_JOB: usize = 256;
/// A thread takes several pages at a time, which share its scratch memory, if there are plenty.
const TURNS_PER_THREAD: usize = 8;
const MOST_PAGES_PER_TURN: usize = 4;

/// The lists that a sweep works through, kept for their memory.
#[derive(Default)]
pub(crate) struct Sweeper {
    waiting: BinaryHeap<Reverse<(u32, u32)>>,
    jobs: Vec<Job>,
}

struct Job {
    number: usize,
    page: Page,
    moved: bool,
}

/// What all jobs of a tier share.
struct Shared<'a> {
    level: Level,
    revision: u64,
    outgrows_cache: bool,
    /// The pool, if there are too few pages to keep it busy. One page can hold the roots of a whole crowd.
    spare_threads: Option<&'a Pool>,

    poser: &'a dyn Poser,
    upstream: &'a [Option<Page>],
    slabs: &'a Slabs<Matrices>,
}

impl Sweeper {
    /// Brings every world matrix of `store`, which has nothing staged, up to date.
    pub fn sweep(
        &mut self,
        store: &mut Store,
        poser: &dyn Poser,
        pool: &Pool,
        arenas: &FrameArenas,
        level: Level,
    ) {
        if poser.has_moved() {
            let rigged = store.pages().filter(|(_, page)| page.has_rigs());
            rigged.for_each(|(number, _)| store.dirty.insert(number));
        }
        store.dirty.drain(|number| {
            if let Some(page) = &store.pages[number] {
                debug_assert_ne!(page.tier, STAGED);
                self.waiting.push(Reverse((page.tier, number as u32)));
            }
        });

        let revision = store.new_revision();
        while let Some(tier) = self.take_tier(store) {
            let shared = Shared {
                level,
                revision,
                outgrows_cache: self.jobs.len() >= PAGES_IN_CACHE,
                spare_threads: (self.jobs.len() < pool.threads()).then_some(pool),

                poser,
                upstream: &store.pages,
                slabs: &store.matrix_slabs,
            };
            self.run_jobs(&shared, pool, arenas);
            for Job { number, mut page, moved } in self.jobs.drain(..) {
                if moved {
                    (store.revisions.swept, page.stamp) = (revision, revision);
                    page.dependents.retain(|&dependent| {
                        let found = store.pages[dependent as usize].as_ref();
                        let found = found.filter(|page| page.tier > tier);
                        self.waiting.extend(found.map(|page| Reverse((page.tier, dependent))));
                        found.is_some()
                    });
                }
                store.pages[number] = Some(page);
            }
        }
    }

    /// Moves the waiting pages of the lowest tier out of the store, which leaves the rest shareable.
    fn take_tier(&mut self, store: &mut Store) -> Option<u32> {
        let Reverse((tier, _)) = *self.waiting.peek()?;
        while let Some(&Reverse((next, number))) = self.waiting.peek()
            && next == tier
        {
            self.waiting.pop();
            let number = number as usize;
            self.jobs.extend(store.pages[number].take().map(|page| Job {
                number,
                page,
                moved: false,
            }));
        }
        Some(tier)
    }

    fn run_jobs(&mut self, shared: &Shared<'_>, pool: &Pool, arenas: &FrameArenas) {
        let cost = |Job { page, .. }: &Job| {
            let joints = page.joints.as_ref().filter(|_| !shared.poser.is_idle());
            page.len + joints.map_or(0, |joints| joints.list.len() * POSE_COST)
        };
        let run = |jobs: &mut [Job]| {
            let poses = !shared.poser.is_idle() && jobs.iter().any(|job| job.page.has_rigs());
            let mut arena = poses.then(|| arenas.lease());
            let mut samples = arena.as_ref().map(|arena| {
                arena.alloc_with(|| [const { [const { SharedRow::new() }; 10] }; BLOCKS])
            });
            for position in 0..jobs.len() {
                jobs.get(position + 1).inspect(|next| next.request());
                jobs[position].run(shared, samples.as_deref_mut());
            }
            arena.iter_mut().for_each(Arena::clear);
        };
        let nanos = self.jobs.iter().map(cost).sum::<usize>() * NANOS_PER_NODE;
        let share = self.jobs.len() / (pool.threads() * TURNS_PER_THREAD);
        let turns = self.jobs.chunks_mut(share.clamp(1, MOST_PAGES_PER_TURN));
        pool.for_each_if_worth(nanos, turns, run);
    }
}

impl Job {
    /// Starts loading what tells which of its nodes have moved.
    fn request(&self) {
        let Nodes { dirty, used, tops, .. } = &*self.page.nodes;
        prefetch_whole(dirty);
        prefetch_whole(used);
        prefetch_whole(tops);
    }

    /// `samples` is needed if any of its rigs is to be posed.
    fn run(&mut self, shared: &Shared<'_>, samples: Option<&mut Samples>) {
        let Page { nodes, scales, joints, worlds, tier, .. } = &mut self.page;
        let nodes = &mut **nodes;
        // Most crowds never pose a root, and then need no lists.
        let joints =
            joints.as_mut().filter(|joints| !shared.poser.is_idle() || joints.is_overdue());
        let joints = joints.map_or(&[][..], |joints| {
            joints.update(&nodes.used, |rig, out| shared.poser.find_joints(rig, self.number, out));
            &joints.list
        });
        let posed = samples.filter(|_| !joints.is_empty()).map(|samples| {
            let pose = |page: &PagePose<'_>| match shared.spare_threads {
                Some(pool) => {
                    let (nanos, parts) =
                        (joints.len() * POSE_COST * NANOS_PER_NODE, joints.chunks(POSES_PER_JOB));
                    pool.for_each_if_worth(nanos, parts, |joints| shared.poser.pose(joints, page));
                }
                None => shared.poser.pose(joints, page),
            };
            Posed::by(pose, (Authored::of(&mut nodes.placements, scales), &nodes.dirty), samples)
        });

        let upstream = (*tier > 0).then_some(shared);
        let moved =
            dispatch!(shared.level, simd => moved_lanes(simd, nodes, posed.as_ref(), upstream));
        let (mut blocks, mut count) = ([0; BLOCKS], 0);
        for block in (0..BLOCKS).filter(|&block| moved[block] != 0) {
            (nodes.stamps[block], nodes.moved[block]) = (shared.revision, moved[block]);
            blocks[count] = block as u8;
            count += 1;
        }
        self.moved = count > 0;

        dispatch!(shared.level, simd => nodes.plan(self.number, width(simd)));
        let streamed_from = match shared.outgrows_cache && count > BLOCKS / 2 {
            true => {
                BLOCKS - nodes.sources.iter().fold(0, |all, own| all | own).leading_zeros() as usize
            }
            false => BLOCKS,
        };
        let kernel = Propagate {
            number: self.number,
            blocks: &blocks[..count],
            moved: &moved,
            parents: &nodes.parents,
            plans: &nodes.plans,
            authored: Authored::of(&mut nodes.placements, scales),
            posed: posed.as_ref(),

            streamed_from,
            upstream: shared.upstream,
        };
        let worlds = worlds.get_or_insert_with(|| new_matrices(shared.slabs));
        dispatch!(shared.level, simd => kernel.run(simd, worlds));
    }
}

#[inline(always)]
fn width<S: Simd>(_: S) -> usize {
    S::f32s::LEN
}

/// The nodes that are dirty or posed or lie beneath such a one, here or, unless the page holds only whole
/// trees, `upstream`. Clears the dirty marks.
#[inline(always)]
fn moved_lanes<S: Simd>(
    simd: S,
    nodes: &mut Nodes,
    posed: Option<&Posed<'_>>,
    upstream: Option<&Shared<'_>>,
) -> [u16; BLOCKS] {
    let (mut moved, mut used) = ([0; BLOCKS], [0; BLOCKS]);
    let lanes = |word: u64| std::array::from_fn(|i| (word >> (i * LANES)) as u16);
    let dirty = plain_bytes(&mut nodes.dirty).as_chunks_mut().0;
    for (word, dirty) in dirty.iter_mut().enumerate() {
        let in_use = *nodes.used[word].get_mut();
        moved.as_chunks_mut::<4>().0[word] = lanes(take_flags(dirty) & in_use);
        used.as_chunks_mut::<4>().0[word] = lanes(in_use);
    }

    for (moved, driven) in moved.iter_mut().zip(posed.into_iter().flat_map(|posed| &posed.driven)) {
        *moved |= driven;
    }

    if let Some(shared) = upstream {
        let mut last = (Address::NONE, false);
        for block in 0..BLOCKS {
            for lane in bits((nodes.tops[block] & used[block] & !moved[block]).into()) {
                let parent = Address(nodes.parents[block][lane % LANES]);
                if parent != last.0 {
                    last = (parent, moved_upstream(parent, shared));
                }
                moved[block] |= u16::from(last.1) << lane;
            }
        }
    }
    if (0..BLOCKS).fold(0, |still, b| still | nodes.tops[b] & used[b] & !moved[b]) == 0 {
        return used;
    }

    // Which parents are needed comes out one at a time, too slowly to wait for each. These are all that may be.
    let mut reached = 0u128;
    for (block, &sources) in nodes.sources.iter().enumerate() {
        reached |= u128::from(moved[block] != 0) << block;
        if sources & reached != 0 {
            prefetch(&nodes.parents[block]);
            reached |= 1 << block;
        }
    }
    let mut moved_blocks = 0u128;
    for block in 0..BLOCKS {
        let own = u128::from(moved[block] != 0) << block;
        let mut sources = nodes.sources[block] & (moved_blocks | own);
        let (inner, parents) = (used[block] & !nodes.tops[block], &nodes.parents[block]);
        if sources != 0 && nodes.sources[block] >> block & 1 == 1 {
            for (lane, parent) in parents.map(Address).into_iter().enumerate() {
                moved[block] |= (moved[parent.block()] >> parent.lane() & 1) << lane & inner;
            }
            sources = 0;
        }
        while sources != 0 {
            let (source, parents) = (sources.trailing_zeros(), u32x16::from_slice(simd, parents));
            let is_there = (parents & (SLOTS - LANES) as u32).simd_eq(source * LANES as u32);
            let bits = u32x16::splat(simd, moved[source as usize % BLOCKS].into())
                >> (parents & (LANES - 1) as u32);
            moved[block] |= (is_there & (bits & 1).simd_eq(1)).to_bitmask() as u16 & inner;
            sources &= sources - 1;
        }
        moved_blocks |= u128::from(moved[block] != 0) << block;
    }
    moved
}

fn moved_upstream(parent: Address, shared: &Shared<'_>) -> bool {
    let Some(Some(page)) = shared.upstream.get(parent.page()) else { return false };
    page.nodes.stamps[parent.block()] == shared.revision
        && page.nodes.moved[parent.block()] >> parent.lane() & 1 == 1
}
