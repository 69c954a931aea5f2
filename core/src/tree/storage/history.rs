//! When nodes last moved, and where they were one step ago, for those who draw them.

use std::sync::atomic::Ordering::Relaxed;

use tierra_jobs::Pool;

use super::{
    address::{Address, BLOCKS},
    page::{Page, new_matrices},
    store::Store,
};
use crate::base::{
    id::{IdSet, bits},
    math::{lanes::LANES, quads::Quads, shared::prefetch, trs::Matrix},
};

/// About how long it takes to copy the matrices of a page.
const NANOS_PER_PAGE: usize = 3200;

impl Store {
    pub fn revision(&self) -> u64 {
        self.revisions.latest.load(Relaxed)
    }

    /// A revision greater than any so far.
    pub fn new_revision(&self) -> u64 {
        self.revisions.latest.fetch_add(1, Relaxed) + 1
    }

    /// The revision at which this node, or a neighbour in its block, last moved.
    #[inline(always)]
    pub fn stamp(&self, address: Address) -> u64 {
        self.page(address.page()).nodes.stamps[address.block()]
    }

    /// Adds to `out` the entities of the blocks that are stamped after `revision` or are in motion. If
    /// those are over a quarter of all, it returns `false` instead: testing each is then quicker.
    pub fn list_moved(&self, revision: u64, out: &mut IdSet) -> bool {
        let since = revision.min(self.revisions.kept.unwrap_or(u64::MAX));
        let moved = || self.pages().map(|(_, page)| page).filter(|page| page.stamp > since);
        let blocks = |page: &Page| page.nodes.stamps.iter().filter(|&&stamp| stamp > since).count();
        let most = self.pages.len() * BLOCKS / 4;
        if moved().try_fold(most, |left, page| left.checked_sub(blocks(page))).is_none() {
            return false;
        }
        for nodes in moved().map(|page| &page.nodes) {
            for block in (0..BLOCKS).filter(|&block| nodes.stamps[block] > since) {
                let lanes = bits(nodes.used_lanes(block).into());
                lanes.for_each(|lane| out.insert(nodes.entities[block * LANES + lane]));
            }
        }
        true
    }

    /// The latest stamp of the [`LANES`] slots from `first` on, if their stored matrices can be drawn
    /// as they are: they share a page, and none is between two steps.
    #[inline]
    pub fn plain_run(&self, first: Address) -> Option<u64> {
        let last = first.plus(LANES - 1);
        (first.page() == last.page() && !self.in_motion(first) && !self.in_motion(last))
            .then(|| self.stamp(first).max(self.stamp(last)))
    }

    /// Copies the matrices of such a run.
    #[inline]
    pub fn copy_run(&self, first: Address, out: &mut [[f32; LANES]; 12]) {
        let worlds = self.page(first.page()).worlds.as_ref().expect("a clean node has been swept");
        let (head, tail) = (&worlds[first.block()], &worlds[first.plus(LANES - 1).block()]);
        // Runs are read in order, and in too many places at once for the processor to see that.
        worlds.get(first.block() + 3).into_iter().flat_map(Quads::lines).for_each(prefetch);
        if first.lane() == 0 {
            return out.iter_mut().enumerate().for_each(|(float, out)| *out = head.float(float));
        }
        let both: [_; 12] = std::array::from_fn(|float| [head.float(float), tail.float(float)]);
        for (out, both) in out.iter_mut().zip(&both) {
            out.copy_from_slice(&both.as_flattened()[first.lane()..][..LANES]);
        }
    }

    #[inline(always)]
    pub fn keeps_previous(&self) -> bool {
        self.revisions.kept.is_some()
    }

    /// Differs whenever a previous or a present matrix does.
    #[inline]
    pub(super) fn motion_revision(&self) -> [u64; 2] {
        [self.revisions.kept.unwrap_or(0), self.revisions.swept]
    }

    /// Whether anything has moved since [`Store::keep_previous`].
    pub fn any_in_motion(&self) -> bool {
        self.revisions.kept.is_some_and(|kept| self.revisions.swept > kept)
    }

    #[inline(always)]
    pub fn in_motion(&self, address: Address) -> bool {
        self.revisions.kept.is_some_and(|kept| self.stamp(address) > kept)
    }

    /// The node's matrix at the last [`Store::keep_previous`], if it was there then.
    #[inline]
    pub fn previous(&self, address: Address) -> Option<Matrix<f32>> {
        let previous = self.page(address.page()).previous.as_ref()?;
        Some(previous[address.block()].get(address.lane()))
    }

    /// Remembers the world matrices of a clean store, copying only what moved since the last time.
    pub fn keep_previous(&mut self, pool: &Pool) {
        if self.keeps_previous() && !self.any_in_motion() {
            return;
        }
        let (since, now) = (self.revisions.kept, self.new_revision());
        self.revisions.kept = Some(now);
        let keep = |page: &mut Page| {
            let Some(worlds) = &page.worlds else { return };
            let previous = page.previous.get_or_insert_with(|| new_matrices(&self.matrix_slabs));
            for block in 0..BLOCKS {
                if since.is_none_or(|since| page.nodes.stamps[block] > since) {
                    previous[block] = worlds[block];
                    // It is now drawn at its end position, which is a change too.
                    (page.nodes.stamps[block], page.stamp) = (now, now);
                }
            }
        };
        let nanos = self.pages.len() * NANOS_PER_PAGE;
        pool.for_each_if_worth(nanos, self.pages.iter_mut().flatten(), keep);
    }

    pub fn forget_previous(&mut self) {
        if self.revisions.kept.take().is_some() {
            let now = self.new_revision();
            for page in self.pages.iter_mut().flatten() {
                page.previous = None;
                (page.nodes.stamps, page.stamp) = ([now; BLOCKS], now);
            }
        }
    }
}
