//! The state of one registered type, apart from a world: what a snapshot is made of.

use std::any::Any;

use serde::{Serialize, de::DeserializeOwned};

use super::{Registry, Saved, describe::bytes_differ};
use crate::{
    component::{AnyColumn, Column},
    id::{ID_PAGE, IdSet, Paged},
    math::hash::StableHasher,
    world::{Event, Sent, World},
};

/// Hashes values by their serialised bytes, in a buffer that it keeps.
#[derive(Default)]
pub(crate) struct Encoder(Vec<u8>);

impl Encoder {
    #[inline]
    pub fn hash<T: Serialize + ?Sized>(&mut self, seed: u64, value: &T) -> postcard::Result<u64> {
        self.0.clear();
        postcard::to_io(value, &mut self.0)?;
        Ok(StableHasher::new(seed).bytes(&self.0).finish())
    }
}

/// Bytes that are not what their type, as it is now, would have written.
pub(crate) struct Undecodable;

fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, Undecodable> {
    match postcard::take_from_bytes(bytes) {
        Ok((value, [])) => Ok(value),
        _ => Err(Undecodable),
    }
}

/// Values with their keys: an entity's index for a component, else a count from 0.
pub(crate) type Encoded = Vec<(u32, Vec<u8>)>;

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
        changed: &IdSet,
        sums: &mut Paged<u64>,
        encoder: &mut Encoder,
    ) -> postcard::Result<u64>;
    fn encode(&self) -> postcard::Result<Encoded>;
    /// `values` have ascending keys.
    fn decode(&mut self, values: &Encoded) -> Result<(), Undecodable>;
    /// The key of the first value that differs from `other`'s, and the path of the field if both
    /// have one.
    fn difference(&self, other: &dyn Any, registry: &Registry) -> Option<(u32, Option<String>)>;
}

/// Reads each value back, since some of serde's attributes write what postcard cannot read.
fn encode_all<'a, T: Serialize + DeserializeOwned + 'a>(
    values: impl Iterator<Item = (u32, &'a T)>,
) -> postcard::Result<Encoded> {
    let encode = |(key, value)| {
        let bytes = postcard::to_stdvec(value)?;
        decode::<T>(&bytes).map_err(|Undecodable| postcard::Error::SerdeDeCustom)?;
        Ok((key, bytes))
    };
    values.map(encode).collect()
}

fn first_difference<'a, T: Saved>(
    mut first: impl Iterator<Item = (u32, &'a T)>,
    mut second: impl Iterator<Item = (u32, &'a T)>,
    registry: &Registry,
) -> Option<(u32, Option<String>)> {
    loop {
        match (first.next(), second.next()) {
            (Some((key, a)), Some((other, b))) if key == other => {
                if bytes_differ(a, b) {
                    return Some((key, Some(registry.differing_field(a, b))));
                }
            }
            (a, b) => return a.into_iter().chain(b).map(|(key, _)| (key, None)).min(),
        }
    }
}

/// Replaces the only sum of a type that is hashed whole.
fn replace_sum(sums: &mut Paged<u64>, hash: u64) -> u64 {
    hash.wrapping_sub(std::mem::replace(&mut sums[0], hash))
}

pub(super) struct StoredColumn<T> {
    values: Column<T>,
    live: fn(&mut World) -> &mut Column<T>,
}

impl<T> StoredColumn<T> {
    pub fn new(live: fn(&mut World) -> &mut Column<T>) -> Self {
        StoredColumn { values: Column::default(), live }
    }
}

impl<T: Saved> Stored for StoredColumn<T> {
    fn empty(&self) -> Box<dyn Stored> {
        Box::new(StoredColumn::new(self.live))
    }

    fn live_column<'w>(&self, world: &'w mut World) -> Option<&'w mut dyn AnyColumn> {
        Some((self.live)(world))
    }

    fn add_holders(&self, set: &mut IdSet) {
        self.values.presence.masks().for_each(|(page, mask)| set.insert_page(page, &mask));
    }

    fn capture(&mut self, world: &mut World, changed: &IdSet) {
        self.values.copy_from((self.live)(world), changed);
    }

    fn restore(&self, world: &mut World, changed: &IdSet) {
        (self.live)(world).copy_from(&self.values, changed);
    }

    fn rehash(
        &self,
        world: &mut World,
        changed: &IdSet,
        sums: &mut Paged<u64>,
        encoder: &mut Encoder,
    ) -> postcard::Result<u64> {
        let (column, mut shift) = ((self.live)(world), 0u64);
        for (page, changed) in changed.pages() {
            let Some(places) = column.presence.page(page) else { continue };
            let values = &column.values.pages[page].values;
            for at in changed.places() {
                let index = (page * ID_PAGE + at) as u32;
                let value = places.mask.has(at).then(|| &values[places.rank(at)]);
                let hash = value.map_or(Ok(0), |value| encoder.hash(index.into(), value))?;
                shift = shift
                    .wrapping_add(hash.wrapping_sub(std::mem::replace(&mut sums[index], hash)));
            }
        }
        Ok(shift)
    }

    fn encode(&self) -> postcard::Result<Encoded> {
        encode_all(self.values.iter())
    }

    fn decode(&mut self, values: &Encoded) -> Result<(), Undecodable> {
        values
            .iter()
            .try_for_each(|(index, bytes)| decode(bytes).map(|v| _ = self.values.insert(*index, v)))
    }

    fn difference(&self, other: &dyn Any, registry: &Registry) -> Option<(u32, Option<String>)> {
        first_difference(self.values.iter(), other.downcast_ref::<Self>()?.values.iter(), registry)
    }
}

