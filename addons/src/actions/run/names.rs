//! Finds the only entity with a name. The first search indexes all names, and from then on the index
//! costs what has changed.

use std::{collections::HashMap, sync::Arc};

use tierra_core::{
    Entity, World,
    addon::{ChangeReader, IdSet, IdTable},
};

/// The entities of one kind that have one name.
#[derive(Clone, Copy, Default)]
pub(super) struct Holders {
    pub count: u32,
    /// The exclusive or of their indices, which is the index if there is one.
    pub indices: u32,
}

#[derive(Default)]
pub(super) struct NameIndex {
    is_built: bool,
    reader: Option<ChangeReader>,
    slots_by_name: HashMap<Arc<str>, u32>,
    slots: Vec<(Arc<str>, [Holders; 2])>,
    free_slots: Vec<u32>,
    /// The slot that each entity index is counted in, and whether as cosmetic.
    counted_in: IdTable<Option<(u32, bool)>>,
    changed: IdSet,
}

impl NameIndex {
    /// The simulated holders of a name, and the cosmetic ones.
    pub fn holders(&mut self, world: &World, name: &str) -> [Holders; 2] {
        if !std::mem::replace(&mut self.is_built, true) {
            let all = world.query::<Entity, ()>().expect("it borrows nothing");
            all.iter().for_each(|entity| self.recount(world, entity.index()));
        }
        self.slots_by_name
            .get(name)
            .map_or_else(Default::default, |&slot| self.slots[slot as usize].1)
    }

    pub fn refresh(&mut self, world: &mut World) {
        if self.is_built && self.reader.is_none() {
            // Nobody was listening when it was built, and to a new reader every name is news.
            let reader = Some(ChangeReader::of_names(world));
            *self = NameIndex { is_built: true, reader, ..NameIndex::default() };
        }
        let Some(reader) = &mut self.reader else { return };
        let mut changed = std::mem::take(&mut self.changed);
        reader.read_indices(world, &mut changed);
        changed.iter().for_each(|index| self.recount(world, index));
        self.changed = changed;
    }

    fn recount(&mut self, world: &World, index: u32) {
        if let Some((slot, is_cosmetic)) = self.counted_in[index].take() {
            let (name, both) = &mut self.slots[slot as usize];
            let holders = &mut both[usize::from(is_cosmetic)];
            (holders.count, holders.indices) = (holders.count - 1, holders.indices ^ index);
            if both.iter().all(|holders| holders.count == 0) {
                self.slots_by_name.remove(name);
                self.free_slots.push(slot);
            }
        }
        let Some(entity) = world.entity_at(index) else { return };
        let Some(name) = world.name(entity) else { return };
        let slot = self.slots_by_name.get(name).copied().unwrap_or_else(|| self.add_slot(name));
        let holders = &mut self.slots[slot as usize].1[usize::from(entity.is_cosmetic())];
        (holders.count, holders.indices) = (holders.count + 1, holders.indices ^ index);
        self.counted_in[index] = Some((slot, entity.is_cosmetic()));
    }

    fn add_slot(&mut self, name: &str) -> u32 {
        let name: Arc<str> = name.into();
        let slot = self.free_slots.pop().unwrap_or(self.slots.len() as u32);
        self.slots_by_name.insert(name.clone(), slot);
        match self.slots.get_mut(slot as usize) {
            Some(reused) => reused.0 = name,
            None => self.slots.push((name, Default::default())),
        }
        slot
    }
}
