//! Gives staged subtrees their slots: beside their parent if there is room, else with other
//! subtrees in a page of the next tier, breadth first. Each page is filled by one job.

use tierra_jobs::Pool;

use super::layout::{Jobs, Layout, Lists, NANOS_PER_SUBTREE};
use crate::{
    base::math::lanes::LANES,
    tree::{
        node::RigNode,
        storage::{Address, Bed, FILL, Filling, SLOTS},
    },
};

/// When a page is full, a subtree up to this size moves out whole rather than be split.
const SMALL_SUBTREE: usize = 512;
/// Tall subtrees are measured to this depth only, so that a page gets enough of them to fill lanes.
pub(super) const LEVELS_PER_PAGE: usize = FILL / LANES;
/// A new page takes a subtree that has to be split, rather than leave more slots than this unused.
const TOLERATED_GAP: usize = FILL / 8;
/// A whole world may pass through the lists, which are then freed. A frame's churn is less than this.
const MOST_KEPT: usize = 16 * SLOTS;
/// About how long it takes to look at a staged node, and to place it.
const NANOS_PER_LOOK: usize = 8;
const NANOS_PER_NODE: usize = 25;

/// A staged node whose parent has a place.
#[derive(Clone, Copy)]
struct Top {
    node: u32,
    parent: Address,
    /// The slots that its subtree asks of a page, once it is measured.
    size: u16,
}

/// The lists that placing works through, kept for their memory.
#[derive(Default)]
pub(super) struct Placer {
    jobs: Jobs,
    /// The subtrees that are being placed, and the pages that take them.
    tops: Vec<Top>,
    beds: Vec<Bed>,
    /// Subtrees to be placed, each with its tier, highest tier first once sorted.
    waiting: Vec<(u32, u32)>,
    /// What the last pages had no room for.
    left: Vec<u32>,
    displaced: Vec<u32>,
}

