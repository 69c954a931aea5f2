use std::any::{Any, TypeId};

use super::{AnyColumn, Column};
use crate::base::math::map::PrehashedMap;

/// Something for each of some types, in the order in which the types arrived.
pub(crate) struct TypeTable<V> {
    positions: PrehashedMap<TypeId, usize>,
    keys: Vec<TypeId>,
    pub entries: Vec<V>,
}

impl<V> Default for TypeTable<V> {
    fn default() -> Self {
        TypeTable { positions: PrehashedMap::default(), keys: Vec::new(), entries: Vec::new() }
    }
}

impl<V> TypeTable<V> {
    #[inline]
    pub fn get(&self, key: TypeId) -> Option<&V> {
        Some(&self.entries[*self.positions.get(&key)?])
    }

    #[inline]
    pub fn get_mut(&mut self, key: TypeId) -> Option<&mut V> {
        Some(&mut self.entries[*self.positions.get(&key)?])
    }

    #[inline]
    pub fn get_or_insert(&mut self, key: TypeId, make: impl FnOnce() -> V) -> &mut V {
        let position = *self.positions.entry(key).or_insert_with(|| {
            self.keys.push(key);
            self.entries.push(make());
            self.entries.len() - 1
        });
        &mut self.entries[position]
    }

    /// The position of each type's entry, and the entries.
    pub fn parts_mut(&mut self) -> (&PrehashedMap<TypeId, usize>, &mut [V]) {
        (&self.positions, &mut self.entries)
    }

    pub fn iter(&self) -> impl Iterator<Item = (TypeId, &V)> {
        self.keys.iter().copied().zip(&self.entries)
    }

    pub fn iter_mut(&mut self) -> impl Iterator<Item = (TypeId, &mut V)> {
        self.keys.iter().copied().zip(&mut self.entries)
    }
}

/// A column for each component type.
pub(crate) type Components = TypeTable<Box<dyn AnyColumn>>;

impl Components {
    #[inline]
    pub fn column<T: 'static>(&self) -> Option<&Column<T>> {
        (&**self.get(TypeId::of::<T>())? as &dyn Any).downcast_ref()
    }

    #[inline]
    pub fn column_mut<T: Send + Sync + 'static>(&mut self) -> &mut Column<T> {
        self.keyed_column_mut(TypeId::of::<T>())
    }

    /// The column that is filed under `key`, which no other type of value may have.
    #[inline]
    pub fn keyed_column_mut<T: Send + Sync + 'static>(&mut self, key: TypeId) -> &mut Column<T> {
        let column = self.get_or_insert(key, || Box::new(Column::<T>::default()));
        (&mut **column as &mut dyn Any).downcast_mut().expect("filed under its own key")
    }
}
