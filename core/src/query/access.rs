use std::any::{TypeId, type_name};

use tierra_jobs::Access;

use crate::component::short_name;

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
    /// What it wants to hear the changes of.
    pub(crate) watched: Vec<Watch>,
}

pub(crate) struct Watch {
    pub data: Data,
    /// Makes sure that the component's column exists.
    pub prepare: fn(&mut crate::component::Components),
}

impl Declared {
    pub(crate) fn borrow<T>(&mut self, data: Data, exclusive: bool) {
        if self.borrowed.iter().any(|&(other, was)| other == data && (was || exclusive)) {
            self.alias.get_or_insert(short_name(type_name::<T>()));
        }
        self.borrowed.push((data, exclusive));
        if exclusive { self.access.write(data) } else { self.access.read(data) }
    }
}
