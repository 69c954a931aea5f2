//! The state of one registered type, apart from a world: what a snapshot is made of.

use std::{
    any::{Any, TypeId},
    sync::{
        OnceLock,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
};

use super::encoding::{Blob, Decoded, Mismatch, Sampler, fingerprint, hash};
use crate::{
    base::id::{ID_PAGE, IdSet, IdTable, PageMask},
    ecs::{
        component::{AnyColumn, Column, ColumnCopy, Event, Sent},
        reflection::{Reflection, Saved, values_differ},
    },
    world::World,
};

/// About how long it takes to hash a small component.
const NANOS_PER_HASH: usize = 10;

/// Where a value is kept.
#[derive(Clone, Copy)]
pub(crate) struct StoredAt {
    /// The index of a component's entity, or the position of an event's inbox.
    pub key: u32,
    /// The step that sent an event.
    pub step: u64,
}

/// The methods with `changed` look only at those entities, if the type is a component.
pub(crate) trait Stored: Any + Send + Sync {
    fn empty(&self) -> Box<dyn Stored>;
    /// The world's column, if the type is a component.
    fn live_column<'w>(&self, _: &'w mut World) -> Option<&'w mut dyn AnyColumn> {
        None
    }
    /// Adds the entities that have a value here to `set`.
    fn add_holders(&self, _: &mut IdSet) {}
    fn capture(&mut self, world: &mut World, changed: &IdSet);
    fn restore(&self, world: &mut World, changed: &IdSet);
    /// Updates `sums`, which adds up to the hash of the world's state of this type, and returns by
    /// how much that total changed. Nothing hashes as 0.
    fn rehash(
        &self,
        world: &mut World,
        changed: &mut IdSet,
        sums: &mut IdTable<u64>,
    ) -> Result<u64, Mismatch>;
    /// Offers `sampler` the world's values.
    fn sample(
        &self,
        world: &mut World,
        changed: &IdSet,
        sampler: &mut Sampler,
    ) -> Result<(), Mismatch>;
    fn encode(&self) -> Result<Vec<(StoredAt, Blob)>, Mismatch>;
    /// The fingerprint of each of some decoded values.
    fn fingerprints(&self, decoded: &Decoded) -> Result<Vec<u64>, Mismatch>;
    /// Puts decoded values, each given by its position, in their places.
    fn fill(&mut self, decoded: &Decoded, places: &[(StoredAt, usize)]);
    /// The key of the first value that differs from `other`'s, and the path of the field if both
    /// have one.
    fn difference(&self, other: &dyn Any, reflection: &Reflection)
    -> Option<(u32, Option<String>)>;
}

/// The methods that are the same for every way of keeping a `$type`.
macro_rules! decoding {
    ($type:ty) => {
        fn fingerprints(&self, decoded: &Decoded) -> Result<Vec<u64>, Mismatch> {
            let values = decoded.as_slice::<$type>();
            try_each(values.len(), &|at| fingerprint(&values[at]))
        }
    };
}

/// Compiled once for all registered types, as `collect` would not be.
fn try_each<R>(
    count: usize,
    make: &dyn Fn(usize) -> Result<R, Mismatch>,
) -> Result<Vec<R>, Mismatch> {
    (0..count).map(make).collect()
}

fn encode_all<'a, T: Saved>(
    values: impl Iterator<Item = (u32, &'a T)>,
) -> Result<Vec<(StoredAt, Blob)>, Mismatch> {
    let mut encoded = Vec::new();
    for (key, value) in values {
        encoded.push((StoredAt { key, step: 0 }, Blob::of(value)?));
    }
    Ok(encoded)
}

