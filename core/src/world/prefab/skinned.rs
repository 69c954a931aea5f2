//! A prefab's skinned graphics, and the joints that move them.

use std::collections::BTreeSet;

use super::{Prefab, PrefabError};
use crate::base::{
    asset::Handle,
    graphics::{Graphic, Mesh, Skin},
};

pub(super) struct Skinned<'a> {
    pub node: u32,
    pub graphic: Graphic,
    pub handle: Handle<Skin>,
    pub skin: &'a Skin,
    /// For each joint of the skin, whether a vertex of any level of detail gives it weight.
    pub weighted: Vec<bool>,
}

impl Skinned<'_> {
    pub fn weighted_nodes(&self) -> impl Iterator<Item = u32> {
        let joints = self.skin.joints().iter().zip(&self.weighted);
        joints.filter_map(|(joint, weighted)| weighted.then_some(joint.node))
    }
}

impl Prefab {
    /// Those on the nodes that are `wanted`, in order. Their weighted joints all exist.
    pub(super) fn skinned(
        &self,
        wanted: impl Fn(u32) -> bool,
    ) -> Result<Vec<Skinned<'_>>, PrefabError> {
        let mut all = Vec::new();
        for (node, &graphic) in self.graphics().filter(|&(node, _)| wanted(node)) {
            let Some(handle) = graphic.skin else { continue };
            let skin = self.assets().get(handle).ok_or(PrefabError::MissingSkin(node))?;
            let weighted = self.weighted_joints(&graphic, skin.joints().len());
            let skinned = Skinned { node, graphic, handle, skin, weighted };
            skinned.weighted_nodes().try_for_each(|joint| self.check(joint))?;
            all.push(skinned);
        }
        Ok(all)
    }

    /// A graphic's mesh and its levels of detail, whether or not the prefab has them.
    pub(super) fn meshes_of(&self, graphic: &Graphic) -> impl Iterator<Item = Handle<Mesh>> {
        let base = graphic.mesh();
        let lods = base.and_then(|mesh| self.assets().get(mesh)).into_iter().flat_map(Mesh::lods);
        base.into_iter().chain(lods.filter_map(|lod| lod.mesh))
    }

    /// Frees those of the `replaced` meshes that no node draws any more.
    pub(super) fn free_meshes(&mut self, mut replaced: BTreeSet<Handle<Mesh>>) {
        for (_, graphic) in self.graphics() {
            self.meshes_of(graphic).for_each(|mesh| _ = replaced.remove(&mesh));
        }
        replaced.into_iter().for_each(|mesh| _ = self.assets_mut().remove(mesh));
    }

    fn graphics(&self) -> impl Iterator<Item = (u32, &Graphic)> {
        (0..self.len() as u32).filter_map(|node| Some((node, self.get(node)?)))
    }

    fn weighted_joints(&self, graphic: &Graphic, count: usize) -> Vec<bool> {
        let mut weighted = vec![false; count];
        for mesh in self.meshes_of(graphic) {
            // A mesh that the game adds to the world itself may need any joint.
            let Some(mesh) = self.assets().get(mesh) else { return vec![true; count] };
            for geometry in mesh.primitives().iter().map(|primitive| primitive.geometry()) {
                for (joint, _) in
                    (0..geometry.joints.len()).flat_map(|vertex| geometry.pulls(vertex))
                {
                    weighted.get_mut(usize::from(joint)).into_iter().for_each(|it| *it = true);
                }
            }
        }
        weighted
    }
}
