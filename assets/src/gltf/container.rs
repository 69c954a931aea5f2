//! Splits a `.glb` or `.gltf` file into its JSON and its binary chunk.

use crate::error::{Result, fail};

const HEADER_BYTES: usize = 12;
const CHUNK_HEADER_BYTES: usize = 8;

pub struct Container<'a> {
    pub json: &'a [u8],
    pub binary: Option<&'a [u8]>,
}

impl<'a> Container<'a> {
    /// Tells the two forms apart by content, since files get renamed.
    pub fn split(file: &'a [u8]) -> Result<Self> {
        let Self { json, binary } = match file.starts_with(b"glTF") {
            true => Self::split_glb(file)?,
            false => Self { json: file, binary: None },
        };
        let json = json.strip_prefix("\u{feff}".as_bytes()).unwrap_or(json);
        // Some exporters pad the JSON chunk with zeros instead of spaces.
        let end = json.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1);
        match json[..end].trim_ascii_start().first() {
            Some(b'{') => Ok(Self { json: &json[..end], binary }),
            Some(_) => fail!(Malformed, "not a glTF file: expected GLB, or a JSON object in UTF-8"),
            None => fail!(Truncated, "the file is empty"),
        }
    }

    fn split_glb(file: &'a [u8]) -> Result<Self> {
        let (Some(version), Some(length)) = (word(file, 4), word(file, 8)) else {
            fail!(Truncated, "truncated: the file ends inside the GLB header");
        };
        if version != 2 {
            fail!(Unsupported, "GLB version {version} is not supported, only version 2");
        }
        let Some(whole) = file.get(..length) else {
            fail!(Truncated, "truncated: the header promises {length} bytes, not {}", file.len());
        };
        let mut rest = whole.get(HEADER_BYTES..).unwrap_or_default();
        let (mut json, mut binary) = (None, None);
        while let Some((header, body)) = rest.split_first_chunk::<CHUNK_HEADER_BYTES>() {
            let length = word(header, 0).expect("a chunk header holds two words");
            let Some((chunk, after)) = body.split_at_checked(length) else {
                fail!(Truncated, "truncated: a chunk promises {length} bytes, not {}", body.len());
            };
            match &header[4..] {
                b"JSON" => json = json.or(Some(chunk)),
                b"BIN\0" => binary = binary.or(Some(chunk)),
                _ => {}
            }
            rest = after;
        }
        let Some(json) = json else { fail!(Malformed, "the GLB file has no JSON chunk") };
        Ok(Self { json, binary })
    }
}

fn word(bytes: &[u8], offset: usize) -> Option<usize> {
    Some(u32::from_le_bytes(*bytes.get(offset..)?.first_chunk()?) as usize)
}
