//! Components and resources.

use std::{
    any::TypeId,
    panic::{self, AssertUnwindSafe},
};

use super::World;
use crate::{
    base::id::Entity,
    ecs::component::{Bundle, Component, ResourceSlot, Target},
    tree::hierarchy::EntityError,
};

impl World {
    /// Gives an entity a component, or all parts of a [`Bundle`], in place of any that it had.
    #[inline]
    pub fn insert<B: Bundle>(&mut self, entity: Entity, bundle: B) -> Result<(), EntityError> {
        let index = self.scene.hierarchy.index(entity)?;
        if let Some(transform) = bundle.given_transform() {
            self.set_transform(entity, transform)?;
        }
        bundle.insert_components(&mut Target { components: &mut self.components, index });
        Ok(())
    }

    /// Takes a component from an entity; `None` if it had none.
    pub fn remove<T: Component>(&mut self, entity: Entity) -> Result<Option<T>, EntityError> {
        let index = self.scene.hierarchy.index(entity)?;
        let column = self.components.column_mut::<T>();
        if column.shared(index).is_some() {
            self.scene.hierarchy.remove_shared_graphic(index);
        }
        Ok(column.remove(index))
    }

    /// An entity's component; `None` if it has none or is despawned.
    #[inline]
    pub fn get<T: Component>(&self, entity: Entity) -> Option<&T> {
        self.components.column()?.get(self.index(entity)?)
    }

    /// An entity's component, which then counts as changed.
    #[inline]
    pub fn get_mut<T: Component>(&mut self, entity: Entity) -> Option<&mut T> {
        let index = self.index(entity)?;
        self.components.column_mut().get_mut(index)
    }

    /// Stores the world's one value of a type, replacing any earlier one.
    pub fn insert_resource<T: Send + Sync + 'static>(&mut self, value: T) {
        self.resources.slot::<T>().written_in_step |= self.time.in_step;
        self.resources.insert(value);
    }

    /// Notes that a step has written the resource, if one is running.
    #[inline]
    pub(crate) fn resource_to_write(&mut self, key: TypeId) -> Option<&mut ResourceSlot> {
        let resource = self.resources.get_mut(key)?;
        resource.written_in_step |= self.time.in_step;
        Some(resource)
    }

    /// Takes a resource out.
    pub fn remove_resource<T: 'static>(&mut self) -> Option<T> {
        self.resource_to_write(TypeId::of::<T>())?;
        self.resources.remove()
    }

    /// The resource of this type.
    #[inline]
    pub fn resource<T: 'static>(&self) -> Option<&T> {
        self.resources.value()
    }

    /// The resource of this type, to be changed.
    #[inline]
    pub fn resource_mut<T: 'static>(&mut self) -> Option<&mut T> {
        self.resource_to_write(TypeId::of::<T>())?.value.as_mut()?.downcast_mut()
    }

    /// Lends `work` a resource beside the rest of the world, which lacks it meanwhile, and has it
    /// back even if `work` panics. `None` if there is no such resource.
    pub fn with_resource<T: 'static, R>(
        &mut self,
        work: impl FnOnce(&mut World, &mut T) -> R,
    ) -> Option<R> {
        let mut value = self.resource_to_write(TypeId::of::<T>())?.value.take()?;
        let lent = value.downcast_mut()?;
        let result = panic::catch_unwind(AssertUnwindSafe(|| work(self, lent)));
        self.resources.slot::<T>().value = Some(value);
        Some(result.unwrap_or_else(|panic| panic::resume_unwind(panic)))
    }
}
