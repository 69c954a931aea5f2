//! Reads and writes values by their paths.

use std::any::Any;

use super::World;
use crate::{
    base::id::Entity,
    ecs::reflection::{Property, PropertyError, Root},
};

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
        self.registry.reflection.property(path)
    }

    /// The paths of the transform and of each registered component that an entity has.
    pub fn component_names(&self, entity: Entity) -> impl Iterator<Item = &'static str> {
        let index = self.index(entity);
        self.registry.reflection.roots().filter_map(move |(name, _, root)| match root {
            Root::Transform => index.map(|_| name),
            Root::Component(key) => self.components.get(key)?.get_any(index?).map(|_| name),
            Root::Resource(_) => None,
        })
    }

    /// The registered fields of a property's value.
    pub fn fields_of(&self, property: &Property) -> Vec<Property> {
        self.registry.reflection.fields_of(property)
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
        let parts = (&self.scene.hierarchy, &self.components, &self.resources);
        property.inspect(entity, parts, || self.transform(entity), look)
    }

    /// [`World::write`] for a value whose type is known only at run time.
    pub fn modify<R>(
        &mut self,
        entity: Entity,
        property: &Property,
        edit: impl FnOnce(&mut dyn Any) -> R,
    ) -> Result<R, PropertyError> {
        let parts = (&mut self.scene.hierarchy, &mut self.components, &mut self.resources);
        property.modify(entity, parts, self.time.in_step, edit)
    }
}
