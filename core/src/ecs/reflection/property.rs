use std::{
    any::{Any, TypeId, type_name},
    fmt,
    sync::Arc,
};

use super::{describe::Field, value::ValueType};
use crate::{
    base::{id::Entity, math::Transform},
    ecs::component::{Components, Resources, short_name},
    tree::hierarchy::{EntityError, Hierarchy},
};

/// A path such as `Transform.scale.x`, resolved once: see [`World::property`](crate::World::property).
#[derive(Clone)]
pub struct Property {
    pub(super) path: Arc<str>,
    pub(super) root: Root,
    pub(super) fields: Arc<[Field]>,
    /// The id and the name of its value's type.
    pub(super) value: (TypeId, &'static str),
    pub(super) plain: Option<&'static ValueType>,
}

/// What a path starts with.
#[derive(Clone, Copy)]
pub(crate) enum Root {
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
        self.value.0 == TypeId::of::<V>()
    }

    /// The name of its value's type.
    pub fn type_name(&self) -> &'static str {
        self.value.1
    }

    /// How to read and write its value without naming the type, if that is a plain one: a number,
    /// `bool`, text, vector, colour, rotation or matrix.
    #[inline]
    pub fn value_type(&self) -> Option<&'static ValueType> {
        self.plain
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

    pub(crate) fn root(&self) -> Root {
        self.root
    }

    /// Shows `look` the value that `entity` has. `transform` gives the entity's, as animated.
    pub(crate) fn inspect<R>(
        &self,
        entity: Entity,
        (hierarchy, components, resources): (&Hierarchy, &Components, &Resources),
        transform: impl FnOnce() -> Result<Transform, EntityError>,
        look: impl FnOnce(&dyn Any) -> R,
    ) -> Result<R, PropertyError> {
        let root: Option<&dyn Any> = match self.root {
            Root::Transform => return Ok(look(self.follow(&transform()?))),
            Root::Component(key) => {
                let index = hierarchy.index(entity)?;
                components.get(key).and_then(|column| column.get_any(index))
            }
            Root::Resource(key) => resources.get(key).and_then(|r| Some(r.value.as_deref()? as _)),
        };
        Ok(look(self.follow(root.ok_or_else(|| self.missing(entity))?)))
    }

    /// Has `edit` change the value that `entity` has. Of a transform, that is the authored one. A
    /// resource that is changed `in_step` becomes simulation state.
    pub(crate) fn modify<R>(
        &self,
        entity: Entity,
        (hierarchy, components, resources): (&mut Hierarchy, &mut Components, &mut Resources),
        in_step: bool,
        edit: impl FnOnce(&mut dyn Any) -> R,
    ) -> Result<R, PropertyError> {
        let root: Option<&mut dyn Any> = match self.root {
            Root::Transform => return Ok(self.modify_transform(entity, hierarchy, edit)?),
            Root::Component(key) => {
                let index = hierarchy.index(entity)?;
                components.get_mut(key).and_then(|column| column.get_any_mut(index))
            }
            Root::Resource(key) => resources.get_mut(key).and_then(|resource| {
                resource.written_in_step |= in_step;
                Some(resource.value.as_deref_mut()? as _)
            }),
        };
        Ok(edit(self.follow_mut(root.ok_or_else(|| self.missing(entity))?)))
    }

    /// [`Property::modify`] for a part of a transform, from any thread.
    pub(crate) fn modify_transform<R>(
        &self,
        entity: Entity,
        hierarchy: &Hierarchy,
        edit: impl FnOnce(&mut dyn Any) -> R,
    ) -> Result<R, EntityError> {
        let mut authored = Transform::from_trs(hierarchy.authored(hierarchy.index(entity)?));
        let result = edit(self.follow_mut(&mut authored));
        hierarchy.set_transform(entity, authored).map(|()| result)
    }

    fn missing(&self, entity: Entity) -> PropertyError {
        PropertyError::Missing { path: self.path().into(), entity }
    }

    fn follow<'a>(&self, root: &'a dyn Any) -> &'a dyn Any {
        self.fields.iter().fold(root, |value, field| field.access.get(value))
    }

    pub(crate) fn follow_mut<'a>(&self, root: &'a mut dyn Any) -> &'a mut dyn Any {
        self.fields.iter().fold(root, |value, field| field.access.get_mut(value))
    }
}

impl fmt::Debug for Property {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.path, self.type_name())
    }
}
