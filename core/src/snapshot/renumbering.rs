//! Clips and skins know a rig's nodes by index, and a new export of its model may number them
//! otherwise. This gives loaded rigs and their playbacks the numbers that the model has now.

use std::{
    any::{Any, TypeId},
    collections::BTreeMap,
    sync::Arc,
};

use super::{
    SaveError, Snapshot,
    asset_names::{Renames, is_hashed},
    error::require,
    format::Contents,
    models::{ModelNode, RigPrefab, RigPrefabs},
    node_matching,
    nodes::Forest,
};
use crate::{
    animation::{
        Attribute, BoundTrack, JointMask, Leftovers, MaterialValues, Playlist, Rig, RigNodes,
        Running, Track, TrackTarget,
    },
    base::{asset::Assets, id::Entity, math::lanes::LANES},
    tree::hierarchy::{Name, RigNode},
    world::{
        World,
        prefab::Tree,
        registry::{Role, StoredResource},
    },
};

/// An entity for a node that a rig's model has gained.
pub(super) struct GainedNode {
    entity: Entity,
    node: u32,
    tree: Arc<Tree>,
}

impl GainedNode {
    /// A prefab may have components that are not registered, so no snapshot could bring these.
    pub fn add_components(&self, world: &mut World) {
        self.tree.insert_components(self.node, self.entity, &mut world.components);
    }
}

pub(super) fn apply(
    snapshot: &mut Snapshot,
    forest: &mut Forest,
    file: &Contents,
    renames: &Renames,
    assets: &Assets,
) -> Result<Vec<GainedNode>, SaveError> {
    let mut gained = Vec::new();
    if !snapshot.column::<Rig>().is_empty() {
        let prefabs = RigPrefabs::of(assets);
        let mut roots: BTreeMap<u32, _> =
            snapshot.column::<Rig>().iter().map(|(root, rig)| (root, rig.clone())).collect();
        require(roots.values().all(Rig::is_sound), "the nodes of a rig are out of range")?;
        for model in &file.models {
            let found = model.assets.iter().find_map(|&key| prefabs.with_asset(renames.key(key)));
            let Some(prefab) = found.map(|position| &prefabs.all[position]) else { continue };
            let change = Change::between(&model.nodes, prefab, renames);
            for &root in &model.rigs {
                let rig = roots.remove(&root).filter(|rig| rig.len() == model.nodes.len());
                if let Some((change, rig)) = change.as_ref().zip(rig) {
                    change.apply(
                        root,
                        &entities(root, &rig, forest),
                        snapshot,
                        forest,
                        &mut gained,
                    )?;
                }
            }
        }
        // The file does not give the model of these, so their entities stand in for its nodes.
        for (root, rig) in roots.into_iter().take_while(|_| !prefabs.all.is_empty()) {
            let nodes = entities(root, &rig, forest);
            let living: Vec<_> = nodes.iter().map(|&n| forest.contains(n).then_some(n)).collect();
            let Some(position) = prefabs.of_rig(snapshot, root, &living, |_| true) else {
                continue;
            };
            let (old, prefab) = (nodes_as_found(snapshot, forest, &living), &prefabs.all[position]);
            if shows_new_export(&old, prefab, renames, assets)
                && let Some(change) = Change::between(&old, prefab, renames)
            {
                change.apply(root, &nodes, snapshot, forest, &mut gained)?;
            } else if file.lacks_skeletons {
                snapshot.column_mut().insert(root, Rig { skeleton: prefab.tree.skeleton, ..rig });
            }
        }
    }
    refit_playbacks(snapshot, forest, assets);
    if !renames.keys.is_empty() {
        sort_by_handles(snapshot);
    }
    Ok(gained)
}

fn entities(root: u32, rig: &Rig, forest: &Forest) -> Vec<Entity> {
    RigNodes::new(Entity::new(root, forest.generation(root)), Some(rig)).iter().collect()
}

fn nodes_as_found(
    snapshot: &Snapshot,
    forest: &Forest,
    nodes: &[Option<Entity>],
) -> Vec<ModelNode> {
    let found = |index: u32| {
        let parent = forest.links.parent(index).map(|parent| forest.joint(parent));
        let parent =
            parent.filter(|joint| joint.rig == forest.joint(index).rig).map(|joint| joint.node);
        ModelNode { name: snapshot.name(index).cloned(), parent, local: forest.local(index) }
    };
    let unknown = || ModelNode { name: None, parent: None, local: [0.0; 10] };
    nodes.iter().map(|node| node.map_or_else(unknown, |node| found(node.index()))).collect()
}

