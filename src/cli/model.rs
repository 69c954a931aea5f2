//! The arguments of every command that takes a model.

use std::{
    path::{Path, PathBuf},
    thread,
    time::Duration,
};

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
    /// Play this file's clips on the model, in place of its own
    #[arg(long, value_name = "FILE")]
    clips_from: Option<PathBuf>,
    /// Pair a joint of that file with one of the model (may be repeated)
    #[arg(long, value_name = "THEIRS=OURS", requires = "clips_from", value_parser = pair)]
    pair: Vec<(String, String)>,
    /// The set of materials to wear, by index or name
    #[arg(long, requires = "file")]
    variant: Option<String>,
    /// Compress the clips
    #[arg(long)]
    compress: bool,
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
        let importer = self.allow_folder.iter().fold(Importer::new(), Importer::allow_folder);
        let mut model = match &self.file {
            Some(file) => {
                Self::import(&self.scene.iter().fold(importer.clone(), Importer::scene), file)?
            }
            None => tierra_assets::character(),
        };
        if let Some(variant) = &self.variant {
            let variant = model
                .variant(variant.as_str())
                .map_err(|error| format!("{}: {error}", self.label()))?;
            *model.prefab_mut() = variant.dress(model.prefab());
        }
        if let Some(file) = &self.clips_from {
            self.take_clips(&mut model, &Self::import(&importer, file)?)
                .map_err(|error| format!("{}: {error}", file.display()))?;
        }
        if self.compress {
            model.prefab_mut().compress_clips();
        }
        Ok(model)
    }

    fn take_clips(&self, model: &mut Model, library: &Model) -> Result {
        if library.clips().len() == 0 {
            return Err("it has no clips".into());
        }
        let map = model.prefab().match_joints(library.prefab());
        let map = self.pair.iter().try_fold(map, |map, (theirs, ours)| map.with(theirs, ours))?;
        let unmatched = [
            ("the clips' file", map.unmatched_sources().collect::<Vec<_>>()),
            ("the model", map.unmatched_targets().collect()),
        ];
        for (whose, names) in unmatched.into_iter().filter(|(_, names)| !names.is_empty()) {
            eprintln!("note: left over in {whose}: {names:?}");
        }
        Ok(model.replace_clips(library, &map)?)
    }

    fn import(importer: &Importer, file: &Path) -> Result<Model> {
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

    pub fn names_a_file(&self) -> bool {
        self.file.is_some() || self.clips_from.is_some()
    }

    /// What messages call the model.
    pub fn label(&self) -> String {
        self.file
            .as_ref()
            .map_or("the built-in character".into(), |file| file.display().to_string())
    }
}

fn pair(text: &str) -> std::result::Result<(String, String), &'static str> {
    let (theirs, ours) = text.split_once('=').ok_or("expected two names, with = between them")?;
    Ok((theirs.into(), ours.into()))
}

/// Parses a `--time`.
pub fn seconds(text: &str) -> std::result::Result<f32, &'static str> {
    let seconds = text.parse().ok().filter(|seconds: &f32| seconds.is_finite());
    seconds.ok_or("expected a finite number of seconds")
}
