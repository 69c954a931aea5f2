//! Writes many new trees of one shape straight to their slots, a page to a job.

use tierra_jobs::Pool;

use super::{
    address::{Address, BLOCKS},
    bed::Filling,
    store::Store,
};
use crate::{
    base::{
        id::Entity,
        math::{lanes::LANES, trs::Trs},
    },
    tree::shape::TreeShape,
};

/// About how long it takes to write a node to a slot that has never been touched.
const NANOS_PER_NODE: usize = 12;

impl Store {
    /// Stores `entities`, which are whole trees, in pages of roots: first those with room, then new ones. `local`
    /// takes the numbers of a tree and of its node. Each entity's address goes to its position in `addresses`.
    pub fn plant(
        &mut self,
        (shape, entities): (&TreeShape, &[Entity]),
        local: impl Fn(usize, usize) -> Trs<f32> + Sync,
        mut addresses: &mut [Address],
        pool: &Pool,
    ) {
        let (size, mut beds) = (shape.len(), std::mem::take(&mut self.beds));
        let (trees, mut next, mut candidate) = (entities.len() / size, 0, 0);
        while next < trees {
            let mut bed = self.find_bed((0, size), &mut candidate, next);
            next = trees.min(next + bed.room() / size);
            bed.share.end = next;
            beds.push(bed);
        }
        let jobs = beds.iter_mut().map(|bed| {
            (addresses.split_off_mut(..bed.share.len() * size).expect("an address for each"), bed)
        });
        pool.for_each_if_worth(entities.len() * NANOS_PER_NODE, jobs, |(addresses, bed)| {
            let first = bed.share.start;
            let own = &entities[first * size..][..addresses.len()];
            let (bed, local) = (bed.open(self), |tree, node| local(first + tree, node));
            match size {
                1 => fill::<true>(bed, (shape, own), local, addresses),
                _ => fill::<false>(bed, (shape, own), local, addresses),
            }
        });
        beds.drain(..).for_each(|bed| self.return_bed(bed));
        self.beds = beds;
    }
}

/// Puts the trees in the page's first holes, breadth first. For `LONE` roots the three loops compile to one.
#[inline]
fn fill<const LONE: bool>(
    Filling { number, page, .. }: Filling<'_>,
    (shape, entities): (&TreeShape, &[Entity]),
    local: impl Fn(usize, usize) -> Trs<f32>,
    addresses: &mut [Address],
) {
    let (size, trees) = (if LONE { 1 } else { shape.len() }, entities.len() / shape.len());
    let (before, first_hole) = (page.len, page.hole_from(0));
    let (mut block, mut slot) = (first_hole.unwrap_or(0) / LANES, 0);
    // What is left of the block's holes, and what its summaries have yet to hear of.
    let (mut holes, mut taken, mut tops, mut sources) = (!page.nodes.used_lanes(block), 0, 0, 0);
    for level in shape.levels() {
        let level = if LONE { &[0] } else { &level[..] };
        for (tree, (entities, addresses)) in
            entities.chunks_exact(size).zip(addresses.chunks_exact_mut(size)).enumerate()
        {
            for node in level.iter().map(|&node| node as usize) {
                while holes == 0 {
                    page.nodes.take_lanes(block, [taken, tops], sources);
                    (block, holes, taken, tops, sources) =
                        (block + 1, !page.nodes.used_lanes(block + 1), 0, 0, 0);
                }
                let lane = holes.trailing_zeros() as usize % LANES;
                (slot, holes, taken) =
                    (block % BLOCKS * LANES + lane, holes & (holes - 1), taken | 1 << lane);
                let parent = if LONE { None } else { shape.parent(node) };
                let parent = parent.map_or(Address::NONE, |parent| addresses[parent]);
                match parent {
                    Address::NONE => tops |= 1 << lane,
                    _ => sources |= 1 << parent.block(),
                }
                addresses[node] = Address::new(number, slot);
                page.set_local(addresses[node], local(tree, node));
                page.joints.iter_mut().for_each(|joints| joints.note_taken(slot));
                let nodes = &mut *page.nodes;
                (nodes.entities[slot], nodes.parents[slot / LANES][lane]) =
                    (entities[node].index(), parent.0);
                *nodes.dirty[slot].get_mut() = 1;
            }
        }
    }
    page.nodes.take_lanes(block, [taken, tops], sources);
    page.len += entities.len();
    // Lone roots have no order, and many trees that went in behind all others are in good order among themselves.
    let is_orderly =
        size == 1 || trees >= LANES / 2 && slot + 1 == page.len && first_hole == Some(before);
    if before > 0 && !is_orderly {
        page.disorder += entities.len();
    }
}
