//! Takes a value apart for a [`Sink`], so that equal values come apart alike: every NaN is the same
//! one, and the items of a hash table have no order.

use std::any::type_name;

use serde::{Serialize, Serializer, ser};

use super::Mismatch;

#[derive(Clone, Copy)]
pub(crate) enum Scalar<'a> {
    Bool(bool),
    /// With its width in bits.
    Unsigned(u64, u32),
    Signed(i64, u32),
    U128(u128),
    I128(i128),
    F32(f32),
    F64(f64),
    Text(&'a str),
    Bytes(&'a [u8]),
    Unit,
    None,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Group {
    Tuple,
    List,
    Map,
    Struct,
    /// The struct of an [`Entity`](crate::Entity): its index and its generation.
    Entity,
    /// Holds the one value of the variant that is named first in it.
    Variant,
}

impl Group {
    #[inline(always)]
    pub fn of_struct(name: &str, fields: usize) -> Group {
        if (name, fields) == ("Entity", 2) { Group::Entity } else { Group::Struct }
    }
}

pub(crate) trait Sink {
    /// What is kept of the items of an unordered group until it ends.
    type Items;

    #[inline]
    fn is_human_readable(&self) -> bool {
        false
    }
    fn scalar(&mut self, scalar: Scalar<'_>);
    /// The next value is inside an option.
    fn some(&mut self);
    fn variant(&mut self, owner: &'static str, index: u32, name: &'static str);
    fn field(&mut self, owner: &'static str, name: &'static str);
    fn skipped_field(&mut self) {}
    fn begin(&mut self, group: Group);
    fn end(&mut self, group: Group, count: usize);
    fn begin_unordered(&mut self) -> Self::Items;
    fn end_item(&mut self, items: &mut Self::Items);
    fn end_unordered(&mut self, items: Self::Items);
}

pub(crate) struct Walk<'a, S: ?Sized>(pub &'a mut S);

type Done = Result<(), Mismatch>;

/// A slow walk that compiles to little, as none of the sink is inlined into it.
pub(crate) fn walk_erased<T: Serialize>(
    value: &T,
    sink: &mut (dyn Sink<Items = ()> + 'static),
) -> Done {
    value.serialize(Walk(sink))
}

/// serde tells a `HashSet` from a `Vec` by nothing but the type that it asks to have collected.
#[inline(always)]
fn is_hash_table<I>() -> bool {
    let name = type_name::<I>();
    // These two are settled when compiling, so the usual lists pay nothing.
    !name.starts_with("&alloc::") && !name.starts_with("&[") && names_hash_table(name)
}

fn names_hash_table(name: &str) -> bool {
    let path = name.split('<').next().unwrap_or(name);
    path.contains("::hash::") || path.contains("hashbrown::")
}

impl<'a, S: Sink + ?Sized> Walk<'a, S> {
    #[inline(always)]
    fn scalar(self, scalar: Scalar<'_>) -> Done {
        self.0.scalar(scalar);
        Ok(())
    }

    #[inline(always)]
    fn open(self, group: Group, owner: &'static str, unordered: bool) -> Open<'a, S> {
        self.0.begin(group);
        let items = unordered.then(|| self.0.begin_unordered());
        Open { sink: self.0, group, owner, count: 0, items }
    }

    #[inline(always)]
    fn enter_variant(self, owner: &'static str, index: u32, name: &'static str) -> Self {
        self.0.begin(Group::Variant);
        self.0.variant(owner, index, name);
        self
    }
}

macro_rules! scalars {
    ($($method:ident($value:ident: $type:ty) => $scalar:expr;)*) => {$(
        #[inline(always)]
        fn $method(self, $value: $type) -> Done {
            self.scalar($scalar)
        }
    )*};
}

impl<'a, S: Sink + ?Sized> Serializer for Walk<'a, S> {
    type Ok = ();
    type Error = Mismatch;
    type SerializeSeq = Open<'a, S>;
    type SerializeTuple = Open<'a, S>;
    type SerializeTupleStruct = Open<'a, S>;
    type SerializeTupleVariant = Open<'a, S>;
    type SerializeMap = Open<'a, S>;
    type SerializeStruct = Open<'a, S>;
    type SerializeStructVariant = Open<'a, S>;

    scalars! {
        serialize_bool(v: bool) => Scalar::Bool(v);
        serialize_u8(v: u8) => Scalar::Unsigned(v.into(), 8);
        serialize_u16(v: u16) => Scalar::Unsigned(v.into(), 16);
        serialize_u32(v: u32) => Scalar::Unsigned(v.into(), 32);
        serialize_u64(v: u64) => Scalar::Unsigned(v, 64);
        serialize_u128(v: u128) => Scalar::U128(v);
        serialize_i8(v: i8) => Scalar::Signed(v.into(), 8);
        serialize_i16(v: i16) => Scalar::Signed(v.into(), 16);
        serialize_i32(v: i32) => Scalar::Signed(v.into(), 32);
        serialize_i64(v: i64) => Scalar::Signed(v, 64);
        serialize_i128(v: i128) => Scalar::I128(v);
        serialize_f32(v: f32) => Scalar::F32(if v.is_nan() { f32::from_bits(0x7fc0_0000) } else { v });
        serialize_f64(v: f64) => Scalar::F64(if v.is_nan() { f64::from_bits(0x7ff8 << 48) } else { v });
        serialize_char(v: char) => Scalar::Text(v.encode_utf8(&mut [0; 4]));
        serialize_str(v: &str) => Scalar::Text(v);
        serialize_bytes(v: &[u8]) => Scalar::Bytes(v);
        serialize_unit_struct(_name: &'static str) => Scalar::Unit;
    }

    #[inline]
    fn serialize_unit(self) -> Done {
        self.scalar(Scalar::Unit)
    }

    #[inline]
    fn serialize_none(self) -> Done {
        self.scalar(Scalar::None)
    }

    #[inline]
    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Done {
        self.0.some();
        value.serialize(self)
    }

    #[inline]
    fn serialize_newtype_struct<T: Serialize + ?Sized>(self, _: &'static str, value: &T) -> Done {
        value.serialize(self)
    }

    #[inline]
    fn serialize_unit_variant(self, owner: &'static str, index: u32, name: &'static str) -> Done {
        self.0.variant(owner, index, name);
        Ok(())
    }

    #[inline]
    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        owner: &'static str,
        index: u32,
        name: &'static str,
        value: &T,
    ) -> Done {
        let Walk(sink) = self.enter_variant(owner, index, name);
        value.serialize(Walk(&mut *sink))?;
        sink.end(Group::Variant, 1);
        Ok(())
    }

    #[inline]
    fn serialize_seq(self, _: Option<usize>) -> Result<Open<'a, S>, Mismatch> {
        Ok(self.open(Group::List, "", false))
    }

    #[inline]
    fn serialize_tuple(self, _: usize) -> Result<Open<'a, S>, Mismatch> {
        Ok(self.open(Group::Tuple, "", false))
    }

    #[inline]
    fn serialize_tuple_struct(self, _: &'static str, len: usize) -> Result<Open<'a, S>, Mismatch> {
        self.serialize_tuple(len)
    }

    #[inline]
    fn serialize_tuple_variant(
        self,
        owner: &'static str,
        index: u32,
        name: &'static str,
        len: usize,
    ) -> Result<Open<'a, S>, Mismatch> {
        self.enter_variant(owner, index, name).serialize_tuple(len)
    }

    /// `flatten` brings the entries of a `HashMap` this way, and nothing says so.
    fn serialize_map(self, _: Option<usize>) -> Result<Open<'a, S>, Mismatch> {
        Ok(self.open(Group::Map, "", true))
    }

    #[inline(always)]
    fn serialize_struct(self, owner: &'static str, len: usize) -> Result<Open<'a, S>, Mismatch> {
        Ok(self.open(Group::of_struct(owner, len), owner, false))
    }

    #[inline]
    fn serialize_struct_variant(
        self,
        owner: &'static str,
        index: u32,
        name: &'static str,
        len: usize,
    ) -> Result<Open<'a, S>, Mismatch> {
        self.enter_variant(owner, index, name).serialize_struct(name, len)
    }

    #[inline]
    fn collect_seq<I: IntoIterator<Item: Serialize>>(self, items: I) -> Done {
        let mut list = self.open(Group::List, "", is_hash_table::<I>());
        for item in items {
            list.item(&item)?;
        }
        list.close().map(drop)
    }

    fn collect_map<K: Serialize, V: Serialize, I: IntoIterator<Item = (K, V)>>(
        self,
        entries: I,
    ) -> Done {
        let mut map = self.open(Group::Map, "", is_hash_table::<I>());
        for (key, value) in entries {
            ser::SerializeMap::serialize_entry(&mut map, &key, &value)?;
        }
        map.close().map(drop)
    }

    #[inline]
    fn is_human_readable(&self) -> bool {
        self.0.is_human_readable()
    }
}

/// A group that has begun.
pub(crate) struct Open<'a, S: Sink + ?Sized> {
    sink: &'a mut S,
    group: Group,
    owner: &'static str,
    count: usize,
    items: Option<S::Items>,
}

