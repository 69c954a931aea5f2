//! Checks a file's contents against themselves and a world, and makes a snapshot of them.

use std::{any::TypeId, time::Duration};

use super::{
    SaveError, Snapshot,
    asset_names::{BINDINGS, Renames},
    capture::Part,
    error::require,
    format::{Contents, is_private},
    nodes::Forest,
    readers::{self, Reader},
    renumbering::{self, GainedNode},
    saved_type::Type,
    system_state,
};
use crate::{
    animation::Leftovers,
    base::{
        asset::replacing_handles,
        graphics::Graphic,
        id::{IdSet, PageMask},
        time::TimeState,
    },
    world::{
        World,
        registry::{
            Registry, Role, StoredAt,
            encoding::{Decoded, Values},
        },
        system::LOCALS,
    },
};

const MAX_PHYSICS_REMAINDER: Duration = Duration::from_secs(60);
const MAX_READERS: usize = 1024;

pub(super) struct Loaded {
    pub snapshot: Snapshot,
    pub gained: Vec<GainedNode>,
}

impl Contents {
    /// The world is only looked at.
    pub fn load(self, world: &mut World) -> Result<Loaded, SaveError> {
        let TimeState { step, scale, speed, physics_remainder, .. } = self.time;
        let counts_fit = step.max(self.animation.started) < 1 << 63
            && physics_remainder <= MAX_PHYSICS_REMAINDER;
        let rates_fit = [scale, speed].iter().all(|rate| (0.0..f32::INFINITY).contains(rate));
        require(counts_fit && rates_fit, "its clocks are out of range")?;
        self.systems.iter().try_for_each(|namesakes| namesakes.check(world))?;
        let renames = Renames::find(&self.assets, world.assets())?;
        let shared = replacing_handles(&renames.keys, || self.shared.checked())?;
        let (mut forest, registry) =
            (Forest::new(&self.nodes, &self.dead, &shared)?, world.registry().clone());

        let mut parts: Vec<Part> = registry.entries.iter().map(Part::empty).collect();
        let mut readers = vec![None; parts.len()];
        for saved in &self.types {
            let decoded = replacing_handles(&renames.keys, || saved.decode(&registry, &renames))?;
            let Some((position, mut decoded)) = decoded else { continue };
            let fit = || system_state::fit(&mut decoded, &self.systems, world);
            if !replacing_handles(&renames.keys, fit)? {
                continue;
            }
            let systems = readers::of(&registry.entries[position], world);
            let places = saved.places(&decoded, &forest, &systems, step)?;
            parts[position].stored.fill(&decoded, &places);
            readers[position] = Some(&saved.readers[..]);
        }
        for ((entry, part), readers) in registry.entries.iter().zip(&mut parts).zip(readers) {
            if entry.role == Role::Component {
                let (systems, mut all) = (readers::of(entry, world), IdSet::default());
                part.stored.add_holders(&mut all);
                for (number, page) in shared.iter().filter(|_| entry.key == TypeId::of::<Graphic>())
                {
                    all.insert_page(
                        *number,
                        &PageMask::of(
                            page.occupancy.alive.places().filter(|&at| page.graphic(at).is_some()),
                        ),
                    );
                }
                part.backlogs = backlogs(readers.unwrap_or_default(), &systems, &forest, &all)?;
            } else if entry.role == Role::Resource && readers.is_none() && !is_private(entry.name) {
                // The game has gained it since.
                part.stored.capture(world, &IdSet::default());
            }
        }

        let systems: Vec<_> = world.scene.hierarchy.moves().step_reader_names().collect();
        let all = forest.living();
        let mut snapshot = Snapshot {
            registry: Some(registry),
            time: self.time,
            animation: self.animation,
            backlogs: backlogs(&self.readers, &systems, &forest, &all)?,
            parts,
            ..Snapshot::new()
        };
        forest.copy_shared(&mut snapshot);
        let gained =
            renumbering::apply(&mut snapshot, &mut forest, &self, &renames, world.assets())?;
        forest.finish(&mut snapshot);
        Leftovers::share_all(snapshot.column_mut());
        Ok(Loaded { snapshot, gained })
    }
}

