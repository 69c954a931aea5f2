//! rapier's structures and their links to entities. They can be built again from the components,
//! all but the solver's caches, so a save file holds them only to continue bit for bit.

use std::fmt;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de, ser};

use super::{bodies::Bodies, colliders::Colliders, solver::Solver};

/// Raise it when the serialised form of an [`Engine`] changes for a reason of ours.
const LAYOUT: u32 = 1;

#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Engine {
    pub solver: Solver,
    pub bodies: Bodies,
    pub colliders: Colliders,
}

/// An engine as a save file holds it.
#[derive(Serialize, Deserialize)]
struct Packed {
    rapier: String,
    layout: u32,
    bytes: Bytes,
}

/// A checksum, whose serialiser is not human-readable, gets nothing: what the caches change shows
/// in the bodies.
pub(super) fn serialize<S: Serializer>(engine: &Option<Engine>, to: S) -> Result<S::Ok, S::Error> {
    let pack = |engine| {
        let bytes = Bytes(postcard::to_stdvec(engine).map_err(ser::Error::custom)?);
        Ok(Packed { rapier: rapier3d::VERSION.into(), layout: LAYOUT, bytes })
    };
    engine.as_ref().filter(|_| to.is_human_readable()).map(pack).transpose()?.serialize(to)
}

/// Drops an engine that another version of rapier wrote.
pub(super) fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<Option<Engine>, D::Error> {
    let is_ours = |packed: &Packed| packed.rapier == rapier3d::VERSION && packed.layout == LAYOUT;
    let packed = Option::<Packed>::deserialize(from)?.filter(is_ours);
    Ok(packed.and_then(|packed| read_whole(&packed.bytes.0)))
}

pub(super) fn read_whole<T: de::DeserializeOwned>(bytes: &[u8]) -> Option<T> {
    let (value, rest) = postcard::take_from_bytes(bytes).ok()?;
    rest.is_empty().then_some(value)
}

/// Serialised in one piece, not as a list of numbers.
struct Bytes(Vec<u8>);

impl Serialize for Bytes {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        to.serialize_bytes(&self.0)
    }
}

impl<'de> Deserialize<'de> for Bytes {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        from.deserialize_byte_buf(Bytes(Vec::new()))
    }
}

impl de::Visitor<'_> for Bytes {
    type Value = Bytes;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("bytes")
    }

    fn visit_bytes<E>(self, bytes: &[u8]) -> Result<Bytes, E> {
        Ok(Bytes(bytes.into()))
    }
}
