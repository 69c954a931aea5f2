//! Intersection triggers. Every pair is tested before any action runs.

use super::{
    ActionError,
    error::refuse_action,
    fire::raise,
    listeners::with_listeners,
    subjects::{Lookups, with_lookups},
};
use tierra_core::{Entity, World};

use crate::{
    actions::data::{Bindings, Overlap, Trigger},
    spatial::{Bounds, Pose, Spatial, WorldSpatial},
};

/// Whose overlaps to test.
#[derive(Clone, Copy)]
pub(crate) enum Watchers {
    Simulated,
    Cosmetic,
    All,
}

#[derive(Default)]
pub(super) struct Scratch {
    watchers: Vec<Entity>,
    touching: Vec<Entity>,
    /// The owner, the trigger and the other entity.
    raised: Vec<(Entity, Trigger, Entity)>,
    pose: Pose,
}

pub(crate) fn test_overlaps(world: &mut World, which: Watchers) {
    if with_listeners(world, |_, listeners| listeners.watching.is_untouched()) != Some(false) {
        return;
    }
    profiling::scope!("overlaps");
    world.with_resource(|world, scratch: &mut Scratch| {
        list_watchers(world, which, &mut scratch.watchers);
        scratch.raised.clear();
        with_lookups(world, |world, lookups| {
            let mut spatial = None;
            for at in 0..scratch.watchers.len() {
                test_owner(world, scratch.watchers[at], lookups, &mut spatial, scratch);
            }
        });
        for (owner, trigger, other) in scratch.raised.drain(..) {
            if world.contains(owner) {
                raise(world, owner.into(), trigger, Some(other));
            }
        }
    });
}

fn list_watchers(world: &mut World, which: Watchers, out: &mut Vec<Entity>) {
    out.clear();
    with_listeners(world, |world, listeners| {
        listeners.watching.sort();
        let all = listeners.watching.iter().filter_map(|index| world.entity_at(index));
        out.extend(all.filter(|entity| match which {
            Watchers::Simulated => !entity.is_cosmetic(),
            Watchers::Cosmetic => entity.is_cosmetic(),
            Watchers::All => true,
        }));
    });
}

fn test_owner(
    world: &mut World,
    owner: Entity,
    lookups: &mut Lookups,
    spatial: &mut Option<Spatial>,
    scratch: &mut Scratch,
) {
    let Scratch { touching, raised, pose, .. } = scratch;
    let own = pose.oriented_box(world, owner);
    for watch in 0.. {
        let Some((overlap, _)) = world.get::<Bindings>(owner).and_then(|b| b.overlaps.get(watch))
        else {
            break;
        };
        let overlap = overlap.clone();
        let precise =
            matches!(overlap, Overlap::PreciselyWith(_) | Overlap::PreciselyWithLayers(_));
        touching.clear();
        match (&overlap, own) {
            (_, None) => {}
            (Overlap::With(other) | Overlap::PreciselyWith(other), _) => {
                match lookups.fixed(world, other, Some(owner), owner.is_cosmetic()) {
                    Ok(other) => touching.push(other),
                    Err(ActionError::NoSubject(_)) => {}
                    Err(cause) => refuse_action(world, cause),
                }
            }
            (Overlap::WithLayers(layers) | Overlap::PreciselyWithLayers(layers), Some(own)) => {
                let spatial =
                    spatial.get_or_insert_with(|| world.spatial::<Bounds>()).on_layers(*layers);
                let found = spatial.in_box(own.aabb()).map(|found| found.entity);
                touching.extend(found.filter(|&other| {
                    other != owner && (owner.is_cosmetic() || !other.is_cosmetic())
                }));
            }
        }
        if precise || overlap.subject().is_some() {
            let touches =
                |other| own.zip(other).is_some_and(|(own, other)| own.touches(&other, precise));
            touching.retain(|&other| touches(pose.oriented_box(world, other)));
        }

        let before = &world.get::<Bindings>(owner).expect("found above").overlaps[watch].1;
        if before != touching {
            let left = before.iter().filter(|other| touching.binary_search(other).is_err());
            raised.extend(left.map(|&other| (owner, Trigger::Exit(overlap.clone()), other)));
            let came = touching.iter().filter(|other| before.binary_search(other).is_err());
            raised.extend(came.map(|&other| (owner, Trigger::Enter(overlap.clone()), other)));
            world.get_mut::<Bindings>(owner).expect("found above").overlaps[watch]
                .1
                .clone_from(touching);
        }
    }
}
