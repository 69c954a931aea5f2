//! Containers that are filled anew in each frame. For a plain list, a `Vec` is one already.

use std::ops::Deref;

use super::Time;
use crate::id::{Entity, Paged};

/// Entities in the order first inserted, each once. Inserting and clearing take constant time, and
/// it keeps its memory. It dereferences to a slice.
#[derive(Default)]
pub struct EntityList {
    entities: Vec<Entity>,
    /// Where each index was last put. It counts only if `entities` agrees, so it needs no clearing.
    positions: Paged<u32>,
}

impl EntityList {
    /// An empty list.
    pub fn new() -> Self {
        Self::default()
    }

    /// Appends `entity` unless it is listed, and says whether it did.
    pub fn insert(&mut self, entity: Entity) -> bool {
        let position = &mut self.positions[entity.index()];
        let listed = match self.entities.get(*position as usize) {
            Some(&found) if found == entity => true,
            // An index can pass to a new entity while the list is being filled.
            Some(found) => found.index() == entity.index() && self.entities.contains(&entity),
            None => false,
        };
        if !listed {
            *position = self.entities.len() as u32;
            self.entities.push(entity);
        }
        !listed
    }

    /// Empties the list.
    pub fn clear(&mut self) {
        self.entities.clear();
    }
}

impl Deref for EntityList {
    type Target = [Entity];

    fn deref(&self) -> &[Entity] {
        &self.entities
    }
}

/// A value that is worked out at most once in a frame.
#[derive(Clone, Debug)]
pub struct FrameCache<T>(Option<(u64, T)>);

impl<T> Default for FrameCache<T> {
    fn default() -> Self {
        FrameCache(None)
    }
}

impl<T> FrameCache<T> {
    /// This frame's value, which `compute` makes if there is none yet.
    pub fn get_or(&mut self, time: &Time, compute: impl FnOnce() -> T) -> &T {
        self.0.take_if(|(frame, _)| *frame != time.frame());
        &self.0.get_or_insert_with(|| (time.frame(), compute())).1
    }

    /// Forgets the value, so that the next use computes it.
    pub fn clear(&mut self) {
        self.0 = None;
    }
}
