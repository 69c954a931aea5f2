//! World matrices: all at once by a sweep, or one on demand with the same bits.

use fearless_simd::Level;
use smallvec::SmallVec;
use tierra_jobs::{FrameArenas, Pool};

use super::{EntityError, tree::Hierarchy};
use crate::{
    base::{
        id::{Entity, Ids},
        math::{
            Transform,
            trs::{self, Matrix, Trs},
        },
    },
    tree::{
        instances::{JointMatrices, Moment},
        node::RigNode,
        storage::{Address, Poser},
    },
};

/// Supplies the animated local transform of a single joint.
pub(crate) trait JointPoser {
    /// Whether any pose may differ from what the last sweep saw.
    fn has_moved(&self) -> bool;

    /// Overwrites the animated parts of `local`, the authored transform of `entity`.
    fn pose_joint(&self, entity: Entity, joint: RigNode, local: &mut Trs<f32>);
}

/// A node and some of its ancestors. More than 64 go on the heap.
type Path = SmallVec<[u32; 64]>;

impl Hierarchy {
    /// Gives every node a place, tidying a little if there was anything to do. A sweep must follow.
    pub fn prepare_sweep(&mut self, pool: &Pool) {
        if self.store.is_dirty() {
            self.drop_abandoned_readers();
            self.store.recount();
            let (mut layout, placer, compactor) = self.layout();
            compactor.evacuate_thin_pages(&mut layout);
            let placed = layout.place_all(placer, pool);
            compactor.repack_scattered_pages(&mut layout, placed, pool);
        }
        self.store.trim();
    }

    /// Places the staged nodes now if there are at least `limit`, which bounds the memory that
    /// staging takes during a large spawn.
    pub fn limit_staging(&mut self, limit: usize, pool: &Pool) {
        if self.store.staged_count() >= limit {
            let (mut layout, placer, _) = self.layout();
            layout.place_all(placer, pool);
        }
    }

    /// A revision greater than any so far.
    pub fn new_revision(&self) -> u64 {
        self.store.new_revision()
    }

    /// Whether anything has been edited since the last sweep.
    #[inline(always)]
    pub fn is_dirty(&self) -> bool {
        self.store.is_dirty() || self.instances().is_dirty()
    }

