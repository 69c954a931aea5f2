//! One value as a hash or as bytes, and back.

mod hash;
mod mismatch;
mod positional;
mod read;
mod samples;
mod token;
mod values;
mod walk;
mod write;

pub(crate) use hash::{fingerprint, hash};
pub(crate) use mismatch::Mismatch;
pub(crate) use positional::from_postcard;
pub(crate) use read::decode;
pub(crate) use samples::Sampler;
pub(crate) use token::texts;
pub(crate) use values::{Blob, Decoded, Values};
pub(crate) use write::encode;
