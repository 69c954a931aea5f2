//! Declares frozen types as tables, which take far less compiling than serde's derives.

/// How a type lies in postcard.
#[derive(Clone, Copy)]
pub(super) enum Layout {
    Unit,
    Bool,
    U8,
    U16,
    U32,
    U64,
    I32,
    I64,
    F32,
    F64,
    Text,
    Option(Part),
    List(Part),
    Array(Part, usize),
    Tuple(&'static [Part]),
    Struct(&'static str, &'static [(&'static str, Part)]),
    /// A variant with nothing in it has no part.
    Enum(&'static [(&'static str, Option<Part>)]),
    /// An enum that goes without its variant, in a format that says what each value is.
    Untagged(&'static [Part]),
}

/// A function, so that a type can hold itself.
pub(super) type Part = fn() -> Layout;

pub(super) trait Frozen {
    fn layout() -> Layout;
}

macro_rules! layouts {
    ($([$($generics:tt)*] $type:ty => $layout:expr;)*) => {$(
        impl<$($generics)*> Frozen for $type {
            fn layout() -> Layout {
                const { $layout }
            }
        }
    )*};
}

layouts! {
    [] () => Layout::Unit;
    [] bool => Layout::Bool;
    [] u8 => Layout::U8;
    [] u16 => Layout::U16;
    [] u32 => Layout::U32;
    [] u64 => Layout::U64;
    [] i32 => Layout::I32;
    [] i64 => Layout::I64;
    [] f32 => Layout::F32;
    [] f64 => Layout::F64;
    [] String => Layout::Text;
    [T: Frozen] Option<T> => Layout::Option(T::layout);
    [T: Frozen] Vec<T> => Layout::List(T::layout);
    [T: Frozen, const N: usize] [T; N] => Layout::Array(T::layout, N);
    [A: Frozen, B: Frozen] (A, B) => Layout::Tuple(&[A::layout, B::layout]);
    [A: Frozen, B: Frozen, C: Frozen] (A, B, C) => Layout::Tuple(&[A::layout, B::layout, C::layout]);
}

impl<T: Frozen> Frozen for Box<T> {
    fn layout() -> Layout {
        T::layout()
    }
}

/// Takes structs and enums, and declares for each a type that has no values, only a [`Layout`].
macro_rules! frozen {
    (@layout struct $name:ident { $($field:ident: $type:ty),* $(,)? }) => {
        Layout::Struct(stringify!($name), &[$((stringify!($field), <$type>::layout)),*])
    };
    (@layout enum $name:ident {
        $($variant:ident $(($($type:ty),*))? $({ $($fields:tt)* })?),* $(,)?
    }) => {
        Layout::Enum(&[$(
            (stringify!($variant), frozen!(@part $variant $(($($type),*))? $({ $($fields)* })?))
        ),*])
    };
    (@part $variant:ident) => { None };
    (@part $variant:ident ($type:ty)) => { Some(<$type>::layout) };
    (@part $variant:ident ($($type:ty),*)) => { Some(<($($type),*)>::layout) };
    (@part $variant:ident $fields:tt) => {
        Some(|| const { frozen!(@layout struct $variant $fields) })
    };
    ($($visibility:vis $kind:ident $name:ident $body:tt)*) => {$(
        $visibility enum $name {}

        impl Frozen for $name {
            fn layout() -> Layout {
                const { frozen!(@layout $kind $name $body) }
            }
        }
    )*};
}
pub(super) use frozen;
