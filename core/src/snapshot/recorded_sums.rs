//! The checksums of a recording. They are kept for each type, so that one whose definition has
//! changed since can be left out of the comparison while the rest still count.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::{
    SaveError, SnapshotError,
    asset_names::{AssetRecord, Renames},
    checksum::Summand,
    readers,
};
use crate::{
    base::{
        asset::replacing_handles,
        id::{IdSet, Kind},
    },
    world::{
        World,
        registry::{
            Entry, Role,
            encoding::{Sampler, Values},
        },
        system::{Claim, LOCALS, Locals, Purpose},
    },
};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct RecordedSums {
    parts: Vec<Part>,
    /// The positions and sums of the parts that changed: first at the start, and then in each step.
    changes: Vec<(u32, u64)>,
    /// Where the changes of the start and of each step end.
    ends: Vec<usize>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Part {
    /// `None` for the clocks, the nodes and a local.
    role: Option<Role>,
    name: String,
    version: u32,
    /// The systems that read it, if it is an event, since each has an inbox in the sum.
    readers: Vec<String>,
    values: Sampler,
    last_sum: u64,
}

impl<'a> Summand<'a> {
    fn id(self) -> (Option<Role>, &'a str) {
        match self {
            Summand::Clocks => (None, "clocks"),
            Summand::Nodes => (None, "nodes"),
            Summand::Templates => (None, "templates"),
            Summand::Values(entry, _) => (Some(entry.role), entry.name),
            Summand::Local(key) => (None, key),
        }
    }
}

/// Tells `report` each sum. Every local has its own, so that systems may come and go.
fn for_each_sum(
    world: &mut World,
    mut report: impl FnMut(&mut World, Summand<'_>, u64),
) -> Result<(), SnapshotError> {
    world.checksum_in_parts(|world, summand, sum| {
        if summand.id().1 != LOCALS {
            report(world, summand, sum);
        }
    })?;
    for position in 0..world.systems.keys.claims.len() {
        let Claim { key, purpose: Purpose::Local(_), .. } = &world.systems.keys.claims[position]
        else {
            continue;
        };
        let value = world.resource::<Locals>().and_then(|locals| locals.get(key));
        let sum = value.map_or(Ok(0), |value| (*value.0).sum());
        let (key, sum) = (key.clone(), sum.map_err(|_| SnapshotError::Unserialisable(LOCALS))?);
        report(world, Summand::Local(&key), sum);
    }
    Ok(())
}

fn event_readers(entry: &Entry, world: &mut World) -> Vec<String> {
    let names = (entry.role == Role::Event).then(|| readers::of(entry, world));
    names.into_iter().flatten().map(String::from).collect()
}

impl RecordedSums {
    /// Adds the sums of the world as it is.
    pub fn add(&mut self, world: &mut World) -> Result<(), SaveError> {
        let (mut fault, mut next) = (None, 0);
        let summed = for_each_sum(world, |world, summand, sum| {
            let known = self.position(summand, next);
            let position = known.unwrap_or_else(|| self.add_part(summand, world));
            let part = &mut self.parts[position];
            next = position + 1;
            if std::mem::replace(&mut part.last_sum, sum) == sum {
                return;
            }
            self.changes.push((position as u32, sum));
            if let Summand::Values(entry, changed) = summand {
                let mut all = IdSet::default();
                if let Some(column) = entry.empty.live_column(world).filter(|_| known.is_none()) {
                    let pages = column.presence().masks();
                    let pages = pages.filter(|&(page, _)| Kind::of_page(page) == Kind::Simulated);
                    pages.for_each(|(page, mask)| all.insert_page(page, &mask));
                }
                let changed = if known.is_some() { changed } else { &all };
                if let Err(cause) = entry.empty.sample(world, changed, &mut part.values) {
                    fault = Some(SaveError::unsavable(entry.name, cause));
                }
            } else if let Summand::Local(key) = summand
                && let Some(value) = world.resource::<Locals>().and_then(|locals| locals.get(key))
                && let Err(cause) = (*value.0).sample(&mut part.values)
            {
                fault = Some(SaveError::unsavable(key, cause));
            }
        });
        self.ends.push(self.changes.len());
        summed?;
        fault.map_or(Ok(()), Err)
    }

    /// How many states have been added.
    pub fn states(&self) -> usize {
        self.ends.len()
    }

    /// The keys of the assets that the recorded values referred to.
    pub fn handles(&self) -> impl Iterator<Item = u64> {
        self.parts.iter().flat_map(|part| part.values.handles.iter().copied())
    }

    /// Parts come in the same order each time, so `likely` is seldom wrong.
    fn position(&self, summand: Summand<'_>, likely: usize) -> Option<usize> {
        let is_it = |part: &Part| (part.role, &*part.name) == summand.id();
        let is_likely = self.parts.get(likely).is_some_and(is_it);
        is_likely.then_some(likely).or_else(|| self.parts.iter().position(is_it))
    }

    fn add_part(&mut self, summand: Summand<'_>, world: &mut World) -> usize {
        let (role, name) = summand.id();
        let (version, readers) = match summand {
            Summand::Values(entry, _) => {
                (world.registry().reflection.types[&entry.key].version, event_readers(entry, world))
            }
            _ => Default::default(),
        };
        let (name, values) = (name.into(), Sampler::default());
        self.parts.push(Part { role, name, version, readers, values, last_sum: 0 });
        self.parts.len() - 1
    }
}

impl Part {
    /// Whether this build would give the recorded values the sums that they had.
    fn is_defined_alike(&self, entry: &Entry, world: &mut World, assets: &[AssetRecord]) -> bool {
        let samples = &self.values.samples;
        let blobs: Vec<_> = samples.iter().map(|sample| sample.value.clone()).collect();
        let renames = Renames::find(assets, world.assets()).unwrap_or_default();
        let values = Values { blobs: &blobs, ..Values::default() };
        let decoded = replacing_handles(&renames.keys, || entry.empty.decode(&values));
        let found = decoded.and_then(|decoded| entry.empty.fingerprints(&decoded));
        found.is_ok_and(|found| found.into_iter().eq(samples.iter().map(|s| s.fingerprint)))
            && self.version == world.registry().reflection.types[&entry.key].version
            && self.readers == event_readers(entry, world)
    }

    /// [`Part::is_defined_alike`] for the local that it is the sum of.
    fn is_local_alike(&self, world: &World, assets: &[AssetRecord]) -> bool {
        let Some(Purpose::Local(decode)) = world.systems.keys.purpose(&self.name) else {
            return false;
        };
        let renames = Renames::find(assets, world.assets()).unwrap_or_default();
        self.values.samples.iter().all(|sample| {
            let value = replacing_handles(&renames.keys, || decode(&sample.value));
            value
                .and_then(|value| (*value.0).fingerprint())
                .is_ok_and(|found| found == sample.fingerprint)
        })
    }
}

/// Follows a replay through the recorded sums.
pub(super) struct Comparison<'a> {
    recorded: &'a RecordedSums,
    assets: &'a [AssetRecord],
    /// How many states have been compared.
    done: usize,
    expected: Vec<u64>,
    /// The parts whose definitions have changed.
    left_out: BTreeSet<usize>,
}

impl<'a> Comparison<'a> {
    pub fn new(recorded: &'a RecordedSums, assets: &'a [AssetRecord]) -> Self {
        let expected = vec![0; recorded.parts.len()];
        Comparison { recorded, assets, done: 0, expected, left_out: BTreeSet::new() }
    }

    /// Whether the world is as recorded: first at the start, and then after each step.
    pub fn holds(&mut self, world: &mut World) -> Result<bool, SaveError> {
        let RecordedSums { parts, changes, ends } = self.recorded;
        let Some(&end) = ends.get(self.done) else { return Ok(true) };
        let start = self.done.checked_sub(1).map_or(0, |before| ends[before]);
        let corrupt = || SaveError::Corrupt("its checksums are out of order");
        for &(position, sum) in changes.get(start..end).ok_or_else(corrupt)? {
            *self.expected.get_mut(position as usize).ok_or_else(corrupt)? = sum;
        }
        let (is_start, mut holds, mut next) = (self.done == 0, true, 0);
        self.done += 1;
        for_each_sum(world, |world, summand, sum| {
            let Some(position) = self.recorded.position(summand, next) else { return };
            next = position + 1;
            if sum == self.expected[position] || self.left_out.contains(&position) {
                return;
            }
            // The start was loaded, so only a definition can make it differ.
            let is_redefined = is_start
                || match summand {
                    Summand::Values(entry, _) => {
                        !parts[position].is_defined_alike(entry, world, self.assets)
                    }
                    Summand::Local(_) => !parts[position].is_local_alike(world, self.assets),
                    // They name assets, which a new export of a model renames. Where they are is in the nodes' sum.
                    Summand::Templates => true,
                    Summand::Clocks | Summand::Nodes => false,
                };
            self.left_out.extend(is_redefined.then_some(position));
            holds &= is_redefined;
        })?;
        Ok(holds)
    }
}
