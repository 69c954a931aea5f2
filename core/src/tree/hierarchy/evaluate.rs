//! World matrices: all at once by a sweep, or one on demand with the same bits.

use fearless_simd::Level;
use smallvec::SmallVec;
use tierra_jobs::{FrameArenas, Pool};

use super::{EntityError, joint::RigNode, layout::Layout, tree::Hierarchy};
use crate::{
    base::{
        id::{Entity, IdTable, Ids},
        math::{
            Transform,
            trs::{self, Matrix, Trs},
        },
    },
    tree::storage::{Address, LazyMode, Poser},
};

/// Supplies the animated local transform of a single joint.
pub(crate) trait JointPoser {
    /// Whether any pose may differ from what the last sweep saw.
    fn has_moved(&self) -> bool;

    /// Overwrites the animated parts of `local`, the authored transform of `entity`.
    fn pose_joint(&self, entity: Entity, joint: RigNode, local: &mut Trs<f32>);
}

/// The lineage that evaluation holds on the stack; a longer one goes on the heap.
const INLINE_DEPTH: usize = 64;

impl Hierarchy {
    /// Gives every node a place, tidying a little if there was anything to do. A sweep must follow.
    pub fn prepare_sweep(&mut self, pool: &Pool) {
        if self.store.is_dirty() {
            self.drop_abandoned_readers();
            self.store.recount();
            let Hierarchy { ids, store, links, joints, placer, compactor, .. } = self;
            let mut layout = Layout { ids, store, links, joints };
            compactor.evacuate_thin_pages(&mut layout);
            let placed = layout.place_staged(placer, pool);
            compactor.repack_scattered_pages(&mut layout, placed);
        }
        self.store.trim();
    }

    /// Places the staged nodes now if there are at least `limit`, which bounds the memory that
    /// staging takes during a large spawn.
    pub fn limit_staging(&mut self, limit: usize, pool: &Pool) {
        if self.store.staged_count() >= limit {
            let Hierarchy { ids, store, links, joints, placer, .. } = self;
            Layout { ids, store, links, joints }.place_staged(placer, pool);
        }
    }

    /// Has sweeps skip all joints but the rigs' roots, and all beneath them, or no longer.
    pub fn set_lazy_joints(&mut self, is_on: bool) {
        self.store.set_lazy_joints(is_on);
    }

    /// Says whether the coming sweep skips the lazy nodes or computes them.
    pub fn set_lazy_mode(&mut self, mode: LazyMode, poses_moved: bool) {
        self.store.set_lazy_mode(mode, poses_moved);
    }

    /// Gives `visit` each rig in which sweeps have found a lazy joint dirty, and the present revision.
    pub fn drain_edited_rigs(&mut self, mut visit: impl FnMut(u32, u64)) {
        let revision = self.store.revision();
        self.store.drain_dirty_lazy(|index| {
            if self.joints[index] != RigNode::NONE {
                visit(self.joints[index].rig, revision);
            }
        });
    }

    /// A revision greater than any so far.
    pub fn new_revision(&self) -> u64 {
        self.store.new_revision()
    }

    /// Whether anything has been edited since the last sweep.
    #[inline(always)]
    pub fn is_dirty(&self) -> bool {
        self.store.is_dirty()
    }

    /// Brings every world matrix up to date. `poser` is given the ids, to find its joints by.
    pub fn sweep<'a, P: Poser + 'a>(
        &'a mut self,
        poser: impl FnOnce(&'a Ids<Address>, &'a IdTable<RigNode>) -> P,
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
        if self.joints[index] != RigNode::NONE {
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

    /// [`Hierarchy::world`] for an entity that may be dead.
    #[inline(always)]
    pub fn world_of(
        &self,
        entity: Entity,
        poser: &impl JointPoser,
    ) -> Result<Matrix<f32>, EntityError> {
        Ok(self.world(entity.index(), self.address(entity)?, poser))
    }

    /// The matrix that the last sweep left at `address`, which must have been swept.
    #[inline(always)]
    pub fn stored_world(&self, address: Address) -> Matrix<f32> {
        self.store.world(address)
    }

    /// The matrix of an entity of a clean hierarchy, unless it is dead or the last sweep skipped it.
    #[inline]
    pub fn stored_world_of(&self, entity: Entity) -> Option<Matrix<f32>> {
        let address = self.ids.get(entity).filter(|&address| !self.store.was_skipped(address))?;
        Some(self.store.world(address))
    }

    /// The local transform that puts `entity` at `world`, if it is a child of `parent`.
    pub fn local_for(
        &self,
        entity: Entity,
        world: Matrix<f32>,
        parent: Option<Entity>,
        poser: &impl JointPoser,
    ) -> Result<Transform, EntityError> {
        let parent = parent.map_or(Ok(trs::IDENTITY), |parent| self.world_of(parent, poser))?;
        Transform::from_matrix(&trs::relative_to(&parent, &world))
            .ok_or(EntityError::Unreachable(entity))
    }

    /// The local transform that keeps `entity` where it is, once it is a child of `parent`.
    pub fn local_in_place(
        &self,
        entity: Entity,
        parent: Option<Entity>,
        poser: &impl JointPoser,
    ) -> Result<Transform, EntityError> {
        self.local_for(entity, self.world_of(entity, poser)?, parent, poser)
    }

    /// Whether `child` would be elsewhere with the same local transform under `parent`.
    pub fn would_move(&self, child: u32, parent: Option<u32>, poser: &impl JointPoser) -> bool {
        let place = |parent: Option<u32>| {
            parent.map_or(trs::IDENTITY, |node| self.world(node, self.ids.value(node), poser))
        };
        place(self.links.parent(child)) != place(parent)
    }

    /// Whether the stored matrices of a node and of all beneath it may be out of date on its account.
    #[inline]
    pub(super) fn is_stale(&self, index: u32, poser: &impl JointPoser) -> bool {
        self.local(index).is_dirty()
            || self.store.was_skipped(self.ids.value(index))
            || poser.has_moved() && self.joints[index] != RigNode::NONE
    }

    /// Starts from the stored matrix above the highest node that is out of date.
    #[inline(never)]
    fn evaluate(&self, index: u32, poser: &impl JointPoser) -> Matrix<f32> {
        let lineage = self.links.lineage(index).zip(1..);
        let stale = lineage
            .filter(|&(node, _)| self.is_stale(node, poser))
            .last()
            .map_or(0, |(_, depth)| depth);

        let mut lineage = self.links.lineage(index);
        let path: SmallVec<[u32; INLINE_DEPTH]> = lineage.by_ref().take(stale).collect();
        path.iter().for_each(|&node| self.local(node).request());
        let start =
            lineage.next().map_or(trs::IDENTITY, |node| self.store.world(self.ids.value(node)));
        path.iter()
            .rfold(start, |world, &node| trs::compose(&world, &self.posed_local(node, poser)))
    }
}