impl<'a, S: Sink + ?Sized> Open<'a, S> {
    #[inline(always)]
    fn item<T: Serialize + ?Sized>(&mut self, value: &T) -> Done {
        value.serialize(Walk(&mut *self.sink))?;
        self.count += 1;
        if let Some(items) = &mut self.items {
            self.sink.end_item(items);
        }
        Ok(())
    }

    #[inline(always)]
    fn close(self) -> Result<&'a mut S, Mismatch> {
        if let Some(items) = self.items {
            self.sink.end_unordered(items);
        }
        self.sink.end(self.group, self.count);
        Ok(self.sink)
    }
}

macro_rules! groups {
    ($($trait:ident, $end:expr, { $($methods:tt)* })*) => {$(
        impl<S: Sink + ?Sized> ser::$trait for Open<'_, S> {
            type Ok = ();
            type Error = Mismatch;

            groups!(@ $($methods)*);

            #[inline(always)]
            fn end(self) -> Done {
                self.close().map($end)
            }
        }
    )*};
    (@ named) => {
        #[inline(always)]
        fn serialize_field<T: Serialize + ?Sized>(&mut self, name: &'static str, value: &T) -> Done {
            self.sink.field(self.owner, name);
            self.item(value).map_err(|fault| fault.within(name))
        }

        fn skip_field(&mut self, _: &'static str) -> Done {
            self.sink.skipped_field();
            Ok(())
        }
    };
    (@ entries) => {
        fn serialize_key<T: Serialize + ?Sized>(&mut self, key: &T) -> Done {
            key.serialize(Walk(&mut *self.sink))
        }

        groups!(@ serialize_value);
    };
    (@ $method:ident) => {
        #[inline(always)]
        fn $method<T: Serialize + ?Sized>(&mut self, value: &T) -> Done {
            self.item(value)
        }
    };
}
groups! {
    SerializeSeq, drop, { serialize_element }
    SerializeTuple, drop, { serialize_element }
    SerializeTupleStruct, drop, { serialize_field }
    SerializeTupleVariant, |sink| sink.end(Group::Variant, 1), { serialize_field }
    SerializeMap, drop, { entries }
    SerializeStruct, drop, { named }
    SerializeStructVariant, |sink| sink.end(Group::Variant, 1), { named }
}
