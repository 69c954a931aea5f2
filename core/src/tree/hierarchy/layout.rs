//! The view of the tree that moving nodes between slots needs, and staging what has been displaced.

use std::ops::Range;

use tierra_jobs::Pool;

use super::links::LinkTable;
use crate::{
    base::{
        id::{IdSet, IdTable, Ids},
        math::trs::Trs,
    },
    tree::{
        node::RigNode,
        storage::{Address, SLOTS, Store},
    },
};

const MOST_JOBS: usize = 32;
/// About how long it takes to fetch a small subtree that is not in the cache.
pub(super) const NANOS_PER_SUBTREE: usize = 400;

/// Where the nodes are stored, which may be changed, and how they are related, which may not.
pub(super) struct Layout<'a> {
    pub ids: &'a mut Ids<Address>,
    pub store: &'a mut Store,
    pub links: &'a LinkTable,
    pub joints: &'a IdTable<RigNode>,
    /// The nodes whose subtrees have to leave their slots. Some may have died since.
    pub displaced: &'a mut IdSet,
}

/// What one job hands back.
pub(super) struct Lists {
    pub nodes: Vec<(u32, Address)>,
    /// The transforms of `nodes`, if they are on their way to staging.
    locals: Vec<Trs<f32>>,
    /// The tops of the subtrees that it found no room for.
    pub left: Vec<u32>,
}

/// The lists of the jobs, kept for their memory.
#[derive(Default)]
pub(super) struct Jobs(Vec<Lists>);

impl Jobs {
    /// How many of some items make a job, if all take about so many `nanos`.
    pub fn share(items: usize, nanos: usize) -> usize {
        items.div_ceil((2 * nanos / Pool::WORTH_SHARING_NANOS).clamp(1, MOST_JOBS)).max(1)
    }

    /// Cuts the positions of so many items into shares.
    pub fn ranges(items: usize, nanos: usize) -> impl ExactSizeIterator<Item = Range<usize>> {
        let share = Jobs::share(items, nanos);
        (0..items).step_by(share).map(move |first| first..items.min(first + share))
    }

    /// Calls `work` in parallel with each part and empty lists, and returns those in the order of the parts.
    pub fn run<P: Send>(
        &mut self,
        parts: impl ExactSizeIterator<Item = P>,
        pool: &Pool,
        work: impl Fn(P, &mut Lists) + Sync,
    ) -> &[Lists] {
        // With room to start with, so that uneven shares do not make the lists grow bit by bit.
        self.0.resize_with(self.0.len().max(parts.len()), || Lists {
            nodes: Vec::with_capacity(SLOTS),
            locals: Vec::with_capacity(SLOTS / 2),
            left: Vec::with_capacity(SLOTS / 8),
        });
        let jobs = &mut self.0[..parts.len()];
        pool.for_each(parts.zip(&mut *jobs), |(part, lists)| {
            lists.clear();
            work(part, lists);
        });
        jobs
    }
}

impl Lists {
    fn clear(&mut self) {
        self.nodes.clear();
        self.locals.clear();
        self.left.clear();
    }
}

impl Layout<'_> {
    /// Moves the subtrees that the displaced nodes have in the storage to staging. `tops` is scratch.
    pub fn stage_displaced(&mut self, jobs: &mut Jobs, tops: &mut Vec<u32>, pool: &Pool) {
        if self.displaced.is_untouched() {
            return;
        }
        tops.clear();
        tops.extend(self.displaced.iter());
        let parts = tops.chunks(Jobs::share(tops.len(), tops.len() * NANOS_PER_SUBTREE));
        for Lists { nodes, locals, .. } in jobs.run(parts, pool, |tops, out| self.lift(tops, out)) {
            for (&(node, from), &local) in nodes.iter().zip(locals) {
                self.ids.set_value(node, self.store.restage(node, from, local));
            }
        }
        self.displaced.clear();
        self.store.recount();
    }

    /// Lists the nodes that `tops` take along, and frees their slots. Going breadth first through all the
    /// subtrees at once lets them wait for memory side by side.
    fn lift(&self, tops: &[u32], Lists { nodes, locals, .. }: &mut Lists) {
        let with_place = |node: u32| {
            let from = Some(self.ids.value(node)).filter(|&from| !self.store.is_staged(from))?;
            self.links.request(node);
            self.store.local(from).request();
            Some((node, from))
        };
        let living = tops.iter().copied().filter(|&top| self.ids.generation(top) % 2 == 1);
        nodes.extend(living.filter_map(with_place));
        let mut slots = self.store.slot_freer();
        while let Some(&(node, from)) = nodes.get(locals.len()) {
            let children = self.links.stored_children(node);
            nodes
                .extend(children.filter(|&it| !self.displaced.contains(it)).filter_map(with_place));
            locals.push(self.store.local(from).read(0));
            slots.free(from);
        }
    }
}
