//! Finds what is out of date and sweeps it: the pages of a tier in parallel, tier after tier.

use std::{cmp::Reverse, collections::BinaryHeap};

use fearless_simd::{Level, dispatch};
use tierra_jobs::{Arena, FrameArenas, Pool};

use super::{
    kernel::Propagate,
    page::{Address, BLOCKS, LocalBlock, Nodes, Page, STAGED, new_matrices},
    pose::{PagePose, Poser},
    store::Store,
};
use crate::{
    id::bits,
    math::{
        lanes::{LANES, Row},
        shared::{plain_bytes, plain_rows},
        take_flags,
    },
};

/// Fewer plain nodes than this are swept sooner than a sleeping thread wakes.
const NODES_PER_WAKE: usize = 16_384;
/// What an animated node costs, in plain nodes.
const JOINT_COST: usize = 4;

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
    poser: &'a dyn Poser,
    upstream: &'a [Option<Page>],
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
            let rigged = store.pages().filter(|(_, page)| !page.rigs.is_empty());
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
            let shared = Shared { level, revision, poser, upstream: &store.pages };
            self.run_jobs(&shared, pool, arenas);
            for Job { number, mut page, moved } in self.jobs.drain(..) {
                if moved {
                    store.history.swept = revision;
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
        let cost = |job: &Job| job.page.len * if job.page.rigs.is_empty() { 1 } else { JOINT_COST };
        if self.jobs.iter().map(cost).sum::<usize>() < NODES_PER_WAKE {
            let mut arena = arenas.lease();
            self.jobs.iter_mut().for_each(|job| job.run(shared, &mut arena));
        } else {
            pool.for_each_with(
                &mut self.jobs,
                || arenas.lease(),
                |arena, job| job.run(shared, arena),
            );
        }
    }
}

impl Job {
    fn run(&mut self, shared: &Shared<'_>, arena: &mut Arena<'_>) {
        let Page { nodes, rigs, worlds, .. } = &mut self.page;
        let (mut posed, mut posed_blocks): (&[LocalBlock], _) = (&[], 0);
        if !rigs.is_empty() {
            arena.clear();
            let scratch = arena.alloc_with(|| [[Row::default(); 10]; BLOCKS]);
            let mut pose = PagePose {
                number: self.number,
                authored: plain_rows(&mut nodes.locals),
                posed: scratch,
                posed_blocks: 0,
                dirty: plain_bytes(&mut nodes.dirty),
            };
            rigs.retain(|&rig| shared.poser.pose(rig, &mut pose));
            (posed_blocks, posed) = (pose.posed_blocks, scratch);
        }

        let moved = moved_lanes(nodes, self.number, shared);
        let (mut blocks, mut count) = ([(0, 0); BLOCKS], 0);
        for block in (0..BLOCKS).filter(|&block| moved[block] != 0) {
            (nodes.stamps[block], nodes.moved[block]) = (shared.revision, moved[block]);
            blocks[count] = (block as u8, nodes.used_lanes(block));
            count += 1;
        }
        self.moved = count > 0;

        let kernel = Propagate {
            number: self.number,
            blocks: &blocks[..count],
            parents: &nodes.parents,
            authored: plain_rows(&mut nodes.locals),
            posed,
            posed_blocks,
            upstream: shared.upstream,
            worlds: worlds.get_or_insert_with(new_matrices),
        };
        dispatch!(shared.level, simd => kernel.run(simd));
    }
}

/// The nodes that are dirty or lie beneath a dirty one. Clears the dirty marks.
fn moved_lanes(nodes: &mut Nodes, number: usize, shared: &Shared<'_>) -> [u16; BLOCKS] {
    let mut moved = [0; BLOCKS];
    let dirty = plain_bytes(&mut nodes.dirty).as_chunks_mut().0;
    for (moved, dirty) in moved.as_chunks_mut::<4>().0.iter_mut().zip(dirty) {
        let flags = take_flags(dirty);
        *moved = std::array::from_fn(|i| (flags >> (i * LANES)) as u16);
    }
    let used: [u16; BLOCKS] = std::array::from_fn(|block| nodes.used_lanes(block));

    let mut still_tops = 0;
    let mut last = (Address::NONE, false);
    for block in 0..BLOCKS {
        moved[block] &= used[block];
        let tops = nodes.tops[block] & used[block];
        if tops & !moved[block] != 0 && nodes.parents[block] != [Address::NONE.0; LANES] {
            for lane in bits((tops & !moved[block]).into()) {
                let parent = Address(nodes.parents[block][lane % LANES]);
                if parent != last.0 {
                    last = (parent, moved_upstream(parent, shared));
                }
                moved[block] |= u16::from(last.1) << lane;
            }
        }
        still_tops |= tops & !moved[block];
    }
    if still_tops == 0 {
        return used;
    }

    let mut moved_blocks = 0u128;
    for block in 0..BLOCKS {
        let own = u128::from(moved[block] != 0) << block;
        if nodes.sources[block] & (moved_blocks | own) != 0 {
            let inner = used[block] & !nodes.tops[block];
            let has_moved = |moved: &[u16; BLOCKS], lane: usize| {
                let parent = Address(nodes.parents[block][lane]);
                debug_assert!(inner >> lane & 1 == 0 || parent.page() == number);
                (moved[parent.block()] >> parent.lane() & 1) << lane & inner
            };
            if nodes.sources[block] >> block & 1 == 0 {
                moved[block] |= (0..LANES).fold(0, |lanes, lane| lanes | has_moved(&moved, lane));
            } else {
                (0..LANES).for_each(|lane| moved[block] |= has_moved(&moved, lane));
            }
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
