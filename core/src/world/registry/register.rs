//! The ways to register types, conversions and functions.

use std::{
    any::{Any, TypeId, type_name},
    sync::Arc,
};

use serde::de::DeserializeOwned;

use super::{
    conversion::Conversion,
    encoding::{Decoded, Values},
    stored::{LiveColumn, Stored, StoredColumn, StoredEvents, StoredResource},
    table::{Registry, RegistryError, Role},
};
use crate::{
    ecs::{
        component::{Component, Event},
        reflection::{Description, Saved, TypeInfo},
    },
    world::World,
};

type Function<A, R> = Arc<dyn Fn(&mut World, A) -> R + Send + Sync>;

/// For the core's own types.
impl Registry {
    pub fn add_component<T: Saved>(
        &mut self,
        description: Description<T>,
    ) -> Result<(), RegistryError> {
        self.add_column(description, |world, key| world.components.keyed_column_mut(key))
    }

    /// For per-entity state that is kept where `column` says.
    pub fn add_column<T: Saved>(
        &mut self,
        description: Description<T>,
        column: LiveColumn<T>,
    ) -> Result<(), RegistryError> {
        self.add(
            description,
            Role::Component,
            StoredColumn::new(TypeId::of::<T>(), column),
            Values::decode_own::<T>,
        )
    }

    pub fn add_resource<T: Saved>(
        &mut self,
        description: Description<T>,
    ) -> Result<(), RegistryError> {
        self.add(description, Role::Resource, StoredResource::<T>(None), Values::decode_own::<T>)
    }

    pub fn add_event<E: Saved + Event>(
        &mut self,
        description: Description<E>,
    ) -> Result<(), RegistryError> {
        self.add(description, Role::Event, StoredEvents::<E>(Vec::new()), Values::decode_own::<E>)
    }
}

impl World {
    /// Makes a component part of snapshots, checksums and save files, and addressable by
    /// [paths](World::property).
    pub fn register_component<T: Component + Saved>(
        &mut self,
        description: Description<T>,
    ) -> Result<(), RegistryError> {
        self.register_keyed(TypeId::of::<T>(), description)
    }

    /// [`World::register_component`] for the column that is filed under `key`.
    pub(crate) fn register_keyed<T: Saved>(
        &mut self,
        key: TypeId,
        description: Description<T>,
    ) -> Result<(), RegistryError> {
        let empty =
            StoredColumn::<T>::new(key, |world, key| world.components.keyed_column_mut(key));
        self.edit_registry(|registry| {
            registry.add_as((key, Role::Component), description, empty, Values::decode::<T>)
        })
    }

    /// Does for a resource what [`World::register_component`] does for a component.
    pub fn register_resource<T: Saved>(
        &mut self,
        description: Description<T>,
    ) -> Result<(), RegistryError> {
        self.register_as(description, Role::Resource, StoredResource::<T>(None))
    }

    /// Makes the events that a step's systems have yet to read part of snapshots.
    pub fn register_event<E: Event + Saved>(
        &mut self,
        description: Description<E>,
    ) -> Result<(), RegistryError> {
        self.register_as(description, Role::Event, StoredEvents::<E>(Vec::new()))
    }

    fn register_as<T: Saved>(
        &mut self,
        description: Description<T>,
        role: Role,
        empty: impl Stored,
    ) -> Result<(), RegistryError> {
        self.edit_registry(|registry| registry.add(description, role, empty, Values::decode::<T>))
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

    /// Has a load read the values that were saved under the name and
    /// [version](Description::version) of `old` as an `Old`, and convert them to a registered type.
    ///
    /// ```
    /// use tierra_core::{World, describe};
    ///
    /// #[derive(Clone, serde::Serialize, serde::Deserialize)]
    /// struct Coins(u32);
    /// #[derive(Clone, serde::Serialize, serde::Deserialize)]
    /// struct Purse {
    ///     gold: u32,
    ///     silver: u32,
    /// }
    ///
    /// let mut first = World::new();
    /// first.register_resource(describe!(Coins).named("Purse"))?;
    /// first.insert_resource(Coins(250));
    ///
    /// let mut update = World::new();
    /// update.register_resource(describe!(Purse).version(1))?;
    /// let split = |Coins(all)| Purse { gold: all / 100, silver: all % 100 };
    /// update.register_conversion(describe!(Coins).named("Purse"), split)?;
    /// update.load_from_bytes(&first.save_to_bytes()?)?;
    /// assert_eq!(update.resource::<Purse>().unwrap().silver, 50);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// An `Old` of [`IgnoredAny`](serde::de::IgnoredAny) takes any component or resource.
    pub fn register_conversion<Old: DeserializeOwned + Any, New: Saved>(
        &mut self,
        old: Description<Old>,
        convert: impl Fn(Old) -> New + Send + Sync + 'static,
    ) -> Result<(), RegistryError> {
        let TypeInfo { name, version, .. } = old.info;
        let decode = move |values: &Values<'_>| {
            let (values, steps) = values.read_only::<Old>()?;
            let values: Vec<New> = values.into_iter().map(&convert).collect();
            Ok(Decoded { values: Box::new(values), steps })
        };
        self.edit_registry(|registry| {
            if registry
                .reflection
                .types
                .values()
                .any(|info| (info.name, info.version) == (name, version))
            {
                return Err(RegistryError::SameVersion(name, version));
            }
            let (from, to, decode) = (old.info, TypeId::of::<New>(), Arc::new(decode));
            registry
                .conversions
                .retain(|known| (known.from.name, known.from.version) != (name, version));
            registry.conversions.push(Conversion { from, to, decode });
            Ok(())
        })
    }

    /// Says that a load is to drop the values of a type that the game no longer has, such as
    /// `"Hunger"`.
    pub fn register_removed(&mut self, name: &'static str) {
        self.edit_registry(|registry| registry.removed.push(name));
    }

    pub(crate) fn registry(&self) -> &Arc<Registry> {
        &self.registry
    }

    /// Snapshots share the registry that they were taken with, so an edit may have to copy it.
    fn edit_registry<R>(&mut self, edit: impl FnOnce(&mut Registry) -> R) -> R {
        edit(Arc::make_mut(&mut self.registry))
    }
}
