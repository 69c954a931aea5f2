//! Decodes the values of one type in a file, and checks that none of them is misread.

use std::collections::BTreeMap;

use serde::{Serialize, de::DeserializeOwned};

use super::{
    Mismatch, Values, encode, positional,
    read::Reader,
    token::{Number, Token, tokens},
    values::Rewrite,
};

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
