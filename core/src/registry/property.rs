use std::{
    any::{Any, TypeId, type_name},
    fmt,
    sync::Arc,
};

use super::{Role, describe::Field};
use crate::{
    component::short_name, hierarchy::EntityError, id::Entity, math::Transform, world::World,
};

/// A path such as `Transform.scale.x`, resolved once: see [`World::property`].
#[derive(Clone)]
pub struct Property {
    path: Arc<str>,
    root: Root,
    fields: Arc<[Field]>,
    value_type: (TypeId, &'static str),
}

#[derive(Clone, Copy)]
enum Root {
    Transform,
    Component(TypeId),
    Resource(TypeId),
}

/// Why a property could not be found, read or written. Nothing has changed.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum PropertyError {
    /// The entity is gone, or the value would make its transform infinite or NaN.
    #[error(transparent)]
    Entity(#[from] EntityError),
    /// A part of the path names nothing that is registered.
    #[error("in `{path}`, `{part}` is none of {known:?}")]
    Unknown {
        /// The whole path.
        path: String,
        /// The part that was not found.
        part: String,
        /// What could stand there.
        known: Vec<&'static str>,
    },
    /// The path leads into a quaternion, whose parts are not angles.
    #[error("`{0}` is part of a quaternion and not an angle; address the whole rotation")]
    PartOfRotation(String),
    /// The entity lacks the component, or the world the resource.
    #[error("there is no `{path}` for {entity}")]
    Missing {
        /// The property's path.
        path: String,
        /// The entity that was asked.
        entity: Entity,
    },
    /// The property has another type than the value.
    #[error("`{path}` is a `{actual}`, not a `{asked}`")]
    WrongType {
        /// The property's path.
        path: String,
        /// Its type.
        actual: &'static str,
        /// The type that was used.
        asked: &'static str,
    },
}

impl Property {
    /// The path that it was resolved from.
    pub fn path(&self) -> &str {
        &self.path
    }

    /// Whether its value is a `V`.
    pub fn is<V: Any>(&self) -> bool {
        self.value_type.0 == TypeId::of::<V>()
    }

    /// The name of its value's type.
    pub fn type_name(&self) -> &'static str {
        self.value_type.1
    }

    /// Whether it is part of a resource, and so of no entity.
    pub fn is_of_resource(&self) -> bool {
        matches!(self.root, Root::Resource(_))
    }

    /// [`Property::is`] as a `Result`.
    pub fn check_type<V: Any>(&self) -> Result<(), PropertyError> {
        let (actual, asked) = (self.type_name(), short_name(type_name::<V>()));
        let wrong = || PropertyError::WrongType { path: self.path().into(), actual, asked };
        self.is::<V>().then_some(()).ok_or_else(wrong)
    }

    fn missing(&self, entity: Entity) -> PropertyError {
        PropertyError::Missing { path: self.path().into(), entity }
    }

    fn follow<'a>(&self, root: &'a dyn Any) -> &'a dyn Any {
        self.fields.iter().fold(root, |value, field| field.access.get(value))
    }

    fn follow_mut<'a>(&self, root: &'a mut dyn Any) -> &'a mut dyn Any {
        self.fields.iter().fold(root, |value, field| field.access.get_mut(value))
    }
}

impl fmt::Debug for Property {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.path, self.type_name())
    }
}

impl World {
    /// Resolves a path: `Transform` or the name of a registered component or resource, and then
    /// any number of fields, each after a dot.
    ///
    /// ```
    /// use tierra_core::{Transform, World};
    ///
    /// let mut world = World::new();
    /// let entity = world.spawn(Transform::IDENTITY)?;
    /// let width = world.property("Transform.scale.x")?;
    /// world.write(entity, &width, 2.0f32)?;
    /// assert_eq!(world.read::<f32>(entity, &width)?, 2.0);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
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
            found.ok_or_else(|| unknown(first, self.roots().map(|r| r.0).collect()))?;

