//! Changes to one node, which leave all indices and assets as they are.

use std::{any::Any, collections::BTreeMap};

use super::{Prefab, PrefabError};
use crate::{base::math::Transform, ecs::component::Component};

impl Prefab {
    /// Sets a node's local transform. Clips that drive the node still override it.
    pub fn set_transform(&mut self, node: u32, transform: Transform) -> Result<(), PrefabError> {
        self.check(node)?;
        if !transform.is_finite() {
            return Err(PrefabError::NotFinite(node));
        } else if transform.check(None).is_err() {
            return Err(PrefabError::ZeroRotation(node));
        }
        self.edit_tree(|tree| tree.nodes[node as usize].1 = transform);
        Ok(())
    }

    /// Takes a component from a node, if it has one. A clip with a track for that component will
    /// refuse to play, unless the node is masked out.
    pub fn remove<T: Component>(&mut self, node: u32) -> Result<Option<T>, PrefabError> {
        self.check(node)?;
        if self.get::<T>(node).is_none() {
            return Ok(None);
        }
        Ok(self.edit_tree(|tree| {
            let mut all = tree.components.iter_mut().map(|(_, own)| &mut **own as &mut dyn Any);
            all.find_map(|values| values.downcast_mut::<BTreeMap<u32, T>>())?.remove(&node)
        }))
    }
}
