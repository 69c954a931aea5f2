use std::{
    any::{Any, TypeId},
    sync::{Mutex, PoisonError},
};

use super::CommandBuffer;
use crate::ecs::component::TypeTable;

/// A world's observers, and the commands that they have given.
#[derive(Default)]
pub(super) struct ObserverStore {
    /// A list of observers for each type of event, filed by the list's type.
    lists: TypeTable<Box<dyn Any + Send + Sync>>,
    /// How many observers were ever added, which gives each its id.
    pub added: u64,
    /// The mutex is never locked; it lets a world be shared whatever the commands hold.
    buffers: Mutex<[CommandBuffer; 2]>,
    pub is_applying: bool,
}

impl ObserverStore {
    pub fn existing_list<L: Any>(&self) -> Option<&L> {
        self.lists.get(TypeId::of::<L>())?.downcast_ref()
    }

    /// The list of this type, made if need be.
    pub fn list<L: Any + Default + Send + Sync>(&mut self) -> &mut L {
        let list = self.lists.get_or_insert(TypeId::of::<L>(), || Box::new(L::default()));
        list.downcast_mut().expect("filed by type")
    }

    /// The commands that are being gathered, and a spare buffer to apply them from.
    pub fn buffers(&mut self) -> &mut [CommandBuffer; 2] {
        self.buffers.get_mut().unwrap_or_else(PoisonError::into_inner)
    }
}
