//! A parsed model with the bytes of everything it refers to.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::OnceLock;

use xxhash_rust::xxh3::Xxh3;

use super::container::Container;
use super::json::{self, Extras};
use super::meshopt;
use super::schema::{Root, item};
use super::uri::{Folders, embedded_data};
use super::warnings::Warnings;
use crate::error::{At, Result, fail};
use crate::limits::{Budget, check_limit};

pub struct Document<'a> {
    pub root: Root,
    pub extras: Extras,
    pub budget: &'a Budget,
    pub warnings: Warnings,
    /// Of the JSON and every file that it refers to.
    pub content_hash: u64,
    /// Those files.
    pub paths: Vec<PathBuf>,
    binary_chunk: Option<&'a [u8]>,
    files: Vec<File>,
    file_of_buffer: Vec<Option<usize>>,
    file_of_image: Vec<Option<usize>>,
    decompressed_views: Vec<OnceLock<Result<Vec<u8>>>>,
}

struct File {
    /// `None` for a data URI.
    uri: Option<String>,
    /// A failure only counts once the scene turns out to need the file.
    bytes: Result<Vec<u8>>,
}

impl<'a> Document<'a> {
    pub fn open(file: &'a [u8], folders: &Folders, budget: &'a Budget) -> Result<Self> {
        let Container { json, binary } = Container::split(file)?;
        check_limit(json.len() as u64, "bytes of JSON", budget.limits.json_bytes, "json_bytes")?;
        let warnings = Warnings::default();
        let (mut root, extras) = json::parse(json, &warnings)?;

        let (mut files, mut paths) = (Vec::new(), Vec::new());
        let mut file_of_uri = HashMap::new();
        let mut read = |uri: Option<String>| {
            Some(*file_of_uri.entry(uri?).or_insert_with_key(|uri: &String| {
                let bytes = folders.read(uri, budget, &mut paths);
                files.push(File { uri: embedded_data(uri).is_none().then(|| uri.clone()), bytes });
                files.len() - 1
            }))
        };
        let file_of_buffer = root.buffers.iter_mut().map(|it| read(it.uri.take())).collect();
        let file_of_image = root.images.iter_mut().map(|it| read(it.uri.take())).collect();

        let mut hash = Xxh3::new();
        // A checkout on Windows may change the line ends, and must still give the same names.
        json.split(|&byte| byte == b'\r').for_each(|piece| hash.update(piece));
        for bytes in binary.into_iter().chain(files.iter().flat_map(|file| file.bytes.as_deref())) {
            hash.update(&(bytes.len() as u64).to_le_bytes());
            hash.update(bytes);
        }

        Ok(Self {
            decompressed_views: root.buffer_views.iter().map(|_| OnceLock::new()).collect(),
            root,
            extras,
            budget,
            warnings,
            content_hash: hash.digest(),
            paths,
            binary_chunk: binary,
            files,
            file_of_buffer,
            file_of_image,
        })
    }

    /// The bytes of a buffer view, decompressed if need be.
    pub fn view(&self, index: usize) -> Result<&[u8]> {
        let view = item(&self.root.buffer_views, index, "bufferViews")?;
        match view.extensions.meshopt_ext.as_ref().or(view.extensions.meshopt_khr.as_ref()) {
            None => self.range(view.buffer, view.byte_offset, view.byte_length),
            Some(packed) => borrow(self.decompressed_views[index].get_or_init(|| {
                let bytes = self.range(packed.buffer, packed.byte_offset, packed.byte_length)?;
                meshopt::decompress(packed, bytes, self.budget)
            })),
        }
        .at(format_args!("bufferViews[{index}]"))
    }

    /// The still encoded bytes of an image.
    pub fn image(&self, index: usize) -> Result<&[u8]> {
        let image = item(&self.root.images, index, "images")?;
        match (image.buffer_view, self.file_of_image[index]) {
            (Some(view), _) => self.view(view),
            (None, Some(file)) => borrow(&self.files[file].bytes),
            (None, None) => fail!(Malformed, "has neither a uri nor a bufferView"),
        }
    }

    /// An image's index and file name, for messages.
    pub fn image_place(&self, index: usize) -> String {
        self.place("images", index, self.file_of_image[index])
    }

    fn place(&self, list: &str, index: usize, file: Option<usize>) -> String {
        match file.and_then(|file| self.files[file].uri.as_ref()) {
            Some(uri) => format!("{list}[{index}] ({})", uri.escape_debug()),
            None => format!("{list}[{index}]"),
        }
    }

    fn range(&self, buffer: usize, offset: usize, length: usize) -> Result<&[u8]> {
        item(&self.root.buffers, buffer, "buffers")?;
        let bytes = self.buffer(buffer).map_err(|fault| {
            fault.at(self.place("buffers", buffer, self.file_of_buffer[buffer]))
        })?;
        match bytes.get(offset..).and_then(|rest| rest.get(..length)) {
            Some(range) => Ok(range),
            None => fail!(
                OutOfBounds,
                "{length} bytes at {offset} are out of bounds: buffers[{buffer}] has {}",
                bytes.len()
            ),
        }
    }

    fn buffer(&self, index: usize) -> Result<&[u8]> {
        let bytes = match (self.file_of_buffer[index], self.binary_chunk) {
            (Some(file), _) => borrow(&self.files[file].bytes)?,
            (None, Some(chunk)) if index == 0 => chunk,
            (None, _) => fail!(Malformed, "has no uri and is not the binary chunk of a GLB file"),
        };
        let promised = self.root.buffers[index].byte_length;
        if bytes.len() < promised {
            fail!(Truncated, "truncated: byteLength is {promised}, but there are {}", bytes.len());
        }
        Ok(bytes)
    }
}

fn borrow(bytes: &Result<Vec<u8>>) -> Result<&[u8]> {
    bytes.as_deref().map_err(Clone::clone)
}
