//! Compares two save files by what they hold, with none of the game's types.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use super::{
    Difference, SaveError, format::Contents, nodes::Node, save::SAVE_FILE, saved_type::Type,
};
use crate::{
    base::{id::Entity, math::Transform},
    world::registry::{
        Role,
        encoding::{differing_path, encode},
    },
};

impl Difference {
    /// [`Snapshot::diff`](super::Snapshot::diff) for the bytes of two save files. It needs none of the game's types, so it
    /// names the parts of a tuple or a vector by their positions.
    pub fn between_saves(first: &[u8], second: &[u8]) -> Result<Option<Difference>, SaveError> {
        let read = |bytes| {
            SAVE_FILE.unpack::<Contents>(bytes, |_| {
                Err(SaveError::WrongKind(
                    "save file that names its fields: load it and save it again",
                ))
            })
        };
        let files = [read(first)?, read(second)?];
        let nodes = files
            .each_ref()
            .map(|file| BTreeMap::from_iter(file.nodes.iter().map(|node| (node.index, node))));
        let types = files
            .each_ref()
            .map(|file| BTreeMap::from_iter(file.types.iter().map(|it| ((it.role, &it.name), it))));

        let in_nodes =
            pairs(&nodes).find_map(|(&index, sides)| Some((Some(index), node_field(sides)?)));
        let in_types = pairs(&types).filter_map(|(&(_, name), sides)| {
            let (index, path) = value_field(sides)?;
            Some((index, format!("{name}{path}")))
        });
        let found = in_nodes
            .into_iter()
            .chain(in_types)
            .min_by_key(|(index, _)| index.map_or(u64::MAX, u64::from));
        let elsewhere =
            || Some((None, path_between(&files[0], &files[1])?.trim_start_matches('.').into()));
        Ok(found.or_else(elsewhere).map(|(index, field)| {
            // A rig's nodes are listed only where they are edited.
            let generation = |index| {
                nodes.iter().find_map(|side| side.get(&index)).map_or(1, |node| node.generation)
            };
            Difference { entity: index.map(|index| Entity::new(index, generation(index))), field }
        }))
    }
}

/// Each key that either side has, ascending, with what the two have there.
fn pairs<K: Ord, V: Copy>(
    sides: &[BTreeMap<K, V>; 2],
) -> impl Iterator<Item = (&K, [Option<V>; 2])> {
    let keys = BTreeSet::from_iter(sides.iter().flat_map(BTreeMap::keys));
    keys.into_iter().map(|key| (key, sides.each_ref().map(|side| side.get(key).copied())))
}

fn path_between<T: Serialize>(first: &T, second: &T) -> Option<String> {
    differing_path(&encode(first).ok()?, &encode(second).ok()?)
}

fn node_field(sides: [Option<&Node>; 2]) -> Option<String> {
    let [Some(first), Some(second)] = sides else { return Some("Node".into()) };
    let links = |it: &Node| (it.generation, it.parent, it.joint, it.hidden, it.stays);
    if links(first) != links(second) {
        return Some(format!("Node{}", path_between(first, second)?));
    }
    let [ours, theirs] = [first, second].map(|node| Transform::from_trs(node.local));
    let parts: [(_, &[f32], &[f32]); 3] = [
        ("translation", &ours.translation.to_array(), &theirs.translation.to_array()),
        ("rotation", &ours.rotation.to_array(), &theirs.rotation.to_array()),
        ("scale", &ours.scale.to_array(), &theirs.scale.to_array()),
    ];
    parts.into_iter().find_map(|(part, ours, theirs)| {
        let axis = ours.iter().zip(theirs).position(|(a, b)| a.to_bits() != b.to_bits())?;
        Some(format!("Transform.{part}.{}", ["x", "y", "z", "w"][axis]))
    })
}

/// The entity's index if they are components, and the path within the value.
fn value_field(sides: [Option<&Type>; 2]) -> Option<(Option<u32>, String)> {
    let values = sides.map(|side| {
        let all = side.into_iter().flat_map(|it| {
            (0..).zip(&it.values).map(move |(at, value)| {
                (it.entities.get(at as usize).copied().unwrap_or(at), &value.0[..])
            })
        });
        BTreeMap::from_iter(all)
    });
    let is_component = sides.iter().flatten().any(|it| it.role == Role::Component);
    pairs(&values).find_map(|(&key, sides)| {
        let path = if let [Some(first), Some(second)] = sides {
            differing_path(first, second)?
        } else {
            String::new()
        };
        Some((is_component.then_some(key), path))
    })
}
