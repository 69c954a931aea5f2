//! How a [`Constant`] meets each type of property.

use std::{any::Any, cmp::Ordering, marker::PhantomData, sync::Arc};

use glam::{Mat4, Quat, Vec2, Vec3, Vec4};

use super::ActionError;
use tierra_core::{Color, Handle, Material, Property, Shape};

use crate::actions::data::Constant;

pub(super) trait Settable: Any + PartialEq + Sized {
    fn from_constant(constant: &Constant) -> Option<Self>;

    fn equals(&self, constant: &Constant) -> bool {
        Self::from_constant(constant).is_some_and(|value| value == *self)
    }

    /// Only numbers have the rest.
    const IS_NUMBER: bool = false;

    fn compare(&self, _: f64) -> Option<Ordering> {
        None
    }

    fn can_add(_: f64) -> bool {
        false
    }

    fn add(&mut self, _: f64) {}
}

macro_rules! numbers {
    (floats $($float:ty)*; integers $($integer:ty)*) => {
        $(impl Settable for $float {
            const IS_NUMBER: bool = true;

            fn from_constant(constant: &Constant) -> Option<Self> {
                let Constant::Number(number) = *constant else { return None };
                Some(number as $float).filter(|number| !number.is_nan())
            }

            fn compare(&self, with: f64) -> Option<Ordering> {
                self.partial_cmp(&(with as $float))
            }

            fn can_add(amount: f64) -> bool {
                (amount as $float).is_finite()
            }

            fn add(&mut self, amount: f64) {
                *self += amount as $float;
            }
        })*
        $(impl Settable for $integer {
            const IS_NUMBER: bool = true;

            fn from_constant(constant: &Constant) -> Option<Self> {
                let Constant::Number(number) = *constant else { return None };
                (number as i128).try_into().ok().filter(|_| Self::can_add(number))
            }

            fn compare(&self, with: f64) -> Option<Ordering> {
                (*self as f64).partial_cmp(&with)
            }

            fn can_add(amount: f64) -> bool {
                amount.fract() == 0.0
            }

            fn add(&mut self, amount: f64) {
                let sum = (*self as i128).saturating_add(amount as i128);
                *self = sum.clamp(Self::MIN as i128, Self::MAX as i128) as Self;
            }
        })*
    };
}
numbers!(floats f32 f64; integers i8 i16 i32 i64 isize u8 u16 u32 u64 usize);

macro_rules! others {
    ($($type:ty: $variant:ident($name:ident) => $convert:expr;)*) => {$(
        impl Settable for $type {
            fn from_constant(constant: &Constant) -> Option<Self> {
                let Constant::$variant($name) = constant else { return None };
                $convert
            }
        }
    )*};
}
others! {
    bool: Bool(value) => Some(*value);
    Vec2: Floats(floats) => finite(floats).map(Vec2::from_array);
    Vec3: Floats(floats) => finite(floats).map(Vec3::from_array);
    Vec4: Floats(floats) => finite(floats).map(Vec4::from_array);
    Quat: Floats(floats) => finite(floats).and_then(rotation);
    Mat4: Floats(floats) => finite(floats).as_ref().map(Mat4::from_cols_array);
    Color: Floats(floats) => finite(floats).or_else(|| finite(floats).map(|[r, g, b]| [r, g, b, 1.0])).map(Color::from);
    Arc<str>: Text(text) => Some(text.clone());
    Shape: Text(name) => Some(Shape::Mesh(Handle::named(name)));
    Option<Handle<Material>>: Text(name) => Some((!name.is_empty()).then(|| Handle::named(name)));
}

impl Settable for String {
    fn from_constant(constant: &Constant) -> Option<Self> {
        let Constant::Text(text) = constant else { return None };
        Some(text.to_string())
    }

    fn equals(&self, constant: &Constant) -> bool {
        matches!(constant, Constant::Text(text) if **text == **self)
    }
}

fn finite<const N: usize>(floats: &[f32]) -> Option<[f32; N]> {
    floats.try_into().ok().filter(|floats: &[f32; N]| floats.iter().all(|float| float.is_finite()))
}

/// One that was written with few digits is brought to unit length; an exact one keeps its bits.
fn rotation(parts: [f32; 4]) -> Option<Quat> {
    let length = parts.iter().map(|part| part * part).sum::<f32>().sqrt();
    let divisor = if (length - 1.0).abs() < 1e-6 { 1.0 } else { length };
    length.is_normal().then(|| Quat::from_array(parts.map(|part| part / divisor)))
}

/// [`Settable`] for a value whose type is known only at run time.
pub(super) trait Kind {
    fn fits(&self, constant: &Constant) -> bool;
    fn is_number(&self) -> bool;
    fn can_add(&self, amount: f64) -> bool;
    fn equals(&self, value: &dyn Any, constant: &Constant) -> bool;
    fn compare(&self, value: &dyn Any, with: f64) -> Option<Ordering>;
    fn set(&self, value: &mut dyn Any, constant: &Constant);
    fn add(&self, value: &mut dyn Any, amount: f64);
}

const TYPED: &str = "the kind is the property's";

impl<T: Settable> Kind for PhantomData<T> {
    fn fits(&self, constant: &Constant) -> bool {
        T::from_constant(constant).is_some()
    }

    fn is_number(&self) -> bool {
        T::IS_NUMBER
    }

    fn can_add(&self, amount: f64) -> bool {
        T::can_add(amount)
    }

    fn equals(&self, value: &dyn Any, constant: &Constant) -> bool {
        value.downcast_ref::<T>().expect(TYPED).equals(constant)
    }

    fn compare(&self, value: &dyn Any, with: f64) -> Option<Ordering> {
        value.downcast_ref::<T>().expect(TYPED).compare(with)
    }

    fn set(&self, value: &mut dyn Any, constant: &Constant) {
        *value.downcast_mut().expect(TYPED) = T::from_constant(constant).expect("it fits");
    }

    fn add(&self, value: &mut dyn Any, amount: f64) {
        value.downcast_mut::<T>().expect(TYPED).add(amount);
    }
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
    /// The kind of `property`, if it can be used like this.
    pub fn of(self, property: &Property) -> Result<&'static dyn Kind, ActionError> {
        let fitting = kind_of(property).filter(|kind| match self {
            Use::Set(constant) | Use::Equate(constant) => kind.fits(constant),
            Use::Compare(with) => kind.is_number() && !with.is_nan(),
            Use::Add(amount) => kind.can_add(amount),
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

fn kind_of(property: &Property) -> Option<&'static dyn Kind> {
    macro_rules! among {
        ($($type:ty),*) => {$(
            if property.is::<$type>() {
                return Some(&PhantomData::<$type>);
            }
        )*};
    }
    among!(f32, f64, bool, i8, i16, i32, i64, isize, u8, u16, u32, u64, usize, String);
    among!(Vec2, Vec3, Vec4, Quat, Mat4, Color, Arc<str>, Shape, Option<Handle<Material>>);
    None
}