fn first_difference<'a, T: Saved>(
    mut first: impl Iterator<Item = (u32, &'a T)>,
    mut second: impl Iterator<Item = (u32, &'a T)>,
    reflection: &Reflection,
) -> Option<(u32, Option<String>)> {
    loop {
        match (first.next(), second.next()) {
            (Some((key, a)), Some((other, b))) if key == other => {
                if values_differ(a, b) {
                    return Some((key, Some(reflection.differing_field(a, b))));
                }
            }
            (a, b) => {
                let keys = [a.map(|a| a.0), b.map(|b| b.0)];
                return keys.into_iter().flatten().min().map(|key| (key, None));
            }
        }
    }
}

/// Replaces the only sum of a type that is hashed whole.
fn replace_sum(sums: &mut IdTable<u64>, hash: u64) -> u64 {
    hash.wrapping_sub(std::mem::replace(&mut sums[0], hash))
}

/// Finds a world's column, given its key.
pub(crate) type LiveColumn<T> = fn(&mut World, TypeId) -> &mut Column<T>;

pub(crate) struct StoredColumn<T> {
    pub values: ColumnCopy<T>,
    key: TypeId,
    live: LiveColumn<T>,
}

impl<T> StoredColumn<T> {
    pub fn new(key: TypeId, live: LiveColumn<T>) -> Self {
        StoredColumn { values: ColumnCopy::default(), key, live }
    }
}

impl<T: Saved> Stored for StoredColumn<T> {
    fn empty(&self) -> Box<dyn Stored> {
        Box::new(StoredColumn::new(self.key, self.live))
    }

    fn live_column<'w>(&self, world: &'w mut World) -> Option<&'w mut dyn AnyColumn> {
        Some((self.live)(world, self.key))
    }

    fn add_holders(&self, set: &mut IdSet) {
        self.values.masks().for_each(|(page, mask)| set.insert_page(page, mask));
    }

    fn capture(&mut self, world: &mut World, changed: &IdSet) {
        let pool = world.pool.clone();
        self.values.capture((self.live)(world, self.key), changed, &pool);
    }

    fn restore(&self, world: &mut World, changed: &IdSet) {
        self.values.restore((self.live)(world, self.key), changed);
    }

    fn rehash(
        &self,
        world: &mut World,
        changed: &mut IdSet,
        sums: &mut IdTable<u64>,
    ) -> Result<u64, Mismatch> {
        let pool = world.pool.clone();
        let (column, shift, failure) =
            (&*(self.live)(world, self.key), AtomicU64::new(0), OnceLock::new());
        // A page that has never had a value needs no sums.
        changed.retain_pages(|page, mask| {
            sums.page(page).is_some() || !mask.and(column.presence.mask(page)).is_empty()
        });
        changed.sort();
        let rehash = |(page, changed, sums): (usize, &PageMask, &mut [u64; ID_PAGE])| {
            let (values, mut own_shift) = (column.values.reader(page), 0_u64);
            for at in changed.places() {
                let (index, own) =
                    ((page * ID_PAGE + at) as u32, values.as_ref().and_then(|page| page.own(at)));
                let hash_of =
                    |value: Option<&T>| value.map_or(Ok(0), |value| hash(index.into(), value));
                // A copy of a shared value changes nothing.
                let hash =
                    hash_of(own)?.wrapping_sub(hash_of(own.and_then(|_| column.shared(index)))?);
                own_shift = own_shift
                    .wrapping_add(hash.wrapping_sub(std::mem::replace(&mut sums[at], hash)));
            }
            Ok(own_shift)
        };
        pool.for_each_if_worth(changed.len() * NANOS_PER_HASH, sums.pages_of(changed), |page| {
            match rehash(page) {
                Ok(own) => _ = shift.fetch_add(own, Relaxed),
                Err(mismatch) => _ = failure.set(mismatch),
            }
        });
        failure.into_inner().map_or(Ok(shift.into_inner()), Err)
    }

    fn sample(
        &self,
        world: &mut World,
        changed: &IdSet,
        sampler: &mut Sampler,
    ) -> Result<(), Mismatch> {
        let column = (self.live)(world, self.key);
        changed.iter().filter_map(|index| column.get(index)).try_for_each(|v| sampler.offer(v))
    }

    fn encode(&self) -> Result<Vec<(StoredAt, Blob)>, Mismatch> {
        encode_all(self.values.iter())
    }

    decoding!(T);

    fn fill(&mut self, decoded: &Decoded, places: &[(StoredAt, usize)]) {
        let values = decoded.as_slice::<T>();
        places.iter().for_each(|&(place, at)| self.values.insert(place.key, values[at].clone()));
    }

    fn difference(
        &self,
        other: &dyn Any,
        reflection: &Reflection,
    ) -> Option<(u32, Option<String>)> {
        first_difference(
            self.values.iter(),
            other.downcast_ref::<Self>()?.values.iter(),
            reflection,
        )
    }
}

pub(crate) struct StoredResource<T>(pub Option<T>);

impl<T> StoredResource<T> {
    fn iter(&self) -> impl Iterator<Item = (u32, &T)> {
        (0..).zip(&self.0)
    }
}

impl<T: Saved> Stored for StoredResource<T> {
    fn empty(&self) -> Box<dyn Stored> {
        Box::new(StoredResource::<T>(None))
    }

