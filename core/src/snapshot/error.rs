use std::{io, path::PathBuf};

use super::SnapshotError;
use crate::world::registry::encoding::Mismatch;

/// The format that is written, and the newest that is read.
pub(super) const VERSION: u32 = 2;

/// Why a save file or a recording could not be written, read or replayed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum SaveError {
    /// The file could not be read or written. An earlier file of that name is intact.
    #[error("{path}: {source}")]
    Io {
        /// The file.
        path: PathBuf,
        /// What the system said.
        source: io::Error,
    },
    /// The world's state could not be captured.
    #[error(transparent)]
    Snapshot(#[from] SnapshotError),
    /// The file is of another kind.
    #[error("this is not a Tierra {0}")]
    WrongKind(&'static str),
    /// The file ends early.
    #[error("the file is truncated")]
    Truncated,
    /// The file was written by a later version of Tierra.
    #[error("the file has format version {0}, but this program reads only up to {VERSION}")]
    Newer(u32),
    /// The file's bytes have been altered.
    #[error("the file is corrupt: {0}")]
    Corrupt(&'static str),
    /// The file has values of a type that this world has not registered.
    #[error(
        "the file has values of `{0}`, which is not registered; register it, a conversion from it, or its removal"
    )]
    UnknownType(String),
    /// The named type is no longer what it was when the file was written, and the file cannot tell
    /// how: it is of version 1, or has another [version](crate::Description::version) of the type.
    #[error("the fields of `{0}` have changed since the file was written; register a conversion")]
    ChangedType(String),
    /// A field cannot take the value that was saved.
    #[error("the fields of `{name}` have changed since the file was written: `{field}`: {cause}")]
    ChangedField {
        /// The name of the type.
        name: String,
        /// The path of the field, such as `Stats.gold`.
        field: String,
        /// What does not fit.
        cause: String,
    },
    /// A value could not be written, or would not have been read back.
    #[error("`{field}` cannot be saved: {cause}")]
    Unsavable {
        /// The path of the field, such as `Stats.gold`.
        field: String,
        /// What went wrong.
        cause: String,
    },
    /// The contents would take 4 GiB or more before they are compressed.
    #[error("the state is too large for a file, which holds less than 4 GiB")]
    TooLarge,
    /// The file refers to an asset that the world lacks.
    #[error("the file needs the {kind} `{name}`; add it or its prefab to the world first")]
    MissingAsset {
        /// Its [kind](crate::Asset::KIND).
        kind: String,
        /// Its name.
        name: String,
    },
    /// The world lacks an asset of a model that was exported again, and has several that may be it.
    #[error(
        "the {kind} `{name}` of the file may be any of {candidates:?}; give each model its own file name"
    )]
    AmbiguousAsset {
        /// Its [kind](crate::Asset::KIND).
        kind: String,
        /// Its name in the file.
        name: String,
        /// The names of those that the world has.
        candidates: Vec<String>,
    },
    /// Systems that share a name hold state, and their number has changed since the file was written.
    #[error(
        "the file has state for {saved} systems called `{name}`, and the game has {now}; tell them apart with `.named`"
    )]
    AmbiguousSystem {
        /// The name that they share.
        name: String,
        /// How many there were.
        saved: usize,
        /// How many there are.
        now: usize,
    },
    /// A replay's checksum was not the recorded one after this step.
    #[error("the replay differs from the recording after step {0}")]
    Diverged(u64),
}

impl SaveError {
    pub(super) fn changed(name: &str, fault: Mismatch) -> Self {
        match fault.is_unexplained() {
            true => SaveError::ChangedType(name.into()),
            false => SaveError::ChangedField {
                name: name.into(),
                field: fault.path(name),
                cause: fault.to_string(),
            },
        }
    }

    pub(super) fn unsavable(name: &str, fault: Mismatch) -> Self {
        SaveError::Unsavable { field: fault.path(name), cause: fault.to_string() }
    }
}

pub(super) const UNDECODABLE: SaveError = SaveError::Corrupt("its contents cannot be decoded");

pub(super) fn require(holds: bool, fault: &'static str) -> Result<(), SaveError> {
    holds.then_some(()).ok_or(SaveError::Corrupt(fault))
}