/// The changes that each of `systems` has yet to see. To a new one, `all` is news.
fn backlogs(
    saved: &[Reader],
    systems: &[&str],
    forest: &Forest,
    all: &IdSet,
) -> Result<Vec<IdSet>, SaveError> {
    require(saved.len() <= MAX_READERS, "it has too many change marks")?;
    let mut marks = saved.iter().flat_map(|reader| &reader.unseen);
    require(marks.all(|&i| forest.generation(i) > 0), "a change mark has no entity")?;
    let backlog = |readers: Vec<&Reader>| match readers[..] {
        [] => all.iter().collect(),
        _ => readers.iter().flat_map(|reader| reader.unseen.iter().copied()).collect(),
    };
    Ok(readers::matches(saved, systems).into_iter().map(backlog).collect())
}

impl Type {
    /// Its values with the position of their entry, unless they are to be dropped.
    fn decode(
        &self,
        registry: &Registry,
        renames: &Renames,
    ) -> Result<Option<(usize, Decoded)>, SaveError> {
        let conversion = registry.conversion(&self.name, self.version);
        let found = registry.entries.iter().position(|entry| {
            entry.role == self.role
                && conversion.map_or(entry.name == self.name, |c| c.to == entry.key)
        });
        let Some(position) = found else {
            let is_dropped = self.values.is_empty()
                || self.name == LOCALS
                || registry.removed.contains(&&*self.name);
            return is_dropped
                .then_some(None)
                .ok_or_else(|| SaveError::UnknownType(self.name.clone()));
        };
        let entry = &registry.entries[position];
        let shape = conversion
            .map_or(&registry.reflection.types[&entry.key], |conversion| &conversion.from);
        if shape.version != self.version && !self.values.is_empty() {
            return Err(SaveError::ChangedType(self.name.clone()));
        }
        let values = Values {
            blobs: &self.values,
            listed_then: self.listed.as_deref().filter(|_| !self.values.is_empty()),
            listed_now: shape.fields.iter().map(|field| field.name).collect(),
            are_events: self.role == Role::Event,
            texts: (self.name == BINDINGS).then_some(&renames.names),
        };
        let decoded =
            conversion.map_or_else(|| entry.empty.decode(&values), |c| (c.decode)(&values));
        Ok(Some((position, decoded.map_err(|fault| SaveError::changed(&self.name, fault))?)))
    }

    /// Where each value goes, in a world whose readers of the type are `systems`.
    fn places(
        &self,
        decoded: &Decoded,
        forest: &Forest,
        systems: &[&str],
        next_step: u64,
    ) -> Result<Vec<(StoredAt, usize)>, SaveError> {
        let count = self.values.len();
        let keys = match self.role {
            Role::Component => {
                let have_owners = self.entities.len() == count
                    && self.entities.is_sorted_by(|a, b| a < b)
                    && self.entities.iter().all(|&index| forest.is_alive(index));
                require(have_owners, "a component has no entity")?;
                &self.entities[..]
            }
            Role::Resource => &[0][..count.min(1)],
            Role::Event => {
                let steps = if self.listed.is_some() { &decoded.steps } else { &self.steps };
                return self.inboxes(steps, systems, next_step);
            }
        };
        Ok(keys.iter().map(|&key| StoredAt { key, step: 0 }).zip(0..).collect())
    }

    fn inboxes(
        &self,
        steps: &[u64],
        systems: &[&str],
        next_step: u64,
    ) -> Result<Vec<(StoredAt, usize)>, SaveError> {
        let unseen = || self.readers.iter().flat_map(|reader| &reader.unseen);
        let are_valid = steps.len() == self.values.len()
            && self.readers.len() <= MAX_READERS
            && unseen().count() <= steps.len()
            && unseen().all(|&at| (at as usize) < steps.len());
        require(are_valid, "its events and their readers disagree")?;

        // Version 1 leaves out the last readers if they had read everything. None can have read
        // what was sent since the last step, so with such an event it lists them all.
        let mut saved = self.readers.clone();
        if saved.iter().all(|reader| reader.system.is_empty()) && !steps.contains(&next_step) {
            saved.resize(saved.len().max(systems.len()), Reader::default());
        }
        let mut places = Vec::new();
        for (key, readers) in (0..).zip(readers::matches(&saved, systems)) {
            // Each inbox holds the newest part of one sequence, so the longest has all the others'.
            let longest = readers.into_iter().max_by_key(|reader| reader.unseen.len());
            let positions = longest.into_iter().flat_map(|reader| &reader.unseen);
            places.extend(
                positions.map(|&at| (StoredAt { key, step: steps[at as usize] }, at as usize)),
            );
        }
        Ok(places)
    }
}
