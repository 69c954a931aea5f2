use std::{fmt, sync::Arc};

use glam::{Mat4, Quat, Vec2, Vec3, Vec4};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use tierra_core::Color;

/// A value in an action or a condition, which takes the type of the property that it is used with.
///
/// | Made from | In RON | Fits a property that is |
/// | --- | --- | --- |
/// | `bool` | `true` | a `bool` |
/// | a number | `2.5` | a float, or an integer that can hold it |
/// | `&str` | `"red"` | a `String`, or a graphic's shape or material, by the asset's name |
/// | a vector, `Quat`, `Mat4` or `Color` | `[1, 0, 0]` | one of these with as many floats; a colour may leave out alpha |
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Constant {
    /// True or false.
    Bool(bool),
    /// One number.
    Number(f64),
    /// Text, or the name of an asset.
    Text(Arc<str>),
    /// Several numbers.
    Floats(Arc<[f32]>),
}

macro_rules! convert {
    ($($variant:ident: $($type:ty),* => $convert:expr;)*) => {$($(
        impl From<$type> for Constant {
            fn from(value: $type) -> Self {
                Constant::$variant($convert(value))
            }
        }
    )*)*};
}
convert! {
    Bool: bool => std::convert::identity;
    Number: f32, f64, i8, i16, i32, u8, u16, u32 => f64::from;
    Text: &str, String => Arc::from;
    Floats: Vec2, Vec3, Vec4, Quat, Mat4 => floats;
    Floats: Color => |color: Color| color.to_array().into();
}

fn floats<const N: usize>(value: impl AsRef<[f32; N]>) -> Arc<[f32]> {
    (*value.as_ref()).into()
}

impl fmt::Display for Constant {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Constant::Bool(value) => value.fmt(f),
            Constant::Number(value) => value.fmt(f),
            Constant::Text(text) => write!(f, "{text:?}"),
            Constant::Floats(floats) => write!(f, "{floats:?}"),
        }
    }
}

/// The binary form, which has to say what follows.
#[derive(Serialize, Deserialize)]
#[serde(remote = "Constant")]
enum Tagged {
    Bool(bool),
    Number(f64),
    Text(Arc<str>),
    Floats(Arc<[f32]>),
}

impl Serialize for Constant {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            _ if !serializer.is_human_readable() => Tagged::serialize(self, serializer),
            Constant::Bool(value) => value.serialize(serializer),
            Constant::Number(value) => value.serialize(serializer),
            Constant::Text(text) => text.serialize(serializer),
            Constant::Floats(floats) => floats.serialize(serializer),
        }
    }
}

impl<'de> Deserialize<'de> for Constant {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        if !deserializer.is_human_readable() {
            return Tagged::deserialize(deserializer);
        }
        deserializer.deserialize_any(Plain)
    }
}

struct Plain;

impl<'de> de::Visitor<'de> for Plain {
    type Value = Constant;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("true, false, a number, quoted text or a list of numbers")
    }

    fn visit_bool<E>(self, value: bool) -> Result<Constant, E> {
        Ok(value.into())
    }

    fn visit_f64<E>(self, value: f64) -> Result<Constant, E> {
        Ok(value.into())
    }

    fn visit_i64<E: de::Error>(self, value: i64) -> Result<Constant, E> {
        let exact = (value.unsigned_abs() <= 1 << f64::MANTISSA_DIGITS).then_some(value as f64);
        exact.map(Constant::Number).ok_or_else(|| E::custom("a whole number can be at most 2^53"))
    }

    fn visit_u64<E: de::Error>(self, value: u64) -> Result<Constant, E> {
        self.visit_i64(value.try_into().unwrap_or(i64::MAX))
    }

    fn visit_str<E>(self, text: &str) -> Result<Constant, E> {
        Ok(text.into())
    }

    fn visit_seq<A: de::SeqAccess<'de>>(self, floats: A) -> Result<Constant, A::Error> {
        Arc::deserialize(de::value::SeqAccessDeserializer::new(floats)).map(Constant::Floats)
    }
}
