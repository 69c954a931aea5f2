//! The contents of a save file of version 1, as `docs/determinism.md` describes them.
//!
//! Links are not stored but rebuilt from each node's parent, so no file can make them disagree.

use std::{collections::BTreeSet, time::Duration};

use serde::{Deserialize, Serialize};

use super::{
    SaveError, Snapshot, SnapshotError,
    capture::{Part, is_simulated},
};
use crate::{
    animation::AnimationState,
    asset::handles_serialised_by,
    hierarchy::{Joint, LinkTable, NONE, NodeState},
    id::{IdSet, Mask, Paged, split},
    math::trs::{Trs, all_finite},
    registry::{Encoded, Role, Undecodable},
    time::TimeState,
    world::World,
};

const MAX_INDEX: u32 = 1 << 30;
/// Each page of ids costs some 100 kB, so a file may use this many, and one more for every 64 ids.
const SPARSE_PAGES: usize = 2048;
const MAX_PHYSICS_REMAINDER: Duration = Duration::from_secs(60);

#[derive(Serialize, Deserialize)]
pub(super) struct Contents {
    time: TimeState,
    animation: AnimationState,
    /// The key, kind and name of each asset that a value refers to.
    assets: Vec<(u64, String, String)>,
    /// Parents before children, siblings in order.
    nodes: Vec<Node>,
    /// The index and generation of each id that has been used and is free.
    dead: Vec<(u32, u32)>,
    backlogs: Vec<Vec<u32>>,
    types: Vec<Type>,
}

#[derive(Serialize, Deserialize)]
struct Node {
    index: u32,
    generation: u32,
    parent: Option<u32>,
    joint: Option<Joint>,
    hidden: bool,
    local: Trs<f32>,
}

#[derive(Serialize, Deserialize)]
struct Type {
    role: Role,
    name: String,
    fields: Vec<String>,
    values: Encoded,
    backlogs: Vec<Vec<u32>>,
}

fn list(backlogs: &[IdSet]) -> Vec<Vec<u32>> {
    backlogs.iter().map(|set| set.iter().collect::<BTreeSet<_>>().into_iter().collect()).collect()
}

fn require(holds: bool, fault: &'static str) -> Result<(), SaveError> {
    holds.then_some(()).ok_or(SaveError::Corrupt(fault))
}

impl Contents {
    pub fn of(snapshot: &Snapshot, world: &World) -> Result<Self, SnapshotError> {
        let encode = snapshot.entries().map(|(entry, part)| {
            Ok(Type {
                role: entry.role,
                name: entry.name.into(),
                fields: world.registry().field_names(entry.key).map(String::from).collect(),
                values: part
                    .stored
                    .encode()
                    .map_err(|_| SnapshotError::Unserialisable(entry.name))?,
                backlogs: list(&part.backlogs),
            })
        });
        let (types, handles) = handles_serialised_by(|| encode.collect::<Result<Vec<_>, _>>());
        let mut types = types?;
        types.retain(|saved| !saved.values.is_empty() || !saved.backlogs.is_empty());
        types.sort_by(|a, b| (a.role, &a.name).cmp(&(b.role, &b.name)));
        let assets = handles.into_iter().filter_map(|key| {
            snapshot.assets.identify(key).map(|(kind, name)| (key, kind.into(), name.into()))
        });

        let states = &snapshot.nodes;
        let indices = || states.page_numbers().flat_map(|page| Mask::FULL.indices(page));
        let roots = indices()
            .filter(|&index| states[index].is_alive() && states[index].links.parent == NONE);
        let in_order = roots.flat_map(|root| world.scene.hierarchy.links.subtree(root));
        let nodes = in_order.filter(|&index| states[index].is_alive()).map(|index| {
            let NodeState { generation, links, joint, hidden, local } = states[index];
            let (parent, joint) = (
                (links.parent != NONE).then_some(links.parent),
                (joint != Joint::NONE).then_some(joint),
            );
            Node { index, generation, parent, joint, hidden, local }
        });
        let dead =
            indices().filter(|&index| !states[index].is_alive() && states[index].generation > 0);
        Ok(Contents {
            time: snapshot.time,
            animation: snapshot.animation,
            assets: assets.collect(),
            nodes: nodes.collect(),
            dead: dead.map(|index| (index, states[index].generation)).collect(),
            backlogs: list(&snapshot.backlogs),
            types,
        })
    }

