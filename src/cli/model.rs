//! The arguments of every command that takes a model.

use std::{path::PathBuf, thread, time::Duration};

use tierra_assets::{Importer, Model};
use tierra_core::{Clip, Handle};

use super::{Result, progress};

#[derive(clap::Args, Default)]
pub struct ModelArgs {
    /// A .glb or .gltf file [default: the built-in character]
    pub file: Option<PathBuf>,
    /// The scene to load, by index or name [default: the file's own choice]
    #[arg(long, requires = "file")]
    scene: Option<String>,
    /// Also let the model read files under this folder (may be repeated)
    #[arg(long, value_name = "FOLDER", requires = "file")]
    allow_folder: Vec<PathBuf>,
}

impl ModelArgs {
    /// Loads the model and prints its warnings to stderr.
    pub fn load(&self) -> Result<Model> {
        let model = self.load_quietly()?;
        for warning in model.warnings() {
            eprintln!("warning: {}: {warning}", self.label());
        }
        Ok(model)
    }

    pub fn load_quietly(&self) -> Result<Model> {
        let Some(file) = &self.file else { return Ok(tierra_assets::character()) };
        let mut importer = self.allow_folder.iter().fold(Importer::new(), Importer::allow_folder);
        if let Some(scene) = &self.scene {
            importer = importer.scene(scene);
        }
        let loading = importer.load_in_background(file);
        let wait = || {
            while !loading.is_finished() {
                thread::sleep(Duration::from_millis(1));
            }
        };
        progress::during("loading", || Some(loading.progress()), wait);
        Ok(loading.wait()?)
    }

    /// The clip with this index or name.
    pub fn clip(&self, model: &Model, clip: &str) -> Result<Handle<Clip>> {
        Ok(model.clip(clip).map_err(|error| format!("{}: {error}", self.label()))?)
    }

    /// What messages call the model.
    pub fn label(&self) -> String {
        self.file
            .as_ref()
            .map_or("the built-in character".into(), |file| file.display().to_string())
    }
}

/// Parses a `--time`.
pub fn seconds(text: &str) -> std::result::Result<f32, &'static str> {
    let seconds = text.parse().ok().filter(|seconds: &f32| seconds.is_finite());
    seconds.ok_or("expected a finite number of seconds")
}
