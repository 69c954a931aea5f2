//! Decodes the values of one type in a file, and checks that none of them is misread.

use std::{any::Any, collections::HashMap};

use serde::{Serialize, de::DeserializeOwned};

use super::{
    Decoded, Mismatch, Values, encode, positional,
    read::Reader,
    token::{Number, Token, tokens},
    values::Rewrite,
};

/// Reads the values of one type, whichever version of the format they are in.
pub(crate) type Decode = fn(&Values<'_>) -> Result<Decoded, Mismatch>;

impl Values<'_> {
    /// For values that are not postcard.
    pub fn read<T: Serialize + DeserializeOwned>(&self) -> Result<Vec<T>, Mismatch> {
        self.read_by_name(|value| encode(value).ok())
    }

    /// The [`Decode`] of the core's own types, which have been rewritten by name if they come from
    /// a file of version 1. It spares compiling postcard for them.
    pub fn decode_own<T: Serialize + DeserializeOwned + Any>(
        values: &Values<'_>,
    ) -> Result<Decoded, Mismatch> {
        if values.listed_then.is_some() {
            return Err(Mismatch::unexplained());
        }
        Ok(Decoded { values: Box::new(values.read::<T>()?), steps: Vec::new() })
    }

    /// The [`Decode`] of any other type.
    pub fn decode<T: Serialize + DeserializeOwned + Any>(
        values: &Values<'_>,
    ) -> Result<Decoded, Mismatch> {
        let Some(listed_then) = values.listed_then else { return Self::decode_own::<T>(values) };
        let (values, steps) =
            positional::read::<T>(values, listed_then, |value| postcard::to_stdvec(value).ok())?;
        Ok(Decoded { values: Box::new(values), steps })
    }

    /// [`Values::decode`] for a type that cannot be written, with the checks that this allows.
    pub fn read_only<T: DeserializeOwned>(&self) -> Result<(Vec<T>, Vec<u64>), Mismatch> {
        match self.listed_then {
            Some(listed_then) => positional::read(self, listed_then, |_| None),
            None => Ok((self.read_by_name(|_| None)?, Vec::new())),
        }
    }

    fn read_by_name<T: DeserializeOwned>(&self, rewrite: Rewrite<T>) -> Result<Vec<T>, Mismatch> {
        let mut values = Vec::new();
        for blob in self.blobs {
            values.push(self.read_one(&blob.0, rewrite)?);
        }
        Ok(values)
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
    let mut numbers = HashMap::<u64, Vec<Number>>::new();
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
