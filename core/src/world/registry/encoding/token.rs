//! The part of CBOR that values are written in, an item at a time.

use std::fmt;

use minicbor::{Decoder, data::Type};

use super::Mismatch;

/// Marks `Some` around a value that would otherwise read as `None`.
pub(super) const SOME_TAG: u64 = 0x534f_4d45;
const POSITIVE_BIGNUM_TAG: u64 = 2;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Token<'a> {
    None,
    Some,
    Unit,
    Bool(bool),
    Number(Number),
    Text(&'a str),
    Bytes(&'a [u8]),
    List,
    Map,
    /// Of a list or a map.
    End,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Number {
    Unsigned(u128),
    Signed(i128),
    F32(f32),
    F64(f64),
}

impl Number {
    pub fn is_float(self) -> bool {
        matches!(self, Number::F32(_) | Number::F64(_))
    }

    pub fn nearest_f64(self) -> f64 {
        match self {
            Number::Unsigned(value) => value as f64,
            Number::Signed(value) => value as f64,
            Number::F32(value) => value.into(),
            Number::F64(value) => value,
        }
    }

    pub fn exact_f64(self) -> Option<f64> {
        let near = self.nearest_f64();
        let is_exact = match self {
            // A cast back saturates, which would pass the greatest value off as exact.
            Number::Unsigned(value) => near as u128 == value && value != u128::MAX,
            Number::Signed(value) => near as i128 == value,
            Number::F32(_) | Number::F64(_) => true,
        };
        is_exact.then_some(near)
    }

    pub fn exact_f32(self) -> Option<f32> {
        if let Number::F32(value) = self {
            return Some(value);
        }
        let wide = self.exact_f64()?;
        (f64::from(wide as f32) == wide || wide.is_nan()).then_some(wide as f32)
    }
}

impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Number::Unsigned(value) => value.fmt(f),
            Number::Signed(value) => value.fmt(f),
            Number::F32(value) => value.fmt(f),
            Number::F64(value) => value.fmt(f),
        }
    }
}

#[inline]
pub(super) fn next<'a>(cbor: &mut Decoder<'a>) -> Result<Token<'a>, Mismatch> {
    let unknown = || Mismatch::new("this is not the CBOR that Tierra writes");
    Ok(match cbor.datatype()? {
        Type::Null => cbor.null().map(|()| Token::None)?,
        Type::Undefined => cbor.undefined().map(|()| Token::Unit)?,
        Type::Bool => Token::Bool(cbor.bool()?),
        Type::U8 | Type::U16 | Type::U32 | Type::U64 => {
            Token::Number(Number::Unsigned(cbor.u64()?.into()))
        }
        Type::I8 | Type::I16 | Type::I32 | Type::I64 | Type::Int => {
            Token::Number(Number::Signed(cbor.i128()?))
        }
        Type::F32 => Token::Number(Number::F32(cbor.f32()?)),
        Type::F64 => Token::Number(Number::F64(cbor.f64()?)),
        Type::String => Token::Text(cbor.str()?),
        Type::Bytes => Token::Bytes(cbor.bytes()?),
        Type::ArrayIndef => cbor.array().map(|_| Token::List)?,
        Type::MapIndef => cbor.map().map(|_| Token::Map)?,
        Type::Break => {
            cbor.set_position(cbor.position() + 1);
            Token::End
        }
        Type::Tag => match cbor.probe().tag()?.as_u64() {
            SOME_TAG => cbor.tag().map(|_| Token::Some)?,
            POSITIVE_BIGNUM_TAG => Token::Number(Number::Unsigned(cbor.u128()?)),
            _ => Token::Number(Number::Signed(cbor.i128()?)),
        },
        _ => return Err(unknown()),
    })
}

pub(super) fn tokens(bytes: &[u8]) -> impl Iterator<Item = Token<'_>> {
    let mut cbor = Decoder::new(bytes);
    std::iter::from_fn(move || next(&mut cbor).ok())
}

/// Every string in an encoded value.
pub(crate) fn texts(bytes: &[u8]) -> impl Iterator<Item = &str> {
    tokens(bytes).filter_map(|token| if let Token::Text(text) = token { Some(text) } else { None })
}

/// Where two encoded values first differ, such as `.stats.gold`: the keys of maps and the positions in lists.
pub(crate) fn differing_path(first: &[u8], second: &[u8]) -> Option<String> {
    // For each list or map that is open: how many items have ended, and a map's last key.
    let mut open: Vec<(usize, Option<String>)> = Vec::new();
    let (mut ours, mut theirs) = (Decoder::new(first), Decoder::new(second));
    while let (start, Ok(token), Ok(_)) = (ours.position(), next(&mut ours), next(&mut theirs)) {
        // By bytes, so that 0 differs from −0.
        if first.get(start..ours.position()) != second.get(start..theirs.position()) {
            break;
        }
        match token {
            Token::List | Token::Map => open.push((0, (token == Token::Map).then(String::new))),
            Token::Some => {}
            _ => {
                _ = (token == Token::End).then(|| open.pop());
                let Some((items, key)) = open.last_mut() else { continue };
                if let Some(key) = key.as_mut().filter(|_| *items % 2 == 0) {
                    *key = match token {
                        Token::Text(text) => text.into(),
                        Token::Number(number) => number.to_string(),
                        _ => (*items / 2).to_string(),
                    };
                }
                *items += 1;
            }
        }
    }
    let parts = open.into_iter().map_while(|(items, key)| {
        key.map_or(Some(items.to_string()), |key| (items % 2 == 1).then_some(key))
    });
    (first != second).then(|| parts.map(|part| format!(".{part}")).collect())
}
