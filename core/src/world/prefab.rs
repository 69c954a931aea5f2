//! Trees to be spawned many times.

mod by_node;
mod compressing;
mod derived;
mod editing;
mod fitting;
mod merging;
mod renumbering;
mod rest;
mod retarget;
mod revising;
mod skinned;
mod tree;
mod trimming;

use std::{
    any::{Any, TypeId},
    collections::BTreeMap,
    fmt,
    sync::Arc,
};

pub use retarget::JointMap;
pub(crate) use tree::{Tree, template_of};

use crate::{
    animation::{Clip, JointMask, Skeleton},
    base::{
        asset::{Assets, Handle},
        graphics::Graphic,
        id::Entity,
        math::Transform,
    },
    ecs::component::{Component, Components},
    tree::{
        hierarchy::{MOST_PLANTED_NODES, Name},
        instances::{Template, TemplateNode},
        shape::TreeShape,
    },
};

/// A tree of nodes with their components, clips and assets. Clones are cheap.
///
/// ```
/// use tierra_core::{Prefab, Transform, World};
///
/// let mut tank = Prefab::new(Transform::IDENTITY);
/// let turret = tank.add(Prefab::ROOT, Transform::from_xyz(0.0, 1.0, 0.0))?;
/// tank.set_name(turret, "turret")?;
///
/// let mut world = World::new();
/// let first = world.spawn_prefab(&tank, Transform::from_xyz(5.0, 0.0, 0.0))?;
/// let turret = world.find(first, "turret").unwrap();
/// assert_eq!(world.world_transform(turret)?.translation.to_array(), [5.0, 1.0, 0.0]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
pub struct Prefab(Arc<Parts>);

#[derive(Clone)]
struct Parts {
    tree: Arc<Tree>,
    clips: Vec<Handle<Clip>>,
    assets: Assets,
    is_rig: bool,
}

/// Why a [`Prefab`] refused a request. Nothing has changed.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum PrefabError {
    /// No node has this index yet.
    #[error("the prefab has no node {0}")]
    MissingNode(u32),
    /// Part of a new node's transform is infinite or NaN.
    #[error("the transform of prefab node {0} is infinite or NaN")]
    NotFinite(u32),
    /// A new node's rotation is all zeros.
    #[error("the rotation of prefab node {0} has no length")]
    ZeroRotation(u32),
    /// No node has this name.
    #[error("the prefab has no node named `{name}`; its names begin {known:?}")]
    MissingName {
        /// The name asked for.
        name: String,
        /// The first hundred names that there are.
        known: Vec<String>,
    },
    /// The named clip cannot be retargeted.
    #[error(
        "no node that clip `{0}` drives matches a node of this prefab; pair some with `JointMap::with`"
    )]
    NoMatch(String),
    /// The distance given to [`Prefab::compress_clips_within`] is not above 0, or is not finite.
    #[error("the error that compression may make must be a finite distance above 0")]
    BadTolerance,
    /// No clip has this name.
    #[error("there is no clip `{name}`; the clips are {known:?}")]
    MissingClip {
        /// The name asked for.
        name: String,
        /// The names that there are.
        known: Vec<String>,
    },
    /// The root was among the nodes to be removed.
    #[error("the root of a prefab cannot be removed")]
    RootRemoved,
    /// A node to be removed moves a mesh that would remain. Remove that as well.
    #[error(
        "prefab node {joint} (`{}`) cannot be removed: it moves the skinned mesh of node {mesh_node}",
        name.as_deref().unwrap_or_default()
    )]
    WeightedJoint {
        /// The joint, which may lie beneath a node that was asked for.
        joint: u32,
        /// Its name.
        name: Option<String>,
        /// The node that has the mesh.
        mesh_node: u32,
    },
    /// This node's skin is not among the prefab's assets, so it cannot be renumbered.
    #[error("the skin of prefab node {0} is not among the prefab's assets")]
    MissingSkin(u32),
    /// The outfit given to [`Prefab::fit`] has no skinned mesh.
    #[error("the outfit has no skinned mesh to fit")]
    NothingToFit,
    /// A joint that moves a mesh of an outfit has nothing to follow.
    #[error(
        "neither the outfit's joint {joint} (`{}`) nor any above it has the name of a node of this prefab",
        name.as_deref().unwrap_or_default()
    )]
    UnmatchedJoint {
        /// Its index in the outfit.
        joint: u32,
        /// Its name.
        name: Option<String>,
    },
}

impl Prefab {
    /// The index of the node that all others lie beneath.
    pub const ROOT: u32 = 0;

    /// A prefab of one node.
    pub fn new(root: Transform) -> Self {
        let tree = Arc::new(Tree { nodes: vec![(Self::ROOT, root)], ..Tree::default() });
        let mut assets = Assets::new();
        assets.prefab = Some(tree.clone());
        Prefab(Arc::new(Parts { tree, clips: Vec::new(), assets, is_rig: false }))
    }

