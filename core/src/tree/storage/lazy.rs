//! With animation's level of detail on, the joints of a rig other than its root are *lazy*, and so
//! is all that lies beneath them: sweeps skip them, and each is evaluated when it is read.

use super::{
    address::{Address, BLOCKS},
    page::{Nodes, Page},
    pose::Poser,
    store::{LazyMode, Store},
};
use crate::base::{
    id::bits,
    math::{lanes::LANES, shared::plain_bytes},
};

impl Store {
    /// Whether the node is lazy. The answer holds while the node and its ancestors are clean.
    #[inline(always)]
    pub fn is_lazy(&self, address: Address) -> bool {
        self.lazy_mode != LazyMode::Off && self.page(address.page()).nodes.is_lazy(address)
    }

    /// Whether the last sweep passed the node over.
    #[inline(always)]
    pub fn was_skipped(&self, address: Address) -> bool {
        self.lazy_mode == LazyMode::Skip && self.page(address.page()).nodes.is_lazy(address)
    }

    /// Makes joints lazy, or no longer so. The next sweep computes or classifies every node anew.
    pub fn set_lazy_joints(&mut self, is_on: bool) {
        self.revisit(true);
        self.forget_previous();
        self.lazy_mode = if is_on { LazyMode::Skip } else { LazyMode::Off };
    }

    /// Says what the coming sweep does about lazy nodes. If there is nothing to sweep, the mode of
    /// the last sweep stays, since it tells which matrices are up to date.
    pub fn set_lazy_mode(&mut self, mode: LazyMode, poses_moved: bool) {
        if (self.lazy_mode, mode) == (LazyMode::Skip, LazyMode::Compute) {
            self.revisit(false);
        }
        if self.is_dirty() || poses_moved {
            self.lazy_mode = mode;
        }
    }

    /// Gives `visit` the entity index of each lazy node that sweeps have found dirty.
    pub fn drain_dirty_lazy(&mut self, visit: impl FnMut(u32)) {
        self.dirty_lazy.drain(..).for_each(visit);
        self.dirty_lazy.shrink_to(1 << 16);
    }

    /// Has the next sweep visit every page, and with `nodes` every node.
    fn revisit(&mut self, nodes: bool) {
        for (number, page) in self.pages.iter_mut().enumerate() {
            let Some(page) = page else { continue };
            self.dirty.insert(number);
            if nodes {
                plain_bytes(&mut page.nodes.dirty).fill(1);
                page.nodes.unplanned = !0;
            }
        }
    }
}

impl Nodes {
    #[inline(always)]
    fn is_lazy(&self, address: Address) -> bool {
        self.lazy[address.block()] >> address.lane() & 1 == 1
    }

    /// Finds which of the dirty nodes are lazy, and says whether any is. Every node that has a new
    /// place or parent is dirty and in an unplanned block, and so is all beneath it.
    pub(super) fn classify(
        &mut self,
        number: usize,
        upstream: &[Option<Page>],
        poser: &dyn Poser,
    ) -> bool {
        let mut dirty_lazy = [0; BLOCKS];
        for (block, dirty_lazy) in dirty_lazy.iter_mut().enumerate() {
            let dirty: [u8; LANES] = plain_bytes(&mut self.dirty).as_chunks().0[block];
            if dirty == [0; LANES] {
                continue;
            }
            let lanes = (0..LANES).fold(0, |lanes, lane| lanes | u16::from(dirty[lane]) << lane)
                & self.used_lanes(block);
            if self.unplanned >> block & 1 == 0 {
                *dirty_lazy = lanes & self.lazy[block];
                continue;
            }
            for lane in bits(lanes.into()) {
                let parent = self.parent(block * LANES + lane);
                let above =
                    upstream.get(parent.page()).and_then(|page| Some(&*page.as_ref()?.nodes));
                let above = if parent.page() == number { Some(&*self) } else { above };
                let lazy = above.is_some_and(|nodes| nodes.is_lazy(parent))
                    || poser.is_joint(self.entities[block * LANES + lane]);
                self.lazy[block] = self.lazy[block] & !(1 << lane) | u16::from(lazy) << lane;
                *dirty_lazy |= u16::from(lazy) << lane;
            }
        }
        self.dirty_lazy = dirty_lazy;
        dirty_lazy != [0; BLOCKS]
    }

    pub(super) fn mark_lazy_dirty(&mut self) {
        for (dirty, lanes) in
            plain_bytes(&mut self.dirty).as_chunks_mut::<LANES>().0.iter_mut().zip(self.lazy)
        {
            bits(lanes.into()).for_each(|lane| dirty[lane] = 1);
        }
    }
}
