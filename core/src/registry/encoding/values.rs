//! The values of one type in a file, and the checks that none of them is misread.

use std::{any::Any, collections::BTreeMap, fmt};

use serde::{
    Deserialize, Deserializer, Serialize, Serializer,
    de::{self, DeserializeOwned},
};

use super::{
    Mismatch, encode, hash, positional,
    read::Reader,
    token::{Number, Token, tokens},
};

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
        if reader.buffered && hash(0, &again)? != hash(0, value)? {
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

impl Values<'_> {
    pub fn read<T: Serialize + DeserializeOwned>(&self) -> Result<(Vec<T>, Vec<u64>), Mismatch> {
        self.read_with(|value| encode(value).ok(), |value| postcard::to_stdvec(value).ok())
    }

    /// [`Values::read`] for a type that cannot be written, with the checks that this allows.
    pub fn read_only<T: DeserializeOwned>(&self) -> Result<(Vec<T>, Vec<u64>), Mismatch> {
        self.read_with(|_| None, |_| None)
    }

    fn read_with<T: DeserializeOwned>(
        &self,
        cbor: Rewrite<T>,
        postcard: Rewrite<T>,
    ) -> Result<(Vec<T>, Vec<u64>), Mismatch> {
        if let Some(listed_then) = self.listed_then {
            return positional::read(self, listed_then, postcard);
        }
        let values = self.blobs.iter().map(|blob| self.read_one(&blob.0, cbor));
        Ok((values.collect::<Result<_, _>>()?, Vec::new()))
    }

    fn read_one<T: DeserializeOwned>(
        &self,
        bytes: &[u8],
        rewrite: Rewrite<T>,
    ) -> Result<T, Mismatch> {
        let mut reader = Reader::new(bytes);
        reader.texts = self.texts;
        let value = reader.read()?;
        if !reader.roundable.is_empty()
            && let Some(now) = rewrite(&value)
        {
            check_not_rounded(&reader.roundable, &now)?;
        }
        Ok(value)
    }
}

/// serde casts the numbers that it has buffered to floats without asking, so look at what came out.
fn check_not_rounded(saved: &[(Number, &str)], now: &[u8]) -> Result<(), Mismatch> {
    let mut numbers = BTreeMap::<u64, Vec<Number>>::new();
    for token in tokens(now) {
        if let Token::Number(number) = token {
            numbers.entry(number.nearest_f64().to_bits()).or_default().push(number);
        }
    }
    let near = |value: f64| numbers.get(&value.to_bits()).into_iter().flatten();
    for &(number, name) in saved {
        let wide = number.nearest_f64();
        let is_kept = near(wide).any(|&now| now == number || number.exact_f64().is_some());
        if !is_kept && near(wide).chain(near((wide as f32).into())).any(|now| now.is_float()) {
            return Err(Mismatch::new(format_args!("its float cannot hold {number}")).within(name));
        }
    }
    Ok(())
}
