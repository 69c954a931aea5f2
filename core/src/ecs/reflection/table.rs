//! The descriptions of a world's types, and the paths that they make possible.

use std::any::{Any, TypeId};

use super::{
    describe::TypeInfo,
    property::{Property, PropertyError, Root},
    value::ValueType,
};
use crate::base::math::{Transform, map::PrehashedMap};

#[derive(Clone, Default)]
pub(crate) struct Reflection {
    pub types: PrehashedMap<TypeId, TypeInfo>,
    /// The components and resources that a path can start with, in the order registered.
    roots: Vec<(&'static str, TypeId, Root)>,
}

impl Reflection {
    /// Lets paths start with a type, unless its name marks it as private to the engine.
    pub fn add_root(&mut self, name: &'static str, key: TypeId, root: Root) {
        if !name.starts_with("tierra::") {
            self.roots.push((name, key, root));
        }
    }

    /// All that a path can start with.
    pub fn roots(&self) -> impl Iterator<Item = (&'static str, TypeId, Root)> {
        let transform = ("Transform", TypeId::of::<Transform>(), Root::Transform);
        [transform].into_iter().chain(self.roots.iter().copied())
    }

    pub fn property(&self, path: &str) -> Result<Property, PropertyError> {
        let unknown = |part: &str, known| PropertyError::Unknown {
            path: path.into(),
            part: part.into(),
            known,
        };
        let mut parts = path.split('.');
        let first = parts.next().unwrap_or_default();
        let found = self.roots().find(|&(name, ..)| name == first);
        let (name, key, root) =
            found.ok_or_else(|| unknown(first, self.roots().map(|root| root.0).collect()))?;

        let (mut value, mut fields) = ((key, name), Vec::new());
        for part in parts {
            if value.0 == TypeId::of::<glam::Quat>() {
                return Err(PropertyError::PartOfRotation(path.into()));
            }
            let mut known = self.types.get(&value.0).into_iter().flat_map(|info| &info.fields);
            let field = known.find(|field| field.name == part);
            let field = field.ok_or_else(|| unknown(part, self.field_names(value.0).collect()))?;
            value = (field.value_type, field.type_name);
            fields.push(field.clone());
        }
        let plain = ValueType::of(value.0);
        Ok(Property { path: path.into(), root, fields: fields.into(), value, plain })
    }

    pub fn fields_of(&self, property: &Property) -> Vec<Property> {
        let names = self.field_names(property.value.0);
        names.filter_map(|name| self.property(&format!("{}.{name}", property.path)).ok()).collect()
    }

    pub fn field_names(&self, key: TypeId) -> impl Iterator<Item = &'static str> {
        self.types.get(&key).into_iter().flat_map(|info| info.fields.iter().map(|field| field.name))
    }

    /// The path, such as `Health.current`, of the innermost field that is first to differ between
    /// two values that do.
    pub fn differing_field(&self, mut first: &dyn Any, mut second: &dyn Any) -> String {
        let info_of = |value: &dyn Any| self.types.get(&value.type_id());
        let mut path = info_of(first).map_or("", |info| info.name).to_owned();
        while let Some(field) = info_of(first)
            .and_then(|info| info.fields.iter().find(|f| f.access.differs(first, second)))
        {
            path = format!("{path}.{}", field.name);
            (first, second) = (field.access.get(first), field.access.get(second));
        }
        path
    }
}
