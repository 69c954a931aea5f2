//! One value as bytes, and back.

mod decode;
mod positional;
mod read;
mod samples;
mod token;
mod values;
mod write;

pub(crate) use decode::Decode;
pub(crate) use positional::from_postcard;
pub(crate) use read::decode;
pub(crate) use samples::Sampler;
pub(crate) use token::{differing_path, texts};
pub(crate) use values::{Blob, Decoded, Values};
pub(crate) use write::{Writer, encode};

use crate::ecs::reflection::walk;
pub(crate) use crate::ecs::reflection::{Mismatch, fingerprint, hash};
