//! The values of the step's locals, whatever their types. A save file holds each as bytes, which
//! are decoded only when it is known which system takes them.

use std::any::Any;

use serde::{Deserialize, Deserializer, Serialize, Serializer, ser::Error};

use crate::{
    ecs::reflection::Saved,
    world::registry::encoding::{Blob, Mismatch, Sampler, Values, fingerprint, hash},
};

pub(crate) struct LocalValue(pub Box<dyn AnyValue>);

/// Reads a value as the type that a local has now.
pub(crate) type DecodeLocal = fn(&Blob) -> Result<LocalValue, Mismatch>;

pub(crate) trait AnyValue: Any + Send + Sync {
    fn duplicate(&self) -> LocalValue;
    fn copy_to(&self, target: &mut LocalValue);
    fn sum(&self) -> Result<u64, Mismatch>;
    fn fingerprint(&self) -> Result<u64, Mismatch>;
    fn encode(&self) -> Result<Blob, Mismatch>;
    fn sample(&self, sampler: &mut Sampler) -> Result<(), Mismatch>;
}

impl<T: Saved> AnyValue for T {
    fn duplicate(&self) -> LocalValue {
        LocalValue(Box::new(self.clone()))
    }

    fn copy_to(&self, target: &mut LocalValue) {
        match target.get_mut::<T>() {
            Some(target) => target.clone_from(self),
            None => *target = self.duplicate(),
        }
    }

    fn sum(&self) -> Result<u64, Mismatch> {
        hash(0, self)
    }

    fn fingerprint(&self) -> Result<u64, Mismatch> {
        fingerprint(self)
    }

    fn encode(&self) -> Result<Blob, Mismatch> {
        Blob::of(self)
    }

    fn sample(&self, sampler: &mut Sampler) -> Result<(), Mismatch> {
        sampler.offer(self)
    }
}

impl LocalValue {
    pub fn get_mut<T: Any>(&mut self) -> Option<&mut T> {
        (&mut *self.0 as &mut dyn Any).downcast_mut()
    }

    pub(super) fn decode<T: Saved>(blob: &Blob) -> Result<LocalValue, Mismatch> {
        let values = Values { blobs: std::slice::from_ref(blob), ..Values::default() };
        Ok(LocalValue(Box::new(values.read::<T>()?.remove(0))))
    }
}

impl Default for LocalValue {
    fn default() -> Self {
        LocalValue(Box::new(()))
    }
}

impl Clone for LocalValue {
    fn clone(&self) -> Self {
        (*self.0).duplicate()
    }

    fn clone_from(&mut self, source: &Self) {
        (*source.0).copy_to(self);
    }
}

/// A file gets its bytes. A checksum gets its hash, which takes no allocation.
impl Serialize for LocalValue {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let fault = |at: Mismatch| S::Error::custom(format_args!("`{}`: {at}", at.path("Local")));
        match serializer.is_human_readable() {
            true => (*self.0).encode().map_err(fault)?.serialize(serializer),
            false => serializer.serialize_u64((*self.0).sum().map_err(fault)?),
        }
    }
}

/// The result holds a [`Blob`], for a [`DecodeLocal`].
impl<'de> Deserialize<'de> for LocalValue {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(LocalValue(Box::new(Blob::deserialize(deserializer)?)))
    }
}
