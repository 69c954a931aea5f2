//! A model whose files are watched. It is imported again on a thread of its own.

use std::{
    error::Error,
    path::{Path, PathBuf},
    sync::Arc,
    thread::{self, JoinHandle},
};

use tierra_assets::Model;
use tierra_core::{World, addon::LivePrefab};

use super::stamps::Stamps;

pub(super) type Imported = Result<Model, Box<dyn Error + Send + Sync>>;

pub(super) struct WatchedModel {
    pub path: PathBuf,
    stamps: Stamps,
    import: Arc<dyn Fn(&Path) -> Imported + Send + Sync>,
    importing: Option<JoinHandle<Imported>>,
    prefab: LivePrefab,
}

impl WatchedModel {
    pub fn new(
        world: &mut World,
        path: &Path,
        import: impl Fn(&Path) -> Imported + Send + Sync + 'static,
    ) -> Result<(Self, Model), Box<dyn Error>> {
        let mut stamps = Stamps::of(path);
        let mut model = import(path).map_err(|error| error as Box<dyn Error>)?;
        model.files().iter().for_each(|file| stamps.add(file));
        let prefab = LivePrefab::new(world, model.prefab_mut());
        Ok((
            Self { path: path.into(), stamps, import: Arc::new(import), importing: None, prefab },
            model,
        ))
    }

    pub fn update(&mut self, world: &mut World, looks: bool) -> Result<(), Box<dyn Error>> {
        if let Some(thread) = self.importing.take_if(|thread| thread.is_finished()) {
            let imported = thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
            // What it lacks may be a file that has yet to be written beside it.
            let model = imported
                .inspect_err(|_| self.stamps.add(&self.path.with_file_name(".")))
                .map_err(|error| error as Box<dyn Error>)?;
            self.stamps.keep(&[model.files(), std::slice::from_ref(&self.path)].concat());
            self.prefab.replace(world, model.prefab())?;
        }
        if looks && self.importing.is_none() && self.stamps.have_settled() {
            let (import, path) = (self.import.clone(), self.path.clone());
            self.importing = Some(
                thread::Builder::new().name("tierra-reload".into()).spawn(move || import(&path))?,
            );
        }
        Ok(self.prefab.update(world)?)
    }
}