    /// Checks everything against itself and `world`.
    pub fn into_snapshot(self, world: &World) -> Result<Snapshot, SaveError> {
        let TimeState { step, scale, physics_remainder, .. } = self.time;
        let counts_fit = step.max(self.animation.started) < 1 << 63
            && physics_remainder <= MAX_PHYSICS_REMAINDER;
        require(
            counts_fit && (0.0..f32::INFINITY).contains(&scale),
            "its clocks are out of range",
        )?;
        if let Some((_, kind, name)) =
            self.assets.iter().find(|asset| world.assets().identify(asset.0).is_none())
        {
            return Err(SaveError::MissingAsset { kind: kind.clone(), name: name.clone() });
        }

        let (nodes, registry) = (self.node_states()?, world.registry());
        let sets = |lists: &[Vec<u32>]| {
            require(lists.len() <= 1024, "it has too many change marks")?;
            require(
                lists.iter().flatten().all(|&i| nodes[i].generation > 0),
                "a change mark has no entity",
            )?;
            Ok::<_, SaveError>(lists.iter().map(|list| list.iter().copied().collect()).collect())
        };
        let mut parts: Vec<Part> = registry.entries.iter().map(Part::empty).collect();
        for saved in &self.types {
            let position =
                registry.entries.iter().position(|e| e.role == saved.role && e.name == saved.name);
            let position = position.ok_or_else(|| SaveError::UnknownType(saved.name.clone()))?;
            let keys = || saved.values.iter().map(|(key, _)| *key);
            let have_owners =
                saved.role != Role::Component || keys().all(|index| nodes[index].is_alive());
            require(have_owners && keys().is_sorted_by(|a, b| a < b), "a component has no entity")?;

            // More fields may be listed now than then; values of another size fail to decode.
            let mut fields = registry.field_names(registry.entries[position].key);
            let same_fields = saved.fields.iter().all(|old| fields.any(|name| name == old));
            let decoded = if same_fields {
                parts[position].stored.decode(&saved.values)
            } else {
                Err(Undecodable)
            };
            decoded.map_err(|Undecodable| SaveError::ChangedType(saved.name.clone()))?;
            parts[position].backlogs = sets(&saved.backlogs)?;
        }
        Ok(Snapshot {
            registry: Some(registry.clone()),
            time: self.time,
            animation: self.animation,
            backlogs: sets(&self.backlogs)?,
            nodes,
            parts,
            ..Snapshot::new()
        })
    }

    fn node_states(&self) -> Result<Paged<NodeState>, SaveError> {
        let indices =
            || self.nodes.iter().map(|node| node.index).chain(self.dead.iter().map(|dead| dead.0));
        let pages: BTreeSet<usize> = indices().map(|index| split(index).0).collect();
        let are_dense = pages.len() <= SPARSE_PAGES + indices().count() / 64;
        let are_valid =
            indices().all(|index| index < MAX_INDEX) && pages.into_iter().all(is_simulated);
        require(are_dense && are_valid, "its entities' indices are out of range")?;

        let (mut states, mut links) = (Paged::<NodeState>::default(), LinkTable::default());
        for &(index, generation) in &self.dead {
            require(generation % 2 == 0 && generation > 0, "a free id is alive")?;
            states[index] = NodeState::dead(generation);
        }
        for &Node { index, generation, parent, joint, hidden, local } in &self.nodes {
            require(states[index].generation == 0, "an entity appears twice")?;
            require(
                generation % 2 == 1 && generation < u32::MAX,
                "an entity has no valid generation",
            )?;
            require(
                parent.is_none_or(|parent| states[parent].is_alive()),
                "an entity comes before its parent",
            )?;
            require(all_finite(local), "a transform is infinite or NaN")?;
            states[index] = NodeState {
                generation,
                joint: joint.unwrap_or_default(),
                hidden,
                local,
                ..states[index]
            };
            parent.inspect(|&parent| links.link(index, parent, |_| ()));
        }
        self.nodes.iter().for_each(|node| states[node.index].links = links.of(node.index));
        Ok(states)
    }
}
