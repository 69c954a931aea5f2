//! A few values of a type that between them have every field, variant and asset that was seen. If a
//! later build reads each of them to the same fingerprint, it hashes the type as this one does.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize, de::DeserializeOwned};

use super::{
    Blob, Mismatch, fingerprint,
    walk::{Group, Scalar, Sink, Walk},
};
use crate::base::{
    asset::handles_serialised_by,
    math::{hash::StableHasher, map::PrehashedMap},
};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Sample {
    pub value: Blob,
    pub fingerprint: u64,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Sampler {
    pub samples: Vec<Sample>,
    /// The keys of the handles in them.
    pub handles: BTreeSet<u64>,
    #[serde(skip)]
    seen: PrehashedMap<u64, ()>,
    /// The field or variant that the walk is in.
    #[serde(skip)]
    place: u64,
}

impl Sampler {
    /// Keeps `value` if it has anything that the samples lack.
    pub fn offer<T: Serialize + DeserializeOwned>(&mut self, value: &T) -> Result<(), Mismatch> {
        // Not erased: a recording does this in every step, and names are hashed when compiling.
        if self.has_news(&|sink| value.serialize(Walk(sink)))? {
            self.samples.push(Sample { value: Blob::of(value)?, fingerprint: fingerprint(value)? });
        }
        Ok(())
    }

    fn has_news(
        &mut self,
        walk: &dyn Fn(&mut Self) -> Result<(), Mismatch>,
    ) -> Result<bool, Mismatch> {
        let before = self.seen.len() + self.handles.len();
        self.place = 0;
        let (walked, handles) = handles_serialised_by(|| walk(self));
        self.handles.extend(handles);
        walked.map(|()| self.seen.len() + self.handles.len() > before)
    }

    fn note(&mut self, what: u64) {
        self.seen.insert(StableHasher::new(self.place).word(what).finish(), ());
    }
}

impl Sink for Sampler {
    type Items = ();

    fn scalar(&mut self, scalar: Scalar<'_>) {
        self.note(matches!(scalar, Scalar::None).into());
    }

    fn some(&mut self) {
        self.place |= 1;
    }

    fn variant(&mut self, owner: &'static str, _: u32, name: &'static str) {
        self.field(owner, name);
        self.note(2);
    }

    fn field(&mut self, owner: &'static str, name: &'static str) {
        self.place =
            StableHasher::new(0).bytes(owner.as_bytes()).bytes(name.as_bytes()).finish() << 1;
    }

    fn skipped_field(&mut self) {
        self.note(3);
    }

    fn begin(&mut self, _: Group) {}

    fn end(&mut self, _: Group, count: usize) {
        self.note(4 + u64::from(count > 0));
    }

    fn begin_unordered(&mut self) {}

    fn end_item(&mut self, (): &mut ()) {}

    fn end_unordered(&mut self, (): ()) {}
}
