//! The ways to start an import.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::thread::JoinHandle;

use tierra_core::Image;
use tierra_core::jobs::Pool;

use crate::error::{Fault, ImportError};
use crate::gltf::{self, Folders, Request};
use crate::limits::Budget;
use crate::progress::Progress;
use crate::{ImportErrorKind, Limits, Model, Selector, picture};

/// Loads the default scene of a `.glb` or `.gltf` file. [`Importer`] has the options.
pub fn load(path: impl AsRef<Path>) -> Result<Model, ImportError> {
    Importer::new().load(path.as_ref())
}

/// Where a file comes from: made from a path, or with [`Source::bytes`].
#[derive(Clone)]
pub struct Source {
    path: PathBuf,
    bytes: Option<Vec<u8>>,
}

impl Source {
    /// A file that is already in memory. `label` stands for the file's name in
    /// errors and asset names. It reads no other file unless [`Importer::base_folder`] is set.
    pub fn bytes(label: &str, bytes: impl Into<Vec<u8>>) -> Self {
        Self { path: label.into(), bytes: Some(bytes.into()) }
    }

    fn take_bytes(&mut self, budget: &Budget) -> Result<Vec<u8>, Fault> {
        match self.bytes.take() {
            Some(bytes) => budget.spend(bytes.len(), 1).map(|()| bytes),
            None => gltf::read_file(&self.path, budget),
        }
    }
}

impl<P: AsRef<Path>> From<P> for Source {
    fn from(path: P) -> Self {
        Self { path: path.as_ref().into(), bytes: None }
    }
}

impl std::fmt::Debug for Source {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Source").field(&self.path).finish()
    }
}

/// Options for importing glTF.
///
/// ```no_run
/// let importer = tierra_assets::Importer::new().scene("Dungeon").allow_folder("art/shared");
/// let level = importer.load("art/levels/one.gltf")?;
/// # Ok::<(), tierra_assets::ImportError>(())
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Importer {
    name: Option<String>,
    scene: Option<Selector>,
    base_folder: Option<PathBuf>,
    allowed_folders: Vec<PathBuf>,
    limits: Limits,
    pool: Pool,
}

impl Importer {
    /// The defaults: the file's own scene, its own folder and the pictures in `../textures`, and
    /// [`Limits::default`].
    pub fn new() -> Self {
        Self::default()
    }

    /// Starts the assets' names with `name`, not with the file's name and a hash of its content.
    /// No two models may share a name.
    pub fn name(self, name: &str) -> Self {
        Self { name: Some(name.into()), ..self }
    }

    /// Loads this scene, by index or name, in place of the file's default.
    pub fn scene(self, scene: impl Into<Selector>) -> Self {
        Self { scene: Some(scene.into()), ..self }
    }

    /// Looks for buffers and images in `folder`, not beside the model, and not in `../textures`.
    pub fn base_folder(self, folder: impl Into<PathBuf>) -> Self {
        Self { base_folder: Some(folder.into()), ..self }
    }

    /// Also lets the model's paths and links lead to files anywhere under `folder`.
    pub fn allow_folder(mut self, folder: impl Into<PathBuf>) -> Self {
        self.allowed_folders.push(folder.into());
        self
    }

    /// Replaces the default limits.
    pub fn limits(self, limits: Limits) -> Self {
        Self { limits, ..self }
    }

    /// Decodes images on `pool`. By default the importer has threads of its own, which start if
    /// a model has several images, so that a long decode never holds up a frame's jobs.
    pub fn pool(self, pool: Pool) -> Self {
        Self { pool, ..self }
    }

    /// Imports a model and returns when it is done.
    pub fn load(&self, source: impl Into<Source>) -> Result<Model, ImportError> {
        self.import(source.into(), &Progress::default())
    }

    /// Imports a model on a thread of its own, and returns at once. A browser has no other thread, so there it returns when done.
    pub fn load_in_background(&self, source: impl Into<Source>) -> Loading {
        let (importer, source) = (self.clone(), source.into());
        let progress = Arc::new(Progress::default());
        if cfg!(target_family = "wasm") {
            return Loading {
                import: Import::Ended(Box::new(self.import(source, &progress))),
                progress,
            };
        }
        let (path, reported) = (source.path.clone(), progress.clone());
        let thread = std::thread::Builder::new().name("tierra-import".into());
        let import = thread.spawn(move || importer.import(source, &reported)).map_or_else(
            |error| {
                Import::Ended(Box::new(Err(
                    Fault::new(ImportErrorKind::Unreadable, error).in_file(path.display())
                )))
            },
            Import::Running,
        );
        Loading { import, progress }
    }

    /// Imports a PNG, JPEG, WebP or KTX2 file for a texture or a sprite atlas, or a Radiance `.hdr` for a sky.
    pub fn load_image(&self, source: impl Into<Source>) -> Result<Image, ImportError> {
        let (mut source, budget) = (source.into(), Budget::new(self.limits));
        let other = || {
            Fault::new(ImportErrorKind::Unsupported, "only PNG, JPEG, WebP, KTX2 and HDR are read")
        };
        (source.take_bytes(&budget))
            .and_then(|bytes| picture::decode(&bytes, &budget)?.ok_or_else(other))
            .map_err(|fault| fault.in_file(source.path.display()))
    }

    fn import(&self, mut source: Source, progress: &Progress) -> Result<Model, ImportError> {
        let (path, budget) = (source.path.clone(), &Budget::new(self.limits));
        let own_folder =
            path.parent().filter(|_| source.bytes.is_none()).map(|it| Path::new(".").join(it));
        let request = Request {
            file_name: &path.file_name().unwrap_or_default().to_string_lossy(),
            name: self.name.as_deref(),
            scene: self.scene.as_ref(),
            folders: Folders {
                base: self.base_folder.as_deref().or(own_folder.as_deref()),
                also_allowed: &self.allowed_folders,
                textures_beside: self.base_folder.is_none(),
            },
            budget,
            pool: &self.pool,
            progress,
        };
        let own_file = source.bytes.is_none().then(|| path.clone());
        let model = source.take_bytes(budget).and_then(|bytes| gltf::import(&bytes, &request));
        let mut model = model.map_err(|fault| fault.in_file(path.display()))?;
        model.files.splice(..0, own_file);
        Ok(model)
    }
}

/// An import that runs in the background. Dropping it discards the model.
///
/// When it finishes depends on the machine, so a game that must replay exactly spawns the model
/// as part of a step's input.
#[derive(Debug)]
#[must_use]
pub struct Loading {
    import: Import,
    progress: Arc<Progress>,
}

#[derive(Debug)]
enum Import {
    Running(JoinHandle<Result<Model, ImportError>>),
    Ended(Box<Result<Model, ImportError>>),
}

impl Loading {
    /// Whether [`Loading::wait`] would return at once.
    pub fn is_finished(&self) -> bool {
        !matches!(&self.import, Import::Running(thread) if !thread.is_finished())
    }

    /// The fraction of the model's images, meshes and clips that are done, from 0 to 1.
    pub fn progress(&self) -> f32 {
        if self.is_finished() { 1.0 } else { self.progress.fraction() }
    }

    /// The model, as soon as it is there.
    pub fn wait(self) -> Result<Model, ImportError> {
        match self.import {
            Import::Running(thread) => {
                thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
            }
            Import::Ended(result) => *result,
        }
    }
}
