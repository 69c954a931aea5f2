//! Holds commands until they are applied, and picks in advance the ids that they will spawn.

use std::{
    any::{Any, TypeId},
    collections::VecDeque,
};

use super::{World, batched::Command};
use crate::{
    base::id::{Entity, FreeIds, Ids, Kind},
    tree::{hierarchy::Hierarchy, storage::Address},
};

/// How many lanes, or runs of pages, a parallel query is cut into, whatever the number of threads.
pub(crate) const LANES_PER_SYSTEM: usize = 64;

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
    /// The next `count` commands of a queue.
    Run { queue: usize, count: usize },
    /// The next `count` operations of a lane.
    Lane { lane: usize, count: usize },
}

/// Commands of one type, stored unboxed so that a steady frame allocates nothing.
struct Queue<C: Command> {
    waiting: VecDeque<C>,
    scratch: C::Scratch,
}

trait AnyQueue: Any + Send {
    fn apply(&mut self, count: usize, world: &mut World, asker: &'static str);

    /// Moves its last `count` commands to the end of `other`, if their kind allows that.
    fn hand_over(&mut self, count: usize, other: &mut Commanded) -> bool;
}

impl<C: Command> AnyQueue for Queue<C> {
    fn apply(&mut self, count: usize, world: &mut World, asker: &'static str) {
        if C::can_go_together(&self.waiting.make_contiguous()[..count], world) {
            return C::apply_together(self.waiting.drain(..count), &mut self.scratch, world);
        }
        for command in self.waiting.drain(..count) {
            if let Err(cause) = command.apply(world) {
                world.refusals.add(asker, cause);
            }
        }
    }

    fn hand_over(&mut self, count: usize, other: &mut Commanded) -> bool {
        if C::JOINS_LANES {
            other.room_for(count).extend(self.waiting.drain(self.waiting.len() - count..));
        }
        C::JOINS_LANES
    }
}

/// Commands in the order in which they were given.
#[derive(Default)]
struct Commanded {
    ops: VecDeque<Op>,
    queues: Vec<(TypeId, Box<dyn AnyQueue>)>,
    /// In a lane's buffer, how many of `ops` the system's buffer has an [`Op::Lane`] for.
    listed: usize,
}

impl Commanded {
    /// Notes that `added` commands follow, and returns the queue that they are to be put in.
    #[inline]
    fn room_for<C: Command>(&mut self, added: usize) -> &mut VecDeque<C> {
        let found = self.queues.iter().position(|(key, _)| *key == TypeId::of::<C>());
        let position = found.unwrap_or_else(|| {
            let queue = Queue::<C> { waiting: VecDeque::new(), scratch: C::Scratch::default() };
            self.queues.push((TypeId::of::<C>(), Box::new(queue)));
            self.queues.len() - 1
        });
        let is_open = self.ops.len() > self.listed;
        match self.ops.back_mut() {
            Some(Op::Run { queue, count }) if is_open && *queue == position => *count += added,
            _ => self.ops.push_back(Op::Run { queue: position, count: added }),
        }
        let queue: &mut dyn Any = &mut *self.queues[position].1;
        &mut queue.downcast_mut::<Queue<C>>().expect("filed by type").waiting
    }
}

#[derive(Default)]
pub struct CommandBuffer {
    own: Commanded,
    /// Ids promised and not yet reserved.
    promised: Vec<Entity>,
    /// For each kind of id, how many were promised and where the search stands.
    draws: [Option<(u64, FreeIds)>; 2],
    lanes: Vec<CommandBuffer>,
}

impl CommandBuffer {
    pub(super) fn is_empty(&self) -> bool {
        self.own.ops.is_empty()
    }

    #[inline]
    pub(super) fn push(&mut self, command: impl Command) {
        self.own.room_for(1).push_back(command);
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
        for (lane, CommandBuffer { own: theirs, .. }) in self.lanes.iter_mut().enumerate() {
            let added = theirs.ops.len() - theirs.listed;
            if let (1, Some(&Op::Run { queue, count })) = (added, theirs.ops.back())
                && theirs.queues[queue].1.hand_over(count, &mut self.own)
            {
                theirs.ops.pop_back();
            } else if added > 0 {
                theirs.listed += added;
                self.own.ops.push_back(Op::Lane { lane, count: added });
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
        self.apply_some(self.own.ops.len(), world, asker);
    }

    fn apply_some(&mut self, count: usize, world: &mut World, asker: &'static str) {
        self.own.listed = self.own.listed.saturating_sub(count);
        for _ in 0..count {
            match self.own.ops.pop_front().expect("counted") {
                Op::Run { queue, count } => self.own.queues[queue].1.apply(count, world, asker),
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
