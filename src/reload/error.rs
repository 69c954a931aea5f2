use std::{
    error::Error,
    path::{Path, PathBuf},
};

use tierra_assets::ImportError;

/// Why a file that a [`Reloader`](super::Reloader) watches was not taken. What it held before stays in place.
#[derive(Debug)]
#[non_exhaustive]
pub struct ReloadError {
    /// The file.
    pub path: PathBuf,
    /// Its loader's error, such as an `ImportError`, an `AnimatorError` or an `std::io::Error`.
    pub cause: Box<dyn Error>,
}

impl ReloadError {
    pub(super) fn new(path: &Path, cause: impl Into<Box<dyn Error>>) -> Self {
        Self { path: path.into(), cause: cause.into() }
    }
}

impl std::fmt::Display for ReloadError {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        // That one names its file itself.
        if !self.cause.is::<ImportError>() {
            write!(f, "{}: ", self.path.display())?;
        }
        self.cause.fmt(f)
    }
}

impl Error for ReloadError {}
