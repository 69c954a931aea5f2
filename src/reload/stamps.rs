//! Tells when files have changed, and their writer is done.

use std::{
    fs,
    path::{Path, PathBuf},
    time::SystemTime,
};

/// `None` for a file that is not there.
type Stamp = Option<(SystemTime, u64)>;

#[derive(Default)]
pub(super) struct Stamps {
    files: Vec<(PathBuf, Stamp)>,
    /// Whether any has changed since the last report.
    is_pending: bool,
}

fn stamp(path: &Path) -> Stamp {
    fs::metadata(path).and_then(|file| Ok((file.modified()?, file.len()))).ok()
}

impl Stamps {
    pub fn of(path: &Path) -> Self {
        Self { files: vec![(path.into(), stamp(path))], is_pending: false }
    }

    pub fn add(&mut self, path: &Path) {
        if !self.files.iter().any(|(known, _)| known == path) {
            self.files.push((path.into(), stamp(path)));
        }
    }

    /// Watches these, and no others.
    pub fn keep(&mut self, paths: &[PathBuf]) {
        self.files.retain(|(path, _)| paths.contains(path));
        paths.iter().for_each(|path| self.add(path));
    }

    /// True at the first look after a change at which nothing more has changed.
    pub fn have_settled(&mut self) -> bool {
        let mut is_changing = false;
        for (path, known) in &mut self.files {
            is_changing |= std::mem::replace(known, stamp(path)) != *known;
        }
        std::mem::replace(&mut self.is_pending, is_changing) && !is_changing
    }
}
