//! Binds another prefab's skinned meshes to this one's joints.

use std::collections::{BTreeMap, VecDeque};

use glam::DAffine3;

use super::{
    Prefab, PrefabError,
    derived::{Derivation, hash_of, lasting_part, request},
    skinned::Skinned,
};
use crate::{
    animation::MorphWeights,
    base::{
        asset::Assets,
        graphics::{Graphic, Joint, Mesh, Primitive, Skin},
        math::Transform,
    },
};

impl Prefab {
    /// A prefab of only the skinned meshes of `outfit`, such as armour or hair, whose skins name
    /// the nodes of this one. It is no rig: spawn it, and make it a child of the root of an
    /// instance of this prefab. Trim this prefab first, since that changes its indices.
    ///
    /// Each mesh is on a child of the root, with its name, [`Graphic`] and [`MorphWeights`]. Joints
    /// are matched by name, so the two need the same joint axes. A joint that this prefab lacks
    /// follows its nearest ancestor that is matched, at its rest offset.
    pub fn fit(&self, outfit: &Prefab) -> Result<Prefab, PrefabError> {
        let skinned = outfit.skinned(|_| true)?;
        if skinned.is_empty() {
            return Err(PrefabError::NothingToFit);
        }
        let (matches, request) = (self.matches(outfit, &skinned), self.fit_request());
        let mut fitted = Prefab::new(Transform::IDENTITY);
        for own in &skinned {
            let skin = outfit.fitted_skin(own, &matches)?;
            let derivation = Derivation { request, outcome: hash_of_skin(&skin) };
            let skin = derivation.insert((outfit.assets(), own.handle), skin, fitted.assets_mut());
            let node = fitted.add(Self::ROOT, outfit.placement(own.node))?;
            fitted.insert(node, own.graphic.with_skin(skin))?;
            let is_hidden =
                outfit.lineage(own.node).any(|node| outfit.0.tree.hidden.contains(&node));
            fitted.set_visible(node, !is_hidden)?;
            if let Some(name) = outfit.name(own.node) {
                fitted.set_name(node, name)?;
            }
            if let Some(weights) = outfit.get::<MorphWeights>(own.node) {
                fitted.insert(node, weights.clone())?;
            }
            outfit.share_assets_of(&own.graphic, fitted.assets_mut());
        }
        Ok(fitted)
    }

    /// For nodes of `outfit`, the nodes of the same names here. Namesakes pair up in order.
    fn matches(&self, outfit: &Prefab, skinned: &[Skinned<'_>]) -> BTreeMap<u32, u32> {
        let mut ours = BTreeMap::<&str, VecDeque<u32>>::new();
        self.names().for_each(|(node, name)| ours.entry(name).or_default().push_back(node));
        let pairs =
            outfit.names().map(|(node, name)| Some((node, ours.get_mut(&**name)?.pop_front()?)));
        let mut pairs: BTreeMap<u32, u32> = pairs.flatten().collect();
        // Roots that merely hold a model would let any two skeletons pass for alike.
        if !skinned.iter().flat_map(|it| it.skin.joints()).any(|joint| joint.node == Self::ROOT) {
            pairs.remove(&Self::ROOT);
        }
        pairs
    }

    /// Tells this prefab from others that the same outfit is fitted to, whatever their exports.
    fn fit_request(&self) -> u64 {
        let skins = self.assets().iter::<Skin>().filter_map(|(skin, _)| self.assets().name(skin));
        let clips = self.clips().iter().filter_map(|&clip| self.assets().name(clip));
        request("fit", skins.chain(clips).take(1).flat_map(lasting_part))
    }

    /// It keeps all of its joints in their places, so that the mesh can stay as it is.
    pub(super) fn fitted_skin(
        &self,
        skinned: &Skinned<'_>,
        matches: &BTreeMap<u32, u32>,
    ) -> Result<Skin, PrefabError> {
        let fit = |(joint, &is_weighted): (&Joint, &bool)| {
            let Some(anchor) = self.lineage(joint.node).find(|node| matches.contains_key(node))
            else {
                let name = self.name(joint.node).map(String::from);
                return match is_weighted {
                    true => Err(PrefabError::UnmatchedJoint { joint: joint.node, name }),
                    false => Ok(Joint { node: Self::ROOT, ..*joint }),
                };
            };
            let bound = self.carried(joint.inverse_bind.as_daffine3(), joint.node, anchor);
            Ok(Joint { node: matches[&anchor], inverse_bind: bound.as_affine3a() })
        };
        let joints = skinned.skin.joints().iter().zip(&skinned.weighted).map(fit);
        Ok(Skin::new(joints.collect::<Result<Vec<_>, _>>()?))
    }

    /// Where a node rests beneath the root, which places the vertices that have no joints.
    fn placement(&self, node: u32) -> Transform {
        let rest = self.carried(DAffine3::IDENTITY, node, Self::ROOT);
        Transform::from_matrix(&rest.to_cols_array()).unwrap_or(self.nodes()[node as usize].1)
    }

    /// Takes `matrix` from the space of `node` into that of its ancestor `top`, both at rest.
    /// glam's `f64` types have no SIMD back ends, so this gives the same bits everywhere.
    fn carried(&self, matrix: DAffine3, node: u32, top: u32) -> DAffine3 {
        let way = self.lineage(node).take_while(|&node| node != top);
        way.fold(matrix, |below, node| {
            self.nodes()[node as usize].1.to_affine().as_daffine3() * below
        })
    }

    /// Gives `into` the meshes, materials, images and shaders that a graphic is drawn with.
    fn share_assets_of(&self, graphic: &Graphic, into: &mut Assets) {
        let from = self.assets();
        self.meshes_of(graphic).for_each(|mesh| into.share(from, mesh));
        let meshes = self.meshes_of(graphic).filter_map(|mesh| from.get(mesh));
        let own = meshes.flat_map(Mesh::primitives).filter_map(Primitive::material);
        for handle in own.chain(graphic.material) {
            let Some(material) = from.get(handle) else { continue };
            into.share(from, handle);
            material.shader.into_iter().for_each(|shader| into.share(from, shader));
            let textures = material.textures();
            textures.into_iter().flatten().for_each(|texture| into.share(from, texture.image));
        }
    }
}

fn hash_of_skin(skin: &Skin) -> u64 {
    let words = |joint: &Joint| {
        joint.inverse_bind.to_cols_array().map(f32::to_bits).into_iter().chain([joint.node])
    };
    hash_of(skin.joints().iter().flat_map(words).map(u64::from))
}
