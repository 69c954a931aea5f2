use std::{fmt, sync::Arc};

use serde::{Deserialize, Deserializer, Serialize, Serializer, ser};

/// User code, by its registered name or as a closure.
pub(crate) enum Function<F: ?Sized> {
    Named(Arc<str>),
    Closure(Arc<F>),
}

impl<F: ?Sized> Function<F> {
    pub fn name(&self) -> Option<&str> {
        let Function::Named(name) = self else { return None };
        Some(name)
    }
}

impl<F: ?Sized> Clone for Function<F> {
    fn clone(&self) -> Self {
        match self {
            Function::Named(name) => Function::Named(name.clone()),
            Function::Closure(closure) => Function::Closure(closure.clone()),
        }
    }
}

impl<F: ?Sized> PartialEq for Function<F> {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Function::Closure(own), Function::Closure(other)) => Arc::ptr_eq(own, other),
            _ => self.name() == other.name(),
        }
    }
}

impl<F: ?Sized> fmt::Debug for Function<F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name().unwrap_or("a closure"))
    }
}

/// For a checksum, whose format is not human-readable, a closure gives the empty name.
impl<F: ?Sized> Serialize for Function<F> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if self.name().is_none() && serializer.is_human_readable() {
            let cure = "a binding holds a closure; register it as a function, and `call` that";
            return Err(ser::Error::custom(cure));
        }
        serializer.serialize_str(self.name().unwrap_or_default())
    }
}

impl<'de, F: ?Sized> Deserialize<'de> for Function<F> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Arc::deserialize(deserializer).map(Function::Named)
    }
}