        let (registry, mut value_type, mut fields) = (self.registry(), (key, name), Vec::new());
        for part in parts {
            if value_type.0 == TypeId::of::<glam::Quat>() {
                return Err(PropertyError::PartOfRotation(path.into()));
            }
            let mut known =
                registry.shapes.get(&value_type.0).into_iter().flat_map(|shape| &shape.fields);
            let field = known.find(|field| field.name == part);
            let field =
                field.ok_or_else(|| unknown(part, registry.field_names(value_type.0).collect()))?;
            value_type = (field.value_type, field.type_name);
            fields.push(field.clone());
        }
        Ok(Property { path: path.into(), root, fields: fields.into(), value_type })
    }

    /// The paths of the transform and of each registered component that an entity has.
    pub fn component_names(&self, entity: Entity) -> impl Iterator<Item = &'static str> {
        let index = self.index(entity);
        self.roots().filter_map(move |(name, _, root)| match root {
            Root::Transform => index.map(|_| name),
            Root::Component(key) => self.components.get(key)?.get_any(index?).map(|_| name),
            Root::Resource(_) => None,
        })
    }

    /// The registered fields of a property's value.
    pub fn fields_of(&self, property: &Property) -> Vec<Property> {
        let names = self.registry().field_names(property.value_type.0);
        names.filter_map(|name| self.property(&format!("{}.{name}", property.path)).ok()).collect()
    }

    /// A copy of a property's value. For a resource's, `entity` is not looked at.
    pub fn read<V: Any + Clone>(
        &self,
        entity: Entity,
        property: &Property,
    ) -> Result<V, PropertyError> {
        property.check_type::<V>()?;
        self.inspect(entity, property, |value| value.downcast_ref::<V>().expect("checked").clone())
    }

    /// Assigns to a property, which counts as a change of its component.
    pub fn write<V: Any>(
        &mut self,
        entity: Entity,
        property: &Property,
        value: V,
    ) -> Result<(), PropertyError> {
        property.check_type::<V>()?;
        self.modify(entity, property, |old| *old.downcast_mut().expect("checked") = value)
    }

    /// [`World::read`] for a value whose type is known only at run time.
    pub fn inspect<R>(
        &self,
        entity: Entity,
        property: &Property,
        look: impl FnOnce(&dyn Any) -> R,
    ) -> Result<R, PropertyError> {
        let root: Option<&dyn Any> = match property.root {
            Root::Transform => return Ok(look(property.follow(&self.transform(entity)?))),
            Root::Component(key) => {
                let index = self.scene.hierarchy.index(entity)?;
                self.components.get(key).and_then(|column| column.get_any(index))
            }
            Root::Resource(key) => {
                self.resources.get(key).and_then(|r| Some(r.value.as_deref()? as _))
            }
        };
        Ok(look(property.follow(root.ok_or_else(|| property.missing(entity))?)))
    }

    /// [`World::write`] for a value whose type is known only at run time.
    pub fn modify<R>(
        &mut self,
        entity: Entity,
        property: &Property,
        edit: impl FnOnce(&mut dyn Any) -> R,
    ) -> Result<R, PropertyError> {
        let root: Option<&mut dyn Any> = match property.root {
            Root::Transform => {
                let hierarchy = &self.scene.hierarchy;
                let mut authored =
                    Transform::from_trs(hierarchy.local(hierarchy.index(entity)?).read(0));
                let result = edit(property.follow_mut(&mut authored));
                return Ok(self.set_transform(entity, authored).map(|()| result)?);
            }
            Root::Component(key) => {
                let index = self.scene.hierarchy.index(entity)?;
                self.components.get_mut(key).and_then(|column| column.get_any_mut(index))
            }
            Root::Resource(key) => {
                self.resource_to_write(key).and_then(|r| Some(r.value.as_deref_mut()? as _))
            }
        };
        Ok(edit(property.follow_mut(root.ok_or_else(|| property.missing(entity))?)))
    }

    /// What a path can start with.
    fn roots(&self) -> impl Iterator<Item = (&'static str, TypeId, Root)> {
        let public =
            self.registry().entries.iter().filter(|entry| !entry.name.starts_with("tierra::"));
        let registered = public.filter_map(|entry| match entry.role {
            Role::Component => Some((entry.name, entry.key, Root::Component(entry.key))),
            Role::Resource => Some((entry.name, entry.key, Root::Resource(entry.key))),
            Role::Event => None,
        });
        [("Transform", TypeId::of::<Transform>(), Root::Transform)].into_iter().chain(registered)
    }
}