    fn capture(&mut self, world: &mut World, _: &IdSet) {
        match (&mut self.0, world.resource::<T>()) {
            (Some(stored), Some(live)) => stored.clone_from(live),
            (stored, live) => *stored = live.cloned(),
        }
    }

    fn restore(&self, world: &mut World, _: &IdSet) {
        match (world.resource_mut::<T>(), &self.0) {
            (Some(live), Some(stored)) => live.clone_from(stored),
            (None, Some(stored)) => world.insert_resource(stored.clone()),
            (_, None) => _ = world.remove_resource::<T>(),
        }
    }

    fn rehash(
        &self,
        world: &mut World,
        _: &mut IdSet,
        sums: &mut IdTable<u64>,
    ) -> Result<u64, Mismatch> {
        Ok(replace_sum(sums, world.resource::<T>().map_or(Ok(0), |value| hash(0, value))?))
    }

    fn sample(&self, world: &mut World, _: &IdSet, sampler: &mut Sampler) -> Result<(), Mismatch> {
        world.resource::<T>().map_or(Ok(()), |value| sampler.offer(value))
    }

    fn encode(&self) -> Result<Vec<(StoredAt, Blob)>, Mismatch> {
        encode_all(self.iter())
    }

    decoding!(T);

    fn fill(&mut self, decoded: &Decoded, places: &[(StoredAt, usize)]) {
        places.iter().for_each(|&(_, at)| self.0 = Some(decoded.as_slice::<T>()[at].clone()));
    }

    fn difference(
        &self,
        other: &dyn Any,
        reflection: &Reflection,
    ) -> Option<(u32, Option<String>)> {
        first_difference(self.iter(), other.downcast_ref::<Self>()?.iter(), reflection)
    }
}

/// The events that each of the step's systems has yet to read: the position of its inbox, the
/// event and its step.
pub(super) struct StoredEvents<E>(pub Vec<(u32, E, u64)>);

fn unread<E: Event>(world: &mut World) -> impl Iterator<Item = (u32, &E, u64)> {
    let inboxes = (0..).zip(world.channels.channel::<E>().step_inboxes());
    inboxes
        .flat_map(|(inbox, events)| events.iter().map(move |sent| (inbox, &sent.event, sent.step)))
}

impl<E: Saved + Event> Stored for StoredEvents<E> {
    fn empty(&self) -> Box<dyn Stored> {
        Box::new(StoredEvents::<E>(Vec::new()))
    }

    fn capture(&mut self, world: &mut World, _: &IdSet) {
        self.0.clear();
        self.0.extend(unread::<E>(world).map(|(inbox, event, step)| (inbox, event.clone(), step)));
    }

    fn restore(&self, world: &mut World, _: &IdSet) {
        for (position, events) in (0..).zip(world.channels.channel::<E>().step_inboxes()) {
            let own = self.0.iter().filter(|(inbox, ..)| *inbox == position);
            events.clear();
            events.extend(own.map(|(_, event, step)| Sent {
                event: event.clone(),
                step: *step,
                replayed: false,
            }));
        }
    }

    fn rehash(
        &self,
        world: &mut World,
        _: &mut IdSet,
        sums: &mut IdTable<u64>,
    ) -> Result<u64, Mismatch> {
        Ok(replace_sum(sums, unread::<E>(world).try_fold(0, |sum, unread| hash(sum, &unread))?))
    }

    fn sample(&self, world: &mut World, _: &IdSet, sampler: &mut Sampler) -> Result<(), Mismatch> {
        unread::<E>(world).try_for_each(|(_, event, _)| sampler.offer(event))
    }

    fn encode(&self) -> Result<Vec<(StoredAt, Blob)>, Mismatch> {
        let encode = |&(key, ref event, step)| Ok((StoredAt { key, step }, Blob::of(event)?));
        try_each(self.0.len(), &|at| encode(&self.0[at]))
    }

    decoding!(E);

    fn fill(&mut self, decoded: &Decoded, places: &[(StoredAt, usize)]) {
        let events = decoded.as_slice::<E>();
        self.0
            .extend(places.iter().map(|&(place, at)| (place.key, events[at].clone(), place.step)));
    }

    fn difference(&self, other: &dyn Any, _: &Reflection) -> Option<(u32, Option<String>)> {
        values_differ(&self.0, &other.downcast_ref::<Self>()?.0).then_some((0, None))
    }
}
