use std::{ops::Deref, sync::Arc};

use super::{
    encoding::{Decode, Decoded, Mismatch, Values},
    stored::Stored,
};

/// Holds nothing; it knows a registered type.
#[derive(Clone)]
pub(crate) struct Prototype {
    stored: Arc<dyn Stored>,
    /// As a method of [`Stored`], postcard would be compiled for types that never meet it.
    decode: Decode,
}

impl Prototype {
    pub fn new(stored: Arc<dyn Stored>, decode: Decode) -> Self {
        Prototype { stored, decode }
    }

    pub fn decode(&self, values: &Values<'_>) -> Result<Decoded, Mismatch> {
        (self.decode)(values)
    }
}

impl Deref for Prototype {
    type Target = dyn Stored;

    fn deref(&self) -> &dyn Stored {
        &*self.stored
    }
}
