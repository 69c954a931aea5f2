//! Takes nodes out of a prefab, and has its clips, skins and components follow the new indices.

use std::collections::{BTreeMap, BTreeSet};

use super::{
    Prefab, PrefabError,
    by_node::ByNode,
    derived::{Derivation, hash_of},
    skinned::Skinned,
};
use crate::{
    animation::{AttachedClips, Clip, Skeleton},
    base::{
        asset::{Assets, Handle},
        graphics::{Geometry, Graphic, Joint, Mesh, Primitive, Skin},
    },
};

/// The new indices of nodes, or of a skin's joints.
struct Numbers {
    /// `None` for one that goes.
    new: Vec<Option<u32>>,
    removed: u32,
}

impl Numbers {
    fn keeping(kept: impl IntoIterator<Item = bool>) -> Self {
        let mut next = 0u32..;
        let new: Vec<_> =
            kept.into_iter().map(|kept| if kept { next.next() } else { None }).collect();
        Numbers { removed: new.len() as u32 - next.start, new }
    }

    /// An index past the end stays as far past it.
    fn of(&self, old: u32) -> Option<u32> {
        self.new.get(old as usize).copied().unwrap_or_else(|| Some(old - self.removed))
    }

    /// Depends only on those that go, as do the assets that are made with it.
    fn hash(&self) -> u64 {
        hash_of((0..).zip(&self.new).filter_map(|(old, new)| new.is_none().then_some(old)))
    }
}

impl Prefab {
    /// Keeps the nodes that `kept` says, among which are the root and the parent of each.
    pub(super) fn keep_nodes(&mut self, kept: &[bool], request: u64) -> Result<(), PrefabError> {
        if !kept.contains(&false) {
            return Ok(());
        }
        let (old, nodes) = (self.clone(), Numbers::keeping(kept.iter().copied()));
        let skinned = old.skinned(|node| kept[node as usize])?;
        for own in &skinned {
            if let Some(joint) = own.weighted_nodes().find(|&joint| !kept[joint as usize]) {
                let name = old.name(joint).map(String::from);
                return Err(PrefabError::WeightedJoint { joint, name, mesh_node: own.node });
            }
        }
        let derivation = Derivation { request, outcome: nodes.hash() };
        self.renumber_tree(&nodes);
        self.renumber_clips(old.assets(), &nodes, derivation);
        self.renumber_skins(&old, &skinned, &nodes, derivation);
        Ok(())
    }

    fn renumber_tree(&mut self, nodes: &Numbers) {
        self.edit_tree(|tree| {
            let kept = tree.nodes.iter().zip(&nodes.new).filter(|(_, new)| new.is_some());
            let moved = |parent| nodes.of(parent).expect("a kept node's parent is kept");
            tree.nodes = kept.map(|(&(parent, local), _)| (moved(parent), local)).collect();
            tree.names.renumber(&nodes.new);
            tree.hidden = tree.hidden.iter().filter_map(|&node| nodes.of(node)).collect();
            tree.components.iter_mut().for_each(|(_, values)| values.renumber(&nodes.new));
            if tree.skeleton != 0 {
                let bones = (0..).zip(&tree.nodes);
                let bones = bones.map(|(node, own)| (own.0, tree.names.get(&node).cloned()));
                tree.skeleton = Skeleton::id_of(bones);
            }
        });
    }

    fn renumber_clips(&mut self, old: &Assets, nodes: &Numbers, derivation: Derivation) {
        let mut handles = BTreeMap::new();
        for (handle, clip) in old.iter::<Clip>() {
            let mut new = clip.renumbered(|node| nodes.of(node));
            if clip.skeleton.is_some() {
                let tree = &self.0.tree;
                let bone = |node| Some((self.parent(node)?, tree.names.get(&node).cloned()));
                new = new.made_for(tree.skeleton, bone);
            }
            self.assets_mut().remove(handle);
            handles.insert(handle, derivation.insert((old, handle), new, self.assets_mut()));
        }
        let follow = |clip: &mut Handle<Clip>| *clip = *handles.get(clip).unwrap_or(clip);
        self.edit().clips.iter_mut().for_each(follow);
        for node in 0..self.len() as u32 {
            if let Some(mut attached) = self.get::<AttachedClips>(node).cloned() {
                attached.clips.iter_mut().for_each(follow);
                self.insert(node, attached).expect("the node exists");
            }
        }
    }

    /// A skin loses the joints that have gone, so that no matrices are made for them.
    fn renumber_skins(
        &mut self,
        old: &Prefab,
        skinned: &[Skinned<'_>],
        nodes: &Numbers,
        derivation: Derivation,
    ) {
        old.assets().iter::<Skin>().for_each(|(skin, _)| _ = self.assets_mut().remove(skin));
        let mut replaced = BTreeSet::new();
        for &Skinned { node, graphic, handle, skin, .. } in skinned {
            let moved = |joint: &Joint| Some(Joint { node: nodes.of(joint.node)?, ..*joint });
            let joints = Numbers::keeping(skin.joints().iter().map(|it| moved(it).is_some()));
            let skin = Skin::new(skin.joints().iter().filter_map(moved));
            let skin = derivation.insert((old.assets(), handle), skin, self.assets_mut());
            let mut shape = graphic.shape;
            if let Some(mesh) = graphic.mesh().filter(|_| joints.removed > 0) {
                let derivation = Derivation { outcome: joints.hash(), ..derivation };
                shape =
                    add_mesh((old.assets(), mesh), &joints, derivation, self.assets_mut()).into();
                replaced.extend(old.meshes_of(&graphic));
            }
            let node = nodes.of(node).expect("only kept nodes are listed");
            let graphic = Graphic { shape, skin: Some(skin), ..graphic };
            self.insert(node, graphic).expect("the node exists");
        }
        self.free_meshes(replaced);
    }
}

/// Adds copies of a mesh and its levels of detail whose vertices name the joints by their new indices.
fn add_mesh(
    (from, handle): (&Assets, Handle<Mesh>),
    joints: &Numbers,
    derivation: Derivation,
    into: &mut Assets,
) -> Handle<Mesh> {
    let renumbered = |primitive: &Primitive| {
        let mut geometry = Geometry::clone(primitive.geometry());
        for joint in geometry.influences_mut().flat_map(|(joints, _)| joints.as_flattened_mut()) {
            // Only an influence with no weight can name a joint that has gone.
            *joint = joints.of(u32::from(*joint)).unwrap_or(0) as u16;
        }
        primitive.with_baked(geometry)
    };
    let get = |handle| from.get::<Mesh>(handle).expect("an unknown mesh keeps all of its joints");
    let copy = |handle| Mesh::new(get(handle).primitives().iter().map(renumbered));
    let mut mesh = copy(handle);
    mesh.set_lod_metric(get(handle).lod_metric());
    // A level may also be drawn as a mesh of its own, with levels that this copy lacks.
    let of_level = Derivation { request: hash_of([derivation.request]), ..derivation };
    for lod in get(handle).lods() {
        let level = lod.mesh.map(|level| of_level.insert((from, level), copy(level), into));
        mesh.add_lod(lod.threshold, level);
    }
    derivation.insert((from, handle), mesh, into)
}
