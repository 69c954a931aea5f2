//! The checksum is a sum of hashes, one for each node and value. So it depends on no order or
//! layout, and only the hashes of what changed are worked out again.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::{
    SnapshotError,
    capture::{NODES_PER_WAKE, is_simulated},
};
use crate::{
    id::{Audience, ID_PAGE, IdSet, Journal, Mask, Paged},
    math::hash::StableHasher,
    registry::{Entry, encoding::hash},
    world::{Hook, World},
};

/// Something that has a sum of its own.
#[derive(Clone, Copy)]
pub(super) enum Summand<'a> {
    Clocks,
    Nodes,
    /// With the entities whose values have changed since the last checksum.
    Values(&'a Entry, &'a IdSet),
}

#[derive(Default)]
struct Checksums {
    /// The readers of the journals of moves and of edits.
    readers: Option<[usize; 2]>,
    nodes: Paged<u64>,
    node_total: u64,
    /// For each entry of the registry.
    parts: Vec<PartSums>,
    changed: [IdSet; 2],
}

#[derive(Default)]
struct PartSums {
    reader: Option<usize>,
    sums: Paged<u64>,
    total: u64,
}

impl World {
    /// A hash of all that a [snapshot](World::snapshot) holds. It costs what changed since the last
    /// call, and is the same on every platform, thread count and SIMD level.
    pub fn checksum(&mut self) -> Result<u64, SnapshotError> {
        self.checksum_in_parts(|_, _, _| ())
    }

    /// [`World::checksum`], which also tells `report` each sum, without that of its change marks.
    pub(super) fn checksum_in_parts(
        &mut self,
        mut report: impl FnMut(&mut World, Summand<'_>, u64),
    ) -> Result<u64, SnapshotError> {
        profiling::scope!("checksum");
        self.run_hooks(Hook::BeforeSnapshot);
        let registry = self.checked_registry()?;
        let sum = |world: &mut World, sums: &mut Checksums| {
            let clocks = hash(0, &(world.time.state, world.scene.animation.state));
            let clocks = clocks.expect("plain numbers");
            let mut total = clocks.wrapping_add(sums.of_nodes(world));
            report(world, Summand::Clocks, clocks);
            report(world, Summand::Nodes, sums.node_total);
            sums.parts.resize_with(registry.entries.len(), PartSums::default);
            for (position, entry) in registry.entries.iter().enumerate() {
                total = total.wrapping_add(sums.of_part(world, position, entry)?);
                report(world, Summand::Values(entry, &sums.changed[0]), sums.parts[position].total);
            }
            Ok(total)
        };
        self.with_attachment(sum).expect("checksums do not nest")
    }
}

impl Checksums {
    fn of_nodes(&mut self, world: &mut World) -> u64 {
        let (hierarchy, [changed, edited]) = (&mut world.scene.hierarchy, &mut self.changed);
        let [moves, edits] = *self.readers.get_or_insert_with(|| {
            // Dead indices count too, by their generations.
            let pages = hierarchy.ids.alive_pages().map(|(page, _)| (page, Mask::FULL));
            let edits = hierarchy.edits.add_reader(Audience::Capture, pages);
            [hierarchy.add_move_reader(Audience::Capture), edits]
        });
        hierarchy.moves().take(moves, changed);
        hierarchy.edits.take(edits, edited);
        changed.insert_all(edited);
        changed.sort();

        let total = AtomicU64::new(self.node_total);
        let rehash = |(page, mask, hashes): (usize, &Mask, &mut [u64; ID_PAGE])| {
            let mut shift = 0u64;
            hierarchy.visit_states(page, mask, hashes, |index, state, old| {
                let hash = state.hash(index);
                shift = shift.wrapping_add(hash).wrapping_sub(std::mem::replace(old, hash));
            });
            total.fetch_add(shift, Relaxed);
        };
        match changed.len() < NODES_PER_WAKE {
            true => self.nodes.pages_of(changed).for_each(rehash),
            false => world.pool.for_each(self.nodes.pages_of(changed), rehash),
        }
        self.node_total = total.into_inner();
        self.node_total.wrapping_add(hash_backlogs(hierarchy.moves()))
    }

    fn of_part(
        &mut self,
        world: &mut World,
        position: usize,
        entry: &Entry,
    ) -> Result<u64, SnapshotError> {
        let (part, changed) = (&mut self.parts[position], &mut self.changed[0]);
        let mut backlogs = 0;
        if let Some(column) = entry.empty.live_column(world) {
            let reader = *part.reader.get_or_insert_with(|| column.add_reader(Audience::Capture));
            column.journal().take(reader, changed);
            if part.sums.is_unused() {
                let masks = column.presence().masks().filter(|&(page, _)| is_simulated(page));
                masks.for_each(|(page, mask)| changed.insert_page(page, &mask));
            }
            backlogs = hash_backlogs(column.journal());
        }
        let Ok(shift) = entry.empty.rehash(world, changed, &mut part.sums) else {
            // The sums are half updated, so the next call starts afresh.
            (part.sums, part.total) = (Paged::default(), 0);
            return Err(SnapshotError::Unserialisable(entry.name));
        };
        part.total = part.total.wrapping_add(shift);
        // A type with no values adds nothing, so registering one does not change any checksum.
        Ok(match (part.total, backlogs) {
            (0, 0) => 0,
            _ => StableHasher::new(part.total).word(backlogs).bytes(entry.name.as_bytes()).finish(),
        })
    }
}

fn hash_backlogs(journal: &mut Journal) -> u64 {
    let pages = (0..)
        .zip(journal.step_backlogs())
        .flat_map(|(reader, set)| set.pages().map(move |page| (reader, page)));
    pages.filter(|(_, (_, mask))| !mask.is_empty()).fold(0, |sum, (reader, (page, mask))| {
        let mut hasher = StableHasher::new(reader);
        hasher.word(page as u64);
        mask.0.iter().for_each(|&word| _ = hasher.word(word));
        sum.wrapping_add(hasher.finish())
    })
}
