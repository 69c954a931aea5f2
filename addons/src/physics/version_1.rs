//! Save files of version 1, which hold the structures of rapier 0.36 and nothing else of physics.

use std::{fmt, time::Duration};

use serde::{Deserialize, Deserializer, de};

use super::{
    engine::{self, Engine},
    pose::from_rapier,
    state::{State, Touch},
};

/// The resource's bytes. Reading them cannot fail, so the file opens with any version of rapier.
pub(super) struct Unread(Vec<u8>);

type Layout = (Engine, Option<(u64, Duration)>, bool);

pub(super) fn convert(Unread(bytes): Unread) -> State {
    let is_readable = rapier3d::VERSION.starts_with("0.36.");
    let read = is_readable.then(|| engine::read_whole::<Layout>(&bytes)).flatten();
    let Some((engine, _, bad_gravity)) = read else {
        return State { touching_is_unknown: true, ..State::default() };
    };
    let Engine { solver, bodies, colliders } = &engine;
    let contacts = solver.contacts().filter_map(|found| colliders.contact(solver, found));
    State {
        gravity: from_rapier(solver.gravity),
        bad_gravity,
        asleep: bodies.asleep(solver).collect(),
        touching: contacts.map(|contact| Touch::of(&contact)).collect(),
        engine: Some(engine),
        ..State::default()
    }
}

impl<'de> Deserialize<'de> for Unread {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        from.deserialize_tuple(usize::MAX, Unread(Vec::new()))
    }
}

impl<'de> de::Visitor<'de> for Unread {
    type Value = Unread;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("bytes")
    }

    /// The bytes have no length before them, so their end shows as an error.
    fn visit_seq<A: de::SeqAccess<'de>>(self, mut bytes: A) -> Result<Unread, A::Error> {
        Ok(Unread(std::iter::from_fn(|| bytes.next_element().ok()?).collect()))
    }
}
