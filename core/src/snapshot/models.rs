//! Which prefab each rig is of. A rig does not say, so it is told by its assets and its names.

use std::{
    any::{Any, TypeId},
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use serde::{Deserialize, Serialize};

use super::Snapshot;
use crate::{
    animation::{AttachedClips, Clip, Playlist, Rig, RigNodes},
    base::{
        asset::{Asset, Assets, Handle},
        graphics::{Graphic, Skin},
        id::{Entity, split},
        math::trs::Trs,
    },
    ecs::component::ColumnCopy,
    tree::hierarchy::Name,
    world::{
        prefab::Tree,
        registry::{Role, StoredColumn},
    },
};

/// A prefab as it was when its rigs were saved.
#[derive(Serialize, Deserialize)]
pub(super) struct Model {
    /// The keys of its clips and skins.
    pub assets: Vec<u64>,
    pub nodes: Vec<ModelNode>,
    /// The indices of the roots of its instances.
    pub rigs: Vec<u32>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct ModelNode {
    pub name: Option<Arc<str>>,
    /// `None` if nothing is known of the node.
    pub parent: Option<u32>,
    pub local: Trs<f32>,
}

impl Snapshot {
    fn position_of<T: Any>(&self) -> usize {
        let registry = self.registry.as_ref().expect("it has been taken");
        registry.position(TypeId::of::<T>(), Role::Component).expect("the type is built in")
    }

    pub(super) fn column<T: Any>(&self) -> &ColumnCopy<T> {
        let stored: &dyn Any = &*self.parts[self.position_of::<T>()].stored;
        &stored.downcast_ref::<StoredColumn<T>>().expect("filed by type").values
    }

    pub(super) fn name(&self, index: u32) -> Option<&Arc<str>> {
        Some(
            &self
                .column::<Name>()
                .get(index)
                .or_else(|| self.template_node(index)?.name.as_ref())?
                .0,
        )
    }

    fn graphic(&self, index: u32) -> Option<&Graphic> {
        let (page, at) = split(index);
        self.column::<Graphic>().get(index).or_else(|| self.shared.page(page)?.graphic(at))
    }

    pub(super) fn column_mut<T: Any>(&mut self) -> &mut ColumnCopy<T> {
        let position = self.position_of::<T>();
        let stored: &mut dyn Any = &mut *self.parts[position].stored;
        &mut stored.downcast_mut::<StoredColumn<T>>().expect("filed by type").values
    }
}

/// A prefab that has brought clips or skins.
pub(super) struct RigPrefab {
    pub tree: Arc<Tree>,
    pub assets: Vec<u64>,
    /// The nodes that those refer to.
    pub used: BTreeSet<u32>,
}

pub(super) struct RigPrefabs {
    pub all: Vec<RigPrefab>,
    by_asset: BTreeMap<u64, usize>,
}

impl RigPrefabs {
    pub fn of(assets: &Assets) -> Self {
        let (mut all, mut by_asset, mut by_tree) = (Vec::new(), BTreeMap::new(), BTreeMap::new());
        assets.for_each_entry(|key, entry| {
            let is_rigged = [Clip::KIND, Skin::KIND].contains(&entry.kind);
            let Some(tree) = is_rigged.then(|| entry.prefab::<Tree>()).flatten() else { return };
            let position = *by_tree.entry(Arc::as_ptr(&tree)).or_insert_with(|| {
                all.push(RigPrefab { tree, assets: Vec::new(), used: BTreeSet::new() });
                all.len() - 1
            });
            let driven = assets.get(Handle::from_key(key)).into_iter().flat_map(Clip::driven_nodes);
            let joints = assets.get(Handle::from_key(key)).into_iter().flat_map(Skin::joints);
            all[position].used.extend(driven.chain(joints.map(|j| j.node)));
            all[position].assets.push(key);
            by_asset.insert(key, position);
        });
        RigPrefabs { all, by_asset }
    }

    pub fn with_asset(&self, key: u64) -> Option<usize> {
        self.by_asset.get(&key).copied()
    }

    /// The first prefab that `accept` passes and whose skins or clips the rig has. Failing that,
    /// the only one that has most of its names.
    pub fn of_rig(
        &self,
        snapshot: &Snapshot,
        root: u32,
        nodes: &[Option<Entity>],
        accept: impl Fn(&Tree) -> bool,
    ) -> Option<usize> {
        let living = || nodes.iter().flatten().map(|node| node.index());

        let skins = living().filter_map(|node| Some(snapshot.graphic(node)?.skin?.key()));
        let playing =
            snapshot.column::<Playlist>().get(root).into_iter().flat_map(|a| &a.playbacks);
        let playing = playing.filter_map(|running| running.source.handle(0));
        let attached = snapshot.column::<AttachedClips>().get(root).into_iter();
        let clips = playing.chain(attached.flat_map(|all| all.clips.clone())).map(Handle::key);
        let is_accepted = |&position: &usize| accept(&self.all[position].tree);
        skins.chain(clips).filter_map(|key| self.with_asset(key)).find(is_accepted).or_else(|| {
            let named =
                living().filter(|&node| node != root).filter_map(|node| snapshot.name(node));
            let own: BTreeSet<&str> = named.map(|name| &**name).collect();
            let shared = |position: usize| {
                let names = self.all[position].tree.names.values();
                (names.filter(|name| own.contains(&***name)).count(), position)
            };
            let mut counts: Vec<_> = (0..self.all.len()).filter(is_accepted).map(shared).collect();
            counts.sort_unstable();
            let (most, position) = counts.pop()?;
            let is_alone = counts.last().is_none_or(|next| next.0 < most);
            (is_alone && most * 2 > own.len()).then_some(position)
        })
    }
}

/// The models of those rigs of a snapshot whose prefab can be told.
pub(super) fn of_rigs(snapshot: &Snapshot) -> Vec<Model> {
    let rigs = snapshot.column::<Rig>();
    if rigs.is_empty() {
        return Vec::new();
    }
    let (prefabs, mut roots) = (RigPrefabs::of(&snapshot.assets), BTreeMap::<_, Vec<u32>>::new());
    for (root, rig) in rigs.iter() {
        let lives = |node: &Entity| snapshot.generation(node.index()) == node.generation();
        let nodes = RigNodes::new(Entity::new(root, snapshot.generation(root)), Some(rig));
        let nodes: Vec<_> = nodes.iter().map(|node| Some(node).filter(lives)).collect();
        let prefab = prefabs.of_rig(snapshot, root, &nodes, |tree| tree.nodes.len() == nodes.len());
        prefab.into_iter().for_each(|prefab| roots.entry(prefab).or_default().push(root));
    }
    let model = |(position, rigs): (usize, _)| {
        let RigPrefab { tree, assets, .. } = &prefabs.all[position];
        let nodes = (0..).zip(&tree.nodes).map(|(node, (parent, transform))| ModelNode {
            name: tree.names.get(&node).cloned(),
            parent: Some(*parent),
            local: transform.to_trs(),
        });
        Model { assets: assets.clone(), nodes: nodes.collect(), rigs }
    };
    roots.into_iter().map(model).collect()
}
