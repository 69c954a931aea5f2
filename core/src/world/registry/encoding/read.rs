//! Reads CBOR into a type that may have changed since it was written. Fields and variants are
//! matched by name, and a number is taken only by a type that holds it exactly.
//!
//! A generic method is compiled again for each type that is read, along with every method of the
//! visitor that it names. So each names as few as it can, and leaves the rest to plain functions.

use std::collections::BTreeMap;

use minicbor::{Decoder, data::Type};
use serde::de::{
    self, Deserialize, DeserializeSeed, Deserializer, Visitor, value::BorrowedStrDeserializer,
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
        self.finish()?;
        Ok(value)
    }

    fn finish(&self) -> Result<(), Mismatch> {
        let is_whole = self.cbor.position() == self.cbor.input().len();
        is_whole.then_some(()).ok_or_else(|| Mismatch::new("there are bytes after the value"))
    }

    #[inline(never)]
    fn next(&mut self) -> Result<Token<'de>, Mismatch> {
        self.wrappers = 0;
        token::next(&mut self.cbor)
    }

    fn peek(&self) -> Result<Token<'de>, Mismatch> {
        token::next(&mut self.cbor.clone())
    }

    #[inline(never)]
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

    /// The caller takes one from `depth` when it has read what is inside.
    fn descend(&mut self) -> Result<&mut Self, Mismatch> {
        if self.depth == MAX_DEPTH {
            return Err(Mismatch::new(format_args!("it nests more than {MAX_DEPTH} deep")));
        }
        self.depth += 1;
        Ok(self)
    }

    /// Leaves the list or map whose items made `value`.
    fn close<R>(&mut self, value: Result<R, Mismatch>) -> Result<R, Mismatch> {
        self.depth -= 1;
        if value.is_ok() {
            self.read_end()?;
        }
        value
    }

    #[inline(never)]
    fn read_end(&mut self) -> Result<(), Mismatch> {
        let is_whole = self.next()? == Token::End;
        is_whole.then_some(()).ok_or_else(|| Mismatch::new("the file has more items than fit"))
    }

    fn text(&mut self, text: &'de str) -> &'de str {
        self.last_name = text;
        self.texts.and_then(|texts| texts.get(text)).map_or(text, String::as_str)
    }

    /// Takes the token that starts an option, if the value has one.
    fn option_token(&mut self) -> Result<Option<Token<'de>>, Mismatch> {
        let is_marked = matches!(self.cbor.datatype()?, Type::Null | Type::Tag)
            && matches!(self.peek()?, Token::None | Token::Some);
        is_marked.then(|| self.next()).transpose()
    }

    fn read_struct<V: Visitor<'de>>(&mut self, name: &str, to: V) -> Result<V::Value, Mismatch> {
        match self.next()? {
            Token::Map => {
                let value = to.visit_map(Fields(Some(self.descend()?), ""));
                self.close(value)
            }
            Token::Unit => to.visit_map(Fields(None, "")),
            // serde would fill the fields in their present order.
            Token::List => Err(unnamed_fields(name)),
            token => self.visit_single(token, to),
        }
    }

    #[inline]
    fn visit<V: Visitor<'de>>(&mut self, token: Token<'de>, to: V) -> Result<V::Value, Mismatch> {
        let value = match token {
            Token::List => to.visit_seq(Items(self.descend()?)),
            Token::Map => to.visit_map(Entries(self.descend()?, None)),
            _ => return self.visit_single(token, to),
        };
        self.close(value)
    }

    /// For any token but the start of a list or a map.
    fn visit_single<V: Visitor<'de>>(
        &mut self,
        token: Token<'de>,
        to: V,
    ) -> Result<V::Value, Mismatch> {
        match token {
            Token::None => to.visit_none(),
            Token::Some => {
                let value = to.visit_some(self.descend()?);
                self.depth -= 1;
                value
            }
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
            Token::Text(text) => to.visit_borrowed_str(self.text(text)),
            Token::Bytes(bytes) => to.visit_borrowed_bytes(bytes),
            Token::List | Token::Map | Token::End => Err(Mismatch::new("a value is missing")),
        }
    }
}

#[cold]
fn unnamed_fields(name: &str) -> Mismatch {
    Mismatch::new(format_args!(
        "the file has a tuple or list, which does not name the fields of `{name}`; register a conversion"
    ))
}

macro_rules! as_written {
    ($($method:ident($($type:ty),*))*) => {$(
        #[inline(never)]
        fn $method<V: Visitor<'de>>(self, $(_: $type,)* to: V) -> Result<V::Value, Mismatch> {
            let token = self.next()?;
            self.visit(token, to)
        }
    )*};
}

macro_rules! floats {
    ($($method:ident $exact:ident $visit:ident $type:literal;)*) => {$(
        #[inline(never)]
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
        match self.option_token()? {
            None => to.visit_some(self.unwrap()?),
            Some(Token::None) => to.visit_none(),
            Some(_) => {
                let value = to.visit_some(self.descend()?);
                self.depth -= 1;
                value
            }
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
            Token::Map => {
                let value = match <&str>::deserialize(self.descend()?) {
                    Ok(name) => to.visit_enum(Variant { name, contents: Some(self) }),
                    Err(fault) => Err(fault),
                };
                self.close(value)
            }
            token => self.visit(token, to),
        }
    }
}

struct Items<'a, 'de>(&'a mut Reader<'de>);

impl<'de> de::SeqAccess<'de> for Items<'_, 'de> {
    type Error = Mismatch;

    fn next_element_seed<T: DeserializeSeed<'de>>(
        &mut self,
        seed: T,
    ) -> Result<Option<T::Value>, Mismatch> {
        if self.0.is_at_end()? { Ok(None) } else { seed.deserialize(&mut *self.0).map(Some) }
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

/// The entries of a struct, unless it was saved with none, and the last name.
struct Fields<'a, 'de>(Option<&'a mut Reader<'de>>, &'de str);

impl Fields<'_, '_> {
    /// Reads the next name, and says whether there was one.
    #[inline(never)]
    fn advance(&mut self) -> Result<bool, Mismatch> {
        let Some(reader) = &mut self.0 else { return Ok(false) };
        if reader.cbor.datatype()? == Type::Break {
            return Ok(false);
        }
        self.1 = reader.cbor.str()?;
        reader.last_name = self.1;
        Ok(true)
    }
}

impl<'de> de::MapAccess<'de> for Fields<'_, 'de> {
    type Error = Mismatch;

    fn next_key_seed<K: DeserializeSeed<'de>>(
        &mut self,
        seed: K,
    ) -> Result<Option<K::Value>, Mismatch> {
        if !self.advance()? {
            return Ok(None);
        }
        seed.deserialize(BorrowedStrDeserializer::new(self.1)).map(Some)
    }

    fn next_value_seed<V: DeserializeSeed<'de>>(&mut self, seed: V) -> Result<V::Value, Mismatch> {
        let reader = self.0.as_deref_mut().expect("a value follows its key");
        seed.deserialize(reader).map_err(|fault| fault.within(self.1))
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
            None => to.visit_map(Fields(None, "")).map_err(|fault| fault.within(self.name)),
        }
    }
}
