//! The sets of materials that a model can wear.

use std::collections::BTreeMap;

use tierra_core::{Entity, EntityError, Graphic, Handle, Mesh, Prefab, World};

/// One of a model's sets of materials, from `KHR_materials_variants`: see [`Model::variant`](crate::Model::variant).
#[derive(Clone, Debug, Default)]
pub struct Variant {
    /// Each mesh that variants change, in any of its forms, and its form in this one.
    pub(crate) meshes: BTreeMap<Handle<Mesh>, Handle<Mesh>>,
}

impl Variant {
    /// A clone of the model's prefab that wears it. Dress a prefab before trimming it.
    pub fn dress(&self, prefab: &Prefab) -> Prefab {
        let mut dressed = prefab.clone();
        for node in 0..prefab.len() as u32 {
            if let Some(graphic) = prefab.get(node).and_then(|it| self.changed(it)) {
                dressed.insert(node, graphic).expect("the node exists");
            }
        }
        dressed
    }

    /// Has a spawned instance of the model wear it, whichever it wore.
    pub fn apply(&self, world: &mut World, root: Entity) -> Result<(), EntityError> {
        world.check_alive(root)?;
        let nodes = std::iter::once(root).chain(world.descendants(root));
        let changed: Vec<_> =
            nodes.filter_map(|node| Some((node, self.changed(world.get(node)?)?))).collect();
        changed.into_iter().try_for_each(|(node, graphic)| world.insert(node, graphic))
    }

    fn changed(&self, graphic: &Graphic) -> Option<Graphic> {
        let mut changed = *graphic;
        changed.shape = (*self.meshes.get(&graphic.mesh()?)?).into();
        (changed != *graphic).then_some(changed)
    }
}
