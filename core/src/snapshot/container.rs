//! The header that save files and recordings share, and writing one to disk in one piece.

use std::{
    fs::{self, File},
    io::{self, Write},
    path::{Path, PathBuf},
};

use serde::{Serialize, de::DeserializeOwned};

use super::SnapshotError;
use crate::math::hash::StableHasher;

const VERSION: u32 = 1;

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
    /// An action or a condition is a closure, which no file can hold.
    #[error("a binding holds a closure; register it as a function, and `call` that")]
    Closure,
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
    #[error("the file has values of `{0}`, which is not registered")]
    UnknownType(String),
    /// The named type is no longer what it was when the file was written.
    #[error("the fields of `{0}` have changed since the file was written")]
    ChangedType(String),
    /// The file refers to an asset that the world lacks.
    #[error("the file needs the {kind} `{name}`; add it to the world's assets first")]
    MissingAsset {
        /// Its [kind](crate::Asset::KIND).
        kind: String,
        /// Its name.
        name: String,
    },
    /// A replay's checksum was not the recorded one after this step.
    #[error("the replay differs from the recording after step {0}")]
    Diverged(u64),
}

/// A kind of file: its first eight bytes, and what to call it.
pub(super) struct Container(pub &'static [u8; 8], pub &'static str);

fn checksum(version: u32, payload: &[u8]) -> u64 {
    StableHasher::new(version.into()).bytes(payload).finish()
}

impl Container {
    pub fn pack(&self, contents: &impl Serialize) -> Result<Vec<u8>, SnapshotError> {
        let payload =
            postcard::to_stdvec(contents).map_err(|_| SnapshotError::Unserialisable(self.1))?;
        let (length, checksum) = (payload.len() as u64, checksum(VERSION, &payload));
        Ok([
            &self.0[..],
            &VERSION.to_le_bytes(),
            &length.to_le_bytes(),
            &checksum.to_le_bytes(),
            &payload,
        ]
        .concat())
    }

    pub fn unpack<T: DeserializeOwned>(&self, mut bytes: &[u8]) -> Result<T, SaveError> {
        fn take<const N: usize>(bytes: &mut &[u8]) -> Result<[u8; N], SaveError> {
            let (taken, rest) = bytes.split_first_chunk().ok_or(SaveError::Truncated)?;
            *bytes = rest;
            Ok(*taken)
        }

        if !self.0.starts_with(&bytes[..bytes.len().min(8)]) {
            return Err(SaveError::WrongKind(self.1));
        }
        take::<8>(&mut bytes)?;
        let version = u32::from_le_bytes(take(&mut bytes)?);
        if version > VERSION {
            return Err(SaveError::Newer(version));
        }
        let (length, expected) =
            (u64::from_le_bytes(take(&mut bytes)?), u64::from_le_bytes(take(&mut bytes)?));
        if (bytes.len() as u64) < length {
            return Err(SaveError::Truncated);
        } else if bytes.len() as u64 != length || checksum(version, bytes) != expected {
            return Err(SaveError::Corrupt("its checksum does not match"));
        }
        match postcard::take_from_bytes(bytes) {
            Ok((contents, [])) => Ok(contents),
            _ => Err(SaveError::Corrupt("its contents cannot be decoded")),
        }
    }
}

pub(super) fn read(path: &Path) -> Result<Vec<u8>, SaveError> {
    fs::read(path).map_err(|source| SaveError::Io { path: path.into(), source })
}

/// Writes beside `path` and then renames, so that a crash leaves the old file or the new one.
pub(super) fn write(path: &Path, bytes: &[u8]) -> Result<(), SaveError> {
    let draft = path.with_added_extension(format!("{}.part", std::process::id()));
    let written = File::create(&draft)
        .and_then(|mut file| file.write_all(bytes).and_then(|()| file.sync_all()));
    written.and_then(|()| fs::rename(&draft, path)).map_err(|source| {
        // The error that matters is the first.
        let _ = fs::remove_file(&draft);
        SaveError::Io { path: path.into(), source }
    })
}
