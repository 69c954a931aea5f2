//! The properties that an entity animates on itself, as a tween does. No other playback can drive those, so
//! the job of its page blends them, and another writes them.

use std::any::TypeId;

use smallvec::SmallVec;
use tierra_jobs::{FrameArenas, Pool, bumpalo::collections::Vec as ArenaVec};

use super::{
    assign::{Home, assign_to_component, assign_to_transform},
    resolved::Resolved,
    writes::Writes,
};
use crate::{
    animation::{
        clip::{Attribute, Sample},
        sample::{Playlist, TrackTarget},
    },
    base::{
        asset::Assets,
        id::{Entity, split},
    },
    ecs::component::{AnyPage, Components},
    tree::hierarchy::{Hierarchy, RigNode},
};

/// About how long it takes to write a value.
const NANOS_PER_WRITE: usize = 25;

struct Blended {
    entity: Entity,
    home: Home,
    place: Attribute,
    value: Sample,
}

/// Those of one page of ids.
#[derive(Default)]
pub(super) struct OwnWrites {
    /// Entity after entity, each in the order in which they are to be written.
    blended: Vec<Blended>,
    homes: SmallVec<[Home; 2]>,
    scratch: Writes,
}

impl OwnWrites {
    /// Samples an entity's tracks. If any drives more than the entity alone, all go to `others`.
    pub fn gather(
        &mut self,
        (hierarchy, index, playlist): (&Hierarchy, u32, &Playlist),
        (assets, resolved, clock): (&Assets, &Resolved, i64),
        others: &mut Writes,
    ) {
        let (entity, joint) = (hierarchy.entity(index), hierarchy.joint(index));
        self.scratch.gather(playlist, assets, clock, |_| true);
        let is_own = |target, place: &_| {
            target == TrackTarget::Entity(entity) && Home::of(place, resolved).is_some()
        };
        // A joint's properties are also its rig's to drive.
        if joint != RigNode::NONE && joint.rig != index || !self.scratch.all(is_own) {
            return others.append(&mut self.scratch);
        }
        self.scratch.drain_blended(|(_, place), &value| {
            if let Some(home) = Home::of(place, resolved).filter(|_| value.is_finite()) {
                self.homes.extend(Some(home).filter(|home| !self.homes.contains(home)));
                self.blended.push(Blended { entity, home, place: place.clone(), value });
            }
        });
    }

    pub fn clear(&mut self) {
        self.blended.clear();
        self.homes.clear();
    }

    fn at(&self, home: Home) -> impl Iterator<Item = &Blended> {
        self.blended.iter().filter(move |it| it.home == home)
    }

    fn write_components(&self, key: TypeId, page: &mut dyn AnyPage, resolved: &Resolved) {
        for same in self.blended.chunk_by(|a, b| a.entity == b.entity) {
            let mut writes = same.iter().filter(|it| it.home == Home::Component(key)).peekable();
            if let Some(component) =
                writes.peek().and_then(|it| page.value(split(it.entity.index()).1))
            {
                writes.for_each(|it| {
                    _ = assign_to_component(component, (&it.place, resolved), &it.value)
                });
            }
        }
    }
}

/// Writes what some pages have blended. Their numbers ascend.
pub(super) fn write_all<'a>(
    pages: impl Iterator<Item = (usize, &'a OwnWrites)> + Clone,
    (hierarchy, components, resolved): (&Hierarchy, &mut Components, &Resolved),
    (pool, arenas): (&Pool, &FrameArenas),
) {
    let (mut homes, mut nanos) = (SmallVec::<[Home; 16]>::new(), 0);
    for (_, own) in pages.clone() {
        own.homes
            .iter()
            .for_each(|home| homes.extend(Some(*home).filter(|it| !homes.contains(it))));
        nanos += own.blended.len() * NANOS_PER_WRITE;
    }
    for home in homes {
        let mut pages = pages.clone().filter(|(_, own)| own.homes.contains(&home));
        let Home::Component(key) = home else {
            pool.for_each_if_worth(nanos, pages, |(_, own)| {
                for it in own.at(home) {
                    assign_to_transform((hierarchy, it.entity), (&it.place, resolved), &it.value);
                }
            });
            continue;
        };
        let (Some(column), mut arena) = (components.get_mut(key), arenas.lease()) else { continue };
        arena.clear();
        let (mut jobs, mut numbers) =
            (ArenaVec::new_in(&arena), pages.clone().map(|(number, _)| number));
        column.lend_pages(&mut numbers, &arena, &mut |page| {
            jobs.extend(pages.next().map(|(_, own)| (own, page)))
        });
        pool.for_each_if_worth(nanos, jobs, |(own, page)| {
            own.write_components(key, page, resolved)
        });
    }
}
