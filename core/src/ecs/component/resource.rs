//! Resources: at most one value of each type.

use std::any::{Any, TypeId, type_name};

use super::TypeTable;

/// The place of one type's resource, which lasts when the value is taken out.
pub(crate) struct ResourceSlot {
    pub type_name: &'static str,
    pub value: Option<Box<dyn Any + Send + Sync>>,
    /// A step writes it, which makes it simulation state.
    pub written_in_step: bool,
}

pub(crate) type Resources = TypeTable<ResourceSlot>;

impl Resources {
    /// The slot of this type, made if need be.
    pub fn slot<T: 'static>(&mut self) -> &mut ResourceSlot {
        let empty =
            || ResourceSlot { type_name: type_name::<T>(), value: None, written_in_step: false };
        self.get_or_insert(TypeId::of::<T>(), empty)
    }

    #[inline]
    pub fn value<T: 'static>(&self) -> Option<&T> {
        self.get(TypeId::of::<T>())?.value.as_ref()?.downcast_ref()
    }

    #[inline]
    pub fn value_mut<T: 'static>(&mut self) -> Option<&mut T> {
        self.get_mut(TypeId::of::<T>())?.value.as_mut()?.downcast_mut()
    }

    pub fn insert<T: Send + Sync + 'static>(&mut self, value: T) {
        self.slot::<T>().value = Some(Box::new(value));
    }

    pub fn remove<T: 'static>(&mut self) -> Option<T> {
        Some(*self.get_mut(TypeId::of::<T>())?.value.take()?.downcast().ok()?)
    }
}
