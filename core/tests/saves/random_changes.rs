//! Random types, changed at random, against a plain model of what each value is to become.
//!
//! The types exist only as data. `Value` writes itself as a derived `Serialize` would, and `Type`
//! reads as a derived `Deserialize` would.

use std::{cell::RefCell, collections::BTreeMap, fmt};

use serde::{
    Deserialize, Deserializer, Serialize, Serializer,
    de::{self, DeserializeSeed, VariantAccess},
    ser::SerializeStruct,
};
use tierra_core::{Random, SaveError};

use crate::common::{holding, knowing};

type Name = &'static str;

#[derive(Clone, Debug)]
enum Type {
    /// The position in `NUMBERS`.
    Number(usize),
    Text,
    Option(Box<Type>),
    List(Box<Type>),
    /// A field with `true` has a default.
    Struct(Vec<(Name, Type, bool)>),
    Enum(Vec<(Name, Option<Type>)>),
}

const NUMBERS: [&str; 7] = ["u8", "i16", "u32", "i32", "i64", "f32", "f64"];

#[derive(Clone, Debug, PartialEq)]
enum Value {
    Number(usize, f64),
    Text(String),
    Option(Option<Box<Value>>),
    List(Vec<Value>),
    Struct(Vec<(Name, Value)>),
    Variant(Name, Option<Box<Value>>),
}

fn cast(number: usize, value: f64) -> f64 {
    let whole = [(value as u8).into(), (value as i16).into(), (value as u32).into()];
    let rest = [(value as i32).into(), value as i64 as f64, (value as f32).into(), value];
    [&whole[..], &rest].concat()[number]
}

fn new_name(random: &mut Random) -> Name {
    format!("n{:x}", random.next_u64()).leak()
}

impl Type {
    fn random(random: &mut Random, depth: usize) -> Type {
        let (kind, count) = (random.below(if depth == 0 { 3 } else { 8 }), 1 + random.below(4));
        let inner = |random: &mut Random| Type::random(random, depth - 1);
        match kind {
            0 | 1 => Type::Number(random.below(NUMBERS.len())),
            2 => Type::Text,
            3 => Type::Option(inner(random).into()),
            4 => Type::List(inner(random).into()),
            5 | 6 => {
                Type::Struct((0..count).map(|_| (new_name(random), inner(random), false)).collect())
            }
            _ => {
                let variant = |_| (new_name(random), (random.below(3) > 0).then(|| inner(random)));
                Type::Enum((0..count).map(variant).collect())
            }
        }
    }

    fn value(&self, random: &mut Random) -> Value {
        match self {
            &Type::Number(number) => {
                let sizes = [0.0, 7.0, 101.0, 101.0, -51.0, 0.1, 70_000.0, 16_777_217.0];
                Value::Number(number, cast(number, sizes[random.below(sizes.len())]) + 0.0)
            }
            Type::Text => Value::Text(random.below(100).to_string()),
            Type::Option(inner) => {
                Value::Option((random.below(3) > 0).then(|| inner.value(random).into()))
            }
            Type::List(item) => {
                Value::List((0..random.below(3)).map(|_| item.value(random)).collect())
            }
            Type::Struct(fields) => Value::Struct(
                fields.iter().map(|(name, own, _)| (*name, own.value(random))).collect(),
            ),
            Type::Enum(variants) => {
                let (name, inner) = &variants[random.below(variants.len())];
                Value::Variant(name, inner.as_ref().map(|inner| inner.value(random).into()))
            }
        }
    }

    fn default(&self) -> Value {
        self.value(&mut Random::new(0))
    }

    fn change(&mut self, random: &mut Random) {
        fn reshape<T>(parts: &mut Vec<T>, new: T, random: &mut Random) {
            if random.below(4) == 0 {
                parts.remove(random.below(parts.len()));
            }
            if random.below(2) == 0 || parts.is_empty() {
                parts.insert(random.below(parts.len() + 1), new);
            }
            let [a, b] = [(); 2].map(|()| random.below(parts.len()));
            parts.swap(a, b);
        }

        match self {
            Type::Number(number) if random.below(2) == 0 => *number = random.below(NUMBERS.len()),
            Type::Number(_) | Type::Text => {}
            Type::Option(inner) | Type::List(inner) => inner.change(random),
            Type::Struct(fields) => {
                fields.iter_mut().for_each(|field| field.1.change(random));
                let new = (new_name(random), Type::random(random, 1), random.below(10) > 0);
                reshape(fields, new, random);
            }
            Type::Enum(variants) => {
                variants.iter_mut().flat_map(|v| &mut v.1).for_each(|v| v.change(random));
                let new = (new_name(random), Some(Type::Text));
                reshape(variants, new, random);
            }
        }
    }

