//! How a [`Constant`] meets each type of property.

use std::{any::Any, cmp::Ordering, sync::Arc};

use super::ActionError;
use tierra_core::{Handle, Material, Property, Shape, Value, ValueKind, ValueType};

use crate::actions::data::Constant;

/// Room for the floats of any value.
pub(super) type Floats = [f32; 16];

/// `constant` as a value of this kind, if it fits. Floats that have to be converted go in `room`.
pub(super) fn convert<'a>(
    constant: &'a Constant,
    kind: ValueKind,
    room: &'a mut Floats,
) -> Option<Value<'a>> {
    match (kind, constant) {
        (ValueKind::Bool, &Constant::Bool(value)) => Some(Value::Bool(value)),
        (ValueKind::Text, Constant::Text(text)) => Some(Value::Text(text)),
        (_, Constant::Number(number)) if number.is_nan() => None,
        (ValueKind::F64, &Constant::Number(number)) => Some(Value::F64(number)),
        (ValueKind::F32, &Constant::Number(number)) => {
            room[0] = number as f32;
            Some(Value::Floats(&room[..1]))
        }
        (ValueKind::Integer { min, max }, &Constant::Number(number)) => {
            let fits = number.fract() == 0.0 && (min..=max).contains(&(number as i128));
            fits.then_some(Value::Integer(number as i128))
        }
        (_, Constant::Floats(floats)) if floats.iter().all(|float| float.is_finite()) => {
            let four = match (kind, &**floats) {
                (ValueKind::Rotation, &[x, y, z, w]) => rotation([x, y, z, w])?,
                (ValueKind::Color, &[r, g, b]) => [r, g, b, 1.0],
                (ValueKind::Color, &[r, g, b, a]) => [r, g, b, a],
                (ValueKind::Vector(count), all) if all.len() == count => {
                    return Some(Value::Floats(all));
                }
                (ValueKind::Matrix, all) if all.len() == 16 => return Some(Value::Floats(all)),
                _ => return None,
            };
            room[..4].copy_from_slice(&four);
            Some(Value::Floats(&room[..4]))
        }
        _ => None,
    }
}

/// One that was written with few digits is brought to unit length; an exact one keeps its bits.
fn rotation(parts: [f32; 4]) -> Option<[f32; 4]> {
    let length = parts.iter().map(|part| part * part).sum::<f32>().sqrt();
    let divisor = if (length - 1.0).abs() < 1e-6 { 1.0 } else { length };
    length.is_normal().then(|| parts.map(|part| part / divisor))
}

/// The type of a property that constants can be used with.
#[derive(Clone, Copy)]
pub(super) enum Settable {
    Plain(&'static ValueType),
    /// A graphic's shape, which is given by the name of a mesh.
    Shape,
    /// A graphic's material, which is given by its name, or by no text for none.
    Material,
}

const TYPED: &str = "the value is the property's";

impl Settable {
    fn of(property: &Property) -> Option<Self> {
        let plain = property.value_type().map(Settable::Plain);
        plain
            .or_else(|| property.is::<Shape>().then_some(Settable::Shape))
            .or_else(|| property.is::<Option<Handle<Material>>>().then_some(Settable::Material))
    }

    fn kind(self) -> ValueKind {
        if let Settable::Plain(plain) = self { plain.kind() } else { ValueKind::Text }
    }

    fn is_number(self) -> bool {
        matches!(self.kind(), ValueKind::F32 | ValueKind::F64 | ValueKind::Integer { .. })
    }

    fn can_add(self, amount: f64) -> bool {
        match self.kind() {
            ValueKind::F32 => (amount as f32).is_finite(),
            ValueKind::F64 => amount.is_finite(),
            ValueKind::Integer { .. } => amount.fract() == 0.0,
            _ => false,
        }
    }

    pub fn equals(self, value: &dyn Any, constant: &Constant) -> bool {
        match (self, constant) {
            (Settable::Plain(plain), _) => {
                plain.get(value) == convert(constant, plain.kind(), &mut Floats::default())
            }
            (Settable::Shape, Constant::Text(name)) => value.downcast_ref() == Some(&shape(name)),
            (Settable::Material, Constant::Text(name)) => {
                value.downcast_ref() == Some(&material(name))
            }
            _ => false,
        }
    }

    pub fn compare(self, value: &dyn Any, with: f64) -> Option<Ordering> {
        let Settable::Plain(plain) = self else { return None };
        match plain.get(value)? {
            Value::Floats([float]) => float.partial_cmp(&(with as f32)),
            Value::F64(float) => float.partial_cmp(&with),
            Value::Integer(integer) => (integer as f64).partial_cmp(&with),
            _ => None,
        }
    }

    pub fn set(self, value: &mut dyn Any, constant: &Constant) {
        match (self, constant) {
            (Settable::Shape, Constant::Text(name)) => {
                *value.downcast_mut().expect(TYPED) = shape(name)
            }
            (Settable::Material, Constant::Text(name)) => {
                *value.downcast_mut().expect(TYPED) = material(name)
            }
            // Sharing the text saves an allocation.
            (_, Constant::Text(text)) if value.is::<Arc<str>>() => {
                *value.downcast_mut().expect(TYPED) = text.clone()
            }
            (Settable::Plain(plain), _) => {
                let mut room = Floats::default();
                plain.set(value, convert(constant, plain.kind(), &mut room).expect("it fits"));
            }
            _ => {}
        }
    }

    /// An integer stops at its limits.
    pub fn add(self, value: &mut dyn Any, amount: f64) {
        let Settable::Plain(plain) = self else { return };
        match (plain.get(value), plain.kind()) {
            (Some(Value::Floats(&[float])), _) => {
                plain.set(value, Value::Floats(&[float + amount as f32]))
            }
            (Some(Value::F64(float)), _) => plain.set(value, Value::F64(float + amount)),
            (Some(Value::Integer(integer)), ValueKind::Integer { min, max }) => plain
                .set(value, Value::Integer(integer.saturating_add(amount as i128).clamp(min, max))),
            _ => false,
        };
    }
}

fn shape(name: &str) -> Shape {
    Shape::Mesh(Handle::named(name))
}

fn material(name: &str) -> Option<Handle<Material>> {
    (!name.is_empty()).then(|| Handle::named(name))
}

/// What is to be done with a property.
#[derive(Clone, Copy)]
pub(super) enum Use<'a> {
    Set(&'a Constant),
    Equate(&'a Constant),
    Compare(f64),
    Add(f64),
}

impl Use<'_> {
    /// The type of `property`, if it can be used like this.
    pub fn of(self, property: &Property) -> Result<Settable, ActionError> {
        let fitting = Settable::of(property).filter(|settable| match self {
            Use::Set(constant) | Use::Equate(constant) => {
                convert(constant, settable.kind(), &mut Floats::default()).is_some()
            }
            Use::Compare(with) => settable.is_number() && !with.is_nan(),
            Use::Add(amount) => settable.can_add(amount),
        });
        fitting.ok_or_else(|| match self {
            Use::Set(constant) => mismatch("set", property, constant.clone()),
            Use::Equate(constant) => mismatch("compare", property, constant.clone()),
            Use::Compare(with) => mismatch("compare", property, with.into()),
            Use::Add(amount) => mismatch("increment", property, amount.into()),
        })
    }
}

pub(super) fn mismatch(verb: &'static str, property: &Property, value: Constant) -> ActionError {
    ActionError::Mismatch {
        verb,
        property: property.path().into(),
        kind: property.type_name(),
        value,
    }
}
