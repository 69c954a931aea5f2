use super::SnapshotError;
use crate::{
    base::{id::IdSet, math::hash::StableHasher},
    tracking::{Tracking, ValueSums, hash_backlogs},
    world::{
        Hook, World,
        registry::{Entry, encoding::hash},
    },
};

/// Something that has a sum of its own.
#[derive(Clone, Copy)]
pub(super) enum Summand<'a> {
    Clocks,
    Nodes,
    /// The names and graphics that shared nodes have from their templates.
    Templates,
    /// With the entities whose values have changed since the last checksum.
    Values(&'a Entry, &'a IdSet),
    /// The local with this key. Only recordings tell the locals apart.
    Local(&'a str),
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
        self.with_tracking(|world, Tracking { node_sums, value_sums, changed, .. }| {
            let clocks = hash(0, &(world.time.state, world.scene.animation.state));
            let clocks = clocks.expect("plain numbers");
            let [nodes, templates] = node_sums.update(&mut world.scene.hierarchy, &world.pool);
            let unseen_moves = hash_backlogs(world.scene.hierarchy.moves());
            let mut total =
                clocks.wrapping_add(nodes).wrapping_add(templates).wrapping_add(unseen_moves);
            report(world, Summand::Clocks, clocks);
            report(world, Summand::Nodes, nodes);
            report(world, Summand::Templates, templates);
            value_sums.resize_with(registry.entries.len(), ValueSums::default);
            for (entry, sums) in registry.entries.iter().zip(value_sums) {
                total = total.wrapping_add(sum_of_type(world, entry, sums, changed)?);
                report(world, Summand::Values(entry, changed), sums.total);
            }
            Ok(total)
        })
    }
}

fn sum_of_type(
    world: &mut World,
    entry: &Entry,
    sums: &mut ValueSums,
    changed: &mut IdSet,
) -> Result<u64, SnapshotError> {
    let mut backlogs = 0;
    if let Some(column) = entry.empty.live_column(world) {
        sums.find_changed(column, changed);
        backlogs = hash_backlogs(column.journal());
    }
    let Ok(shift) = entry.empty.rehash(world, changed, &mut sums.hashes) else {
        // Some of the hashes have been replaced and others not.
        sums.start_afresh();
        return Err(SnapshotError::Unserialisable(entry.name));
    };
    sums.total = sums.total.wrapping_add(shift);
    // A type with no values adds nothing, so registering one does not change any checksum.
    Ok(match (sums.total, backlogs) {
        (0, 0) => 0,
        _ => StableHasher::new(sums.total).word(backlogs).bytes(entry.name.as_bytes()).finish(),
    })
}
