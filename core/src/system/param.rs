//! What a system can ask for.

use std::{
    any::{TypeId, type_name},
    ops::{Deref, DerefMut},
};

use super::{Phase, SystemError};
use crate::{
    component::short_name,
    query::{Data, Declared, Lender, Loans, Query, QueryData, QueryFilter, for_tuples},
    scene::Scene,
    time::{Counters, Time},
    world::{CommandBuffer, Commands, Delivery, Event, Sent, Stream, Subscription, World},
};

/// An argument of a system. For one of your own, implement [`CustomParam`](super::CustomParam).
///
/// These are [`Query`], [`Res`], [`ResMut`], [`Commands`], [`Events`], [`Confirmed`], `&`[`Scene`],
/// `&`[`Time`], `&`[`Counters`], and tuples of them. A function of `&mut World` alone is a system
/// too: it runs by itself, after a sync point.
pub trait SystemParam {
    #[doc(hidden)]
    type State: Send + 'static;
    #[doc(hidden)]
    type Item<'w>;

    #[doc(hidden)]
    fn declare(_: &mut Needs) {}
    #[doc(hidden)]
    fn init(world: &mut World, origin: Origin) -> Self::State;
    /// Runs just before the system, with the world to itself.
    #[doc(hidden)]
    fn prepare(_: &mut Self::State, _: &mut World) {}
    #[doc(hidden)]
    fn fetch<'w>(
        state: &'w mut Self::State,
        supply: &mut Supply<'_, 'w>,
    ) -> Result<Self::Item<'w>, SystemError>;
}

/// All that a system's arguments have declared.
#[derive(Default)]
pub struct Needs {
    pub(super) data: Declared,
    pub(super) commands: usize,
    pub(super) confirmed_events: bool,
}

/// The system that an argument belongs to.
#[derive(Clone, Copy)]
pub struct Origin {
    pub(super) name: &'static str,
    pub(super) phase: Phase,
}

/// What one run of a system draws its arguments from.
pub struct Supply<'a, 'w> {
    pub(super) system: &'static str,
    pub(super) lender: Lender<'a, 'w>,
    pub(super) loans: &'a Loans<'a, 'w>,
    pub(super) commands: Option<(&'w mut CommandBuffer, Stream)>,
}

impl Supply<'_, '_> {
    fn missing<T>(&self) -> SystemError {
        SystemError::MissingResource { system: self.system, resource: short_name(type_name::<T>()) }
    }

    fn aliased(&self, data: &'static str) -> SystemError {
        SystemError::Aliased { system: self.system, data }
    }
}

macro_rules! stateless {
    () => {
        type State = ();

        fn init(_: &mut World, _: Origin) {}
    };
}

impl<D: QueryData + 'static, F: QueryFilter + 'static> SystemParam for Query<'_, D, F> {
    type Item<'w> = Query<'w, D, F>;

    stateless!();

    fn declare(needs: &mut Needs) {
        D::declare(&mut needs.data);
        F::declare(&mut needs.data);
    }

    fn fetch<'w>(
        (): &'w mut (),
        supply: &mut Supply<'_, 'w>,
    ) -> Result<Self::Item<'w>, SystemError> {
        Query::new(&supply.lender).map_err(|_| supply.aliased(type_name::<D>()))
    }
}

/// A resource that a system reads. If there is none, the system is skipped and that is reported.
#[derive(Debug)]
pub struct Res<'w, T>(&'w T);

impl<T> Deref for Res<'_, T> {
    type Target = T;

    fn deref(&self) -> &T {
        self.0
    }
}

impl<T: Send + Sync + 'static> SystemParam for Res<'_, T> {
    type Item<'w> = Res<'w, T>;

    stateless!();

    fn declare(needs: &mut Needs) {
        needs.data.borrow::<T>(Data::Resource(TypeId::of::<T>()), false);
    }

    fn fetch<'w>((): &'w mut (), supply: &mut Supply<'_, 'w>) -> Result<Res<'w, T>, SystemError> {
        supply.loans.resource().map(Res).ok_or_else(|| supply.missing::<T>())
    }
}

/// A resource that a system writes. If there is none, the system is skipped and that is reported.
#[derive(Debug)]
pub struct ResMut<'w, T>(&'w mut T);

impl<T> Deref for ResMut<'_, T> {
    type Target = T;

    fn deref(&self) -> &T {
        self.0
    }
}

impl<T> DerefMut for ResMut<'_, T> {
    fn deref_mut(&mut self) -> &mut T {
        self.0
    }
}

impl<T: Send + Sync + 'static> SystemParam for ResMut<'_, T> {
    type State = ();
    type Item<'w> = ResMut<'w, T>;

    fn init(world: &mut World, origin: Origin) {
        world.resource_slot::<T>().written_in_step |= origin.phase.is_in_step();
    }

    fn declare(needs: &mut Needs) {
        needs.data.borrow::<T>(Data::Resource(TypeId::of::<T>()), true);
    }

