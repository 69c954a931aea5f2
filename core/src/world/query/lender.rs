//! Lets several queries and systems borrow parts of one `&mut World` at once. Each column and resource
//! is lent either to many readers or to one writer, which is checked as it is lent.

use std::{
    any::{Any, TypeId, type_name},
    sync::{Mutex, PoisonError},
};

use tierra_jobs::bumpalo::Bump;

use super::{Data, QueryError};
use crate::{
    base::{
        id::{Audience, Entity, IdSet},
        math::map::PrehashedMap,
        time::{Counters, Time},
    },
    ecs::component::{Components, Presence, Values, short_name},
    world::{Refusals, World, scene::Scene},
};

type Value = dyn Any + Send + Sync;

/// How a column or a resource is lent: not yet, to readers, or to a writer.
enum Loan<'w> {
    Free(&'w mut Value),
    Shared(&'w Value),
    Out,
}

struct Slot<'w>(Mutex<Loan<'w>>);

impl<'w> Slot<'w> {
    fn share<T: 'static>(&self) -> Option<&'w T> {
        let mut loan = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let value: &Value = match std::mem::replace(&mut *loan, Loan::Out) {
            Loan::Free(value) => value,
            Loan::Shared(value) => value,
            Loan::Out => return None,
        };
        *loan = Loan::Shared(value);
        value.downcast_ref()
    }

    fn take<T: 'static>(&self) -> Option<&'w mut T> {
        let mut loan = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        match std::mem::replace(&mut *loan, Loan::Out) {
            Loan::Free(value) => value.downcast_mut(),
            other => {
                *loan = other;
                None
            }
        }
    }
}

/// A world's components and resources, ready to be lent one by one, and the rest of it to be read.
pub(crate) struct Loans<'a, 'w> {
    columns: (&'w PrehashedMap<TypeId, usize>, &'a [(&'w Presence, Slot<'w>)]),
    resources: (&'w PrehashedMap<TypeId, usize>, &'a [Slot<'w>]),
    scene: &'w Scene,
    refusals: &'w Refusals,
    pool: &'w tierra_jobs::Pool,
    pub time: &'w Time,
    pub counters: &'w Counters,
}

impl<'w> Loans<'_, 'w> {
    /// Calls `work` with the loans of `world`, whose bookkeeping lives in a frame arena.
    pub fn of<R>(world: &'w mut World, work: impl FnOnce(&Loans<'_, 'w>) -> R) -> R {
        let World { scene, components, resources, time, counters, refusals, pool, arenas, .. } =
            world;
        let mut arena = arenas.lease();
        arena.clear();
        let bump: &Bump = &arena;

        let (column_positions, columns) = components.parts_mut();
        let columns = bump.alloc_slice_fill_iter(columns.iter_mut().map(|column| {
            let (presence, values) = column.parts_mut();
            (presence, Slot(Mutex::new(Loan::Free(values))))
        }));
        let (resource_positions, resources) = resources.parts_mut();
        let resources = bump.alloc_slice_fill_iter(resources.iter_mut().map(|resource| {
            Slot(Mutex::new(resource.value.as_deref_mut().map_or(Loan::Out, Loan::Free)))
        }));
        let (columns, resources) =
            ((column_positions, &*columns), (resource_positions, &*resources));
        work(&Loans { columns, resources, scene, refusals, pool, time, counters })
    }

    pub fn resource<T: 'static>(&self) -> Option<&'w T> {
        self.resources.1[*self.resources.0.get(&TypeId::of::<T>())?].share()
    }

    pub fn resource_mut<T: 'static>(&self) -> Option<&'w mut T> {
        self.resources.1[*self.resources.0.get(&TypeId::of::<T>())?].take()
    }

    fn column(&self, key: TypeId) -> Option<&(&'w Presence, Slot<'w>)> {
        Some(&self.columns.1[*self.columns.0.get(&key)?])
    }
}

/// The entities whose `data` changed since a system last ran.
pub(crate) struct Watched {
    pub data: Data,
    pub reader: usize,
    pub changed: IdSet,
}

/// The entities that gained or lost a component since a system last ran.
pub(crate) struct PresenceChanges {
    pub component: TypeId,
    /// The number of the tracker that fills it.
    pub tracker: usize,
    pub added: IdSet,
    pub removed: Vec<Entity>,
}

enum Source<'a, 'w> {
    Loans(&'a Loans<'a, 'w>),
    ReadOnly(&'w Components),
}

/// What one query or system borrows from, with what it may see.
pub struct Lender<'a, 'w> {
    source: Source<'a, 'w>,
    pub(crate) scene: &'w Scene,
    pub(crate) refusals: &'w Refusals,
    pub(crate) pool: &'w tierra_jobs::Pool,
    pub(crate) audience: Audience,
    pub(crate) watched: &'w [Watched],
    pub(crate) presence_changes: &'w [PresenceChanges],
    /// The borrower writes local transforms, so it is given the world transforms that were stored
    /// just before it began.
    pub(crate) reads_stored_world_transforms: bool,
}

impl<'a, 'w> Lender<'a, 'w> {
    pub(crate) fn new(loans: &'a Loans<'a, 'w>, audience: Audience) -> Self {
        let Loans { scene, refusals, pool, .. } = *loans;
        Lender {
            source: Source::Loans(loans),
            scene,
            refusals,
            pool,
            audience,
            watched: &[],
            presence_changes: &[],
            reads_stored_world_transforms: false,
        }
    }

    pub(crate) fn read_only(world: &'w World) -> Self {
        let World { scene, refusals, pool, components, .. } = world;
        let (source, audience) = (Source::ReadOnly(components), world.audience());
        Lender {
            source,
            scene,
            refusals,
            pool,
            audience,
            watched: &[],
            presence_changes: &[],
            reads_stored_world_transforms: false,
        }
    }

    /// `None` unless the borrower is a system that has declared that it tracks `T`.
    pub(crate) fn changes_of<T: 'static>(&self) -> Option<&'w PresenceChanges> {
        self.presence_changes.iter().find(|changes| changes.component == TypeId::of::<T>())
    }

    pub(super) fn presence<T: 'static>(&self) -> &'w Presence {
        let found = match self.source {
            Source::Loans(loans) => loans.column(TypeId::of::<T>()).map(|column| column.0),
            Source::ReadOnly(columns) => {
                columns.get(TypeId::of::<T>()).map(|column| column.presence())
            }
        };
        found.unwrap_or(Presence::NOBODY)
    }

    /// `None` if no entity ever had a `T`.
    pub(super) fn values<T: 'static>(&self) -> Result<Option<&'w Values<T>>, QueryError> {
        match self.source {
            Source::Loans(loans) => loans
                .column(TypeId::of::<T>())
                .map(|column| column.1.share().ok_or(alias::<T>()))
                .transpose(),
            Source::ReadOnly(columns) => Ok(columns.column().map(|column| &column.values)),
        }
    }

    pub(super) fn values_mut<T: 'static>(&self) -> Result<Option<&'w mut Values<T>>, QueryError> {
        let Source::Loans(loans) = self.source else { return Err(alias::<T>()) };
        loans
            .column(TypeId::of::<T>())
            .map(|column| column.1.take().ok_or(alias::<T>()))
            .transpose()
    }
}

fn alias<T>() -> QueryError {
    QueryError::Aliased(short_name(type_name::<T>()))
}