    /// Brings the world matrix of every node with a slot up to date. `poser` is given the ids, to find
    /// its joints by. `poses_moved` says that shared nodes may have other poses than at the last sweep.
    pub fn sweep<'a, P: Poser + 'a>(
        &'a mut self,
        (poser, poses_moved): (impl FnOnce(&'a Ids<Address>) -> P, bool),
        pool: &Pool,
        arenas: &FrameArenas,
        level: Level,
    ) {
        if self.is_dirty() || poses_moved {
            let revision = self.store.new_revision();
            self.links.instances.sweep(revision, self.store.keeps_previous());
            self.joint_matrices.is_current = false;
        }
        let poser = poser(&self.ids);
        if self.store.is_dirty() || poser.has_moved() {
            self.sweeper.sweep(&mut self.store, &poser, pool, arenas, level);
        }
    }

    /// Has `compute` fill in the matrices of the shared nodes of a clean hierarchy, if they are out of
    /// date. Reading those nodes is then a look-up, until the next change.
    pub fn store_joint_matrices(&mut self, compute: impl FnOnce(&Hierarchy, &mut JointMatrices)) {
        if !self.joint_matrices.is_current {
            let mut matrices = std::mem::take(&mut self.joint_matrices);
            matrices.lay_out(self.instances());
            compute(self, &mut matrices);
            matrices.is_current = true;
            self.joint_matrices = matrices;
        }
    }

    pub fn free_joint_matrices(&mut self) {
        self.joint_matrices = JointMatrices::default();
    }

    /// The local transform of a node, as animated.
    #[inline]
    pub fn posed_local(&self, index: u32, poser: &impl JointPoser) -> Trs<f32> {
        self.posed(index, self.authored(index), poser)
    }

    /// What a node's clips and rules make of `local`.
    #[inline]
    pub fn posed(&self, index: u32, mut local: Trs<f32>, poser: &impl JointPoser) -> Trs<f32> {
        let joint = self.joint(index);
        if joint != RigNode::NONE {
            poser.pose_joint(self.entity(index), joint, &mut local);
        }
        local
    }

    /// The world matrix of the node `index` at `address`, however much is out of date.
    #[inline(always)]
    pub fn world(&self, index: u32, address: Address, poser: &impl JointPoser) -> Matrix<f32> {
        let is_stored = address != Address::NONE && !self.is_attached(index);
        match is_stored && !self.store.is_dirty() && !poser.has_moved() {
            true => self.store.world(address),
            false => self.evaluate(index, poser),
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

    /// The world matrix that a node had at the last sweep, whatever transforms have been written since.
    /// [`Hierarchy::remember_attached`] must have followed that sweep, and nothing else may have changed.
    #[inline(always)]
    pub fn world_at_last_sweep(
        &self,
        index: u32,
        address: Address,
        poser: &impl JointPoser,
    ) -> Matrix<f32> {
        if address != Address::NONE && !self.is_attached(index) {
            return self.store.world(address);
        }
        let local = |node| match self.links.is_shared(node) {
            true => self.authored_at(node, Moment::LastSweep),
            false => self.attached_locals[node],
        };
        let depth = self.links.lineage(index).take_while(|&node| self.is_on_demand(node)).count();
        self.compose_lineage((index, depth), None, |node| self.posed(node, local(node), poser))
    }

    /// The matrix of an entity of a clean hierarchy, unless it is dead or evaluated on demand.
    #[inline(always)]
    pub fn stored_world_of(&self, entity: Entity) -> Option<Matrix<f32>> {
        let address = self.ids.get(entity)?;
        if self.is_attached(entity.index()) { None } else { Some(self.store.world(address)) }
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
            parent.map_or(trs::IDENTITY, |node| self.world(node, self.address_of(node), poser))
        };
        place(self.links.parent(child)) != place(parent)
    }

    /// Whether the stored matrices of a node with a slot, and of all beneath it, may be out of date on
    /// its account.
    #[inline]
    pub(super) fn is_stale(&self, index: u32, poser: &impl JointPoser) -> bool {
        self.store.local(self.ids.value(index)).is_dirty()
            || poser.has_moved() && self.joints[index] != RigNode::NONE
    }

    /// Starts from the stored matrix above the highest node that is out of date.
    #[inline(never)]
    fn evaluate(&self, index: u32, poser: &impl JointPoser) -> Matrix<f32> {
        let has_joints = self.joint_matrices.is_current && !self.is_dirty() && !poser.has_moved();
        let (mut stale, mut start) = (0, None);
        for (depth, node) in self.links.lineage(index).enumerate() {
            start = has_joints.then(|| self.joint_matrices.get(node)).flatten();
            if start.is_some() {
                stale = depth;
                break;
            } else if self.is_on_demand(node) || self.is_stale(node, poser) {
                stale = depth + 1;
            }
        }
        self.compose_lineage((index, stale), start, |node| self.posed_local(node, poser))
    }

    /// Composes the `local` transforms of the first `depth` nodes of the lineage of `index`. `above` is
    /// the matrix of the next, unless the storage has that.
    #[inline]
    fn compose_lineage(
        &self,
        (index, depth): (u32, usize),
        above: Option<Matrix<f32>>,
        local: impl Fn(u32) -> Trs<f32>,
    ) -> Matrix<f32> {
        let mut lineage = self.links.lineage(index);
        let path: Path = lineage.by_ref().take(depth).collect();
        for &node in path.iter().filter(|&&node| !self.links.is_shared(node)) {
            self.store.local(self.ids.value(node)).request();
        }
        let stored = || Some(self.store.world(self.ids.value(lineage.next()?)));
        let start = above.or_else(stored).unwrap_or(trs::IDENTITY);
        path.iter().rfold(start, |world, &node| trs::compose(&world, &local(node)))
    }
}
