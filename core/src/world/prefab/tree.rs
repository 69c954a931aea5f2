use std::{
    any::{Any, TypeId},
    collections::BTreeMap,
    sync::Arc,
};

use super::by_node::ByNode;
use crate::{
    base::{id::Entity, math::Transform},
    ecs::component::{Component, Components},
};

/// A prefab's nodes. Its assets keep it, so that a load can tell how its clips and skins number them.
#[derive(Clone)]
pub(crate) struct Tree {
    /// Each node's parent and transform. The root is its own parent.
    pub nodes: Vec<(u32, Transform)>,
    pub names: BTreeMap<u32, Arc<str>>,
    /// The id that its clips know it by, or 0 if it has none.
    pub skeleton: u64,
    pub(super) components: Vec<(TypeId, Box<dyn Template>)>,
}

impl Tree {
    /// Gives `entity` the components of one node.
    pub fn insert_components(&self, node: u32, entity: Entity, into: &mut Components) {
        self.components.iter().for_each(|(_, values)| values.insert_one(node, entity, into));
    }
}

/// The values of one component type, by node.
pub(super) trait Template: ByNode + Any + Send + Sync {
    fn insert_into(&self, entities: &[Entity], per_instance: usize, components: &mut Components);
    fn insert_one(&self, node: u32, entity: Entity, components: &mut Components);
    fn boxed_clone(&self) -> Box<dyn Template>;
}

impl<T: Component + Clone> Template for BTreeMap<u32, T> {
    fn insert_into(&self, entities: &[Entity], per_instance: usize, components: &mut Components) {
        let column = components.column_mut::<T>();
        for instance in entities.chunks(per_instance) {
            for (&node, value) in self {
                column.insert(instance[node as usize].index(), value.clone());
            }
        }
    }

    fn insert_one(&self, node: u32, entity: Entity, components: &mut Components) {
        if let Some(value) = self.get(&node) {
            components.column_mut::<T>().insert(entity.index(), value.clone());
        }
    }

    fn boxed_clone(&self) -> Box<dyn Template> {
        Box::new(self.clone())
    }
}

impl Clone for Box<dyn Template> {
    fn clone(&self) -> Self {
        self.boxed_clone()
    }
}