    /// Adds a node as the last child of `parent`, and returns its index. Indices count up.
    pub fn add(&mut self, parent: u32, transform: Transform) -> Result<u32, PrefabError> {
        let node = self.len() as u32;
        self.check(parent)?;
        if !transform.is_finite() {
            return Err(PrefabError::NotFinite(node));
        } else if transform.check(None).is_err() {
            return Err(PrefabError::ZeroRotation(node));
        }
        self.edit_tree(|tree| tree.nodes.push((parent, transform)));
        Ok(node)
    }

    /// Names a node.
    pub fn set_name(&mut self, node: u32, name: &str) -> Result<(), PrefabError> {
        self.check(node)?;
        self.edit_tree(|tree| tree.names.insert(node, name.into()));
        Ok(())
    }

    /// Has a node, with all beneath it, start hidden or shown in each instance, as for a spare weapon.
    pub fn set_visible(&mut self, node: u32, visible: bool) -> Result<(), PrefabError> {
        self.check(node)?;
        self.edit_tree(
            |tree| if visible { tree.hidden.remove(&node) } else { tree.hidden.insert(node) },
        );
        Ok(())
    }

    /// Gives a node a component, which each instance gets a clone of.
    pub fn insert<T: Component + Clone>(&mut self, node: u32, value: T) -> Result<(), PrefabError> {
        self.check(node)?;
        self.edit_tree(|Tree { components, .. }| {
            let position = components.iter().position(|(key, _)| *key == TypeId::of::<T>());
            let position = position.unwrap_or_else(|| {
                components.push((TypeId::of::<T>(), Box::new(BTreeMap::<u32, T>::new())));
                components.len() - 1
            });
            let values: &mut dyn Any = &mut *components[position].1;
            values.downcast_mut::<BTreeMap<u32, T>>().expect("filed by type").insert(node, value);
        });
        Ok(())
    }

    /// A node's component.
    pub fn get<T: Component>(&self, node: u32) -> Option<&T> {
        let mut all = self.0.tree.components.iter().map(|(_, values)| &**values as &dyn Any);
        all.find_map(|values| values.downcast_ref::<BTreeMap<u32, T>>())?.get(&node)
    }

    /// How many nodes it has.
    #[expect(clippy::len_without_is_empty, reason = "there is always a root")]
    pub fn len(&self) -> usize {
        self.0.tree.nodes.len()
    }

    /// A node's parent; `None` for the root and for a node that does not exist.
    pub fn parent(&self, node: u32) -> Option<u32> {
        Some(self.0.tree.nodes.get(node as usize)?.0).filter(|_| node != Self::ROOT)
    }

    /// A node's local transform.
    pub fn transform(&self, node: u32) -> Option<Transform> {
        Some(self.0.tree.nodes.get(node as usize)?.1)
    }

    /// A node's name.
    pub fn name(&self, node: u32) -> Option<&str> {
        self.0.tree.names.get(&node).map(|name| &**name)
    }

    /// The assets that it brings along. [`World::add_prefab`](crate::World::add_prefab) and
    /// spawning add those that the world lacks.
    pub fn assets(&self) -> &Assets {
        &self.0.assets
    }

    /// [`Prefab::assets`], to be changed.
    pub fn assets_mut(&mut self) -> &mut Assets {
        &mut self.edit().assets
    }

    /// Has each instance remember its nodes, as clips and skins need. The instances of a rig share all
    /// nodes but their roots, and store only what they change about them.
    pub fn make_rig(&mut self) {
        self.edit().is_rig = true;
    }

    /// Adds a clip to its assets under `asset_name`, and makes it a rig.
    pub fn add_clip(&mut self, asset_name: &str, clip: Clip) -> Handle<Clip> {
        let bone =
            |node: u32| (self.0.tree.nodes[node as usize].0, self.0.tree.names.get(&node).cloned());
        // Nodes keep their indices, so the first id holds for all that is added or renamed later.
        let skeleton = match self.skeleton() {
            0 => Skeleton::id_of((0..self.len() as u32).map(bone)),
            known => known,
        };
        let clip = clip.made_for(skeleton, |node| self.parent(node).map(|_| bone(node)));
        if self.skeleton() != skeleton {
            self.edit_tree(|tree| tree.skeleton = skeleton);
        }
        let parts = self.edit();
        let handle = parts.assets.insert(asset_name, clip);
        if !parts.clips.contains(&handle) {
            parts.clips.push(handle);
        }
        parts.is_rig = true;
        handle
    }

    /// Frees its clips. It stays a rig.
    pub fn remove_clips(&mut self) {
        let Parts { clips, assets, .. } = self.edit();
        clips.drain(..).for_each(|clip| _ = assets.remove(clip));
    }

