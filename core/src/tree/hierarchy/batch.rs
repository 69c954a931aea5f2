//! Spawns many trees of one shape at once. Their places are known, so nothing is staged.

use tierra_jobs::Pool;

use super::{place::LEVELS_PER_PAGE, tree::Hierarchy};
use crate::{
    base::{
        id::{Entity, split},
        math::trs::Trs,
    },
    tree::{
        shape::TreeShape,
        storage::{Address, FILL},
    },
};

/// Larger trees would leave too much of a page unused.
pub(crate) const MOST_PLANTED_NODES: usize = FILL / 8;
/// Fewer nodes than this are placed better together with the rest of the frame's.
const LEAST_PLANTED: usize = 64;
/// About how long it takes to give a node its id and its links.
const NANOS_PER_NODE: usize = 6;

/// Scratch for more nodes than this is freed after use.
const MOST_KEPT: usize = 1 << 16;

impl Hierarchy {
    /// Whether [`Hierarchy::spawn_trees`] suits so many trees of this shape.
    pub fn can_plant(shape: &TreeShape, count: usize) -> bool {
        shape.len() <= MOST_PLANTED_NODES
            && shape.levels().len() <= LEVELS_PER_PAGE
            && count * shape.len() >= LEAST_PLANTED
    }

    /// Spawns `count` simulated trees and appends their entities to `out`, with the ids and links that spawning
    /// them a node at a time would give. `local` takes the numbers of a tree and of its node.
    pub fn spawn_trees(
        &mut self,
        (shape, count): (&TreeShape, usize),
        local: impl Fn(usize, usize) -> Trs<f32> + Sync,
        out: &mut Vec<Entity>,
        pool: &Pool,
    ) {
        let (start, nodes) = (out.len(), count * shape.len());
        self.ids.take_lowest(nodes, &mut self.born);
        out.resize(start + nodes, Entity::NONE);
        self.ids.begin_lives(&self.born, &mut out[start..], (nodes * NANOS_PER_NODE, pool));
        self.plant_born((shape, &out[start..]), local, pool);
    }

    /// Brings reserved simulated ids, which ascend, to life as roots.
    pub fn spawn_roots_as(&mut self, roots: &[Entity], locals: &[Trs<f32>], pool: &Pool) {
        self.born.clear();
        for root in roots {
            self.ids.set_generation(root.index(), root.generation());
            self.born.insert(root.index());
        }
        self.plant_born((TreeShape::lone(), roots), |root, _| locals[root], pool);
    }

    /// Gives slots and links to `entities`, which are those in `born`.
    fn plant_born(
        &mut self,
        (shape, entities): (&TreeShape, &[Entity]),
        local: impl Fn(usize, usize) -> Trs<f32> + Sync,
        pool: &Pool,
    ) {
        let (size, nanos) = (shape.len(), entities.len() * NANOS_PER_NODE);
        self.planted.resize(entities.len(), Address::NONE);
        self.store.plant((shape, entities), local, &mut self.planted, pool);

        let (mut next, addresses) = (0, &self.planted);
        let jobs = self.links.nodes.pages_of(&self.born).zip(self.ids.records_of(&self.born));
        let jobs = jobs.map(|((_, mask, links), records)| {
            let first = next;
            next += mask.count();
            (first..next, links, records)
        });
        pool.for_each_if_worth(nanos, jobs, |(positions, links, records)| {
            let (mut root, mut node) = (positions.start / size * size, positions.start % size);
            for position in positions {
                let at = split(entities[position].index()).1;
                (links[at], records[at].1) =
                    (shape.links(node, |node| entities[root + node].index()), addresses[position]);
                (root, node) = if node + 1 == size { (root + size, 0) } else { (root, node + 1) };
            }
        });
        self.planted.clear();
        self.planted.shrink_to(MOST_KEPT);
        self.note_born();
    }

    /// What [`Hierarchy::spawn`] does besides, a page at a time.
    fn note_born(&mut self) {
        for (page, mask) in self.born.pages() {
            self.links.first_cosmetic.reset_all(page, mask);
            self.joints.reset_all(page, mask);
            self.cascade.cover(page);
            if self.moves.has_readers() {
                self.written.cover(page);
                self.moves.record_page(page, mask);
            }
            self.edits.record_page(page, mask);
            if self.store.keeps_previous() {
                self.interpolation.new.insert_page(page, mask);
            }
        }
    }
}
