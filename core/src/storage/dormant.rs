//! With animation's level of detail on, joints other than a rig's root are *dormant*, and so is all
//! that lies beneath them. Sweeps pass them over, and whoever needs one evaluates it.

use super::{
    address::{Address, BLOCKS},
    page::{Nodes, Page},
    pose::Poser,
    store::Store,
};
use crate::{
    id::bits,
    math::{lanes::LANES, shared::plain_bytes},
};

/// What a sweep does about dormant nodes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Dormancy {
    /// There are none.
    #[default]
    Off,
    /// It leaves their matrices out of date.
    Skip,
    /// It computes them all.
    Wake,
}

impl Store {
    /// Whether the node is dormant. The answer holds while the node and its ancestors are clean.
    #[inline(always)]
    pub fn is_dormant(&self, address: Address) -> bool {
        self.dormancy != Dormancy::Off && self.page(address.page()).nodes.is_dormant(address)
    }

    /// Whether the last sweep passed the node over.
    #[inline(always)]
    pub fn was_skipped(&self, address: Address) -> bool {
        self.dormancy == Dormancy::Skip && self.page(address.page()).nodes.is_dormant(address)
    }

    /// Has the next sweep visit every page, and with `nodes` every node.
    pub fn revisit(&mut self, nodes: bool) {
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
    fn is_dormant(&self, address: Address) -> bool {
        self.dormant[address.block()] >> address.lane() & 1 == 1
    }

    /// Finds which of the dirty nodes are dormant, and says whether any is. Every node that has a new
    /// place or parent is dirty and in an unplanned block, and so is all beneath it.
    pub(super) fn classify(
        &mut self,
        number: usize,
        upstream: &[Option<Page>],
        poser: &dyn Poser,
    ) -> bool {
        let mut disturbed = [0; BLOCKS];
        for (block, disturbed) in disturbed.iter_mut().enumerate() {
            let dirty: [u8; LANES] = plain_bytes(&mut self.dirty).as_chunks().0[block];
            if dirty == [0; LANES] {
                continue;
            }
            let lanes = (0..LANES).fold(0, |lanes, lane| lanes | u16::from(dirty[lane]) << lane)
                & self.used_lanes(block);
            if self.unplanned >> block & 1 == 0 {
                *disturbed = lanes & self.dormant[block];
                continue;
            }
            for lane in bits(lanes.into()) {
                let parent = self.parent(block * LANES + lane);
                let above =
                    upstream.get(parent.page()).and_then(|page| Some(&*page.as_ref()?.nodes));
                let above = if parent.page() == number { Some(&*self) } else { above };
                let dormant = above.is_some_and(|nodes| nodes.is_dormant(parent))
                    || poser.is_joint(self.entities[block * LANES + lane]);
                self.dormant[block] =
                    self.dormant[block] & !(1 << lane) | u16::from(dormant) << lane;
                *disturbed |= u16::from(dormant) << lane;
            }
        }
        self.disturbed = disturbed;
        disturbed != [0; BLOCKS]
    }

    pub(super) fn wake(&mut self) {
        for (dirty, lanes) in
            plain_bytes(&mut self.dirty).as_chunks_mut::<LANES>().0.iter_mut().zip(self.dormant)
        {
            bits(lanes.into()).for_each(|lane| dirty[lane] = 1);
        }
    }
}
