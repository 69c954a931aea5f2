//! A model whose files are watched. It is imported again on a thread of its own.

use std::{
    error::Error,
    path::{Path, PathBuf},
    sync::Arc,
    thread::{self, JoinHandle},
    time::Duration,
};

use web_time::Instant;

use tierra_assets::Model;
use tierra_core::{World, addon::LivePrefab};

use super::stamps::Stamps;

/// An import that failed is tried again this often, since what it lacks may be a file that is not watched.
const RETRY: Duration = Duration::from_secs(1);

pub(super) type Imported = Result<Model, Box<dyn Error + Send + Sync>>;

pub(super) struct WatchedModel {
    pub path: PathBuf,
    stamps: Stamps,
    import: Arc<dyn Fn(&Path) -> Imported + Send + Sync>,
    importing: Option<JoinHandle<Imported>>,
    prefab: LivePrefab,
    /// When and why the last import failed, if it did.
    failure: Option<(Instant, String)>,
}

impl WatchedModel {
    pub fn new(
        path: &Path,
        import: impl Fn(&Path) -> Imported + Send + Sync + 'static,
    ) -> Result<(Self, Model), Box<dyn Error>> {
        let mut stamps = Stamps::of(path);
        let mut model = import(path).map_err(|error| error as Box<dyn Error>)?;
        model.files().iter().for_each(|file| stamps.add(file));
        let prefab = LivePrefab::new(model.prefab_mut());
        Ok((
            Self {
                path: path.into(),
                stamps,
                import: Arc::new(import),
                importing: None,
                prefab,
                failure: None,
            },
            model,
        ))
    }

    pub fn update(&mut self, world: &mut World, looks: bool) -> Result<(), Box<dyn Error>> {
        if let Some(thread) = self.importing.take_if(|thread| thread.is_finished()) {
            let before = self.failure.take().map(|(_, why)| why);
            match thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)) {
                Ok(model) => {
                    self.stamps.keep(&[model.files(), std::slice::from_ref(&self.path)].concat());
                    self.prefab.replace(world, model.prefab())?;
                }
                Err(error) => {
                    let (_, why) = self.failure.insert((Instant::now(), error.to_string()));
                    if before.as_ref() != Some(why) {
                        return Err(error);
                    }
                }
            }
        }
        let is_due = self.failure.as_ref().is_some_and(|(when, _)| when.elapsed() >= RETRY);
        if looks && self.importing.is_none() && (self.stamps.have_settled() || is_due) {
            let (import, path) = (self.import.clone(), self.path.clone());
            self.importing = Some(
                thread::Builder::new().name("tierra-reload".into()).spawn(move || import(&path))?,
            );
        }
        Ok(self.prefab.update(world)?)
    }
}