    fn fetch<'w>(
        (): &'w mut (),
        supply: &mut Supply<'_, 'w>,
    ) -> Result<ResMut<'w, T>, SystemError> {
        supply.loans.resource_mut().map(ResMut).ok_or_else(|| supply.missing::<T>())
    }
}

/// For a resource that may be missing.
macro_rules! optional {
    ($($wrapper:ident)*) => {$(
        impl<T: Send + Sync + 'static> SystemParam for Option<$wrapper<'_, T>> {
            type State = ();
            type Item<'w> = Option<$wrapper<'w, T>>;

            fn init(world: &mut World, origin: Origin) {
                $wrapper::<T>::init(world, origin);
            }

            fn declare(needs: &mut Needs) {
                $wrapper::<T>::declare(needs);
            }

            fn fetch<'w>(state: &'w mut (), supply: &mut Supply<'_, 'w>) -> Result<Self::Item<'w>, SystemError> {
                Ok($wrapper::<T>::fetch(state, supply).ok())
            }
        }
    )*};
}
optional!(Res ResMut);

impl SystemParam for Commands<'_> {
    type Item<'w> = Commands<'w>;

    stateless!();

    fn declare(needs: &mut Needs) {
        needs.commands += 1;
    }

    fn fetch<'w>((): &'w mut (), supply: &mut Supply<'_, 'w>) -> Result<Commands<'w>, SystemError> {
        let (buffer, stream) = supply.commands.take().ok_or_else(|| supply.aliased("Commands"))?;
        Ok(Commands::new(buffer, &supply.lender.scene.hierarchy.ids, stream))
    }
}

/// The parts of a world that no system writes.
macro_rules! shared {
    ($($name:ident: $($field:ident).+;)*) => {$(
        impl SystemParam for &$name {
            type Item<'w> = &'w $name;

            stateless!();

            fn fetch<'w>((): &'w mut (), supply: &mut Supply<'_, 'w>) -> Result<&'w $name, SystemError> {
                Ok(supply.$($field).+)
            }
        }
    )*};
}
shared!(Scene: lender.scene; Time: loans.time; Counters: loans.counters;);

/// The events of one type that were sent since this system last ran, oldest first. It dereferences
/// to a slice. An event sent by a command arrives after the next sync point.
#[derive(Debug)]
pub struct Events<'w, E>(&'w [Sent<E>]);

/// [`Events`] for side effects: each step's arrive once, when it is [confirmed](World::confirm).
/// Only for systems that run by frames.
#[derive(Debug)]
pub struct Confirmed<'w, E>(&'w [Sent<E>]);

macro_rules! inbox {
    ($($name:ident, $confirmed:literal;)*) => {$(
        impl<E> Deref for $name<'_, E> {
            type Target = [Sent<E>];

            fn deref(&self) -> &[Sent<E>] {
                self.0
            }
        }

        impl<E: Event> SystemParam for $name<'_, E> {
            type State = (Subscription<E>, Vec<Sent<E>>);
            type Item<'w> = $name<'w, E>;

            fn declare(needs: &mut Needs) {
                needs.confirmed_events |= $confirmed;
            }

            fn init(world: &mut World, origin: Origin) -> Self::State {
                let delivery = match ($confirmed, origin.phase.is_in_step()) {
                    (true, _) => Delivery::Confirmed,
                    (false, true) => Delivery::Step,
                    (false, false) => Delivery::Immediate,
                };
                (world.open_inbox(delivery, origin.name), Vec::new())
            }

            fn prepare((subscription, events): &mut Self::State, world: &mut World) {
                events.clear();
                events.extend(world.receive(subscription));
            }

            fn fetch<'w>(state: &'w mut Self::State, _: &mut Supply<'_, 'w>) -> Result<Self::Item<'w>, SystemError> {
                Ok($name(&state.1))
            }
        }
    )*};
}
inbox!(Events, false; Confirmed, true;);

macro_rules! implement {
    ($($name:ident $index:tt),*) => {
        #[allow(unused_variables, clippy::unused_unit)]
        impl<$($name: SystemParam),*> SystemParam for ($($name,)*) {
            type State = ($($name::State,)*);
            type Item<'w> = ($($name::Item<'w>,)*);

            fn declare(needs: &mut Needs) {
                $($name::declare(needs);)*
            }

            fn init(world: &mut World, origin: Origin) -> Self::State {
                ($($name::init(world, origin),)*)
            }

            fn prepare(state: &mut Self::State, world: &mut World) {
                $($name::prepare(&mut state.$index, world);)*
            }

            fn fetch<'w>(state: &'w mut Self::State, supply: &mut Supply<'_, 'w>) -> Result<Self::Item<'w>, SystemError> {
                Ok(($($name::fetch(&mut state.$index, supply)?,)*))
            }
        }
    };
}
for_tuples!(implement);