/// A game may rename and move a rig's entities, so it takes more than a difference from the prefab.
fn shows_new_export(
    old: &[ModelNode],
    prefab: &RigPrefab,
    renames: &Renames,
    assets: &Assets,
) -> bool {
    let names = &prefab.tree.names;
    let has_moved = |(index, node): (u32, &ModelNode)| {
        node.name.as_ref().is_some_and(|name| {
            names.get(&index) != Some(name) && names.values().any(|other| other == name)
        })
    };
    match assets.entry(prefab.assets[0]).is_some_and(|entry| is_hashed(&entry.name)) {
        true => {
            !renames.keys.is_empty()
                && (is_renamed(prefab, renames) || (0..).zip(old).skip(1).any(has_moved))
        }
        false => {
            (0..).zip(old).skip(1).any(has_moved)
                || prefab.used.range(old.len() as u32..).next().is_some()
        }
    }
}

fn is_renamed(prefab: &RigPrefab, renames: &Renames) -> bool {
    prefab.assets.iter().any(|key| renames.new_keys.contains(key))
}

struct Change<'a> {
    old: &'a [ModelNode],
    tree: &'a Arc<Tree>,
    /// The new index of each old node. Those that the model has lost come after all of its own.
    numbers: Vec<u32>,
    /// The old index of each new node.
    sources: Vec<Option<usize>>,
}

impl<'a> Change<'a> {
    /// `None` if the rigs can stay as they are. Prefabs that share clips may differ in the nodes
    /// that those leave alone, so such nodes count only if the assets are known to be new.
    fn between(old: &'a [ModelNode], prefab: &'a RigPrefab, renames: &Renames) -> Option<Self> {
        let tree = &prefab.tree;
        let mut sources = vec![None; tree.nodes.len()];
        let number = |(index, pair): (usize, Option<u32>)| {
            sources.extend(pair.is_none().then_some(None));
            let number = pair.unwrap_or(sources.len() as u32 - 1);
            sources[number as usize] = Some(index);
            number
        };
        let numbers = node_matching::pair(old, tree).into_iter().enumerate().map(number).collect();
        let is_new = |node: usize| node < tree.nodes.len() && sources[node] != Some(node);
        let matters = match is_renamed(prefab, renames) {
            true => (0..tree.nodes.len()).any(is_new),
            false => prefab.used.iter().any(|&node| is_new(node as usize)),
        };
        (matters && !old.is_empty()).then_some(Change { old, tree, numbers, sources })
    }

    fn apply(
        &self,
        root: u32,
        old_nodes: &[Entity],
        snapshot: &mut Snapshot,
        forest: &mut Forest,
        gained: &mut Vec<GainedNode>,
    ) -> Result<(), SaveError> {
        let mut nodes: Vec<Entity> = Vec::with_capacity(self.sources.len());
        for (node, source) in (0..).zip(&self.sources) {
            let model = self.tree.nodes.get(node as usize).filter(|_| node > 0);
            let model = model.map(|&(parent, local)| (nodes[parent as usize], local.to_trs()));
            let entity = match (*source, model) {
                (Some(old), Some((parent, local))) => {
                    self.follow_new_parent(old, old_nodes, parent, local, forest);
                    old_nodes[old]
                }
                (Some(old), None) => old_nodes[old],
                (None, Some((parent, local))) if forest.contains(parent) => {
                    let entity =
                        forest.spawn(parent.index(), local, self.tree.hidden.contains(&node))?;
                    if let Some(name) = self.tree.names.get(&node) {
                        snapshot.column_mut().insert(entity.index(), Name(name.clone()));
                    }
                    gained.push(GainedNode { entity, node, tree: self.tree.clone() });
                    entity
                }
                // It would have been despawned with its parent.
                (None, model) => model.expect("the root is always paired").0,
            };
            if forest.contains(entity) {
                forest.set_joint(entity.index(), RigNode { rig: root, node });
            }
            nodes.push(entity);
        }
        snapshot.column_mut().insert(root, Rig::of_list(nodes.into(), self.tree.skeleton));
        if let Some(playlist) = snapshot.column_mut().get_mut(root) {
            self.renumber(playlist);
        }
        Ok(())
    }

    /// Moves a node that has another parent in the model now, unless the game has moved it.
    fn follow_new_parent(
        &self,
        old: usize,
        old_nodes: &[Entity],
        parent: Entity,
        local: [f32; 10],
        forest: &mut Forest,
    ) {
        let (entity, index) = (old_nodes[old], old_nodes[old].index());
        let before = self.old[old].parent.and_then(|parent| old_nodes.get(parent as usize));
        if let Some(&before) = before.filter(|&&before| before != parent)
            && [entity, before, parent].iter().all(|&node| forest.contains(node))
            && forest.links.parent(index) == Some(before.index())
            && !forest.links.is_within(parent.index(), index)
        {
            forest.links.unlink(index, |_| ());
            forest.links.link(index, parent.index(), |_| ());
            forest.set_local(index, local);
        }
    }

