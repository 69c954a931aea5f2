//! Why a file could not be imported.

use std::fmt;

/// A model or an image that could not be imported. It prints as `file: place in the file: cause`.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{file}: {}", fault.message)]
pub struct ImportError {
    file: String,
    fault: Fault,
}

impl ImportError {
    /// What went wrong, for code that reacts to it.
    pub fn kind(&self) -> ImportErrorKind {
        self.fault.kind
    }
}

/// The class of an [`ImportError`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ImportErrorKind {
    /// The model, or a buffer or texture that it needs, is missing or cannot be read.
    Unreadable,
    /// The model refers to the network, or to a file outside the folders it may read.
    Forbidden,
    /// A file is shorter than it says.
    Truncated,
    /// The data is not glTF, or contradicts itself.
    Malformed,
    /// The model needs a glTF version or an extension that is not supported.
    Unsupported,
    /// An index or a range points outside what it refers to.
    OutOfBounds,
    /// A node is its own ancestor.
    Cycle,
    /// The model exceeds one of the [`Limits`](crate::Limits).
    TooLarge,
}

/// An error on its way up, gathering the places it passes through.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Fault {
    kind: ImportErrorKind,
    message: String,
}

pub(crate) type Result<T, E = Fault> = std::result::Result<T, E>;

impl Fault {
    pub fn new(kind: ImportErrorKind, message: impl fmt::Display) -> Self {
        Self { kind, message: message.to_string() }
    }

    pub fn malformed(message: impl fmt::Display) -> Self {
        Self::new(ImportErrorKind::Malformed, message)
    }

    pub fn in_file(self, file: impl fmt::Display) -> ImportError {
        ImportError { file: file.to_string(), fault: self }
    }
}

impl From<tierra_core::PrefabError> for Fault {
    fn from(error: tierra_core::PrefabError) -> Self {
        Self::malformed(error)
    }
}

/// Returns a [`Fault`] of the named kind with a formatted message.
macro_rules! fail {
    ($kind:ident, $($message:tt)+) => {
        return Err($crate::error::Fault::new($crate::ImportErrorKind::$kind, format_args!($($message)+)))
    };
}
pub(crate) use fail;

/// Prefixes an error with the place where it happened.
pub(crate) trait At {
    fn at(self, place: impl fmt::Display) -> Self;
}

impl<T> At for Result<T> {
    fn at(self, place: impl fmt::Display) -> Self {
        self.map_err(|fault| fault.at(place))
    }
}

impl At for Fault {
    fn at(self, place: impl fmt::Display) -> Self {
        Self::new(self.kind, format_args!("{place}: {}", self.message))
    }
}
