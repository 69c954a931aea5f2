//! Works out which entities have gained or lost a component since a system last ran.
//!
//! A tracker remembers who had the component then, and compares that with the present wherever the
//! column says that it may differ. Only the difference goes into a snapshot; after a restore the
//! memory is made again from the restored world and that difference.

use std::{any::TypeId, sync::Arc};

use super::{
    param::Origin,
    state::{self, Change, Purpose, UnseenChanges},
};
use crate::{
    base::id::{Audience, Entity, ID_PAGE, IdSet, IdTable},
    ecs::component::Components,
    world::{Hook, World, query::PresenceChanges, scene::Scene},
};

#[derive(Default)]
pub(super) struct Trackers {
    /// By number; `None` where a removed system has left room.
    list: Vec<Option<Tracker>>,
    are_hooks_added: bool,
}

struct Tracker {
    component: TypeId,
    /// What it is filed under in [`UnseenChanges`], if its system is in the step.
    key: Option<Arc<str>>,
    /// Its number in the column's journal of insertions and removals.
    reader: usize,
    /// The journal drops the reader when this goes.
    _owner: Arc<()>,
    /// For each index, the entity that had the component when the system last ran.
    holders: IdTable<Option<Entity>>,
    /// The indices at which `holders` may differ from the present.
    unsure: IdSet,
    scratch: IdSet,
}

impl Tracker {
    /// Calls `visit` with the remembered and the present holder of each index where they differ.
    fn compare(
        &mut self,
        components: &mut Components,
        scene: &Scene,
        mut visit: impl FnMut(&mut Option<Entity>, Option<Entity>),
    ) {
        let column = components.get_mut(self.component).expect("made with the tracker");
        column.presence_journal().take(self.reader, &mut self.scratch);
        self.unsure.insert_all(&self.scratch);
        self.unsure.sort();
        let presence = column.presence();
        for index in self.unsure.iter() {
            let now = presence.holds(index).then(|| scene.hierarchy.entity(index));
            if self.holders[index] != now {
                visit(&mut self.holders[index], now);
            }
        }
    }

    /// Makes it as if the system had seen all but `unseen`. A system that is new to a snapshot, and
    /// so has no such list, has seen nothing.
    fn restore(&mut self, components: &mut Components, scene: &Scene, unseen: Option<&[Change]>) {
        self.compare(components, scene, |remembered, now| *remembered = now);
        self.unsure.clear();
        let Some(unseen) = unseen else {
            let column = components.get(self.component).expect("made with the tracker");
            let masks = column.presence().all_holders();
            let indices = masks.flat_map(|(page, mask)| mask.indices(page));
            let added = indices.map(|index| Change::Added(scene.hierarchy.entity(index)));
            return added.for_each(|change| self.undo(change, scene));
        };
        // A removal comes before the addition at the same index, so it is undone after it.
        unseen.iter().rev().for_each(|&change| self.undo(change, scene));
    }

    fn undo(&mut self, change: Change, scene: &Scene) {
        let (entity, holder) = match change {
            Change::Added(entity) => (entity, None),
            Change::Removed(entity) => (entity, Some(entity)),
        };
        // A damaged file may name any index.
        let page = entity.index() as usize / ID_PAGE;
        if !entity.is_cosmetic() && page < scene.hierarchy.ids().page_count() {
            self.holders[entity.index()] = holder;
            self.unsure.insert(entity.index());
        }
    }
}

/// Starts a tracker of a column that exists, and returns its number. All present holders are news.
pub(super) fn add(world: &mut World, component: TypeId, origin: Origin) -> usize {
    let in_step = origin.phase.is_in_step();
    if in_step && !std::mem::replace(&mut world.systems.trackers.are_hooks_added, true) {
        world.add_hook(Hook::BeforeSnapshot, store_all);
        world.add_hook(Hook::AfterRestore, restore_all);
    }
    let column = world.components.get_mut(component).expect("made by the caller");
    let key = origin.key.map(|key| {
        let purpose = Purpose::Presence(component);
        world.systems.keys.claim(origin.name, &format!("{key}:presence"), purpose)
    });

    // `Capture` sees what `Step` does, but its backlog is not put into snapshots.
    let audience = if in_step { Audience::Capture } else { Audience::Frame };
    let (holders, owner) = (column.presence().all_holders().collect::<Vec<_>>(), Arc::new(()));
    let reader = column.presence_journal().add_reader(audience, holders.into_iter());
    column.presence_journal().set_owner(reader, &owner);
    let (holders, unsure, scratch) = Default::default();
    let list = &mut world.systems.trackers.list;
    let number = list.iter().position(Option::is_none).unwrap_or(list.len());
    list.resize_with(list.len().max(number + 1), || None);
    list[number] =
        Some(Tracker { component, key, reader, _owner: owner, holders, unsure, scratch });
    number
}

pub(super) fn remove(world: &mut World, number: usize) {
    if let Some(Tracker { key: Some(key), .. }) = world.systems.trackers.list[number].take() {
        world.systems.keys.release::<Vec<Change>>(&key, &mut world.resources);
    }
}

/// Fills `changes` with what its tracker's system has not seen, which then counts as seen.
pub(super) fn take(world: &mut World, changes: &mut PresenceChanges) {
    let PresenceChanges { tracker, added, removed, .. } = changes;
    let tracker = world.systems.trackers.list[*tracker].as_mut().expect("lasts as its system does");
    added.clear();
    removed.clear();
    tracker.compare(&mut world.components, &world.scene, |remembered, now| {
        removed.extend(std::mem::replace(remembered, now));
        now.into_iter().for_each(|entity| added.insert(entity.index()));
    });
    tracker.unsure.clear();
}

fn store_all(world: &mut World) {
    for tracker in world.systems.trackers.list.iter_mut().flatten() {
        let Some(key) = &tracker.key else { continue };
        let unseen: &mut Vec<Change> = state::entry(&mut world.resources, key);
        unseen.clear();
        tracker.compare(&mut world.components, &world.scene, |remembered, now| {
            unseen.extend(remembered.map(Change::Removed));
            unseen.extend(now.map(Change::Added));
        });
    }
}

fn restore_all(world: &mut World) {
    let all = world.resources.value::<UnseenChanges>();
    for tracker in world.systems.trackers.list.iter_mut().flatten() {
        let Some(key) = &tracker.key else { continue };
        let unseen = all.and_then(|all| Some(&all.get(key)?[..]));
        tracker.restore(&mut world.components, &world.scene, unseen);
    }
}
