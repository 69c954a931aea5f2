//! Gives the switches, locals and unseen additions in a file to the systems that the game has now.

use std::{
    any::TypeId,
    collections::{BTreeMap, HashMap},
    sync::Arc,
};

use serde::{Deserialize, Serialize};

use super::{SaveError, error::require};
use crate::world::{
    World,
    registry::{
        Role,
        encoding::{Blob, Decoded},
    },
    system::{BySystem, Claim, Locals, Purpose, SwitchedOff, UnseenChanges},
};

/// The systems of one name, of which at least one holds state.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Namesakes {
    name: String,
    /// The most that the world has had at once.
    count: usize,
    any_off: bool,
    any_local: bool,
    tracked: Vec<Tracked>,
}

/// The component whose unseen additions and removals are filed under `key`.
#[derive(Serialize, Deserialize)]
struct Tracked {
    key: String,
    /// Its registered name and version, if it has any.
    component: Option<(String, u32)>,
}

fn holds<T>(all: Option<&BySystem<T>>, key: &str) -> bool {
    all.is_some_and(|all| all.get(key).is_some())
}

fn registered(world: &World, component: TypeId) -> Option<(String, u32)> {
    let registry = world.registry();
    registry.position(component, Role::Component)?;
    let shape = &registry.reflection.types[&component];
    Some((shape.name.into(), shape.version))
}

pub(super) fn list(world: &World) -> Vec<Namesakes> {
    let (keys, mut all) = (&world.systems.keys, BTreeMap::<_, Namesakes>::new());
    let (off, locals) = (world.resource::<SwitchedOff>(), world.resource::<Locals>());
    for &Claim { ref key, system, purpose } in &keys.claims {
        match purpose {
            Purpose::Switch if holds(off, key) => all.entry(system).or_default().any_off = true,
            Purpose::Local(_) if holds(locals, key) => {
                all.entry(system).or_default().any_local = true
            }
            Purpose::Presence(component) => {
                let tracked =
                    Tracked { key: key.to_string(), component: registered(world, component) };
                all.entry(system).or_default().tracked.push(tracked);
            }
            _ => {}
        }
    }
    let complete = |(name, mut saved): (&str, Namesakes)| {
        saved.tracked.sort_by(|a, b| a.key.cmp(&b.key));
        Namesakes { name: name.into(), count: keys.most_namesakes[name], ..saved }
    };
    all.into_iter().map(complete).collect()
}

impl Namesakes {
    /// Only their order tells them apart, so with more or fewer, state could go to the wrong one.
    pub fn check(&self, world: &World) -> Result<(), SaveError> {
        let keys = &world.systems.keys;
        let takes_state = |claim: &Claim| match claim.purpose {
            Purpose::Switch => self.any_off,
            Purpose::Local(_) => self.any_local,
            Purpose::Presence(_) => !self.tracked.is_empty(),
        };
        let now = keys.namesakes(&self.name);
        let is_clear = now == self.count
            || keys.most_namesakes.get(&*self.name) == Some(&self.count)
            || !keys.claims.iter().any(|claim| claim.system == self.name && takes_state(claim));
        let ambiguous =
            || SaveError::AmbiguousSystem { name: self.name.clone(), saved: self.count, now };
        is_clear.then_some(()).ok_or_else(ambiguous)
    }
}

impl Tracked {
    /// The key under which its function now tracks what the component has become.
    fn present_key(&self, world: &World) -> Option<Arc<str>> {
        let is_same_type = |now: TypeId| match &self.component {
            Some((name, version)) => match world.registry().conversion(name, *version) {
                Some(conversion) => conversion.to == now,
                None => registered(world, now).is_some_and(|(other, _)| other == *name),
            },
            None => false,
        };
        let function = self.key.rsplit_once(':')?.0;
        let fits = |Claim { key, purpose, .. }: &&Claim| match *purpose {
            Purpose::Presence(now) if self.component.is_none() => {
                **key == self.key && registered(world, now).is_none()
            }
            Purpose::Presence(now) => {
                key.rsplit_once(':').is_some_and(|(own, _)| own == function) && is_same_type(now)
            }
            _ => false,
        };
        Some(world.systems.keys.claims.iter().find(fits)?.key.clone())
    }
}

/// If `decoded` is the state of systems, fits it to the present ones and drops what none of them
/// takes. Returns `false` if that was all of it.
pub(super) fn fit(
    decoded: &mut Decoded,
    saved: &[Namesakes],
    world: &World,
) -> Result<bool, SaveError> {
    let keys = &world.systems.keys;
    if let Some(BySystem(off)) = only::<SwitchedOff>(decoded) {
        off.retain(|(key, _)| keys.purpose(key).is_some());
        finish(off)
    } else if let Some(BySystem(locals)) = only::<Locals>(decoded) {
        for (key, mut value) in std::mem::take(locals) {
            let Some(Purpose::Local(decode)) = keys.purpose(&key) else { continue };
            let value = decode(value.get_mut::<Blob>().expect("it comes from a file"));
            locals.push((key.clone(), value.map_err(|fault| SaveError::changed(&key, fault))?));
        }
        finish(locals)
    } else if let Some(BySystem(unseen)) = only::<UnseenChanges>(decoded) {
        let tracked = saved.iter().flat_map(|namesakes| &namesakes.tracked);
        let tracked: HashMap<_, _> = tracked.map(|tracked| (&*tracked.key, tracked)).collect();
        for (key, changes) in std::mem::take(unseen) {
            let now = tracked.get(&*key).and_then(|tracked| tracked.present_key(world));
            unseen.extend(now.map(|key| (key, changes)));
        }
        // Two old components may have been converted to one.
        unseen.sort_by(|a, b| a.0.cmp(&b.0));
        unseen.dedup_by(|a, b| a.0 == b.0);
        finish(unseen)
    } else {
        Ok(true)
    }
}

fn only<T: 'static>(decoded: &mut Decoded) -> Option<&mut T> {
    decoded.values.downcast_mut::<Vec<T>>()?.first_mut()
}

fn finish<T>(kept: &[(Arc<str>, T)]) -> Result<bool, SaveError> {
    require(kept.is_sorted_by(|a, b| a.0 < b.0), "the state of its systems is out of order")?;
    Ok(!kept.is_empty())
}
