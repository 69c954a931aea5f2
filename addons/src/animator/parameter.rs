use std::marker::PhantomData;

/// Names a number (`f32`), a flag (`bool`) or a trigger (`()`) of an [`Animator`](super::Animator). It also stands for
/// the parameter of the same name in any other.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Parameter<T> {
    pub(super) key: u32,
    /// Its value until it is set.
    pub(super) initial: f32,
    kind: PhantomData<T>,
}

/// A parameter whose kind is known only at run time.
#[derive(Clone, Copy, Debug, PartialEq)]
#[allow(missing_docs, reason = "the names say it all")]
pub enum AnyParameter {
    Number(Parameter<f32>),
    Flag(Parameter<bool>),
    Trigger(Parameter<()>),
}

impl<T> Parameter<T> {
    pub(super) fn new(name: &str, initial: f32) -> Self {
        Parameter { key: key_of(["parameter", name]), initial, kind: PhantomData }
    }

    /// Flags and triggers are 0 or 1.
    pub(super) fn as_number(&self) -> Parameter<f32> {
        Parameter { key: self.key, initial: self.initial, kind: PhantomData }
    }
}

impl AnyParameter {
    pub(super) fn as_number(&self) -> Parameter<f32> {
        match self {
            AnyParameter::Number(it) => *it,
            AnyParameter::Flag(it) => it.as_number(),
            AnyParameter::Trigger(it) => it.as_number(),
        }
    }
}

/// What a character's state knows a thing by, so that a save file outlasts edits of the graph. It is FNV-1a, and part of
/// the save format.
pub(super) fn key_of<'a>(names: impl IntoIterator<Item = &'a str>) -> u32 {
    let bytes = names.into_iter().flat_map(|name| name.bytes().chain([0xff]));
    bytes.fold(0x811c_9dc5, |hash, byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193))
}
