//! Chooses the nodes that a prefab is to lose.

use super::{Prefab, PrefabError, derived::request};
use crate::animation::{Attribute, Clip};

impl Prefab {
    /// Removes these nodes and all beneath them. Neither the root nor a joint that moves a
    /// remaining mesh can go.
    ///
    /// The other nodes keep their order and their poses, but get new indices. So the clips and skins
    /// are replaced by copies with new handles, which may share a world with the old ones: ask
    /// [`Prefab::node`], [`Prefab::clip`] and [`Prefab::mask`] afterwards. `Graphic` and
    /// `AttachedClips` follow, but handles and indices in a game's own components do not. Skins that
    /// no node uses are dropped.
    ///
    /// Keys keep their bits, but a sampled rotation may be rounded differently at its new index.
    ///
    /// ```
    /// use tierra_core::{Prefab, Transform};
    ///
    /// let mut knight = Prefab::new(Transform::IDENTITY);
    /// for name in ["shield", "sword"] {
    ///     let node = knight.add(Prefab::ROOT, Transform::IDENTITY)?;
    ///     knight.set_name(node, name)?;
    /// }
    /// knight.remove_nodes([knight.node("shield")?])?;
    /// assert_eq!((knight.len(), knight.node("sword")?), (2, 1));
    /// # Ok::<(), tierra_core::PrefabError>(())
    /// ```
    pub fn remove_nodes(
        &mut self,
        nodes: impl IntoIterator<Item = u32>,
    ) -> Result<(), PrefabError> {
        let (mut kept, mut names) = (vec![true; self.len()], Vec::new());
        for node in nodes {
            self.check(node)?;
            if node == Self::ROOT {
                return Err(PrefabError::RootRemoved);
            }
            kept[node as usize] = false;
            names.extend(self.name(node));
        }
        for (node, &(parent, _)) in self.nodes().iter().enumerate() {
            kept[node] &= kept[parent as usize];
        }
        self.keep_nodes(&kept, request("remove", names))
    }

    /// [Removes](Prefab::remove_nodes) the nodes that move nothing, such as the controls of an
    /// artist's IK, and returns how many went.
    ///
    /// A node stays if its name is in `keep`, a mesh gives it weight, it has a component, a track
    /// drives more than its transform, or a node beneath it stays. So name in `keep` the joints that
    /// the game attaches things to, and those that only [fitted](Prefab::fit) meshes need.
    pub fn remove_unused_joints(&mut self, keep: &[&str]) -> Result<usize, PrefabError> {
        let mut kept = self.nodes_named(keep)?;
        kept[Self::ROOT as usize] = true;
        for skinned in self.skinned(|_| true)? {
            skinned.weighted_nodes().for_each(|joint| kept[joint as usize] = true);
        }
        for track in self.assets().iter::<Clip>().flat_map(|(_, clip)| &clip.listed) {
            // It may be for a resource, or for a component that the game adds.
            let is_property = !matches!(track.place, Attribute::MorphWeight(_))
                && track.place.transform_part().is_none();
            kept.get_mut(track.node as usize).into_iter().for_each(|it| *it |= is_property);
        }
        for (node, &(parent, _)) in self.nodes().iter().enumerate().rev() {
            kept[node] |= self.component_count(node as u32) > 0;
            kept[parent as usize] |= kept[node];
        }
        self.keep_nodes(&kept, request("remove unused", keep.iter().copied()))?;
        Ok(kept.len() - self.len())
    }

    /// For each node, whether it has one of these names, all of which must exist.
    pub(super) fn nodes_named(&self, names: &[&str]) -> Result<Vec<bool>, PrefabError> {
        names.iter().try_for_each(|name| self.node(name).map(drop))?;
        let is_named = |node| self.name(node).is_some_and(|name| names.contains(&name));
        Ok((0..self.len() as u32).map(is_named).collect())
    }

    pub(super) fn component_count(&self, node: u32) -> usize {
        self.0.tree.components.iter().filter(|(_, values)| values.has(node)).count()
    }
}
