//! Reads CBOR into a type that may have changed since it was written. Fields and variants are
//! matched by name, and a number is taken only by a type that holds it exactly.

use std::collections::BTreeMap;

use minicbor::{Decoder, data::Type};
use serde::de::{
    self, Deserialize, DeserializeSeed, Deserializer, Visitor,
    value::{BorrowedStrDeserializer, MapDeserializer},
};

use super::{
    Mismatch,
    token::{self, Number, Token},
};

/// How deep lists, maps and structs may nest.
const MAX_DEPTH: u32 = 256;
/// Options and newtypes take up no bytes, so a type that holds itself in them needs its own limit.
const MAX_WRAPPERS: u32 = 64;

/// Reads what [`encode`](super::encode) wrote.
pub(crate) fn decode<'de, T: Deserialize<'de>>(bytes: &'de [u8]) -> Result<T, Mismatch> {
    Reader::new(bytes).read()
}

pub(super) struct Reader<'de> {
    cbor: Decoder<'de>,
    depth: u32,
    wrappers: u32,
    /// Strings to be read as others.
    pub texts: Option<&'de BTreeMap<String, String>>,
    /// Whether serde has buffered a part, which it does for `flatten`, `tag` and `untagged`.
    pub buffered: bool,
    /// The buffered numbers that a float may have rounded, each with the last name before it.
    pub roundable: Vec<(Number, &'de str)>,
    last_name: &'de str,
}

impl<'de> Reader<'de> {
    pub fn new(bytes: &'de [u8]) -> Self {
        Reader {
            cbor: Decoder::new(bytes),
            depth: 0,
            wrappers: 0,
            texts: None,
            buffered: false,
            roundable: Vec::new(),
            last_name: "",
        }
    }

    pub fn read<T: Deserialize<'de>>(&mut self) -> Result<T, Mismatch> {
        let value = T::deserialize(&mut *self)?;
        let is_whole = self.cbor.position() == self.cbor.input().len();
        is_whole.then_some(value).ok_or_else(|| Mismatch::new("there are bytes after the value"))
    }

    #[inline]
    fn next(&mut self) -> Result<Token<'de>, Mismatch> {
        self.wrappers = 0;
        token::next(&mut self.cbor)
    }

    fn peek(&self) -> Result<Token<'de>, Mismatch> {
        token::next(&mut self.cbor.clone())
    }

    #[inline]
    fn is_at_end(&self) -> Result<bool, Mismatch> {
        Ok(self.cbor.datatype()? == Type::Break)
    }

    fn unwrap(&mut self) -> Result<&mut Self, Mismatch> {
        self.wrappers += 1;
        if self.wrappers > MAX_WRAPPERS {
            return Err(Mismatch::new("its options and newtypes nest without end"));
        }
        Ok(self)
    }

    fn nested<R>(
        &mut self,
        read: impl FnOnce(&mut Self) -> Result<R, Mismatch>,
    ) -> Result<R, Mismatch> {
        if self.depth == MAX_DEPTH {
            return Err(Mismatch::new(format_args!("it nests more than {MAX_DEPTH} deep")));
        }
        self.depth += 1;
        let value = read(self);
        self.depth -= 1;
        value
    }

    /// Reads the items of a list or a map that has begun, and its end.
    fn group<R>(
        &mut self,
        read: impl FnOnce(&mut Self) -> Result<R, Mismatch>,
    ) -> Result<R, Mismatch> {
        let value = self.nested(read)?;
        let is_whole = self.next()? == Token::End;
        is_whole.then_some(value).ok_or_else(|| Mismatch::new("the file has more items than fit"))
    }

    fn read_struct<V: Visitor<'de>>(&mut self, name: &str, to: V) -> Result<V::Value, Mismatch> {
        match self.next()? {
            Token::Map => self.group(|reader| to.visit_map(Fields(reader, ""))),
            Token::Unit => no_fields(to),
            // serde would fill the fields in their present order.
            Token::List => Err(Mismatch::new(format_args!(
                "the file has a tuple or list, which does not name the fields of `{name}`; register a conversion"
            ))),
            token => self.visit(token, to),
        }
    }

    fn visit<V: Visitor<'de>>(&mut self, token: Token<'de>, to: V) -> Result<V::Value, Mismatch> {
        match token {
            Token::None => to.visit_none(),
            Token::Some => self.nested(|reader| to.visit_some(reader)),
            Token::Unit => to.visit_unit(),
            Token::Bool(value) => to.visit_bool(value),
            Token::Number(Number::Unsigned(value)) => match value.try_into() {
                Ok(narrow) => to.visit_u64(narrow),
                Err(_) => to.visit_u128(value),
            },
            Token::Number(Number::Signed(value)) => match value.try_into() {
                Ok(narrow) => to.visit_i64(narrow),
                Err(_) => to.visit_i128(value),
            },
            Token::Number(Number::F32(value)) => to.visit_f32(value),
            Token::Number(Number::F64(value)) => to.visit_f64(value),
            Token::Text(text) => {
                self.last_name = text;
                let other = self.texts.and_then(|texts| texts.get(text));
                to.visit_borrowed_str(other.map_or(text, String::as_str))
            }
            Token::Bytes(bytes) => to.visit_borrowed_bytes(bytes),
            Token::List => self.group(|reader| to.visit_seq(Items(reader))),
            Token::Map => self.group(|reader| to.visit_map(Entries(reader, None))),
            Token::End => Err(Mismatch::new("a value is missing")),
        }
    }
}

