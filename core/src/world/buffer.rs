//! Holds commands until they are applied, and picks in advance the ids that they will spawn.

use std::{
    any::{Any, TypeId},
    collections::VecDeque,
    error::Error,
};

use super::World;
use crate::{
    base::{
        id::{Entity, FreeIds, Ids, Kind},
        math::Transform,
    },
    tree::{hierarchy::Hierarchy, storage::Address},
};

/// How many lanes, or runs of pages, a parallel query is cut into, whatever the number of threads.
pub(crate) const LANES_PER_SYSTEM: usize = 64;

pub(super) type Outcome = Result<(), Box<dyn Error + Send + Sync>>;

/// Which share of the free ids a buffer draws from.
///
/// Systems that run side by side must get the same ids however their threads are timed, so they
/// cannot take them from one counter. Instead the free ids, in ascending order, are divided among
/// them beforehand, in rounds that double in length. In each round every system gets a run of ids
/// for its own code, and a shorter run for each lane of its parallel queries. Unused ids stay free.
#[derive(Clone, Copy, Debug)]
pub(crate) struct IdShare {
    pub system: usize,
    pub systems: usize,
    pub lane: Option<usize>,
}

impl IdShare {
    pub const ONLY: IdShare = IdShare { system: 0, systems: 1, lane: None };

    /// The place among the free ids of this share's `n`-th.
    fn position(self, n: u64) -> u64 {
        let lanes = LANES_PER_SYSTEM as u64;
        let (offset, width) = self.lane.map_or((0, lanes), |lane| (lanes + lane as u64, 1));
        let run = 1 << (n / width + 1).ilog2();
        let round_start = self.systems as u64 * 2 * lanes * (run - 1);
        round_start + (self.system as u64 * 2 * lanes + offset) * run + n - width * (run - 1)
    }
}

enum Op {
    /// The next command of this queue.
    Run(usize),
    /// The next so many of `despawns`, which are despawned in one call.
    Despawn(usize),
    /// The next so many of `moved`, which get their transforms in parallel.
    Move(usize),
    /// The next `count` operations of a lane.
    Lane { lane: usize, count: usize },
}

/// Commands of one closure type, stored unboxed so that a steady frame allocates nothing.
trait Queue: Any + Send {
    fn run_next(&mut self, world: &mut World) -> Outcome;
}

impl<F: FnOnce(&mut World) -> Outcome + Send + 'static> Queue for VecDeque<F> {
    fn run_next(&mut self, world: &mut World) -> Outcome {
        self.pop_front().expect("one command for each operation")(world)
    }
}

#[derive(Default)]
pub struct CommandBuffer {
    ops: VecDeque<Op>,
    queues: Vec<(TypeId, Box<dyn Queue>)>,
    despawns: VecDeque<Entity>,
    cascade: Vec<Entity>,
    moved: VecDeque<(Entity, Transform)>,
    /// Ids promised and not yet reserved.
    promised: Vec<Entity>,
    /// For each kind of id, how many were promised and where the search stands.
    draws: [Option<(u64, FreeIds)>; 2],
    lanes: Vec<CommandBuffer>,
    /// In a lane's buffer, how many of `ops` the system's buffer has an [`Op::Lane`] for.
    listed: usize,
}

impl CommandBuffer {
    pub(super) fn is_empty(&self) -> bool {
        self.ops.is_empty()
    }

