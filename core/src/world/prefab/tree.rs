use std::{
    any::{Any, TypeId},
    collections::{BTreeMap, BTreeSet},
    slice::Chunks,
    sync::{Arc, OnceLock},
};

use super::by_node::ByNode;
use crate::{
    base::{id::Entity, math::Transform},
    ecs::{
        component::{Component, Components},
        reflection::hash,
    },
    tree::{
        instances::{Template, TemplateNode},
        shape::TreeShape,
    },
};

/// A prefab's nodes. Its assets keep it, so that a load can tell how its clips and skins number them.
#[derive(Clone, Default)]
pub(crate) struct Tree {
    /// Each node's parent and transform. The root is its own parent.
    pub nodes: Vec<(u32, Transform)>,
    pub names: BTreeMap<u32, Arc<str>>,
    pub hidden: BTreeSet<u32>,
    /// Made when it is first spawned as a rig.
    pub(super) template: OnceLock<Arc<Template>>,
    /// Made when many are first spawned at once.
    pub(super) shape: OnceLock<TreeShape>,
    /// The id that its clips know it by, or 0 if it has none.
    pub skeleton: u64,
    pub(super) components: Vec<(TypeId, Box<dyn NodeValues>)>,
}

impl Tree {
    /// Gives `entity` the components of one node.
    pub fn insert_components(&self, node: u32, entity: Entity, into: &mut Components) {
        self.components.iter().for_each(|(_, values)| values.insert_one(node, entity, into));
    }
}

/// Each of `nodes` must come after its parent.
pub(crate) fn template_of(nodes: Vec<TemplateNode>) -> Arc<Template> {
    let add = |sum, node: &TemplateNode| hash(sum, &(&node.name, &node.graphic));
    let look_hash = nodes.iter().try_fold(0, add).expect("names and graphics are plain data");
    Arc::new(Template::new(nodes, look_hash))
}

/// The values of one component type, by node.
pub(super) trait NodeValues: ByNode + Any + Send + Sync {
    /// Gives the first so many `nodes` of each instance their values.
    fn insert_into(&self, instances: Chunks<'_, Entity>, nodes: u32, components: &mut Components);
    fn insert_one(&self, node: u32, entity: Entity, components: &mut Components);
    fn boxed_clone(&self) -> Box<dyn NodeValues>;
}

impl<T: Component + Clone> NodeValues for BTreeMap<u32, T> {
    fn insert_into(&self, instances: Chunks<'_, Entity>, nodes: u32, components: &mut Components) {
        let column = components.column_mut::<T>();
        for instance in instances {
            for (&node, value) in self.iter().take_while(|(node, _)| **node < nodes) {
                column.insert(instance[node as usize].index(), value.clone());
            }
        }
    }

    fn insert_one(&self, node: u32, entity: Entity, components: &mut Components) {
        if let Some(value) = self.get(&node) {
            components.column_mut::<T>().insert(entity.index(), value.clone());
        }
    }

    fn boxed_clone(&self) -> Box<dyn NodeValues> {
        Box::new(self.clone())
    }
}

impl Clone for Box<dyn NodeValues> {
    fn clone(&self) -> Self {
        self.boxed_clone()
    }
}
