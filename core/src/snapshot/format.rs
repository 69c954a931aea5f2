//! The contents of a save file, as `docs/saves.md` describes them. They are stored by name, so a
//! field may be added here with a default, and none may be renamed.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::{
    SaveError, Snapshot,
    asset_names::{self, AssetRecord},
    capture::Part,
    models::{self, Model},
    nodes::{self, Node},
    readers::{self, Reader},
    saved_type::Type,
    shared_nodes::SharedNodes,
    system_state::{self, Namesakes},
};
use crate::{
    animation::AnimationState,
    base::{asset::handles_serialised_by, id::IdSet, time::TimeState},
    world::{
        World,
        registry::{Entry, Role},
    },
};

#[derive(Serialize, Deserialize)]
pub(super) struct Contents {
    pub time: TimeState,
    pub animation: AnimationState,
    pub assets: Vec<AssetRecord>,
    pub models: Vec<Model>,
    /// Parents before children, siblings in order.
    pub nodes: Vec<Node>,
    #[serde(default)]
    pub shared: SharedNodes,
    /// The index and generation of each id that has been used and is free.
    pub dead: Vec<(u32, u32)>,
    /// The systems that look for changed transforms.
    pub readers: Vec<Reader>,
    /// By role and name. A resource that was registered is listed even if it was absent.
    pub types: Vec<Type>,
    /// The step's systems that hold state, by name.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub systems: Vec<Namesakes>,
    /// The rigs of version 1 do not say which skeleton they have.
    #[serde(skip)]
    pub lacks_skeletons: bool,
}

impl Contents {
    pub fn of(snapshot: &Snapshot, world: &mut World) -> Result<Self, SaveError> {
        let ((types, shared), handles) = handles_serialised_by(|| {
            let types = snapshot.entries().map(|(entry, part)| Type::of(entry, part, world));
            (types.collect::<Result<Vec<_>, _>>(), SharedNodes::of(&snapshot.shared))
        });
        let mut types = types?;
        types.retain(|saved| {
            saved.role == Role::Resource && !saved.is_private()
                || !saved.values.is_empty()
                || saved.role == Role::Component && !saved.readers.is_empty()
        });
        types.sort_by(|a, b| (a.role, &a.name).cmp(&(b.role, &b.name)));

        let models = models::of_rigs(snapshot);
        let mentioned = asset_names::named_by_bindings(&types).map(|record| record.key());
        let mentioned = mentioned.chain(models.iter().flat_map(|model| model.assets.clone()));
        let (nodes, dead) = nodes::list(snapshot, world.scene.hierarchy.links());
        let systems = world.scene.hierarchy.moves().step_reader_names().collect();
        Ok(Contents {
            time: snapshot.time,
            animation: snapshot.animation,
            assets: asset_names::list(&snapshot.assets, &handles, mentioned),
            models,
            nodes,
            shared: shared?,
            dead,
            readers: Reader::list(systems, snapshot.backlogs.iter().map(ascending)),
            types,
            systems: system_state::list(world),
            lacks_skeletons: false,
        })
    }
}

fn ascending(set: &IdSet) -> Vec<u32> {
    set.iter().collect::<BTreeSet<_>>().into_iter().collect()
}

/// Whether a type of this name is one that the engine keeps to itself.
pub(super) fn is_private(name: &str) -> bool {
    name.starts_with("tierra::")
}

impl Type {
    fn of(entry: &Entry, part: &Part, world: &mut World) -> Result<Self, SaveError> {
        let encoded =
            part.stored.encode().map_err(|fault| SaveError::unsavable(entry.name, fault))?;
        let (places, values): (Vec<_>, _) = encoded.into_iter().unzip();
        let systems = readers::of(entry, world);
        let (mut entities, mut steps) = (Vec::new(), Vec::new());
        let mut unseen: Vec<_> = part.backlogs.iter().map(ascending).collect();
        unseen.resize(systems.len(), Vec::new());
        for (position, place) in (0..).zip(places) {
            match entry.role {
                Role::Component => entities.push(place.key),
                Role::Resource => {}
                Role::Event => {
                    steps.push(place.step);
                    unseen[place.key as usize].push(position);
                }
            }
        }
        Ok(Type {
            role: entry.role,
            name: entry.name.into(),
            version: world.registry().reflection.types[&entry.key].version,
            values,
            entities,
            steps,
            readers: Reader::list(systems, unseen),
            listed: None,
        })
    }

    fn is_private(&self) -> bool {
        is_private(&self.name)
    }
}
