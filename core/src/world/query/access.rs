use std::any::{TypeId, type_name};

use tierra_jobs::Access;

use crate::ecs::component::{Component, Components, short_name};

/// Something that systems read and write.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Data {
    Component(TypeId),
    Resource(TypeId),
    /// Local transforms, from which world transforms follow.
    Transforms,
}

/// What a query or a system has said that it uses.
#[derive(Default)]
pub struct Declared {
    /// What orders it among other systems.
    pub(crate) access: Access<Data>,
    /// What it holds references to, and whether exclusively.
    borrowed: Vec<(Data, bool)>,
    /// The first type that it borrows twice, once exclusively.
    pub(crate) alias: Option<&'static str>,
    pub(crate) reads_world_transforms: bool,
    /// What it has a `Changed` filter for.
    pub(crate) watched: Vec<Data>,
    /// The components whose insertions and removals it asks for.
    pub(crate) tracked: Vec<TypeId>,
    /// Each makes sure that the column of a watched or tracked component exists.
    pub(crate) columns: Vec<fn(&mut Components)>,
}

impl Declared {
    pub(crate) fn writes(&self) -> bool {
        self.access.writes(&Data::Transforms)
            || self.borrowed.iter().any(|&(_, exclusive)| exclusive)
    }

    pub(crate) fn watch<T: Component>(&mut self) {
        self.access.read(Data::Component(TypeId::of::<T>()));
        self.watched.push(Data::Component(TypeId::of::<T>()));
        self.columns.push(|columns| _ = columns.column_mut::<T>());
    }

    /// This needs no access, because components come and go only at sync points.
    pub(crate) fn track<T: Component>(&mut self) {
        if !self.tracked.contains(&TypeId::of::<T>()) {
            self.tracked.push(TypeId::of::<T>());
            self.columns.push(|columns| _ = columns.column_mut::<T>());
        }
    }

    pub(crate) fn borrow<T>(&mut self, data: Data, exclusive: bool) {
        if self.borrowed.iter().any(|&(other, was)| other == data && (was || exclusive)) {
            self.alias.get_or_insert(short_name(type_name::<T>()));
        }
        self.borrowed.push((data, exclusive));
        if exclusive { self.access.write(data) } else { self.access.read(data) }
    }
}
