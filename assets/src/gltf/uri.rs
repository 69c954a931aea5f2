//! Turns a model's URIs into bytes, without leaving the folders it may read.

use std::fs::File;
use std::io::Read;
use std::path::{Component, Path, PathBuf};

use base64::Engine;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};
use percent_encoding::percent_decode_str;

use crate::ImportErrorKind;
use crate::error::{At, Fault, Result, fail};
use crate::limits::Budget;

/// Base64 as browsers read it: padding is optional.
const BASE64: GeneralPurpose = GeneralPurpose::new(
    &base64::alphabet::STANDARD,
    GeneralPurposeConfig::new()
        .with_decode_padding_mode(DecodePaddingMode::Indifferent)
        .with_decode_allow_trailing_bits(true),
);

/// Where a model's relative URIs start, and where else they may lead.
pub struct Folders<'a> {
    /// `None` for bytes that came from no folder.
    pub base: Option<&'a Path>,
    pub also_allowed: &'a [PathBuf],
    /// Whether pictures may also come from `../textures`.
    pub textures_beside: bool,
}

impl Folders<'_> {
    /// Adds to `paths` the file that it reads.
    pub fn read(&self, uri: &str, budget: &Budget, paths: &mut Vec<PathBuf>) -> Result<Vec<u8>> {
        match embedded_data(uri) {
            Some(data) => budget.spend(data.len(), 1).and_then(|()| decode_data(data)),
            None => read_file(paths.push_mut(self.locate(uri)?), budget),
        }
    }

    fn locate(&self, uri: &str) -> Result<PathBuf> {
        // As in a browser, a backslash is a slash and a query is no part of the file's name.
        let uri = uri.split('?').next().unwrap_or(uri).replace('\\', "/");
        let path = percent_decode_str(&uri).decode_utf8_lossy();
        let has_scheme = uri.split_once(":/").is_some_and(|(scheme, _)| !scheme.contains('/'));
        if has_scheme || path.starts_with("//") {
            fail!(Forbidden, "only relative paths and data URIs are read, never the network");
        }
        let Some(base) = self.base else {
            fail!(Forbidden, "a model loaded from bytes has no folder (see Importer::base_folder)");
        };
        let base = base.canonicalize().map_err(unreadable)?;
        let mut allowed = vec![base.clone()];
        for folder in self.also_allowed {
            allowed.push(folder.canonicalize().map_err(unreadable).at(folder.display())?);
        }
        let beside = base.parent().filter(|_| self.textures_beside);
        let is_allowed = |path: &Path| {
            allowed.iter().any(|folder| path.starts_with(folder))
                || beside.is_some_and(|parent| is_texture_under(parent, path))
        };
        let confine = |path: PathBuf| match is_allowed(&path) {
            true => Ok(path),
            false => fail!(
                Forbidden,
                "lies outside the model's folder; if you trust the model, allow {:?} with \
                 Importer::allow_folder, or --allow-folder on the command line",
                path.parent().unwrap_or(&path)
            ),
        };

        let mut joined = base.clone();
        for part in Path::new(&*path).components() {
            match part {
                Component::ParentDir => drop(joined.pop()),
                part => joined.push(part),
            }
        }
        // Once before touching the disk, and again after following links.
        confine(confine(joined)?.canonicalize().map_err(unreadable)?)
    }
}

/// Whether `path` is named as a picture, and lies in a folder of `parent` that is called "textures".
/// Many exporters put them there, and no wider rule would keep a model out of other people's files.
fn is_texture_under(parent: &Path, path: &Path) -> bool {
    let folder = path.strip_prefix(parent).ok().and_then(|rest| rest.iter().next());
    folder.is_some_and(|name| name.eq_ignore_ascii_case("textures"))
        && (image::ImageFormat::from_path(path).is_ok()
            || path.extension().is_some_and(|it| it.eq_ignore_ascii_case("ktx2")))
}

/// What follows the scheme of a `data:` URI.
pub fn embedded_data(uri: &str) -> Option<&str> {
    let (scheme, rest) = uri.split_at_checked("data:".len())?;
    scheme.eq_ignore_ascii_case("data:").then_some(rest)
}

pub fn read_file(path: &Path, budget: &Budget) -> Result<Vec<u8>> {
    // Asked before opening, since opening a pipe blocks and a device may never end.
    let metadata = path.metadata().map_err(unreadable)?;
    if !metadata.is_file() {
        fail!(Unreadable, "is not a regular file");
    }
    let length = usize::try_from(metadata.len()).unwrap_or(usize::MAX);
    budget.spend(length, 1)?;
    let mut bytes = Vec::with_capacity(length);
    let file = File::open(path).map_err(unreadable)?;
    file.take(metadata.len()).read_to_end(&mut bytes).map_err(unreadable)?;
    Ok(bytes)
}

fn unreadable(error: std::io::Error) -> Fault {
    Fault::new(ImportErrorKind::Unreadable, error)
}

fn decode_data(after_scheme: &str) -> Result<Vec<u8>> {
    let Some((media_type, data)) = after_scheme.split_once(',') else {
        fail!(Malformed, "the data URI has no comma");
    };
    let mut bytes: Vec<u8> = percent_decode_str(data).collect();
    if !media_type.to_ascii_lowercase().ends_with(";base64") {
        return Ok(bytes);
    }
    bytes.retain(|byte| !byte.is_ascii_whitespace());
    BASE64.decode(bytes).map_err(|error| Fault::malformed(format_args!("bad base64: {error}")))
}
