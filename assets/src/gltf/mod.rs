//! glTF 2.0 to a [`Model`].
//!
//! `document` holds the JSON and the bytes, and `accessor` is the only reader of typed data. Only
//! what the chosen scene uses is decoded.

mod accessor;
mod animation;
mod container;
mod document;
mod draco;
mod geometry;
mod json;
mod keys;
mod material;
mod meshes;
mod meshopt;
mod node;
mod pointer;
mod scene;
mod schema;
mod topology;
mod tree;
mod uri;
mod warnings;

use tierra_core::jobs::Pool;

use self::document::Document;
use self::meshes::MeshLoader;
pub use self::uri::{Folders, read_file};
use crate::error::{At, Fault, Result};
use crate::limits::Budget;
use crate::progress::Progress;
use crate::{ImportErrorKind, Model, Selector};

pub struct Request<'a> {
    pub file_name: &'a str,
    pub name: Option<&'a str>,
    pub scene: Option<&'a Selector>,
    pub folders: Folders<'a>,
    pub budget: &'a Budget,
    pub pool: &'a Pool,
    pub progress: &'a Progress,
}

pub fn import(file: &[u8], request: &Request) -> Result<Model> {
    let &Request { pool, progress, .. } = request;
    let document = Document::open(file, &request.folders, request.budget)?;
    let root = &document.root;
    let name = match request.name {
        Some(name) => name.into(),
        None => format!("{}@{:016x}", request.file_name, document.content_hash),
    };

    let scene_names: Vec<_> = root.scenes.iter().map(|scene| scene.name.clone()).collect();
    let scene_index = match (request.scene, root.scene) {
        (Some(chosen), _) => {
            let found = chosen.find(&scene_names, "scene");
            Some(found.map_err(|error| Fault::new(ImportErrorKind::OutOfBounds, error))?)
        }
        (None, None | Some(0)) if root.scenes.is_empty() => None,
        (None, default) => {
            let default = default.unwrap_or(0);
            schema::item(&root.scenes, default, "scenes").at("scene")?;
            Some(default)
        }
    };

    progress.expect(root.animations.len());
    let loader = MeshLoader { document: &document, model_name: &name, pool, progress };
    let mut scene = scene::build(&loader, scene_index)?;
    let (mut clips, mut clip_names) = (Vec::new(), Vec::new());
    for index in 0..root.animations.len() {
        let clip =
            animation::clip(&document, &scene, index).at(format_args!("animations[{index}]"))?;
        clip_names.push(clip.name().into());
        let handle = scene.prefab.add_clip(&format!("{}/clip/{index}", scene.name), clip);
        scene.prefab.assets_mut().set_label(handle, &root.animations[index].name);
        clips.push(handle);
        progress.advance();
    }

    Ok(Model {
        name,
        prefab: scene.prefab,
        nodes: scene.nodes,
        clips,
        clip_names,
        scene: scene_index,
        scene_names,
        variants: scene.variants,
        variant_names: root.extensions.variants.variants.iter().map(|it| it.name.clone()).collect(),
        files: document.paths,
        warnings: document.warnings.finish(),
        extras: document.extras,
    })
}
