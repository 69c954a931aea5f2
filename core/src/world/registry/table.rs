//! The types that are simulation state, and all else that a game registers.

use std::{
    any::{Any, TypeId, type_name},
    collections::BTreeMap,
    sync::Arc,
};

use super::{conversion::Conversion, encoding::Decode, prototype::Prototype, stored::Stored};
use crate::ecs::{
    component::short_name,
    reflection::{Description, Reflection, Root, TypeInfo},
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
    /// A [`ByteComponent`](crate::addon::ByteComponent) would have so many bytes.
    #[error("a component of {0} bytes is too large; the most is 65,536")]
    TooLarge(usize),
    /// The program has named so many [`ByteComponent`](crate::addon::ByteComponent)s, which is the most.
    #[error("a program can have no more than {0} components of plain bytes")]
    TooManyNames(usize),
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
    pub empty: Prototype,
}

#[derive(Clone, Default)]
pub(crate) struct Registry {
    pub reflection: Reflection,
    /// It only grows, so positions last.
    pub entries: Vec<Entry>,
    pub unsaved: Vec<TypeId>,
    pub conversions: Vec<Conversion>,
    /// The types that files may hold and the game no longer has.
    pub removed: Vec<&'static str>,
    /// Each with the name of its signature.
    pub(super) functions: BTreeMap<String, (Arc<dyn Any + Send + Sync>, &'static str)>,
}

impl Registry {
    pub fn add_type<T: Any>(&mut self, description: Description<T>) -> Result<(), RegistryError> {
        self.add_info(TypeId::of::<T>(), type_name::<T>(), description.info)
    }

    fn add_info(
        &mut self,
        key: TypeId,
        type_path: &'static str,
        info: TypeInfo,
    ) -> Result<(), RegistryError> {
        let TypeInfo { name, version, .. } = info;
        if self.reflection.types.iter().any(|(&other, info)| other != key && info.name == name) {
            return Err(RegistryError::NameTaken(name));
        } else if let Some(old) = self.reflection.types.get(&key).filter(|old| old.name != name) {
            return Err(RegistryError::Renamed(short_name(type_path), old.name));
        }
        if self.conversion(name, version).is_some() {
            return Err(RegistryError::SameVersion(name, version));
        }
        self.reflection.types.insert(key, info);
        Ok(())
    }

    pub(super) fn add<T: Any>(
        &mut self,
        description: Description<T>,
        role: Role,
        empty: impl Stored,
        decode: Decode,
    ) -> Result<(), RegistryError> {
        self.add_as((TypeId::of::<T>(), role), description, empty, decode)
    }

    pub(super) fn add_as<T: Any>(
        &mut self,
        (key, role): (TypeId, Role),
        description: Description<T>,
        empty: impl Stored,
        decode: Decode,
    ) -> Result<(), RegistryError> {
        let name = description.info.name;
        self.add_info(key, type_name::<T>(), description.info)?;
        self.add_entry(Entry { key, role, name, empty: Prototype::new(Arc::new(empty), decode) });
        Ok(())
    }

    fn add_entry(&mut self, entry: Entry) {
        let Entry { key, role, name, .. } = entry;
        if self.position(key, role).is_none() {
            self.entries.push(entry);
            match role {
                Role::Component => self.reflection.add_root(name, key, Root::Component(key)),
                Role::Resource => self.reflection.add_root(name, key, Root::Resource(key)),
                Role::Event => {}
            }
        }
    }

    pub fn position(&self, key: TypeId, role: Role) -> Option<usize> {
        self.entries.iter().position(|entry| entry.key == key && entry.role == role)
    }

    pub fn conversion(&self, name: &str, version: u32) -> Option<&Conversion> {
        self.conversions
            .iter()
            .find(|known| (known.from.name, known.from.version) == (name, version))
    }
}