impl Layout<'_> {
    /// Stages what is displaced, and leaves it there.
    pub fn stage_all(&mut self, placer: &mut Placer, pool: &Pool) {
        self.stage_displaced(&mut placer.jobs, &mut placer.displaced, pool);
    }

    /// Places every node that is staged or displaced, and returns how many there were.
    pub fn place_all(&mut self, placer: &mut Placer, pool: &Pool) -> usize {
        self.stage_all(placer, pool);
        let staged = self.store.staged_count();
        if staged > 0 {
            self.find_tops(placer, staged, pool);
            self.place_near_parents(placer, pool);
            self.place_waiting(placer, pool);
            placer.tops.clear();
        }
        if staged > MOST_KEPT {
            *placer = Placer::default();
        }
        self.store.end_staging();
        staged
    }

    /// Has the roots wait, and lists the other tops by their parents.
    fn find_tops(
        &self,
        Placer { jobs, tops, waiting, .. }: &mut Placer,
        staged: usize,
        pool: &Pool,
    ) {
        let parts = Jobs::ranges(self.store.staging_blocks(), staged * NANOS_PER_LOOK);
        let found = jobs.run(parts, pool, |blocks, Lists { nodes, left, .. }| {
            self.store.staged_entities(blocks).for_each(|node| match self.parent_address(node) {
                Address::NONE => left.push(node),
                parent if self.store.is_staged(parent) => {}
                parent => nodes.push((node, parent)),
            });
        });
        for Lists { nodes, left, .. } in found {
            tops.extend(nodes.iter().map(|&(node, parent)| Top { node, parent, size: 0 }));
            waiting.extend(left.iter().map(|&root| (0, root)));
        }
        tops.sort_unstable_by_key(|top| (top.parent.page(), top.node));
    }

    #[inline]
    fn parent_address(&self, node: u32) -> Address {
        self.links.stored_parent(node).map_or(Address::NONE, |parent| self.ids.value(parent))
    }

    /// What does not fit has its highest small ancestor staged, and waits with that.
    fn place_near_parents(&mut self, placer: &mut Placer, pool: &Pool) {
        let mut first = 0;
        for same in placer.tops.chunk_by(|a, b| a.parent.page() == b.parent.page()) {
            let mut bed = self.store.take_bed(same[0].parent.page(), first);
            first += same.len();
            bed.share.end = first;
            placer.beds.push(bed);
        }
        self.fill_beds(
            placer,
            first * NANOS_PER_SUBTREE,
            pool,
            &|layout, mut filling, tops, out| {
                let mut known_large = None;
                for &Top { node, parent, .. } in tops {
                    let room = filling.page.holes_from(parent.slot() + 1);
                    if layout.links.count(node, usize::MAX, room + 1) <= room {
                        layout.fill(
                            &mut filling,
                            &[Top { node, parent, size: 0 }],
                            (parent.slot() + 1, SLOTS),
                            out,
                        );
                    } else {
                        out.left.push(layout.highest_small_ancestor(node, &mut known_large));
                    }
                }
            },
        );
        placer.left.iter().for_each(|&top| self.displaced.insert(top));
        self.stage_all(placer, pool);
        placer.waiting.extend(placer.left.drain(..).map(|top| match self.parent_address(top) {
            Address::NONE => (0, top),
            parent => (self.store.page(parent.page()).tier.saturating_add(1), top),
        }));
    }

    /// No two of these lie beneath each other, since each has a large parent or none.
    fn highest_small_ancestor(&self, mut top: u32, known_large: &mut Option<u32>) -> u32 {
        let count = |node, limit| self.links.count(node, usize::MAX, limit);
        let mut size = None;
        while let Some(parent) =
            self.links.stored_parent(top).filter(|&it| Some(it) != *known_large)
        {
            let mut total = size.unwrap_or_else(|| count(top, SMALL_SUBTREE)) + 1;
            for sibling in self.links.stored_children(parent).filter(|&child| child != top) {
                if total > SMALL_SUBTREE {
                    break;
                }
                total += count(sibling, SMALL_SUBTREE + 1 - total);
            }
            if total > SMALL_SUBTREE {
                *known_large = Some(parent);
                break;
            }
            (top, size) = (parent, Some(total));
        }
        top
    }

    fn place_waiting(&mut self, placer: &mut Placer, pool: &Pool) {
        // Ascending ids within a tier make queries walk the pages in order.
        placer.waiting.sort_unstable_by(|a, b| b.cmp(a));
        placer.waiting.dedup();
        let (mut tier, mut unplaced) = (0, self.store.staged_count());
        loop {
            let Placer { tops, waiting, left, .. } = placer;
            if left.is_empty() {
                let Some(&(next, _)) = waiting.last() else { return };
                tier = next;
            }
            let due = std::iter::from_fn(|| Some(waiting.pop_if(|&mut (next, _)| next == tier)?.1));
            tops.clear();
            tops.extend(left.drain(..).chain(due).map(|node| Top {
                node,
                parent: Address::NONE,
                size: 0,
            }));
            let nanos = unplaced.min(tops.len() * SMALL_SUBTREE) * NANOS_PER_LOOK;
            let share = Jobs::share(tops.len(), nanos);
            pool.for_each(tops.chunks_mut(share), |tops| {
                for top in tops {
                    top.parent = self.parent_address(top.node);
                    top.size = self.links.count(top.node, LEVELS_PER_PAGE, FILL) as u16;
                }
            });
            unplaced = unplaced.saturating_sub(self.place_tier(tier, placer, pool));
            tier += 1;
        }
    }

    /// Places `placer.tops` in pages of `tier`: those with room first, then new ones. Returns their sizes' sum.
    fn place_tier(&mut self, tier: u32, placer: &mut Placer, pool: &Pool) -> usize {
        let (mut candidate, mut nodes) = (0, 0);
        // The slots that the last bed can still promise.
        let (mut room, mut is_new) = (0, false);
        for (position, &Top { parent, size, .. }) in placer.tops.iter().enumerate() {
            let size = usize::from(size);
            if size > room && !(is_new && room > TOLERATED_GAP) {
                let bed = self.store.find_bed((tier, size), &mut candidate, position);
                (room, is_new) = (bed.room(), bed.room() == FILL);
                placer.beds.push(bed);
            }
            let bed = placer.beds.last_mut().expect("the first top has no room");
            (room, nodes, bed.share.end) = (room.saturating_sub(size), nodes + size, position + 1);
            if parent != Address::NONE {
                self.store.add_dependent(parent, bed.number);
            }
        }
        self.fill_beds(placer, nodes * NANOS_PER_NODE, pool, &|layout, mut filling, tops, out| {
            layout.fill(&mut filling, tops, (0, FILL), out);
        });
        nodes
    }

    /// Has `work` fill each bed with its share of the tops, in parallel, and then records the new addresses.
    fn fill_beds(&mut self, placer: &mut Placer, nanos: usize, pool: &Pool, work: Work<'_>) {
        let Placer { jobs, tops, beds, left, .. } = placer;
        let share = Jobs::share(beds.len(), nanos);
        let done = jobs.run(beds.chunks_mut(share), pool, |beds, out| {
            for bed in beds {
                let own = &tops[bed.share.clone()];
                work(self, bed.open(self.store), own, out);
            }
        });
        beds.drain(..).for_each(|bed| self.store.return_bed(bed));
        for lists in done {
            lists.nodes.iter().for_each(|&(node, to)| self.ids.set_value(node, to));
            left.extend(&lists.left);
        }
    }

    /// Places subtrees breadth first in the holes from `slot` on, until the page has `limit` nodes.
    fn fill(
        &self,
        filling: &mut Filling<'_>,
        tops: &[Top],
        (mut slot, limit): (usize, usize),
        Lists { nodes, left, .. }: &mut Lists,
    ) {
        let (before, first_hole) = (filling.page.len, filling.page.hole_from(0));
        // Those from `next` on are a queue, each with its parent's address in place of its own.
        let mut next = nodes.len();
        nodes.extend(tops.iter().map(|top| (top.node, top.parent)));
        while let Some(&(node, parent)) = nodes.get(next)
            && let Some(hole) = filling.page.hole_from(slot).filter(|_| filling.page.len < limit)
        {
            let to = filling.place(node, self.ids.value(node), hole, parent);
            if self.joints[node] != RigNode::NONE {
                filling.page.add_rig(self.joints[node].rig);
            }
            nodes[next].1 = to;
            nodes.extend(self.links.stored_children(node).map(|child| (child, to)));
            (slot, next) = (hole + 1, next + 1);
        }
        left.extend(nodes.drain(next..).map(|(node, _)| node));
        // Many subtrees that went in together, behind all others, are in good order among themselves.
        let page = &mut *filling.page;
        let is_orderly = tops.len() >= LANES / 2 && slot == page.len && first_hole == Some(before);
        if before > 0 && !is_orderly {
            page.disorder += page.len - before;
        }
    }
}

type Work<'a> = &'a (dyn Fn(&Layout<'_>, Filling<'_>, &[Top], &mut Lists) + Sync);
