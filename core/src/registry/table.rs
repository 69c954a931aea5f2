use std::{
    any::{Any, TypeId, type_name},
    collections::BTreeMap,
    sync::{Arc, LazyLock},
};

use super::{
    Description, Saved,
    conversion::Conversion,
    describe::Shape,
    stored::{Stored, StoredColumn, StoredEvents, StoredResource},
};
use crate::{
    component::{Column, Component, short_name},
    math::map::PrehashedMap,
    world::{Event, World},
};

/// Why something could not be registered or called.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum RegistryError {
    /// Another type has this name.
    #[error("another type is registered as `{0}`; give this one its own name with `named`")]
    NameTaken(&'static str),
    /// The type was registered before under another name.
    #[error("`{0}` is registered already, as `{1}`")]
    Renamed(&'static str, &'static str),
    /// A conversion is from the very name and version that a type is saved under.
    #[error("`{0}` has a conversion from its own version, {1}; give it a higher `version`")]
    SameVersion(&'static str, u32),
    /// No function has this name.
    #[error("no function is registered as `{0}`")]
    MissingFunction(String),
    /// The function with this name has another signature than the one asked for.
    #[error("the function `{name}` is a `{signature}`")]
    WrongSignature {
        /// Its name.
        name: String,
        /// What it takes and returns.
        signature: &'static str,
    },
}

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize, serde::Deserialize,
)]
pub(crate) enum Role {
    Component,
    Resource,
    Event,
}

/// A type whose values are simulation state.
#[derive(Clone)]
pub(crate) struct Entry {
    pub key: TypeId,
    pub role: Role,
    pub name: &'static str,
    /// Holds nothing; it knows the type.
    pub empty: Arc<dyn Stored>,
}

type Function<A, R> = Arc<dyn Fn(&mut World, A) -> R + Send + Sync>;

#[derive(Clone, Default)]
pub(crate) struct Registry {
    pub shapes: PrehashedMap<TypeId, Shape>,
    /// It only grows, so positions last.
    pub entries: Vec<Entry>,
    pub unsaved: Vec<TypeId>,
    pub conversions: Vec<Conversion>,
    /// The types that files may hold and the game no longer has.
    pub removed: Vec<&'static str>,
    functions: BTreeMap<String, (Arc<dyn Any + Send + Sync>, &'static str)>,
}

/// What every world starts with.
static BUILTIN: LazyLock<Arc<Registry>> = LazyLock::new(|| {
    let mut registry = Registry::default();
    super::builtin::register(&mut registry).expect("the built-in names differ");
    Arc::new(registry)
});

struct Attached(Arc<Registry>);

impl Default for Attached {
    fn default() -> Self {
        Attached(BUILTIN.clone())
    }
}

impl Registry {
    pub fn add_type<T: Any>(&mut self, description: Description<T>) -> Result<(), RegistryError> {
        let (key, name) = (TypeId::of::<T>(), description.shape.name);
        if self.shapes.iter().any(|(&other, shape)| other != key && shape.name == name) {
            return Err(RegistryError::NameTaken(name));
        } else if let Some(old) = self.shapes.get(&key).filter(|old| old.name != name) {
            return Err(RegistryError::Renamed(short_name(type_name::<T>()), old.name));
        }
        let version = description.shape.version;
        if self.conversion(name, version).is_some() {
            return Err(RegistryError::SameVersion(name, version));
        }
        self.shapes.insert(key, description.shape);
        Ok(())
    }

    pub fn add_component<T: Saved>(
        &mut self,
        description: Description<T>,
    ) -> Result<(), RegistryError> {
        self.add_column(description, |world| world.components.column_mut())
    }

    /// For per-entity state that is kept where `column` says.
    pub fn add_column<T: Saved>(
        &mut self,
        description: Description<T>,
        column: fn(&mut World) -> &mut Column<T>,
    ) -> Result<(), RegistryError> {
        self.add(description, Role::Component, StoredColumn::new(column))
    }

    pub fn add_resource<T: Saved>(
        &mut self,
        description: Description<T>,
    ) -> Result<(), RegistryError> {
        self.add(description, Role::Resource, StoredResource::<T>(None))
    }

    pub fn add_event<E: Saved + Event>(
        &mut self,
        description: Description<E>,
    ) -> Result<(), RegistryError> {
        self.add(description, Role::Event, StoredEvents::<E>(Vec::new()))
    }

    fn add<T: Any>(
        &mut self,
        description: Description<T>,
        role: Role,
        empty: impl Stored,
    ) -> Result<(), RegistryError> {
        let (key, name) = (TypeId::of::<T>(), description.shape.name);
        self.add_type(description)?;
        if self.position(key, role).is_none() {
            self.entries.push(Entry { key, role, name, empty: Arc::new(empty) });
        }
        Ok(())
    }