    fn renumber(&self, playlist: &mut Playlist) {
        let renumber = |node: &mut u32| *node = *self.numbers.get(*node as usize).unwrap_or(node);
        playlist.rules.iter_mut().for_each(|rule| renumber(&mut rule.node));
        for running in playlist.playbacks.iter_mut().filter(|running| running.extras.is_some()) {
            let extras = running.extras_mut();
            extras.motion.iter_mut().for_each(|extraction| renumber(&mut extraction.motion.node));
            extras.mask = extras.mask.as_ref().map(|mask| self.renumbered_mask(mask));
            // Its rows are laid out for the old clip. The authored pose stands in for it.
            extras.found = None;
        }
    }

    /// A node that is new goes with its parent.
    fn renumbered_mask(&self, mask: &JointMask) -> JointMask {
        let mut within = Vec::with_capacity(self.sources.len());
        for (node, source) in self.sources.iter().enumerate() {
            let of_parent = || within[self.tree.nodes[node].0 as usize];
            within.push(source.map_or_else(of_parent, |old| mask.contains(old as u32)));
        }
        JointMask::new((0..).zip(within).filter_map(|(node, within)| within.then_some(node)))
    }
}

/// Puts right what playbacks hold by position in a clip, which may have other tracks now.
fn refit_playbacks(snapshot: &mut Snapshot, forest: &Forest, assets: &Assets) {
    let has_extras = |playlist: &Playlist| playlist.playbacks.iter().any(|p| p.extras.is_some());
    let playlists = snapshot.column::<Playlist>().iter().filter(|(_, own)| has_extras(own));
    for root in playlists.map(|(root, _)| root).collect::<Vec<_>>() {
        let nodes = snapshot.column::<Rig>().get(root).map(|rig| entities(root, rig, forest));
        let playlist = snapshot.column_mut::<Playlist>().get_mut(root).expect("it was listed");
        for running in playlist.playbacks.iter_mut().filter(|running| running.extras.is_some()) {
            let bindings = running.bindings().iter();
            let tracks: Vec<_> =
                bindings.map(|b| track_of(running, b, nodes.as_deref(), assets)).collect();
            let rows: usize = running.source.clips(assets).map(|(_, clip)| clip.rows).sum();
            let extras = running.extras_mut();
            for (binding, track) in extras.bindings.iter_mut().zip(tracks) {
                binding.track = track.unwrap_or(binding.track);
            }
            extras.found.take_if(|found| found.len() != rows * LANES);
        }
    }
}

/// The position of the track that drives what `binding` is for; past the end if there is none.
fn track_of(
    running: &Running,
    binding: &BoundTrack,
    nodes: Option<&[Entity]>,
    assets: &Assets,
) -> Option<u32> {
    let tracks = &running.source.clip(binding.clip as usize, assets)?.listed;
    let drives_it = |track: &Track| {
        track.identity == binding.identity
            && match (binding.owner, &track.place) {
                (TrackTarget::Material(own), Attribute::Material(material, _)) => {
                    material.is_none_or(|material| material == own)
                }
                (TrackTarget::Entity(own), _) => {
                    nodes.is_none_or(|nodes| nodes.get(track.node as usize) == Some(&own))
                }
                _ => false,
            }
    };
    let has_moved = !tracks.get(binding.track as usize).is_some_and(drives_it);
    has_moved.then(|| tracks.iter().position(drives_it).unwrap_or(tracks.len()) as u32)
}

/// These lists are kept in the order of their handles, some of which have been replaced.
fn sort_by_handles(snapshot: &mut Snapshot) {
    let leftovers = snapshot.column_mut::<Leftovers>();
    for index in leftovers.iter().map(|(index, _)| index).collect::<Vec<_>>() {
        leftovers
            .get_mut(index)
            .expect("it was listed")
            .edit()
            .sort_by(|a, b| a.key().cmp(&b.key()));
    }
    let registry = snapshot.registry.as_ref().expect("it has been filled");
    let position = registry.position(TypeId::of::<MaterialValues>(), Role::Resource);
    let stored: &mut dyn Any = &mut *snapshot.parts[position.expect("it is built in")].stored;
    if let Some(StoredResource(Some(MaterialValues(values)))) = stored.downcast_mut() {
        values.sort_by_key(|value| value.0);
    }
}
