//! Despawns subtrees. A small one is walked on the spot; a large one is shared among jobs.

use tierra_jobs::{OrderedQueue, Pool};

use super::Hierarchy;
use crate::id::{IdSet, Marks};

/// About how long it takes to remove a node.
const NANOS_PER_NODE: usize = 24;
/// A subtree's size is not known beforehand, so the calling thread starts alone, with this many.
const SERIAL_NODES: usize = Pool::WORTH_SHARING_NANOS / NANOS_PER_NODE;
/// The nodes that a job removes before it hands back what it has not reached.
const NODES_PER_JOB: usize = 16_384;
const MAX_JOBS: usize = 128;
/// The subtrees that a job starts with, at least, if there are many.
const TOPS_PER_JOB: usize = 4;

#[derive(Default)]
pub(super) struct Cascade {
    dying: Marks,
    /// Nodes to be removed, each with its later siblings and all beneath them.
    pending: Vec<u32>,
    unreached: OrderedQueue<u32>,
}

impl Cascade {
    #[inline]
    pub fn cover(&mut self, id_page: usize) {
        self.dying.cover(id_page);
    }
}

impl Hierarchy {
    /// Cuts `top` loose and queues its subtree for [`Hierarchy::collect_doomed`].
    pub fn doom(&mut self, top: u32) {
        self.links.unlink(top, |index| self.edits.record(index));
        self.cascade.pending.push(top);
    }

    /// Frees the slots of all doomed nodes and makes `dead` the sorted set of them. Their ids
    /// last until [`Hierarchy::bury`].
    pub fn collect_doomed(&mut self, dead: &mut IdSet, pool: &Pool) {
        let mut pending = std::mem::take(&mut self.cascade.pending);
        self.remove_some(&mut pending, SERIAL_NODES);
        while !pending.is_empty() {
            let few = pending.len() <= TOPS_PER_JOB * TOPS_PER_JOB;
            let per_job = if few { 1 } else { pending.len().div_ceil(MAX_JOBS).max(TOPS_PER_JOB) };
            self.cascade.unreached.reserve_jobs(MAX_JOBS);
            pool.for_each(pending.chunks(per_job).enumerate(), |(job, starts)| {
                let mut stack = self.cascade.unreached.writer(job);
                stack.extend_from_slice(starts);
                self.remove_some(&mut stack, NODES_PER_JOB);
            });
            pending.clear();
            self.cascade.unreached.drain_into(&mut pending);
        }
        self.cascade.pending = pending;
        self.store.recount();
        dead.clear();
        self.cascade.dying.drain(|page, mask| dead.insert_page(page, mask));
    }

    /// Works through `stack` for up to `budget` nodes, leaving on it what is still to do.
    fn remove_some(&self, stack: &mut Vec<u32>, budget: usize) {
        // Neighbours in a tree tend to be neighbours in a page, so their slots are freed together.
        let mut slots = self.store.vacater();
        for _ in 0..budget {
            let Some(node) = stack.pop() else { return };
            self.cascade.dying.mark(node);
            slots.vacate(self.ids.value(node));
            stack.extend(self.links.next_sibling(node));
            stack.extend(self.links.first_child(node));
        }
    }

    /// Ends the lives of the collected nodes.
    pub fn bury(&mut self, dead: &IdSet, pool: &Pool) {
        self.ids.free_all(dead, pool);
        self.visibility.forget_all(dead);
        self.local_visibility.forget_all(dead);
        dead.pages().for_each(|(page, mask)| self.edits.record_page(page, mask));
    }
}
