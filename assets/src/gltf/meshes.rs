//! Loads the meshes that a scene uses, with their materials and images.

use std::collections::{BTreeMap, BTreeSet};

use tierra_core::jobs::Pool;
use tierra_core::{Assets, Handle, Material, Mesh, Primitive};

use super::document::Document;
use super::geometry::PrimitiveReader;
use super::material::{self, Images};
use super::schema::{self, item};
use crate::error::{At, Fault, Result};
use crate::progress::Progress;
use crate::{Variant, picture, tangents};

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
    pub variants: Vec<Variant>,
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
                for index in primitive.materials() {
                    let material = index.map_or(Ok(&default_material), |index| {
                        item(&root.materials, index, "materials")
                    });
                    materials.insert(index, material.at(format_args!("meshes[{mesh}]"))?);
                }
                *position_uses.entry(primitive.attributes.get("POSITION")).or_insert(0) += 1;
            }
        }
        for (&index, material) in &materials {
            images.extend(material::images(self.document, material).at(material_place(index))?);
        }
        self.progress.expect(images.len() + used.len());

        let images = self.load_images(&images, assets)?;
        let variants = vec![Variant::default(); root.extensions.variants.variants.len()];
        let mut loaded = Loaded { meshes: BTreeMap::new(), materials: Materials::new(), variants };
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
            let (mut primitives, mut sources) = (Vec::new(), Vec::new());
            for (index, primitive) in root.meshes[mesh].primitives.iter().enumerate() {
                let place = &format!("meshes[{mesh}].primitives[{index}]");
                let reader = PrimitiveReader {
                    document: self.document,
                    primitive,
                    place,
                    uv_sets: material::uv_sets(materials[&primitive.material]),
                    shares_vertices: position_uses[&primitive.attributes.get("POSITION")] > 1,
                };
                if primitive
                    .materials()
                    .any(|it| material::uv_sets(materials[&it]) != reader.uv_sets)
                {
                    self.document.warnings.add(format_args!(
                        "{place}: its variants get the UV sets of its own material"
                    ));
                }
                let Some(mut geometry) = reader.read().at(place)? else { continue };
                let worn = primitive.materials().filter_map(|it| assets.get(loaded.materials[&it]));
                let mut normal_maps =
                    worn.filter_map(|it| it.normal_texture.or(it.finish.clearcoat_normal_texture));
                if let Some(normal_map) = normal_maps.next() {
                    tangents::add_missing(&mut geometry, &normal_map, self.document.budget)
                        .at(place)?;
                }
                let material = Some(loaded.materials[&primitive.material]);
                primitives
                    .push(Primitive::new(geometry, material).map_err(Fault::malformed).at(place)?);
                sources.push(primitive);
            }
            let name = format!("{}/mesh/{mesh}", self.model_name);
            let handle = assets.insert(&name, Mesh::new(primitives));
            assets.set_label(handle, &root.meshes[mesh].name);
            loaded.meshes.insert(mesh, handle);
            self.add_variants((mesh, &sources), &mut loaded, assets)
                .at(format_args!("meshes[{mesh}]"))?;
            self.progress.advance();
        }
        Ok(loaded)
    }

    /// Adds a form of the mesh for each variant that changes it. `sources` are the file's for its primitives.
    fn add_variants(
        &self,
        (mesh, sources): (usize, &[&schema::Primitive]),
        loaded: &mut Loaded,
        assets: &mut Assets,
    ) -> Result<()> {
        let (root, plain) = (&self.document.root, loaded.meshes[&mesh]);
        let mut changes = BTreeMap::<usize, Vec<_>>::new();
        for (position, source) in sources.iter().enumerate() {
            for mapping in &source.extensions.variants.mappings {
                for &variant in &mapping.variants {
                    changes
                        .entry(variant)
                        .or_default()
                        .push((position, loaded.materials[&Some(mapping.material)]));
                }
            }
        }
        let mut forms = BTreeMap::new();
        for (variant, changes) in changes {
            let label = &item(&root.extensions.variants.variants, variant, "variants")?.name;
            self.document
                .budget
                .spend(loaded.variants.len() + sources.len(), size_of::<[Handle<Mesh>; 4]>())?;
            let mut primitives =
                assets.get(plain).expect("it was just added").primitives().to_vec();
            for (position, material) in changes {
                primitives[position] = primitives[position].with_material(Some(material));
            }
            let form = assets.insert(
                &format!("{}/mesh/{mesh}-{variant}", self.model_name),
                Mesh::new(primitives),
            );
            assets.set_label(form, &format!("{} ({label})", root.meshes[mesh].name));
            forms.insert(variant, form);
        }
        for (number, variant) in
            loaded.variants.iter_mut().enumerate().take_while(|_| !forms.is_empty())
        {
            let own = *forms.get(&number).unwrap_or(&plain);
            variant.meshes.extend(forms.values().chain([&plain]).map(|&form| (form, own)));
        }
        Ok(())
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
