use std::{collections::HashMap, sync::Arc};

use super::material_field::MaterialField;
use crate::{
    animation::clip::Attribute,
    ecs::reflection::{Property, PropertyError, Reflection},
};

/// The paths and material fields that tracks name, each looked up when it is first used.
#[derive(Default)]
pub(super) struct Resolved {
    paths: HashMap<Arc<str>, Property>,
    fields: HashMap<Arc<str>, MaterialField>,
}

impl Resolved {
    pub fn property(
        &mut self,
        reflection: &Reflection,
        path: &Arc<str>,
    ) -> Result<&Property, PropertyError> {
        cached(&mut self.paths, path, || reflection.property(path))
    }

    /// A path that has been looked up before.
    pub fn known(&self, path: &str) -> Option<&Property> {
        self.paths.get(path)
    }

    pub fn material_field(&mut self, name: &Arc<str>) -> Result<MaterialField, PropertyError> {
        cached(&mut self.fields, name, || MaterialField::named(name)).copied()
    }

    /// The path of an attribute that has been read, if it is part of a resource.
    pub fn resource_path<'a>(&self, attribute: &'a Attribute) -> Option<&'a str> {
        let Attribute::Path(path) = attribute else { return None };
        self.paths.get(path)?.is_of_resource().then_some(path)
    }
}

fn cached<'a, T>(
    known: &'a mut HashMap<Arc<str>, T>,
    name: &Arc<str>,
    resolve: impl FnOnce() -> Result<T, PropertyError>,
) -> Result<&'a T, PropertyError> {
    if !known.contains_key(name) {
        known.insert(name.clone(), resolve()?);
    }
    Ok(&known[name])
}
