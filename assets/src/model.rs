//! An imported model.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde_json::Value;
use tierra_core::{Clip, Handle, JointMap, Prefab, PrefabError};

use crate::{SelectError, Selector, Variant};

/// One scene of a glTF file as a prefab, and what else the file says about it.
#[derive(Clone)]
pub struct Model {
    pub(crate) name: String,
    pub(crate) prefab: Prefab,
    pub(crate) nodes: Vec<Option<u32>>,
    pub(crate) clips: Vec<Handle<Clip>>,
    pub(crate) clip_names: Vec<String>,
    pub(crate) scene: Option<usize>,
    pub(crate) scene_names: Vec<String>,
    pub(crate) variants: Vec<Variant>,
    pub(crate) variant_names: Vec<String>,
    pub(crate) files: Vec<PathBuf>,
    pub(crate) extras: BTreeMap<String, Value>,
    pub(crate) warnings: Vec<String>,
}

impl Model {
    /// What the names of the model's assets start with, as in `{name}/mesh/0`.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The nodes, components and assets, ready to spawn. Node 0 is a root added above the scene's.
    pub fn prefab(&self) -> &Prefab {
        &self.prefab
    }

    /// The prefab, to give its nodes the game's own components before spawning.
    pub fn prefab_mut(&mut self) -> &mut Prefab {
        &mut self.prefab
    }

    /// For each index in the file's `nodes`, its prefab node, or `None` if it is not in the scene.
    pub fn nodes(&self) -> &[Option<u32>] {
        &self.nodes
    }

    /// A clip by its name, or by its index in the file's `animations`.
    ///
    /// ```
    /// let model = tierra_assets::character();
    /// assert_eq!(model.clip("walk")?, model.clip(0)?);
    /// # Ok::<(), tierra_assets::SelectError>(())
    /// ```
    pub fn clip(&self, which: impl Into<Selector>) -> Result<Handle<Clip>, SelectError> {
        Ok(self.clips[which.into().find(&self.clip_names, "clip")?])
    }

    /// The name and handle of every clip, in the file's order. One without a name is `animation_N`.
    pub fn clips(&self) -> impl ExactSizeIterator<Item = (&str, Handle<Clip>)> {
        self.clip_names.iter().map(String::as_str).zip(self.clips.iter().copied())
    }

    /// Takes the clips of `library` for its own, [retargeted](tierra_core::JointMap::retarget) through `map`, which pairs its
    /// prefab's joints with the library's. Clips that move none of those are left out, and it is an error if all are.
    pub fn replace_clips(&mut self, library: &Model, map: &JointMap) -> Result<(), PrefabError> {
        let retargeted: Vec<_> =
            library.clips().map(|(name, clip)| (name, map.retarget(clip))).collect();
        if !retargeted.iter().any(|(_, clip)| clip.is_ok()) {
            retargeted.iter().try_for_each(|(_, clip)| clip.clone().map(drop))?;
        }
        self.prefab.remove_clips();
        (self.clips, self.clip_names) = Default::default();
        for (index, (name, clip)) in retargeted.into_iter().enumerate() {
            let Ok(clip) = clip else { continue };
            self.clips.push(
                self.prefab.add_clip(&format!("{}/{}/clip/{index}", self.name, library.name), clip),
            );
            self.clip_names.push(name.into());
        }
        Ok(())
    }

    /// The index of the scene that was loaded, or `None` if the file has none and all its nodes
    /// were taken.
    pub fn scene(&self) -> Option<usize> {
        self.scene
    }

    /// The names of all the file's scenes. [`Importer::scene`](crate::Importer::scene) chooses one.
    pub fn scene_names(&self) -> &[String] {
        &self.scene_names
    }

    /// A set of materials by its name, or by its index in the file's `KHR_materials_variants`.
    pub fn variant(&self, which: impl Into<Selector>) -> Result<&Variant, SelectError> {
        Ok(&self.variants[which.into().find(&self.variant_names, "variant")?])
    }

    /// The names of all its variants.
    pub fn variant_names(&self) -> &[String] {
        &self.variant_names
    }

    /// The files that it was read from: its own, and then its buffers and images.
    pub fn files(&self) -> &[PathBuf] {
        &self.files
    }

    /// The `extras` of the object at a JSON pointer, such as `/nodes/3`, `/materials/0` or `/asset`.
    pub fn extras(&self, pointer: &str) -> Option<&Value> {
        self.extras.get(pointer)
    }

    /// What was ignored or repaired, in words.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }
}

impl std::fmt::Debug for Model {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        (f.debug_struct("Model").field("name", &self.name))
            .field("clips", &self.clip_names)
            .field("warnings", &self.warnings)
            .finish_non_exhaustive()
    }
}
