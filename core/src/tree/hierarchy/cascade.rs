//! Despawns subtrees. A small one is walked on the spot; a large one is shared among jobs.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use tierra_jobs::{OrderedQueue, Pool};

use super::links::LinkTable;
use crate::{
    base::{
        id::{ID_PAGE, IdSet, Ids, PageMask, split},
        math::shared::{SharedBits, prefetch_whole},
    },
    tree::{
        node::NONE,
        storage::{Address, Store},
    },
};

/// About how long it takes to remove a node.
const NANOS_PER_NODE: usize = 24;
/// A subtree's size is not known beforehand, so the calling thread starts alone, with this many.
const SERIAL_NODES: usize = Pool::WORTH_SHARING_NANOS / NANOS_PER_NODE;
/// After so many it asks whether the rest, going by the subtrees that it has finished, is more than that.
const TRIAL_NODES: usize = 256;
/// The nodes of a tree tend to have the indices that follow its root's.
const REQUESTED_NODES: usize = 96;
/// The nodes that a job removes before it hands back what it has not reached.
const NODES_PER_JOB: usize = 16_384;
const MAX_JOBS: usize = 128;
/// The subtrees that a job starts with, at least, if there are many.
const TOPS_PER_JOB: usize = 4;

#[derive(Default)]
pub(super) struct Cascade {
    dying: Dying,
    /// Nodes to be removed, each with its later siblings and all beneath them.
    pending: Vec<u32>,
    unreached: OrderedQueue<u32>,
}

/// A bit for each entity index, which any thread may set.
#[derive(Default)]
struct Dying {
    pages: Vec<[AtomicU64; PageMask::WORDS]>,
    touched: SharedBits,
}

impl Dying {
    /// Adds some of the 64 indices from `64 * word` on.
    #[inline]
    fn add(&self, word: usize, bits: u64) {
        if bits != 0 {
            self.pages[word / PageMask::WORDS][word % PageMask::WORDS].fetch_or(bits, Relaxed);
            self.touched.insert(word / PageMask::WORDS);
        }
    }
}

impl Cascade {
    /// Makes room for the entities of a page of ids.
    #[inline]
    pub fn cover(&mut self, id_page: usize) {
        if self.dying.pages.len() <= id_page {
            self.dying.pages.resize_with(id_page + 1, Default::default);
            self.dying.touched.cover(id_page);
        }
    }

    /// Queues the subtree of a root for [`Cascade::run`].
    #[inline]
    pub fn push(&mut self, root: u32) {
        self.pending.push(root);
    }

    /// Frees the slots of all queued subtrees, and makes `dead` the sorted set of their nodes.
    pub fn run(&mut self, tree: Subtrees<'_>, dead: &mut IdSet, pool: &Pool) {
        let Cascade { dying, pending, unreached } = self;
        let tops = pending.len();
        tree.remove_some(pending, dying, TRIAL_NODES);
        if TRIAL_NODES * tops / tops.saturating_sub(pending.len()).max(1) < 2 * SERIAL_NODES {
            tree.remove_some(pending, dying, SERIAL_NODES);
        }
        while !pending.is_empty() {
            let few = pending.len() <= TOPS_PER_JOB * TOPS_PER_JOB;
            let per_job = if few { 1 } else { pending.len().div_ceil(MAX_JOBS).max(TOPS_PER_JOB) };
            unreached.reserve_jobs(MAX_JOBS);
            pool.for_each(pending.chunks(per_job).enumerate(), |(job, starts)| {
                let mut stack = unreached.writer(job);
                stack.extend_from_slice(starts);
                tree.remove_some(&mut stack, dying, NODES_PER_JOB);
            });
            pending.clear();
            unreached.drain_into(pending);
        }
        dead.clear();
        let Dying { pages, touched } = dying;
        touched.drain(|page| {
            dead.insert_page(
                page,
                &PageMask(std::mem::take(&mut pages[page]).map(AtomicU64::into_inner)),
            )
        });
    }
}

/// What the jobs of a cascade share.
#[derive(Clone, Copy)]
pub(super) struct Subtrees<'a> {
    pub ids: &'a Ids<Address>,
    pub links: &'a LinkTable,
    pub store: &'a Store,
}

impl Subtrees<'_> {
    fn request_from(self, root: u32) {
        let (page, at) = split(root);
        let following = at..ID_PAGE.min(at + REQUESTED_NODES);
        prefetch_whole(&self.ids.records(page)[following.clone()]);
        self.links.nodes.page(page).inspect(|links| prefetch_whole(&links[following]));
    }

    /// Works through `stack` for up to `budget` nodes, leaving on it what is still to do.
    fn remove_some(self, stack: &mut Vec<u32>, dying: &Dying, budget: usize) {
        // Neighbours in a tree tend to be neighbours in a page, so their slots are freed together.
        let (mut slots, mut word, mut bits) = (self.store.slot_freer(), 0, 0);
        for _ in 0..budget {
            let Some(node) = stack.pop() else { break };
            if node as usize / 64 != word {
                dying.add(
                    std::mem::replace(&mut word, node as usize / 64),
                    std::mem::take(&mut bits),
                );
            }
            bits |= 1 << (node % 64);
            if !self.links.is_shared(node) {
                slots.free(self.ids.value(node));
                let links = self.links.of(node);
                if links.parent == NONE && links.first_child != NONE {
                    self.request_from(node);
                }
            }
            stack.extend(self.links.next_sibling(node));
            stack.extend(self.links.first_child(node));
        }
        dying.add(word, bits);
    }
}
