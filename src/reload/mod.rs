//! Loads files again when they change.

mod error;
mod model;
mod stamps;

use std::{
    error::Error,
    fs,
    path::{Path, PathBuf},
    time::Duration,
};

use web_time::Instant;

pub use error::ReloadError;
use tierra_assets::{Importer, Model};
use tierra_core::{Handle, Image, Shader, World};

use self::{model::WatchedModel, stamps::Stamps};
use crate::{AppContext, Plugin, PluginResult};

/// A file is taken when two looks in a row find it the same.
const INTERVAL: Duration = Duration::from_millis(150);

type Load = Box<dyn FnMut(&mut World, &Path) -> Result<(), Box<dyn Error>>>;

/// Loads files, and loads them again whenever they change, for development. A broken file leaves the old one in place.
///
/// Add it to an [`App`](crate::App) as a plug-in, which reports on stderr, or call [`Reloader::reload`] between frames.
///
/// ```no_run
/// use tierra::{Reloader, prelude::*};
///
/// let (mut world, mut files) = (World::new(), Reloader::new());
/// let castle = files.model(&mut world, "art/castle.glb")?;
/// world.spawn_prefab(castle.prefab(), Transform::IDENTITY)?;
/// App::new(world).with_plugin(files).run()?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Default)]
pub struct Reloader {
    files: Vec<(PathBuf, Stamps, Load)>,
    models: Vec<WatchedModel>,
    last_look: Option<Instant>,
}

impl Reloader {
    /// One that watches nothing yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Imports a glTF file, and gives the world its assets. Its instances follow that, its buffers and its images, as [`LivePrefab`](tierra_core::addon::LivePrefab) describes.
    pub fn model(
        &mut self,
        world: &mut World,
        path: impl AsRef<Path>,
    ) -> Result<Model, ReloadError> {
        self.model_with(world, path, |path| Ok(tierra_assets::load(path)?))
    }

    /// [`Reloader::model`] with an import of your own, which may have options, and trim or compress the model.
    pub fn model_with(
        &mut self,
        world: &mut World,
        path: impl AsRef<Path>,
        import: impl Fn(&Path) -> Result<Model, Box<dyn Error + Send + Sync>> + Send + Sync + 'static,
    ) -> Result<Model, ReloadError> {
        let path = path.as_ref();
        let (watched, model) =
            WatchedModel::new(path, import).map_err(|cause| ReloadError::new(path, cause))?;
        world.add_prefab(model.prefab()).map_err(|cause| ReloadError::new(path, cause))?;
        self.models.push(watched);
        Ok(model)
    }

    /// Adds a picture to the world's assets, under its path.
    pub fn image(
        &mut self,
        world: &mut World,
        path: impl AsRef<Path>,
    ) -> Result<Handle<Image>, ReloadError> {
        self.watch(world, path, |world, path| {
            Ok(world
                .assets_mut()
                .insert(&path.to_string_lossy(), Importer::new().load_image(path)?))
        })
    }

    /// Adds a material's shader to the world's assets, under its path. `reach` is for one that is [displacing](Shader::displacing).
    pub fn shader(
        &mut self,
        world: &mut World,
        path: impl AsRef<Path>,
        reach: Option<f32>,
    ) -> Result<Handle<Shader>, ReloadError> {
        self.watch(world, path, move |world, path| {
            let (name, source) = (path.to_string_lossy(), fs::read_to_string(path)?);
            let shader = reach
                .into_iter()
                .fold(Shader::new(source.trim_start_matches('\u{feff}')), Shader::displacing);
            tierra_render::check_shader(&name, &shader)?;
            Ok(world.assets_mut().insert(&name, shader))
        })
    }

    /// Adds the animator in a RON file to the world, under `name`.
    #[cfg(feature = "animator")]
    pub fn animator(
        &mut self,
        world: &mut World,
        name: &str,
        path: impl AsRef<Path>,
        prefab: &crate::Prefab,
    ) -> Result<crate::Animator, ReloadError> {
        use crate::{AnimatorGraph, WorldAnimators};
        let (name, prefab) = (name.to_owned(), prefab.clone());
        self.watch(world, path, move |world, path| {
            Ok(world.add_animator(
                &name,
                &AnimatorGraph::from_ron(&fs::read_to_string(path)?)?,
                &prefab,
            )?)
        })
    }

    /// Gives `owner` the bindings in a RON file, each time in the place of those that the file had.
    #[cfg(feature = "actions")]
    pub fn bindings(
        &mut self,
        world: &mut World,
        owner: impl Into<crate::Owner>,
        path: impl AsRef<Path>,
    ) -> Result<(), ReloadError> {
        use crate::WorldActions;
        let (owner, mut bound) = (owner.into(), Vec::new());
        self.watch(world, path, move |world, path| {
            let new = world.bind_ron(owner, &fs::read_to_string(path)?)?;
            std::mem::replace(&mut bound, new).into_iter().for_each(|old| _ = world.unbind(old));
            Ok(())
        })
    }

    /// Calls `load` now, and whenever the file has changed. It should change nothing if it fails.
    pub fn watch<T>(
        &mut self,
        world: &mut World,
        path: impl AsRef<Path>,
        mut load: impl FnMut(&mut World, &Path) -> Result<T, Box<dyn Error>> + 'static,
    ) -> Result<T, ReloadError> {
        let path = path.as_ref();
        let stamps = Stamps::of(path);
        let first = load(world, path).map_err(|cause| ReloadError::new(path, cause))?;
        self.files.push((
            path.into(),
            stamps,
            Box::new(move |world, path| load(world, path).map(drop)),
        ));
        Ok(first)
    }

    /// Takes the files that have changed, and returns why any were refused. Call it once a frame.
    #[must_use = "the errors say why a change does not show"]
    pub fn reload(&mut self, world: &mut World) -> Vec<ReloadError> {
        let (looks, mut errors) =
            (self.last_look.is_none_or(|last| last.elapsed() >= INTERVAL), Vec::new());
        for model in &mut self.models {
            errors.extend(
                model.update(world, looks).err().map(|cause| ReloadError::new(&model.path, cause)),
            );
        }
        if looks {
            for (path, stamps, load) in &mut self.files {
                if stamps.have_settled()
                    && let Err(cause) = load(world, path)
                {
                    errors.push(ReloadError::new(path, cause));
                }
            }
            self.last_look = Some(Instant::now());
        }
        errors
    }
}

impl Plugin for Reloader {
    fn update(&mut self, app: &mut AppContext<'_>) -> PluginResult {
        self.reload(app.world).iter().for_each(|error| eprintln!("warning: not reloaded: {error}"));
        Ok(())
    }
}