    pub fn position(&self, key: TypeId, role: Role) -> Option<usize> {
        self.entries.iter().position(|entry| entry.key == key && entry.role == role)
    }

    pub fn field_names(&self, key: TypeId) -> impl Iterator<Item = &'static str> {
        self.shapes
            .get(&key)
            .into_iter()
            .flat_map(|shape| shape.fields.iter().map(|field| field.name))
    }

    /// The path, such as `Health.current`, of the innermost field that is first to differ between
    /// two values that do.
    pub fn differing_field(&self, mut first: &dyn Any, mut second: &dyn Any) -> String {
        let shape = |value: &dyn Any| self.shapes.get(&value.type_id());
        let mut path = shape(first).map_or("", |shape| shape.name).to_owned();
        while let Some(field) = shape(first)
            .and_then(|shape| shape.fields.iter().find(|f| f.access.differs(first, second)))
        {
            path = format!("{path}.{}", field.name);
            (first, second) = (field.access.get(first), field.access.get(second));
        }
        path
    }
}

impl World {
    /// Makes a component part of snapshots, checksums and save files, and addressable by
    /// [paths](World::property).
    pub fn register_component<T: Component + Saved>(
        &mut self,
        description: Description<T>,
    ) -> Result<(), RegistryError> {
        self.edit_registry(|registry| registry.add_component(description))
    }

    /// Does for a resource what [`World::register_component`] does for a component.
    pub fn register_resource<T: Saved>(
        &mut self,
        description: Description<T>,
    ) -> Result<(), RegistryError> {
        self.edit_registry(|registry| registry.add_resource(description))
    }

    /// Makes the events that a step's systems have yet to read part of snapshots.
    pub fn register_event<E: Event + Saved>(
        &mut self,
        description: Description<E>,
    ) -> Result<(), RegistryError> {
        self.edit_registry(|registry| registry.add_event(description))
    }

    /// Lets paths and diffs go on into fields of this type.
    pub fn register_type<T: Any>(
        &mut self,
        description: Description<T>,
    ) -> Result<(), RegistryError> {
        self.edit_registry(|registry| registry.add_type(description))
    }

    /// Says that a component, resource or event is left out of snapshots on purpose. A restore
    /// leaves such components on the entities that stay, and cannot bring any back.
    pub fn register_unsaved<T: Any>(&mut self) {
        self.edit_registry(|registry| registry.unsaved.push(TypeId::of::<T>()));
    }

    /// Gives a function a name that data can refer to it by, replacing any other of that name.
    ///
    /// ```
    /// let mut world = tierra_core::World::new();
    /// world.register_function("has at least", |world, count: usize| world.len() >= count);
    /// assert_eq!(world.call("has at least", 1usize), Ok(false));
    /// ```
    pub fn register_function<A: 'static, R: 'static>(
        &mut self,
        name: &str,
        function: impl Fn(&mut World, A) -> R + Send + Sync + 'static,
    ) {
        let function: Function<A, R> = Arc::new(function);
        let entry = (Arc::new(function) as _, type_name::<fn(A) -> R>());
        self.edit_registry(|registry| registry.functions.insert(name.into(), entry));
    }

    /// Calls a [registered](World::register_function) function.
    pub fn call<A: 'static, R: 'static>(
        &mut self,
        name: &str,
        argument: A,
    ) -> Result<R, RegistryError> {
        Ok(self.function::<A, R>(name)?(self, argument))
    }

    /// Whether [`World::call`] would find the function.
    pub fn check_function<A: 'static, R: 'static>(&self, name: &str) -> Result<(), RegistryError> {
        self.function::<A, R>(name).map(drop)
    }

    fn function<A: 'static, R: 'static>(
        &self,
        name: &str,
    ) -> Result<Function<A, R>, RegistryError> {
        let found = self.registry().functions.get(name);
        let (function, signature) =
            found.ok_or_else(|| RegistryError::MissingFunction(name.into()))?;
        let wrong = || RegistryError::WrongSignature { name: name.into(), signature };
        function.downcast_ref().cloned().ok_or_else(wrong)
    }

    pub(crate) fn registry(&self) -> &Arc<Registry> {
        self.attachment::<Attached>().map_or_else(|| &*BUILTIN, |attached| &attached.0)
    }

    pub(super) fn edit_registry<R>(&mut self, edit: impl FnOnce(&mut Registry) -> R) -> R {
        let edit = |_: &mut World, attached: &mut Attached| edit(Arc::make_mut(&mut attached.0));
        self.with_attachment(edit).expect("edits do not nest")
    }
}
