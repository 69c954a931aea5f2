//! The values of one type in a file.

use std::{any::Any, collections::BTreeMap, fmt};

use serde::{
    Deserialize, Deserializer, Serialize, Serializer,
    de::{self, DeserializeOwned},
};

use super::{Mismatch, encode, read::Reader};
use crate::ecs::reflection::hash_rarely;

/// One encoded value. It is decoded apart from its file, once its type is known.
#[derive(Clone, Debug)]
pub(crate) struct Blob(pub Vec<u8>);

impl Blob {
    /// Reads the value back, so that nothing is written that could not be loaded.
    pub fn of<T: Serialize + DeserializeOwned>(value: &T) -> Result<Self, Mismatch> {
        let bytes = encode(value)?;
        let mut reader = Reader::new(&bytes);
        let again: T = reader.read()?;
        // Of the variants of an `untagged` enum, serde takes the first that fits.
        if reader.buffered && hash_rarely(&again)? != hash_rarely(value)? {
            return Err(Mismatch::new("it would be read back as another value"));
        }
        Ok(Blob(bytes))
    }
}

impl Serialize for Blob {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_bytes(&self.0)
    }
}

impl<'de> Deserialize<'de> for Blob {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Bytes;

        impl<'de> de::Visitor<'de> for Bytes {
            type Value = Vec<u8>;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("bytes")
            }

            fn visit_bytes<E>(self, bytes: &[u8]) -> Result<Vec<u8>, E> {
                Ok(bytes.into())
            }

            fn visit_seq<A: de::SeqAccess<'de>>(self, bytes: A) -> Result<Vec<u8>, A::Error> {
                Vec::deserialize(de::value::SeqAccessDeserializer::new(bytes))
            }
        }
        deserializer.deserialize_bytes(Bytes).map(Blob)
    }
}

#[derive(Default)]
pub(crate) struct Values<'a> {
    pub blobs: &'a [Blob],
    /// If they are postcard from a file of version 1, the fields that the type listed then.
    pub listed_then: Option<&'a [String]>,
    pub listed_now: Vec<&'static str>,
    /// In version 1, each event is followed by its step.
    pub are_events: bool,
    /// Strings to be read as others.
    pub texts: Option<&'a BTreeMap<String, String>>,
}

pub(crate) struct Decoded {
    /// A `Vec` of the type.
    pub values: Box<dyn Any>,
    /// The steps that followed them, if any did.
    pub steps: Vec<u64>,
}

impl Decoded {
    pub fn as_slice<T: Any>(&self) -> &[T] {
        self.values.downcast_ref::<Vec<T>>().expect("they were decoded for this type")
    }
}

/// Encodes a value that was read, to see what became of it. `None` if the type can only be read.
pub(super) type Rewrite<T> = fn(&T) -> Option<Vec<u8>>;
