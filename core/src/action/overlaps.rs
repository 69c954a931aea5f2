//! Intersection triggers. Every pair is tested before any action runs.

use super::{ActionError, subjects::Lookups};
use crate::{
    binding::{Bindings, Overlap, Trigger},
    id::Entity,
    spatial::{Bounds, Pose, Spatial},
    world::World,
};

/// Whose overlaps to test.
#[derive(Clone, Copy)]
pub(crate) enum Watchers {
    Simulated,
    Cosmetic,
    All,
}

#[derive(Default)]
struct Scratch {
    watchers: Vec<Entity>,
    touching: Vec<Entity>,
    /// The owner, the trigger and the other entity.
    raised: Vec<(Entity, Trigger, Entity)>,
    pose: Pose,
}

impl World {
    pub(crate) fn test_overlaps(&mut self, which: Watchers) {
        if self.with_listeners(|_, listeners| listeners.watching.is_untouched()) != Some(false) {
            return;
        }
        profiling::scope!("overlaps");
        self.with_attachment(|world, scratch: &mut Scratch| {
            world.list_watchers(which, &mut scratch.watchers);
            scratch.raised.clear();
            world.with_lookups(|world, lookups| {
                let mut spatial = None;
                for at in 0..scratch.watchers.len() {
                    world.test_owner(scratch.watchers[at], lookups, &mut spatial, scratch);
                }
            });
            for (owner, trigger, other) in scratch.raised.drain(..) {
                if world.contains(owner) {
                    world.raise(owner.into(), trigger, Some(other));
                }
            }
        });
    }

    fn list_watchers(&mut self, which: Watchers, out: &mut Vec<Entity>) {
        out.clear();
        self.with_listeners(|world, listeners| {
            listeners.watching.sort();
            let all =
                listeners.watching.iter().map(|index| world.scene.hierarchy.ids.entity(index));
            out.extend(all.filter(|entity| match which {
                Watchers::Simulated => !entity.is_cosmetic(),
                Watchers::Cosmetic => entity.is_cosmetic(),
                Watchers::All => true,
            }));
        });
    }

    fn test_owner(
        &mut self,
        owner: Entity,
        lookups: &mut Lookups,
        spatial: &mut Option<Spatial>,
        scratch: &mut Scratch,
    ) {
        let Scratch { touching, raised, pose, .. } = scratch;
        let own = pose.oriented_box(self, owner);
        for watch in 0.. {
            let Some((overlap, _)) =
                self.get::<Bindings>(owner).and_then(|b| b.overlaps.get(watch))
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
                    match lookups.fixed(self, other, Some(owner), owner.is_cosmetic()) {
                        Ok(other) => touching.push(other),
                        Err(ActionError::NoSubject(_)) => {}
                        Err(cause) => self.refuse_action(cause),
                    }
                }
                (Overlap::WithLayers(layers) | Overlap::PreciselyWithLayers(layers), Some(own)) => {
                    let spatial =
                        spatial.get_or_insert_with(|| self.spatial::<Bounds>()).on_layers(*layers);
                    let found = spatial.in_box(own.aabb()).map(|found| found.entity);
                    touching.extend(found.filter(|&other| {
                        other != owner && (owner.is_cosmetic() || !other.is_cosmetic())
                    }));
                }
            }
            if precise || overlap.subject().is_some() {
                let touches =
                    |other| own.zip(other).is_some_and(|(own, other)| own.touches(&other, precise));
                touching.retain(|&other| touches(pose.oriented_box(self, other)));
            }

            let before = &self.get::<Bindings>(owner).expect("found above").overlaps[watch].1;
            if before != touching {
                let left = before.iter().filter(|other| touching.binary_search(other).is_err());
                raised.extend(left.map(|&other| (owner, Trigger::Exit(overlap.clone()), other)));
                let came = touching.iter().filter(|other| before.binary_search(other).is_err());
                raised.extend(came.map(|&other| (owner, Trigger::Enter(overlap.clone()), other)));
                self.get_mut::<Bindings>(owner).expect("found above").overlaps[watch]
                    .1
                    .clone_from(touching);
            }
        }
    }
}
