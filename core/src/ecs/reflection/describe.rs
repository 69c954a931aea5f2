use std::{
    any::{Any, TypeId, type_name},
    marker::PhantomData,
    sync::Arc,
};

use serde::{Serialize, de::DeserializeOwned};

use super::hash::hash_rarely;
use crate::ecs::component::short_name;

/// What snapshots and save files need of a type. Any type with these traits has it.
pub trait Saved: Clone + Serialize + DeserializeOwned + Send + Sync + 'static {}

impl<T: Clone + Serialize + DeserializeOwned + Send + Sync + 'static> Saved for T {}

/// Makes the [`Description`] of a type from its name and the fields that paths may address.
///
/// ```
/// use tierra_core::{Component, World, describe};
///
/// #[derive(Clone, serde::Serialize, serde::Deserialize)]
/// struct Health {
///     current: f32,
///     max: f32,
/// }
/// impl Component for Health {}
///
/// World::new().register_component(describe!(Health { current, max }))?;
/// # Ok::<(), tierra_core::RegistryError>(())
/// ```
///
/// The fields of a tuple struct are `{ 0, 1 }`, and an enum has none: `describe!(Team)`. All of a
/// value is saved whichever fields are listed.
#[macro_export]
macro_rules! describe {
    ($type:ty $({ $($field:tt),* $(,)? })?) => {
        $crate::Description::<$type>::new(stringify!($type))
            $($(.field(stringify!($field), |value| &value.$field, |value| &mut value.$field))*)?
    };
}

/// A type's name and fields, usually from [`describe!`].
#[must_use]
pub struct Description<T> {
    pub(crate) info: TypeInfo,
    kind: PhantomData<fn() -> T>,
}

#[derive(Clone)]
pub(crate) struct TypeInfo {
    pub name: &'static str,
    pub version: u32,
    pub fields: Vec<Field>,
}

impl TypeInfo {
    #[inline(never)]
    fn add_field(
        &mut self,
        name: &'static str,
        value_type: TypeId,
        type_path: &'static str,
        access: Arc<dyn FieldAccess>,
    ) {
        self.fields.push(Field { name, value_type, type_name: short_name(type_path), access });
    }
}

#[derive(Clone)]
pub(crate) struct Field {
    pub name: &'static str,
    pub value_type: TypeId,
    pub type_name: &'static str,
    pub access: Arc<dyn FieldAccess>,
}

/// Each method takes the value that has the field.
pub(crate) trait FieldAccess: Send + Sync {
    fn get<'a>(&self, owner: &'a dyn Any) -> &'a dyn Any;
    fn get_mut<'a>(&self, owner: &'a mut dyn Any) -> &'a mut dyn Any;
    /// Compares as checksums do, so that NaN equals itself and 0 differs from −0.
    fn differs(&self, first: &dyn Any, second: &dyn Any) -> bool;
}

struct Accessors<T, F>(fn(&T) -> &F, fn(&mut T) -> &mut F);

const OWNER: &str = "a field is used on its own type";

impl<T: Any, F: Any + Serialize> FieldAccess for Accessors<T, F> {
    fn get<'a>(&self, owner: &'a dyn Any) -> &'a dyn Any {
        self.0(owner.downcast_ref().expect(OWNER))
    }

    fn get_mut<'a>(&self, owner: &'a mut dyn Any) -> &'a mut dyn Any {
        self.1(owner.downcast_mut().expect(OWNER))
    }

    fn differs(&self, first: &dyn Any, second: &dyn Any) -> bool {
        let get = |owner| self.0(<dyn Any>::downcast_ref(owner).expect(OWNER));
        values_differ(get(first), get(second))
    }
}

#[inline(never)]
pub(crate) fn values_differ<T: Serialize>(first: &T, second: &T) -> bool {
    hash_rarely(first).ok() != hash_rarely(second).ok()
}

impl<T: Any> Description<T> {
    /// A description with no fields. Save files and paths know the type by `name`.
    pub fn new(name: &'static str) -> Self {
        Description { info: TypeInfo { name, version: 0, fields: Vec::new() }, kind: PhantomData }
    }

    /// Gives it another name, such as the one that older save files know it by.
    pub fn named(mut self, name: &'static str) -> Self {
        self.info.name = name;
        self
    }

    /// Marks a change that a load cannot match by name. Values that were saved with another version
    /// go through a [conversion](crate::World::register_conversion). The default is 0.
    pub fn version(mut self, version: u32) -> Self {
        self.info.version = version;
        self
    }

    /// Adds a field. If its type is registered too, paths can go on into it.
    pub fn field<F: Any + Serialize>(
        mut self,
        name: &'static str,
        get: fn(&T) -> &F,
        get_mut: fn(&mut T) -> &mut F,
    ) -> Self {
        let access = Arc::new(Accessors(get, get_mut));
        self.info.add_field(name, TypeId::of::<F>(), type_name::<F>(), access);
        self
    }
}
