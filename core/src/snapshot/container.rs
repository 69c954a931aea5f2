//! The header that save files and recordings share, and writing one to disk in one piece.

use std::{
    fs::{self, File},
    io::Write,
    path::Path,
};

use serde::{Serialize, de::DeserializeOwned};

use super::{
    SaveError,
    error::{UNDECODABLE, VERSION, require},
};
use crate::{
    base::math::hash::StableHasher,
    world::registry::encoding::{decode, encode},
};

/// No byte of LZ4 stands for more than this many.
const MAX_COMPRESSION: usize = 255;

/// A kind of file: its first eight bytes, and what to call it.
pub(super) struct Container(pub &'static [u8; 8], pub &'static str);

fn checksum(version: u32, payload: &[u8]) -> u64 {
    StableHasher::new(version.into()).bytes(payload).finish()
}

impl Container {
    pub fn pack(&self, contents: &impl Serialize) -> Result<Vec<u8>, SaveError> {
        let cbor = encode(contents).map_err(|fault| SaveError::unsavable(self.1, fault))?;
        u32::try_from(cbor.len()).map_err(|_| SaveError::TooLarge)?;
        let payload = lz4_flex::block::compress_prepend_size(&cbor);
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

    /// `version_1` reads the payload of a file of that version.
    pub fn unpack<T: DeserializeOwned>(
        &self,
        mut bytes: &[u8],
        version_1: impl FnOnce(&[u8]) -> Result<T, SaveError>,
    ) -> Result<T, SaveError> {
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
        if version == 1 {
            return version_1(bytes);
        }
        let (size, block) = lz4_flex::block::uncompressed_size(bytes).map_err(|_| UNDECODABLE)?;
        require(size / MAX_COMPRESSION <= block.len(), "it claims to hold more than it can")?;
        let cbor = lz4_flex::block::decompress(block, size).map_err(|_| UNDECODABLE)?;
        decode(&cbor).map_err(|_| UNDECODABLE)
    }
}

/// The format of a file, as its header gives it.
pub(super) fn version_of(file: &[u8]) -> Option<u32> {
    Some(u32::from_le_bytes(*file.get(8..)?.first_chunk()?))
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