    pub(super) fn push<F: FnOnce(&mut World) -> Outcome + Send + 'static>(&mut self, command: F) {
        let found = self.queues.iter().position(|(key, _)| *key == TypeId::of::<F>());
        let position = found.unwrap_or_else(|| {
            self.queues.push((TypeId::of::<F>(), Box::new(VecDeque::<F>::new())));
            self.queues.len() - 1
        });
        let queue: &mut dyn Any = &mut *self.queues[position].1;
        queue.downcast_mut::<VecDeque<F>>().expect("filed by type").push_back(command);
        self.ops.push_back(Op::Run(position));
    }

    pub(super) fn push_despawn(&mut self, entity: Entity) {
        self.despawns.push_back(entity);
        let is_open = self.ops.len() > self.listed;
        match self.ops.back_mut() {
            Some(Op::Despawn(count)) if is_open => *count += 1,
            _ => self.ops.push_back(Op::Despawn(1)),
        }
    }

    pub(super) fn push_move(&mut self, entity: Entity, transform: Transform) {
        self.moved.push_back((entity, transform));
        self.count_moves(1);
    }

    fn count_moves(&mut self, added: usize) {
        let is_open = self.ops.len() > self.listed;
        match self.ops.back_mut() {
            Some(Op::Move(count)) if is_open => *count += added,
            _ => self.ops.push_back(Op::Move(added)),
        }
    }

    pub(super) fn promise(&mut self, kind: Kind, share: IdShare, ids: &Ids<Address>) -> Entity {
        let (drawn, free) = self.draws[kind as usize].get_or_insert((0, FreeIds::new(kind)));
        let entity = free.nth(ids, share.position(*drawn));
        *drawn += 1;
        self.promised.push(entity);
        entity
    }

    /// The buffers for the lanes of a parallel query. [`CommandBuffer::join_lanes`] must follow.
    pub(super) fn lanes(&mut self) -> &mut [CommandBuffer] {
        self.lanes.resize_with(LANES_PER_SYSTEM, CommandBuffer::default);
        &mut self.lanes
    }

    /// Puts what the lanes were given after all that this buffer has so far.
    pub(super) fn join_lanes(&mut self) {
        for lane in 0..self.lanes.len() {
            let buffer = &mut self.lanes[lane];
            match (buffer.ops.len() - buffer.listed, buffer.ops.back()) {
                (0, _) => {}
                // The lanes that only move are applied as one.
                (1, Some(&Op::Move(count))) => {
                    buffer.ops.pop_back();
                    self.moved.extend(buffer.moved.drain(buffer.moved.len() - count..));
                    self.count_moves(count);
                }
                (count, _) => {
                    buffer.listed += count;
                    self.ops.push_back(Op::Lane { lane, count });
                }
            }
        }
    }

    /// Takes the promised ids. All buffers that drew together must do so before any is applied.
    pub(crate) fn reserve(&mut self, hierarchy: &mut Hierarchy) {
        self.promised.drain(..).for_each(|entity| hierarchy.reserve(entity));
        self.draws = [None; 2];
        self.lanes.iter_mut().for_each(|lane| lane.reserve(hierarchy));
    }

    /// Runs every command, reporting those that fail as asked by `asker`.
    pub(crate) fn apply(&mut self, world: &mut World, asker: &'static str) {
        self.apply_some(self.ops.len(), world, asker);
    }

    fn apply_moves(&mut self, count: usize, world: &mut World, asker: &'static str) {
        let (moved, entities) = (&self.moved, &mut self.cascade);
        entities.clear();
        let sound =
            moved.iter().take(count).take_while(|(_, transform)| transform.check(None).is_ok());
        entities.extend(sound.map(|&(entity, _)| entity));
        let is_done = entities.len() == count
            && world.edit_transforms(entities, |at, mut own| own.set(moved[at].1)).is_ok();
        // If any is refused, each has to be told apart.
        for (entity, transform) in self.moved.drain(..count).filter(|_| !is_done) {
            if let Err(cause) = world.set_transform(entity, transform) {
                world.refusals.add(asker, cause.into());
            }
        }
    }

    fn apply_some(&mut self, count: usize, world: &mut World, asker: &'static str) {
        self.listed = self.listed.saturating_sub(count);
        for _ in 0..count {
            match self.ops.pop_front().expect("counted") {
                Op::Run(queue) => {
                    if let Err(cause) = self.queues[queue].1.run_next(world) {
                        world.refusals.add(asker, cause);
                    }
                }
                Op::Despawn(count) => {
                    // A second despawn does nothing.
                    self.cascade.clear();
                    self.cascade
                        .extend(self.despawns.drain(..count).filter(|&e| world.contains(e)));
                    world.despawn_all(&self.cascade).expect("all are alive");
                }
                Op::Move(count) => self.apply_moves(count, world, asker),
                Op::Lane { lane, count } => self.lanes[lane].apply_some(count, world, asker),
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shares_cover_the_free_ids_without_gap_or_overlap() {
        let mut positions = Vec::new();
        for system in 0..3 {
            for lane in (0..LANES_PER_SYSTEM).map(Some).chain([None]) {
                let share = IdShare { system, systems: 3, lane };
                let four_rounds = 15 * if lane.is_none() { LANES_PER_SYSTEM as u64 } else { 1 };
                let own: Vec<u64> = (0..four_rounds).map(|n| share.position(n)).collect();
                assert!(own.is_sorted());
                positions.extend(own);
            }
        }
        positions.sort_unstable();
        assert!(positions.iter().copied().eq(0..positions.len() as u64));
    }
}
