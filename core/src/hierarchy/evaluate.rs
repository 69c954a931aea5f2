//! World matrices: all at once by a sweep, or one on demand with the same bits.

use fearless_simd::Level;
use smallvec::SmallVec;
use tierra_jobs::{FrameArenas, Pool};

use super::{Hierarchy, Joint};
use crate::{
    id::{Entity, Ids, Paged},
    math::trs::{self, Matrix, Trs},
    storage::{Address, Poser},
};

/// Supplies the animated local transform of a single joint.
pub(crate) trait JointPoser {
    /// Whether any pose may differ from what the last sweep saw.
    fn has_moved(&self) -> bool;

    /// Overwrites the animated parts of `local`, the authored transform of `entity`.
    fn pose_joint(&self, entity: Entity, joint: Joint, local: &mut Trs<f32>);
}

/// The lineage that evaluation holds on the stack; a longer one goes on the heap.
const INLINE_DEPTH: usize = 64;

impl Hierarchy {
    /// Gives every node a place, tidying a little if there was anything to do. A sweep must follow.
    pub fn prepare_sweep(&mut self, pool: &Pool) {
        if self.store.is_dirty() {
            self.drop_abandoned_readers();
            self.store.recount();
            self.evacuate_thin_pages();
            let placed = self.settle(pool);
            self.repack_scattered_pages(placed);
        }
        self.store.trim();
    }

    /// Brings every world matrix up to date. `poser` is given the ids, to find its joints by.
    pub fn sweep<'a, P: Poser + 'a>(
        &'a mut self,
        poser: impl FnOnce(&'a Ids<Address>, &'a Paged<Joint>) -> P,
        pool: &Pool,
        arenas: &FrameArenas,
        level: Level,
    ) {
        let poser = poser(&self.ids, &self.joints);
        if self.store.is_dirty() || poser.has_moved() {
            self.sweeper.sweep(&mut self.store, &poser, pool, arenas, level);
        }
    }

    /// The local transform of a node, as animated.
    #[inline]
    pub fn posed_local(&self, index: u32, poser: &impl JointPoser) -> Trs<f32> {
        let mut local = self.local(index).read(0);
        if self.joints[index] != Joint::NONE {
            poser.pose_joint(self.ids.entity(index), self.joints[index], &mut local);
        }
        local
    }

    /// The world matrix of the node `index` at `address`, however much is out of date.
    #[inline(always)]
    pub fn world(&self, index: u32, address: Address, poser: &impl JointPoser) -> Matrix<f32> {
        if self.store.is_dirty() || poser.has_moved() || self.store.was_skipped(address) {
            self.evaluate(index, poser)
        } else {
            self.store.world(address)
        }
    }

    /// Starts from the stored matrix above the highest node that is out of date.
    #[inline(never)]
    fn evaluate(&self, index: u32, poser: &impl JointPoser) -> Matrix<f32> {
        let is_stale = |node: u32| {
            self.local(node).is_dirty()
                || self.store.was_skipped(self.ids.value(node))
                || poser.has_moved() && self.joints[node] != Joint::NONE
        };
        let lineage = self.links.lineage(index).zip(1..);
        let stale =
            lineage.filter(|&(node, _)| is_stale(node)).last().map_or(0, |(_, depth)| depth);

        let mut lineage = self.links.lineage(index);
        let path: SmallVec<[u32; INLINE_DEPTH]> = lineage.by_ref().take(stale).collect();
        path.iter().for_each(|&node| self.local(node).request());
        let start =
            lineage.next().map_or(trs::IDENTITY, |node| self.store.world(self.ids.value(node)));
        path.iter()
            .rfold(start, |world, &node| trs::compose(&world, &self.posed_local(node, poser)))
    }
}