fn no_fields<'de, V: Visitor<'de>>(to: V) -> Result<V::Value, Mismatch> {
    to.visit_map(MapDeserializer::new(std::iter::empty::<((), ())>()))
}

macro_rules! as_written {
    ($($method:ident($($type:ty),*))*) => {$(
        #[inline]
        fn $method<V: Visitor<'de>>(self, $(_: $type,)* to: V) -> Result<V::Value, Mismatch> {
            let token = self.next()?;
            self.visit(token, to)
        }
    )*};
}

macro_rules! floats {
    ($($method:ident $exact:ident $visit:ident $type:literal;)*) => {$(
        #[inline]
        fn $method<V: Visitor<'de>>(self, to: V) -> Result<V::Value, Mismatch> {
            match self.next()? {
                Token::Number(number) => match number.$exact() {
                    Some(exact) => to.$visit(exact),
                    None => Err(Mismatch::new(format_args!("an {} cannot hold {number}", $type))),
                },
                token => self.visit(token, to),
            }
        }
    )*};
}

impl<'de> Deserializer<'de> for &mut Reader<'de> {
    type Error = Mismatch;

    // serde's own integers refuse what is out of their range.
    as_written! {
        deserialize_bool() deserialize_char() deserialize_str() deserialize_string()
        deserialize_u8() deserialize_u16() deserialize_u32() deserialize_u64() deserialize_u128()
        deserialize_i8() deserialize_i16() deserialize_i32() deserialize_i64() deserialize_i128()
        deserialize_bytes() deserialize_byte_buf() deserialize_unit() deserialize_identifier()
        deserialize_seq() deserialize_tuple(usize) deserialize_map()
    }

    floats! {
        deserialize_f32 exact_f32 visit_f32 "f32";
        deserialize_f64 exact_f64 visit_f64 "f64";
    }

    fn deserialize_any<V: Visitor<'de>>(self, to: V) -> Result<V::Value, Mismatch> {
        let token = self.next()?;
        self.buffered = true;
        if let Token::Number(number) = token
            && number.exact_f32().is_none()
        {
            self.roundable.push((number, self.last_name));
        }
        self.visit(token, to)
    }

    fn deserialize_ignored_any<V: Visitor<'de>>(self, to: V) -> Result<V::Value, Mismatch> {
        self.cbor.skip()?;
        to.visit_unit()
    }

    fn deserialize_option<V: Visitor<'de>>(self, to: V) -> Result<V::Value, Mismatch> {
        match self.cbor.datatype()? {
            Type::Null | Type::Tag if matches!(self.peek()?, Token::None | Token::Some) => {
                self.deserialize_unit(to)
            }
            _ => to.visit_some(self.unwrap()?),
        }
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        to: V,
    ) -> Result<V::Value, Mismatch> {
        to.visit_newtype_struct(self.unwrap()?)
    }

    fn deserialize_unit_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        to: V,
    ) -> Result<V::Value, Mismatch> {
        match self.peek()? {
            // A struct that has lost all its fields.
            Token::Map => self.deserialize_ignored_any(to),
            _ => self.deserialize_unit(to),
        }
    }

    fn deserialize_tuple_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        _: usize,
        to: V,
    ) -> Result<V::Value, Mismatch> {
        match self.cbor.datatype()? {
            Type::ArrayIndef => self.deserialize_seq(to),
            // A newtype that has gained fields.
            _ => to.visit_seq(Only(Some(self.unwrap()?))),
        }
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        name: &'static str,
        _: &'static [&'static str],
        to: V,
    ) -> Result<V::Value, Mismatch> {
        self.read_struct(name, to)
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &'static str,
        _: &'static [&'static str],
        to: V,
    ) -> Result<V::Value, Mismatch> {
        match self.next()? {
            Token::Text(name) => to.visit_enum(Variant { name, contents: None }),
            Token::Map => self.group(|reader| {
                let name = <&str>::deserialize(&mut *reader)?;
                to.visit_enum(Variant { name, contents: Some(reader) })
            }),
            token => self.visit(token, to),
        }
    }
}