    /// Its clips, in the order added.
    pub fn clips(&self) -> &[Handle<Clip>] {
        &self.0.clips
    }

    /// The first clip whose [`Clip::name`] is `name`.
    pub fn clip(&self, name: &str) -> Result<Handle<Clip>, PrefabError> {
        let is_named =
            |&clip: &Handle<Clip>| self.assets().get(clip).is_some_and(|clip| clip.name() == name);
        let missing = || PrefabError::MissingClip { name: name.into(), known: self.clip_names() };
        self.clips().iter().copied().find(is_named).ok_or_else(missing)
    }

    /// The index of the first node with this name.
    pub fn node(&self, name: &str) -> Result<u32, PrefabError> {
        let found = self.names().find(|(_, known)| &***known == name);
        let known = || self.names().take(100).map(|(_, name)| name.to_string()).collect();
        found
            .map(|(node, _)| node)
            .ok_or_else(|| PrefabError::MissingName { name: name.into(), known: known() })
    }

    /// The node with this name and all beneath it.
    pub fn mask(&self, name: &str) -> Result<JointMask, PrefabError> {
        let top = self.node(name)?;
        let mut within = vec![false; self.len()];
        for (node, &(parent, _)) in self.nodes().iter().enumerate() {
            within[node] = node == top as usize || within[parent as usize];
        }
        Ok(JointMask::new((0..).zip(within).filter_map(|(node, within)| within.then_some(node))))
    }

    fn clip_names(&self) -> Vec<String> {
        self.clips()
            .iter()
            .filter_map(|&clip| Some(self.assets().get(clip)?.name().into()))
            .collect()
    }

    pub(crate) fn nodes(&self) -> &[(u32, Transform)] {
        &self.0.tree.nodes
    }

    pub(crate) fn names(&self) -> impl Iterator<Item = (u32, &Arc<str>)> {
        self.0.tree.names.iter().map(|(&node, name)| (node, name))
    }

    pub(crate) fn skeleton(&self) -> u64 {
        self.0.tree.skeleton
    }

    pub(crate) fn is_rig(&self) -> bool {
        self.0.is_rig
    }

    /// Gives its components to `entities`, which are whole instances, one after another. If they
    /// `share_nodes`, only their roots get graphics.
    pub(crate) fn insert_components(
        &self,
        entities: &[Entity],
        share_nodes: bool,
        into: &mut Components,
    ) {
        for (key, values) in &self.0.tree.components {
            let nodes =
                if share_nodes && *key == TypeId::of::<Graphic>() { 1 } else { self.len() as u32 };
            values.insert_into(entities.chunks(self.len()), nodes, into);
        }
    }

    pub(crate) fn hidden_nodes(&self) -> impl Iterator<Item = u32> {
        self.0.tree.hidden.iter().copied()
    }

    /// What its instances share if it is a rig, unless it has only a root.
    pub(crate) fn template(&self) -> Option<&Arc<Template>> {
        let shared = |(node, &(parent, local)): (u32, &(u32, Transform))| TemplateNode {
            parent,
            local: local.to_trs(),
            hidden: self.0.tree.hidden.contains(&node),
            name: self.0.tree.names.get(&node).cloned().map(Name),
            graphic: self.get(node).copied(),
        };
        let make = || template_of((0..).zip(self.nodes()).skip(1).map(shared).collect());
        (self.len() > 1).then(|| self.0.tree.template.get_or_init(make))
    }

    /// Its links, if it is small and no rig.
    pub(crate) fn shape(&self) -> Option<&TreeShape> {
        let make = || TreeShape::new(self.nodes()[1..].iter().map(|&(parent, _)| parent));
        (!self.is_rig() && self.len() <= MOST_PLANTED_NODES)
            .then(|| self.0.tree.shape.get_or_init(make))
    }

    fn check(&self, node: u32) -> Result<(), PrefabError> {
        self.transform(node).map(drop).ok_or(PrefabError::MissingNode(node))
    }

    fn edit_tree<R>(&mut self, edit: impl FnOnce(&mut Tree) -> R) -> R {
        let Parts { tree, assets, .. } = self.edit();
        // Otherwise the tree would be shared, and be copied for every edit.
        assets.prefab = None;
        let own = Arc::make_mut(tree);
        own.template.take();
        own.shape.take();
        let result = edit(own);
        assets.prefab = Some(tree.clone());
        result
    }

    fn edit(&mut self) -> &mut Parts {
        Arc::make_mut(&mut self.0)
    }
}

impl fmt::Debug for Prefab {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (nodes, clips) = (self.len(), self.clips().len());
        f.debug_struct("Prefab")
            .field("nodes", &nodes)
            .field("clips", &clips)
            .finish_non_exhaustive()
    }
}