    /// What `old` is to be as this type. The path of each part that cannot be goes into `faults`.
    fn model(&self, old: &Value, path: &str, faults: &mut Vec<String>) -> Option<Value> {
        let before = faults.len();
        let new = match (self, old) {
            (&Type::Number(to), &Value::Number(from, value)) => {
                let fits = cast(to, value) == value && (from < 5 || to >= 5);
                fits.then_some(Value::Number(to, value))
            }
            (Type::Option(inner), Value::Option(Some(value))) => {
                inner.model(value, path, faults).map(|value| Value::Option(Some(value.into())))
            }
            (Type::List(item), Value::List(items)) => {
                let items: Vec<_> = items.iter().map(|old| item.model(old, path, faults)).collect();
                items.into_iter().collect::<Option<_>>().map(Value::List)
            }
            (Type::Struct(fields), Value::Struct(values)) => {
                let field = |&(name, ref own, has_default): &(Name, Type, bool)| {
                    let path = format!("{path}.{name}");
                    let value = match values.iter().find(|value| value.0 == name) {
                        Some((_, value)) => own.model(value, &path, faults),
                        None if has_default => Some(own.default()),
                        None => {
                            faults.push(path);
                            None
                        }
                    };
                    Some((name, value?))
                };
                let fields: Vec<_> = fields.iter().map(field).collect();
                fields.into_iter().collect::<Option<_>>().map(Value::Struct)
            }
            (Type::Enum(variants), Value::Variant(name, value)) => {
                variants.iter().find(|variant| variant.0 == *name).and_then(|(_, inner)| {
                    let Some((inner, value)) = inner.as_ref().zip(value.as_ref()) else {
                        return Some(old.clone());
                    };
                    let value = inner.model(value, &format!("{path}.{name}"), faults)?;
                    Some(Value::Variant(name, Some(value.into())))
                })
            }
            _ => Some(old.clone()),
        };
        faults.extend((new.is_none() && faults.len() == before).then(|| path.into()));
        new
    }
}

impl Serialize for Value {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        match self {
            &Value::Number(number, value) => match NUMBERS[number] {
                "u8" => to.serialize_u8(value as u8),
                "i16" => to.serialize_i16(value as i16),
                "u32" => to.serialize_u32(value as u32),
                "i32" => to.serialize_i32(value as i32),
                "i64" => to.serialize_i64(value as i64),
                "f32" => to.serialize_f32(value as f32),
                _ => to.serialize_f64(value),
            },
            Value::Text(text) => text.serialize(to),
            Value::Option(inner) => inner.serialize(to),
            Value::List(items) => items.serialize(to),
            Value::Struct(fields) => {
                let mut open = to.serialize_struct("Struct", fields.len())?;
                fields.iter().try_for_each(|(name, value)| open.serialize_field(name, value))?;
                open.end()
            }
            Value::Variant(name, None) => to.serialize_unit_variant("Enum", 0, name),
            Value::Variant(name, Some(value)) => {
                to.serialize_newtype_variant("Enum", 0, name, value)
            }
        }
    }
}

thread_local! {
    /// The type that the running build gives a `Value`.
    static BUILD: RefCell<Type> = const { RefCell::new(Type::Text) };
}

impl<'de> Deserialize<'de> for Value {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        BUILD.with_borrow(|own| own.deserialize(from))
    }
}

impl<'de> DeserializeSeed<'de> for &Type {
    type Value = Value;

