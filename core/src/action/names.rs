//! Finds the only entity with a name. The first search indexes all names, and from then on the index
//! costs what has changed.

use std::{collections::HashMap, sync::Arc};

use crate::{
    component::{AnyColumn, Column},
    id::{Audience, IdSet, Kind, Paged},
    scene::Name,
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
    /// Our number in the journal of names.
    reader: Option<usize>,
    slots_by_name: HashMap<Arc<str>, u32>,
    slots: Vec<(Arc<str>, [Holders; 2])>,
    free_slots: Vec<u32>,
    /// The slot that each entity index is counted in.
    counted_in: Paged<Option<u32>>,
    changed: IdSet,
}

impl NameIndex {
    pub fn holders(&mut self, names: &Column<Name>, name: &str, kind: Kind) -> Holders {
        if !std::mem::replace(&mut self.is_built, true) {
            names.iter().for_each(|(index, name)| self.recount(index, Some(name)));
        }
        let slot = self.slots_by_name.get(name);
        slot.map_or_else(Holders::default, |&slot| self.slots[slot as usize].1[kind as usize])
    }

    pub fn refresh(&mut self, names: &mut Column<Name>) {
        if !self.is_built {
            return;
        }
        if self.reader.is_none() {
            // Nobody was listening when it was built, and to a new reader every name is news.
            let reader = Some(names.add_reader(Audience::Frame));
            *self = NameIndex { is_built: true, reader, ..NameIndex::default() };
        }
        let mut changed = std::mem::take(&mut self.changed);
        names.journal().take(self.reader.expect("added above"), &mut changed);
        changed.iter().for_each(|index| self.recount(index, names.get(index)));
        self.changed = changed;
    }

    fn recount(&mut self, index: u32, name: Option<&Name>) {
        let kind = Kind::of(index) as usize;
        if let Some(slot) = self.counted_in[index].take() {
            let (old, holders) = &mut self.slots[slot as usize];
            holders[kind].count -= 1;
            holders[kind].indices ^= index;
            if holders.iter().all(|holders| holders.count == 0) {
                self.slots_by_name.remove(old);
                self.free_slots.push(slot);
            }
        }
        let Some(Name(name)) = name else { return };
        let slot = *self.slots_by_name.entry(name.clone()).or_insert_with(|| {
            let empty = (name.clone(), Default::default());
            let slot = self.free_slots.pop().unwrap_or(self.slots.len() as u32);
            match self.slots.get_mut(slot as usize) {
                Some(reused) => *reused = empty,
                None => self.slots.push(empty),
            }
            slot
        });
        let holders = &mut self.slots[slot as usize].1[kind];
        (holders.count, holders.indices) = (holders.count + 1, holders.indices ^ index);
        self.counted_in[index] = Some(slot);
    }
}
