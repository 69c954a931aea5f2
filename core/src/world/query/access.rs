use std::any::{TypeId, type_name};

use tierra_jobs::{Access, Region};

use crate::ecs::component::{Component, Components, short_name};

/// Something that systems read and write.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Data {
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
    borrowed: Vec<(Data, bool, Region<Data>)>,
    /// The entities of the query that is being declared.
    pub(crate) region: Region<Data>,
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
            || self.borrowed.iter().any(|&(_, exclusive, _)| exclusive)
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

    /// A column is lent whole, but transforms an entity at a time.
    pub(crate) fn borrow<T>(&mut self, data: Data, exclusive: bool) {
        let region = if data == Data::Transforms { self.region.clone() } else { Region::default() };
        if self
            .borrowed
            .iter()
            .any(|other| other.0 == data && (other.1 || exclusive) && other.2.meets(&region))
        {
            self.alias.get_or_insert(short_name(type_name::<T>()));
        }
        self.borrowed.push((data, exclusive, region.clone()));
        if exclusive {
            self.access.write_in(data, region)
        } else {
            self.access.read_in(data, region)
        }
    }
}