struct Items<'a, 'de>(&'a mut Reader<'de>);

impl<'de> de::SeqAccess<'de> for Items<'_, 'de> {
    type Error = Mismatch;

    #[inline]
    fn next_element_seed<T: DeserializeSeed<'de>>(
        &mut self,
        seed: T,
    ) -> Result<Option<T::Value>, Mismatch> {
        (!self.0.is_at_end()?).then(|| seed.deserialize(&mut *self.0)).transpose()
    }
}

struct Only<'a, 'de>(Option<&'a mut Reader<'de>>);

impl<'de> de::SeqAccess<'de> for Only<'_, 'de> {
    type Error = Mismatch;

    fn next_element_seed<T: DeserializeSeed<'de>>(
        &mut self,
        seed: T,
    ) -> Result<Option<T::Value>, Mismatch> {
        self.0.take().map(|reader| seed.deserialize(reader)).transpose()
    }
}

/// With the last key, if that is text.
struct Entries<'a, 'de>(&'a mut Reader<'de>, Option<&'de str>);

impl<'de> de::MapAccess<'de> for Entries<'_, 'de> {
    type Error = Mismatch;

    fn next_key_seed<K: DeserializeSeed<'de>>(
        &mut self,
        seed: K,
    ) -> Result<Option<K::Value>, Mismatch> {
        self.1 = if let Token::Text(key) = self.0.peek()? { Some(key) } else { None };
        de::SeqAccess::next_element_seed(&mut Items(self.0), seed)
    }

    fn next_value_seed<V: DeserializeSeed<'de>>(&mut self, seed: V) -> Result<V::Value, Mismatch> {
        seed.deserialize(&mut *self.0)
            .map_err(|fault| self.1.into_iter().fold(fault, Mismatch::within))
    }
}

/// The entries of a struct, with the last name.
struct Fields<'a, 'de>(&'a mut Reader<'de>, &'de str);

impl<'de> de::MapAccess<'de> for Fields<'_, 'de> {
    type Error = Mismatch;

    fn next_key_seed<K: DeserializeSeed<'de>>(
        &mut self,
        seed: K,
    ) -> Result<Option<K::Value>, Mismatch> {
        if self.0.is_at_end()? {
            return Ok(None);
        }
        self.1 = self.0.cbor.str()?;
        self.0.last_name = self.1;
        seed.deserialize(BorrowedStrDeserializer::new(self.1)).map(Some)
    }

    fn next_value_seed<V: DeserializeSeed<'de>>(&mut self, seed: V) -> Result<V::Value, Mismatch> {
        seed.deserialize(&mut *self.0).map_err(|fault| fault.within(self.1))
    }
}

struct Variant<'a, 'de> {
    name: &'de str,
    contents: Option<&'a mut Reader<'de>>,
}

impl<'a, 'de> Variant<'a, 'de> {
    fn read<R>(
        self,
        read: impl FnOnce(&'a mut Reader<'de>) -> Result<R, Mismatch>,
    ) -> Result<R, Mismatch> {
        let reader = self.contents.ok_or_else(|| Mismatch::new("the file has no value for it"));
        reader.and_then(read).map_err(|fault| fault.within(self.name))
    }
}

impl<'de> de::EnumAccess<'de> for Variant<'_, 'de> {
    type Error = Mismatch;
    type Variant = Self;

    fn variant_seed<V: DeserializeSeed<'de>>(self, seed: V) -> Result<(V::Value, Self), Mismatch> {
        Ok((seed.deserialize(BorrowedStrDeserializer::<Mismatch>::new(self.name))?, self))
    }
}

impl<'de> de::VariantAccess<'de> for Variant<'_, 'de> {
    type Error = Mismatch;

    /// Whatever it held before, it has lost.
    fn unit_variant(self) -> Result<(), Mismatch> {
        self.contents.map_or(Ok(()), |reader| Ok(reader.cbor.skip()?))
    }

    fn newtype_variant_seed<T: DeserializeSeed<'de>>(self, seed: T) -> Result<T::Value, Mismatch> {
        self.read(|reader| seed.deserialize(reader))
    }

    fn tuple_variant<V: Visitor<'de>>(self, len: usize, to: V) -> Result<V::Value, Mismatch> {
        self.read(|reader| reader.deserialize_tuple_struct("", len, to))
    }

    fn struct_variant<V: Visitor<'de>>(
        self,
        _: &'static [&'static str],
        to: V,
    ) -> Result<V::Value, Mismatch> {
        let name = self.name;
        match self.contents {
            Some(_) => self.read(|reader| reader.read_struct(name, to)),
            None => no_fields(to).map_err(|fault| fault.within(self.name)),
        }
    }
}