pub(super) struct StoredResource<T>(pub Option<T>);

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
        _: &IdSet,
        sums: &mut Paged<u64>,
        encoder: &mut Encoder,
    ) -> postcard::Result<u64> {
        Ok(replace_sum(sums, world.resource::<T>().map_or(Ok(0), |value| encoder.hash(0, value))?))
    }

    fn encode(&self) -> postcard::Result<Encoded> {
        encode_all(self.iter())
    }

    fn decode(&mut self, values: &Encoded) -> Result<(), Undecodable> {
        self.0 = values.first().map(|(_, bytes)| decode(bytes)).transpose()?;
        Ok(())
    }

    fn difference(&self, other: &dyn Any, registry: &Registry) -> Option<(u32, Option<String>)> {
        first_difference(self.iter(), other.downcast_ref::<Self>()?.iter(), registry)
    }
}

/// The events that each of the step's systems has yet to read: the position of its inbox, the
/// event and its step.
pub(super) struct StoredEvents<E>(pub Vec<(u32, E, u64)>);

fn unread<E: Event>(world: &mut World) -> impl Iterator<Item = (u32, &E, u64)> {
    let inboxes = (0..).zip(world.channel::<E>().step_inboxes());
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
        for (position, events) in (0..).zip(world.channel::<E>().step_inboxes()) {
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
        _: &IdSet,
        sums: &mut Paged<u64>,
        encoder: &mut Encoder,
    ) -> postcard::Result<u64> {
        Ok(replace_sum(
            sums,
            unread::<E>(world).try_fold(0, |hash, unread| encoder.hash(hash, &unread))?,
        ))
    }

    fn encode(&self) -> postcard::Result<Encoded> {
        encode_all((0..).zip(&self.0))
    }

    fn decode(&mut self, values: &Encoded) -> Result<(), Undecodable> {
        self.0 = values.iter().map(|(_, bytes)| decode(bytes)).collect::<Result<_, _>>()?;
        Ok(())
    }

    fn difference(&self, other: &dyn Any, _: &Registry) -> Option<(u32, Option<String>)> {
        bytes_differ(&self.0, &other.downcast_ref::<Self>()?.0).then_some((0, None))
    }
}
