//! Loads the meshes that a scene uses, with their materials and images.

use std::collections::{BTreeMap, BTreeSet};

use tierra_core::jobs::Pool;
use tierra_core::{Assets, Handle, Material, Mesh, Primitive};

use super::document::Document;
use super::geometry::PrimitiveReader;
use super::material::{self, Images};
use super::schema::{self, item};
use crate::error::{At, Fault, Result};
use crate::picture;
use crate::progress::Progress;

/// By their index in the file. `None` stands for glTF's default material.
pub type Materials = BTreeMap<Option<usize>, Handle<Material>>;

pub struct MeshLoader<'a> {
    pub document: &'a Document<'a>,
    /// What the assets' names start with.
    pub model_name: &'a str,
    pub pool: &'a Pool,
    pub progress: &'a Progress,
}

/// What a [`MeshLoader`] added to the asset table, by index in the file.
pub struct Loaded {
    pub meshes: BTreeMap<usize, Handle<Mesh>>,
    pub materials: Materials,
}

impl MeshLoader<'_> {
    /// `used` holds valid mesh indices.
    pub fn load(&self, used: &BTreeSet<usize>, assets: &mut Assets) -> Result<Loaded> {
        let root = &self.document.root;
        let (mut materials, mut images) = (BTreeMap::new(), BTreeSet::new());
        let mut position_uses = BTreeMap::new();
        let default_material = schema::Material::default();
        for &mesh in used {
            for primitive in &root.meshes[mesh].primitives {
                let material = match primitive.material {
                    Some(index) => item(&root.materials, index, "materials"),
                    None => Ok(&default_material),
                };
                materials.insert(primitive.material, material.at(format_args!("meshes[{mesh}]"))?);
                *position_uses.entry(primitive.attributes.get("POSITION")).or_insert(0) += 1;
            }
        }
        for (&index, material) in &materials {
            images.extend(material::images(self.document, material).at(material_place(index))?);
        }
        self.progress.expect(images.len() + used.len());

        let images = self.load_images(&images, assets)?;
        let mut loaded = Loaded { meshes: BTreeMap::new(), materials: Materials::new() };
        for (&index, source) in &materials {
            let material =
                material::convert(self.document, source, &images).at(material_place(index))?;
            let suffix = index.map_or("default".into(), |index| index.to_string());
            let name = format!("{}/material/{suffix}", self.model_name);
            let handle = assets.insert(&name, material);
            assets.set_label(handle, &source.name);
            loaded.materials.insert(index, handle);
        }
        for &mesh in used {
            let mut primitives = Vec::new();
            for (index, primitive) in root.meshes[mesh].primitives.iter().enumerate() {
                let place = &format!("meshes[{mesh}].primitives[{index}]");
                let reader = PrimitiveReader {
                    document: self.document,
                    primitive,
                    place,
                    uv_sets: material::uv_sets(materials[&primitive.material]),
                    shares_vertices: position_uses[&primitive.attributes.get("POSITION")] > 1,
                };
                if let Some(geometry) = reader.read().at(place)? {
                    let material = Some(loaded.materials[&primitive.material]);
                    primitives.push(
                        Primitive::new(geometry, material).map_err(Fault::malformed).at(place)?,
                    );
                }
            }
            let name = format!("{}/mesh/{mesh}", self.model_name);
            let handle = assets.insert(&name, Mesh::new(primitives));
            assets.set_label(handle, &root.meshes[mesh].name);
            loaded.meshes.insert(mesh, handle);
            self.progress.advance();
        }
        Ok(loaded)
    }

    fn load_images(&self, used: &BTreeSet<usize>, assets: &mut Assets) -> Result<Images> {
        let document = self.document;
        let mut jobs = Vec::new();
        for &index in used {
            item(&document.root.images, index, "images")?;
            jobs.push((index, document.image(index).at(document.image_place(index))?, Ok(None)));
        }
        self.pool.for_each(&mut jobs, |(_, bytes, decoded)| {
            *decoded = picture::decode(bytes, document.budget);
            self.progress.advance();
        });
        let mut images = Images::new();
        for (index, _, decoded) in jobs {
            if let Some(image) = decoded.at(document.image_place(index))? {
                let handle = assets.insert(&format!("{}/image/{index}", self.model_name), image);
                assets.set_label(handle, &document.root.images[index].name);
                images.insert(index, handle);
            }
        }
        Ok(images)
    }
}

fn material_place(index: Option<usize>) -> String {
    index.map_or("the default material".into(), |index| format!("materials[{index}]"))
}
