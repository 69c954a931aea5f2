//! Reads a game's type from a file of version 1, where a value is postcard: its fields in order,
//! with no names or types. All else that the file tells is which fields its description listed.

use postcard::de_flavors::{Flavor, Slice};
use serde::{
    Deserialize, Deserializer,
    de::{self, DeserializeOwned, DeserializeSeed, Visitor, value::StrDeserializer},
    forward_to_deserialize_any,
};

use super::{Mismatch, Values, values::Rewrite};
use crate::base::later_field::ReadingVersion1;

/// postcard recurses as deep as its input says, so reading stops when it has used this much stack.
const MAX_STACK_BYTES: usize = 768 * 1024;
/// Finding where removed fields ended tries every length, which is only done for values this short.
const MAX_SEARCHED_BYTES: usize = 4096;

/// Decodes the start of `bytes`, and returns the rest.
pub(crate) fn from_postcard<T: DeserializeOwned>(bytes: &[u8]) -> Option<(T, &[u8])> {
    let mut postcard = postcard::Deserializer::from_flavor(Input::new(bytes));
    Some((T::deserialize(&mut postcard).ok()?, postcard.finalize().ok()?))
}

pub(super) fn read<T: DeserializeOwned>(
    values: &Values<'_>,
    then: &[String],
    rewrite: Rewrite<T>,
) -> Result<(Vec<T>, Vec<u64>), Mismatch> {
    let _reading = ReadingVersion1::begin();
    let then: Vec<&str> = then.iter().map(String::as_str).collect();
    let (now, form) = (&values.listed_now[..], Form::of::<T>());
    let declared = if let Form::Struct(fields) = form { fields } else { &[] };
    type Read<'a, T> = &'a dyn Fn(&[u8]) -> Option<(T, u64)>;
    let read_all = |read: Read<'_, T>| {
        values.blobs.iter().map(|blob| read(&blob.0)).collect::<Option<(Vec<T>, Vec<u64>)>>()
    };
    let whole = |(value, rest): (T, &[u8])| match (values.are_events, rest) {
        (false, []) => Some((value, 0)),
        (false, _) => None,
        (true, _) => from_postcard(rest).filter(|step| step.1.is_empty()).map(|s| (value, s.0)),
    };

    let unchanged = |bytes: &[u8]| {
        if let Form::Ignored = form {
            return Some((from_fields(bytes, &[], 0)?.0, 0));
        }
        let (value, rest) = from_postcard(bytes)?;
        // Bytes of another type often pass for a number that is written too long.
        let length = bytes.len() - rest.len();
        rewrite(&value).is_none_or(|again| again.len() == length).then(|| whole((value, rest)))?
    };
    let by_name = |order: &[Option<&str>], bytes: &[u8]| {
        let with_gap = |gap| whole(from_fields(bytes, order, gap)?);
        match order.iter().position(Option::is_none) {
            None => with_gap(0),
            Some(at) if at + 1 == order.len() && !values.are_events => {
                let (value, rest) = from_fields(bytes, order, 0)?;
                (!rest.is_empty()).then_some((value, 0))
            }
            Some(_) if bytes.len() > MAX_SEARCHED_BYTES => None,
            Some(_) => {
                let mut readings = (1..=bytes.len()).filter_map(with_gap);
                readings.next().filter(|_| readings.next().is_none())
            }
        }
    };

    let may_be_unchanged =
        is_in_order(&then, now) || is_in_order(&then, declared) || matches!(form, Form::Ignored);
    let found = may_be_unchanged.then(|| read_all(&unchanged)).flatten().or_else(|| {
        let mut orders = earlier_orders(&then, now, declared).into_iter();
        orders.find_map(|order| read_all(&|bytes| by_name(&order, bytes)))
    });
    found.ok_or_else(|| {
        let gone = then.iter().find(|name| !now.contains(name));
        let changed = gone.or_else(|| now.iter().find(|name| !then.contains(name)));
        let cause = "a file of version 1 tells too little to match it; register a conversion";
        changed.map_or_else(Mismatch::unexplained, |name| Mismatch::new(cause).within(name))
    })
}

/// Whether `all` has each of `names`, in that order.
fn is_in_order(names: &[&str], all: &[&str]) -> bool {
    let mut rest = all.iter();
    names.iter().all(|name| rest.any(|other| other == name))
}

