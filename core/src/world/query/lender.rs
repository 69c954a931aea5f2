//! What a query or a system is made from: the columns and resources that it borrows, and the rest of the world.

use std::any::{TypeId, type_name};

use fearless_simd::Level;
use tierra_jobs::Pool;

use super::{
    Data, QueryError,
    loans::{Lease, Lend, Slot},
};
use crate::{
    base::{
        id::{Audience, Entity, IdSet},
        math::map::PrehashedMap,
        time::{Counters, Time},
    },
    ecs::component::{Components, Packing, Presence, Values, short_name},
    world::{BadWrites, World, scene::Scene},
};

/// The parts of a world that no query or system writes.
#[derive(Clone, Copy)]
pub(crate) struct Surroundings<'w> {
    pub scene: &'w Scene,
    pub time: &'w Time,
    pub counters: &'w Counters,
    pub pool: &'w Pool,
    pub packing: &'w Packing,
    pub level: Level,
    pub bad_writes: &'w BadWrites,
}

/// A world's components and resources, ready to be lent one by one.
pub(crate) struct Loans<'a, 'w> {
    /// The position of each type among its kind.
    columns: &'w PrehashedMap<TypeId, usize>,
    resources: &'w PrehashedMap<TypeId, usize>,
    presences: &'a [&'w Presence],
    /// The columns, and then the resources.
    slots: &'a [Slot<'w>],
    around: Surroundings<'w>,
}

impl<'w> Loans<'_, 'w> {
    /// Calls `work` with the loans of `world`, whose bookkeeping lives in a frame arena.
    pub fn of<R>(world: &'w mut World, work: impl FnOnce(&Loans<'_, 'w>) -> R) -> R {
        let World {
            scene,
            components,
            packing,
            resources,
            time,
            counters,
            refusals,
            pool,
            arenas,
            simd,
            ..
        } = world;
        packing.update(components);
        let mut arena = arenas.lease();
        arena.clear();

        let ((columns, values), (resources, others)) =
            (components.parts_mut(), resources.parts_mut());
        let (presences, count) = (
            arena.alloc_slice_fill_copy(values.len(), Presence::nobody()),
            values.len() + others.len(),
        );
        let values = values.iter_mut().zip(&mut *presences).map(|(column, presence)| {
            let values;
            (*presence, values) = column.parts_mut();
            Some(values)
        });
        let mut all = values.chain(others.iter_mut().map(|resource| resource.value.as_deref_mut()));
        let slots = arena.alloc_slice_fill_with(count, |_| Slot::new(all.next().flatten()));
        let bad_writes = &refusals.bad_writes;
        let around =
            Surroundings { scene, time, counters, pool, packing, level: simd.1, bad_writes };
        work(&Loans { columns, resources, presences, slots, around })
    }

    /// For a borrower that ends before the loans do. `scratch` is only used for its memory.
    pub fn lease<'s>(&'s self, scratch: &'s mut Vec<usize>) -> Lease<'s> {
        Lease::new(self.slots, scratch)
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
    /// What is borrowed does not come back.
    Loans(&'a Loans<'a, 'w>),
    Lease(&'a Loans<'a, 'w>, &'w dyn Lend),
    ReadOnly(&'w Components),
}

/// What one query or system borrows from, with what it may see.
pub struct Lender<'a, 'w> {
    source: Source<'a, 'w>,
    pub(crate) around: Surroundings<'w>,
    pub(crate) audience: Audience,
    pub(crate) watched: &'w [Watched],
    pub(crate) presence_changes: &'w [PresenceChanges],
    /// The borrower writes local transforms, so it is given the world transforms that were stored
    /// just before it began.
    pub(crate) reads_stored_world_transforms: bool,
}

impl<'a, 'w> Lender<'a, 'w> {
    pub(crate) fn new(loans: &'a Loans<'a, 'w>, audience: Audience) -> Self {
        Self::of(Source::Loans(loans), loans.around, audience)
    }

    pub(crate) fn leasing(
        loans: &'a Loans<'a, 'w>,
        lease: &'w Lease<'_>,
        audience: Audience,
    ) -> Self {
        Self::of(Source::Lease(loans, lease), loans.around, audience)
    }

    #[inline]
    pub(crate) fn read_only(world: &'w World) -> Self {
        let World { scene, time, counters, pool, packing, refusals, simd, .. } = world;
        let bad_writes = &refusals.bad_writes;
        let around =
            Surroundings { scene, time, counters, pool, packing, level: simd.1, bad_writes };
        Self::of(Source::ReadOnly(&world.components), around, world.audience())
    }

    #[inline]
    fn of(source: Source<'a, 'w>, around: Surroundings<'w>, audience: Audience) -> Self {
        Lender {
            source,
            around,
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

    /// `None` if there is none, or the borrower is no system.
    pub(crate) fn resource<T: 'static>(&self) -> Option<&'w T> {
        let (lease, position) = self.find_resource(TypeId::of::<T>())?;
        lease.share(position)?.downcast_ref()
    }

    pub(crate) fn resource_mut<T: 'static>(&self) -> Option<&'w mut T> {
        let (lease, position) = self.find_resource(TypeId::of::<T>())?;
        lease.take(position)?.downcast_mut()
    }

    fn find_resource(&self, key: TypeId) -> Option<(&'w dyn Lend, usize)> {
        let Source::Lease(loans, lease) = self.source else { return None };
        Some((lease, loans.presences.len() + loans.resources.get(&key)?))
    }

    #[inline]
    pub(super) fn presence<T: 'static>(&self) -> &'w Presence {
        let key = TypeId::of::<T>();
        let found = match self.source {
            Source::Loans(loans) | Source::Lease(loans, _) => {
                loans.columns.get(&key).map(|&at| loans.presences[at])
            }
            Source::ReadOnly(columns) => columns.get(key).map(|column| column.presence()),
        };
        found.unwrap_or_else(Presence::nobody)
    }

    /// `None` if no entity ever had a `T`.
    #[inline]
    pub(super) fn values<T: 'static>(&self) -> Result<Option<&'w Values<T>>, QueryError> {
        let key = TypeId::of::<T>();
        let lent = match self.source {
            Source::Loans(loans) => loans.columns.get(&key).map(|&at| loans.slots[at].share()),
            Source::Lease(loans, lease) => loans.columns.get(&key).map(|&at| lease.share(at)),
            Source::ReadOnly(columns) => return Ok(columns.column().map(|column| &column.values)),
        };
        lent.map(|values| values.and_then(|values| values.downcast_ref()).ok_or_else(alias::<T>))
            .transpose()
    }

    #[inline]
    pub(super) fn values_mut<T: 'static>(&self) -> Result<Option<&'w mut Values<T>>, QueryError> {
        let key = TypeId::of::<T>();
        let lent = match self.source {
            Source::Loans(loans) => loans.columns.get(&key).map(|&at| loans.slots[at].take()),
            Source::Lease(loans, lease) => loans.columns.get(&key).map(|&at| lease.take(at)),
            Source::ReadOnly(_) => Some(None),
        };
        lent.map(|values| values.and_then(|values| values.downcast_mut()).ok_or_else(alias::<T>))
            .transpose()
    }
}

fn alias<T>() -> QueryError {
    QueryError::Aliased(short_name(type_name::<T>()))
}