    fn deserialize<D: Deserializer<'de>>(self, from: D) -> Result<Value, D::Error> {
        match self {
            &Type::Number(number) => {
                let value = match NUMBERS[number] {
                    "u8" => u8::deserialize(from)?.into(),
                    "i16" => i16::deserialize(from)?.into(),
                    "u32" => u32::deserialize(from)?.into(),
                    "i32" => i32::deserialize(from)?.into(),
                    "i64" => i64::deserialize(from)? as f64,
                    "f32" => f32::deserialize(from)?.into(),
                    _ => f64::deserialize(from)?,
                };
                Ok(Value::Number(number, value))
            }
            Type::Text => String::deserialize(from).map(Value::Text),
            Type::Option(_) => from.deserialize_option(self),
            Type::List(_) => from.deserialize_seq(self),
            Type::Struct(fields) => {
                let names: Vec<_> = fields.iter().map(|field| field.0).collect();
                from.deserialize_struct("Struct", names.leak(), self)
            }
            Type::Enum(_) => from.deserialize_enum("Enum", &[], self),
        }
    }
}

impl<'de> de::Visitor<'de> for &Type {
    type Value = Value;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{self:?}")
    }

    fn visit_none<E: de::Error>(self) -> Result<Value, E> {
        matches!(self, Type::Option(_)).then_some(Value::Option(None)).ok_or(E::custom("none"))
    }

    fn visit_some<D: Deserializer<'de>>(self, from: D) -> Result<Value, D::Error> {
        let Type::Option(inner) = self else { return Err(de::Error::custom("an option")) };
        Ok(Value::Option(Some(inner.deserialize(from)?.into())))
    }

    fn visit_seq<A: de::SeqAccess<'de>>(self, mut from: A) -> Result<Value, A::Error> {
        let Type::List(item) = self else { return Err(de::Error::custom("a list")) };
        let items = std::iter::from_fn(|| from.next_element_seed(&**item).transpose());
        items.collect::<Result<_, _>>().map(Value::List)
    }

    fn visit_map<A: de::MapAccess<'de>>(self, mut from: A) -> Result<Value, A::Error> {
        let Type::Struct(fields) = self else { return Err(de::Error::custom("a map")) };
        let mut found = BTreeMap::new();
        while let Some(name) = from.next_key::<String>()? {
            match fields.iter().find(|field| field.0 == name) {
                Some((name, own, _)) => drop(found.insert(*name, from.next_value_seed(own)?)),
                None => drop(from.next_value::<de::IgnoredAny>()?),
            }
        }
        let field = |&(name, ref own, has_default): &(Name, Type, bool)| {
            let value = found.remove(name).or_else(|| has_default.then(|| own.default()));
            Ok((name, value.ok_or_else(|| de::Error::missing_field(name))?))
        };
        fields.iter().map(field).collect::<Result<_, _>>().map(Value::Struct)
    }

    fn visit_enum<A: de::EnumAccess<'de>>(self, from: A) -> Result<Value, A::Error> {
        let Type::Enum(variants) = self else { return Err(de::Error::custom("a variant")) };
        let (name, contents) = from.variant::<String>()?;
        match variants.iter().find(|variant| variant.0 == name) {
            Some((name, None)) => contents.unit_variant().map(|()| Value::Variant(name, None)),
            Some((name, Some(own))) => {
                Ok(Value::Variant(name, Some(contents.newtype_variant_seed(own)?.into())))
            }
            None => Err(de::Error::unknown_variant(&name, &[])),
        }
    }
}

#[test]
fn a_type_that_changed_at_random_loads_as_the_model_says_or_names_what_does_not_fit() {
    let (mut loaded, mut refused) = (0, 0);
    for seed in 0..600 {
        let (mut random, mut faults) = (Random::new(seed), Vec::new());
        let fields = (0..3).map(|_| (new_name(&mut random), Type::random(&mut random, 3), false));
        let mut own = Type::Struct(fields.collect());
        let old = own.value(&mut random);
        BUILD.set(own.clone());
        let bytes = holding(old.clone()).save_to_bytes().unwrap();

        own.change(&mut random);
        let (expected, mut world) = (own.model(&old, "Stats", &mut faults), knowing::<Value>());
        BUILD.set(own);
        match world.load_from_bytes(&bytes) {
            Ok(()) => loaded += 1,
            Err(SaveError::ChangedField { field, .. }) if faults.contains(&field) => refused += 1,
            Err(error) => panic!("seed {seed}: {error}, where the model has {faults:?}"),
        }
        assert_eq!(world.resource(), expected.as_ref(), "seed {seed}");
    }
    assert!(loaded > 200 && refused > 100, "{loaded} {refused}");
}
