//! The one table of the plain types that a property can have.

use std::{
    any::{Any, TypeId},
    fmt, slice,
    sync::Arc,
};

use bytemuck::Pod;
use glam::{Mat4, Quat, Vec2, Vec3, Vec4};

use crate::base::graphics::Color;

/// What sort of plain value a type is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ValueKind {
    /// `bool`.
    Bool,
    /// An integer of at most 64 bits.
    Integer {
        /// The least that it can hold.
        min: i128,
        /// The most that it can hold.
        max: i128,
    },
    /// `f64`.
    F64,
    /// `String` or `Arc<str>`.
    Text,
    /// `f32`, as one of [`Value::Floats`].
    F32,
    /// `Vec2`, `Vec3` or `Vec4`, as this many floats.
    Vector(usize),
    /// [`Color`], as red, green, blue and alpha.
    Color,
    /// `Quat`, as x, y, z and w.
    Rotation,
    /// `Mat4`, as sixteen floats, column after column.
    Matrix,
}

/// A plain value, in a form that does not depend on its exact type.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Value<'a> {
    /// Of a [`ValueKind::Bool`].
    Bool(bool),
    /// Of a [`ValueKind::Integer`].
    Integer(i128),
    /// Of a [`ValueKind::F64`].
    F64(f64),
    /// Of a [`ValueKind::Text`].
    Text(&'a str),
    /// Of each kind that is made of `f32`s.
    Floats(&'a [f32]),
}

/// Reads and writes values of one plain type, for code that knows it only at run time.
///
/// ```
/// use tierra_core::{Transform, Value, ValueKind, World};
///
/// let mut world = World::new();
/// let (entity, scale) = (world.spawn(Transform::IDENTITY)?, world.property("Transform.scale")?);
/// let plain = scale.value_type().unwrap();
/// assert_eq!(plain.kind(), ValueKind::Vector(3));
/// assert!(world.modify(entity, &scale, |old| plain.set(old, Value::Floats(&[1.0, 2.0, 3.0])))?);
/// assert_eq!(world.transform(entity)?.scale.y, 2.0);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct ValueType {
    key: TypeId,
    kind: ValueKind,
    get: fn(&dyn Any) -> Option<Value<'_>>,
    set: fn(&mut dyn Any, Value<'_>) -> Option<()>,
}

macro_rules! integer {
    ($type:ty) => {
        ValueType {
            key: TypeId::of::<$type>(),
            kind: ValueKind::Integer { min: <$type>::MIN as i128, max: <$type>::MAX as i128 },
            get: |value| Some(Value::Integer(*value.downcast_ref::<$type>()? as i128)),
            set: |old, new| match new {
                Value::Integer(new) => assign(old, <$type>::try_from(new).ok()?),
                _ => None,
            },
        }
    };
}

/// A type that one variant of [`Value`] holds. `$get` makes its content from a reference.
macro_rules! simple {
    ($type:ty, $variant:ident, |$value:ident| $get:expr) => {
        ValueType {
            key: TypeId::of::<$type>(),
            kind: ValueKind::$variant,
            get: |value| value.downcast_ref::<$type>().map(|$value| Value::$variant($get)),
            set: |old, new| match new {
                Value::$variant(new) => assign(old, <$type>::from(new)),
                _ => None,
            },
        }
    };
}

static TYPES: [ValueType; 21] = [
    floats::<f32>(ValueKind::F32),
    floats::<Vec2>(ValueKind::Vector(2)),
    floats::<Vec3>(ValueKind::Vector(3)),
    floats::<Vec4>(ValueKind::Vector(4)),
    floats::<Color>(ValueKind::Color),
    floats::<Quat>(ValueKind::Rotation),
    floats::<Mat4>(ValueKind::Matrix),
    simple!(bool, Bool, |value| *value),
    simple!(f64, F64, |value| *value),
    simple!(String, Text, |text| text),
    simple!(Arc<str>, Text, |text| text),
    integer!(i8),
    integer!(i16),
    integer!(i32),
    integer!(i64),
    integer!(isize),
    integer!(u8),
    integer!(u16),
    integer!(u32),
    integer!(u64),
    integer!(usize),
];

const fn floats<T: Pod>(kind: ValueKind) -> ValueType {
    ValueType {
        key: TypeId::of::<T>(),
        kind,
        get: |value| {
            Some(Value::Floats(bytemuck::cast_slice(slice::from_ref(value.downcast_ref::<T>()?))))
        },
        set: |old, new| {
            let Value::Floats(new) = new else { return None };
            let old: &mut [f32] =
                bytemuck::cast_slice_mut(slice::from_mut(old.downcast_mut::<T>()?));
            (old.len() == new.len()).then(|| old.copy_from_slice(new))
        },
    }
}

fn assign<T: Any>(old: &mut dyn Any, new: T) -> Option<()> {
    old.downcast_mut().map(|old| *old = new)
}

impl ValueType {
    pub(super) fn of(key: TypeId) -> Option<&'static Self> {
        TYPES.iter().find(|known| known.key == key)
    }

    /// What sort of value it is.
    #[inline]
    pub fn kind(&self) -> ValueKind {
        self.kind
    }

    /// Reads `value`; `None` if that has another type.
    #[inline]
    pub fn get<'a>(&self, value: &'a dyn Any) -> Option<Value<'a>> {
        (self.get)(value)
    }

    /// Assigns `new` to `old`, and says whether it could. It cannot if `old` has another type, or
    /// cannot hold `new`.
    #[inline]
    pub fn set(&self, old: &mut dyn Any, new: Value<'_>) -> bool {
        (self.set)(old, new).is_some()
    }
}

impl fmt::Debug for ValueType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.kind.fmt(f)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_is_set_only_if_its_type_can_hold_it() {
        let [byte, vector] =
            [TypeId::of::<u8>(), TypeId::of::<Vec2>()].map(|key| ValueType::of(key).unwrap());
        let (mut number, mut point) = (1u8, Vec2::ZERO);
        assert!(byte.set(&mut number, Value::Integer(255)));
        assert!(vector.set(&mut point, Value::Floats(&[1.0, 2.0])));
        for unfit in [Value::Integer(256), Value::Bool(true), Value::Floats(&[3.0])] {
            assert!(!byte.set(&mut number, unfit) && !vector.set(&mut point, unfit), "{unfit:?}");
        }
        assert!(!byte.set(&mut point, Value::Integer(0)));
        assert_eq!(byte.get(&number), Some(Value::Integer(255)));
        assert_eq!(vector.get(&point), Some(Value::Floats(&[1.0, 2.0])));
        assert_eq!(vector.get(&number), None);
    }
}