/// The orders that the fields can have had. `None` stands for a run of those that were removed.
fn earlier_orders<'a>(
    then: &[&'a str],
    now: &[&str],
    declared: &[&'a str],
) -> Vec<Vec<Option<&'a str>>> {
    // A list tells the order of the fields only if the game keeps it in that order.
    if then.is_empty() || !is_in_order(now, declared) {
        return Vec::new();
    }
    let mut listed: Vec<_> =
        then.iter().map(|name| declared.contains(name).then_some(*name)).collect();
    listed.dedup();
    match listed.iter().filter(|name| name.is_none()).count() {
        0 if is_in_order(then, declared) => {
            let is_old = |name: &&&str| then.contains(name) || !now.contains(name);
            vec![declared.iter().filter(is_old).map(|&name| Some(name)).collect(), listed]
        }
        0 => vec![listed],
        // A new field beside a removed one may be that one, renamed.
        1 if declared.iter().all(|name| then.contains(name)) => vec![listed],
        _ => Vec::new(),
    }
}

/// What a type asks its deserializer for.
#[derive(Clone, Copy)]
enum Form {
    Struct(&'static [&'static str]),
    Ignored,
    Other,
}

impl Form {
    fn of<T: DeserializeOwned>() -> Form {
        let mut form = Form::Other;
        let _ = T::deserialize(&mut form);
        form
    }
}

impl<'de> Deserializer<'de> for &mut Form {
    type Error = Mismatch;

    fn deserialize_any<V: Visitor<'de>>(self, _: V) -> Result<V::Value, Mismatch> {
        Err(Mismatch::new("only the form is wanted"))
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Mismatch> {
        *self = Form::Struct(fields);
        self.deserialize_any(visitor)
    }

    fn deserialize_ignored_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Mismatch> {
        *self = Form::Ignored;
        self.deserialize_any(visitor)
    }

    forward_to_deserialize_any! {
        bool i8 i16 i32 i64 i128 u8 u16 u32 u64 u128 f32 f64 char str string bytes byte_buf option
        unit unit_struct newtype_struct seq tuple tuple_struct map enum identifier
    }
}

/// Reads a struct whose fields lie in `order`, where the removed ones took up `gap` bytes.
fn from_fields<'de, T: Deserialize<'de>>(
    bytes: &'de [u8],
    order: &[Option<&str>],
    gap: usize,
) -> Option<(T, &'de [u8])> {
    let mut fields = Fields { bytes, order, gap };
    Some((T::deserialize(de::value::MapAccessDeserializer::new(&mut fields)).ok()?, fields.bytes))
}

struct Fields<'a, 'de> {
    bytes: &'de [u8],
    order: &'a [Option<&'a str>],
    gap: usize,
}

impl<'de> de::MapAccess<'de> for Fields<'_, 'de> {
    type Error = postcard::Error;

    fn next_key_seed<K: DeserializeSeed<'de>>(
        &mut self,
        seed: K,
    ) -> postcard::Result<Option<K::Value>> {
        while let Some(name) = self.order.split_off_first() {
            if let Some(name) = name {
                return seed.deserialize(StrDeserializer::new(name)).map(Some);
            }
            let rest = self.bytes.get(self.gap..);
            self.bytes = rest.ok_or(postcard::Error::DeserializeUnexpectedEnd)?;
        }
        Ok(None)
    }

    fn next_value_seed<V: DeserializeSeed<'de>>(&mut self, seed: V) -> postcard::Result<V::Value> {
        let mut postcard = postcard::Deserializer::from_flavor(Input::new(self.bytes));
        let value = seed.deserialize(&mut postcard)?;
        self.bytes = postcard.finalize()?;
        Ok(value)
    }
}

/// Bytes that end early if reading them has used [`MAX_STACK_BYTES`].
struct Input<'de> {
    bytes: Slice<'de>,
    stack_start: usize,
}

#[inline(never)]
fn stack_address() -> usize {
    let local = 0u8;
    std::ptr::from_ref(std::hint::black_box(&local)).addr()
}

impl<'de> Input<'de> {
    fn new(bytes: &'de [u8]) -> Self {
        Input { bytes: Slice::new(bytes), stack_start: stack_address() }
    }
}

impl<'de> Flavor<'de> for Input<'de> {
    type Remainder = &'de [u8];
    type Source = &'de [u8];

    fn pop(&mut self) -> postcard::Result<u8> {
        match stack_address().abs_diff(self.stack_start) < MAX_STACK_BYTES {
            true => self.bytes.pop(),
            false => Err(postcard::Error::DeserializeUnexpectedEnd),
        }
    }

    fn size_hint(&self) -> Option<usize> {
        self.bytes.size_hint()
    }

    fn try_take_n(&mut self, count: usize) -> postcard::Result<&'de [u8]> {
        self.bytes.try_take_n(count)
    }

    fn finalize(self) -> postcard::Result<&'de [u8]> {
        self.bytes.finalize()
    }
}
