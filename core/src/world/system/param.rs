//! What a system can ask for.

use std::{
    any::{TypeId, type_name},
    marker::PhantomData,
    ops::{Deref, DerefMut},
    slice,
};

use super::{Phase, SystemError};
use crate::{
    base::{
        id::Entity,
        time::{Counters, Time},
    },
    ecs::component::{Component, Delivery, Event, Sent, Subscription, for_tuples, short_name},
    world::{
        CommandBuffer, Commands, IdShare, World,
        query::{Data, Declared, Lender, Query, QueryData, QueryFilter},
        scene::Scene,
    },
};

/// An argument of a system. For one of your own, implement [`CustomParam`](super::CustomParam).
///
/// These are [`Query`], [`Res`], [`ResMut`], [`Local`](super::Local), [`Commands`], [`Events`],
/// [`Confirmed`], [`Removed`], `&`[`Scene`], `&`[`Time`], `&`[`Counters`], tuples of them, and
/// structs of them that derive this trait. A function of `&mut World` alone is a system too: it runs
/// by itself, after a sync point.
///
/// ```
/// use tierra_core::{Commands, Phase, Random, ResMut, SystemParam, Transform, World};
///
/// #[derive(SystemParam)]
/// struct Scatter<'w> {
///     random: ResMut<'w, Random>,
///     commands: Commands<'w>,
/// }
///
/// World::new().add_system(Phase::Update, |mut scatter: Scatter| {
///     scatter.commands.spawn(Transform::from_xyz(scatter.random.range(-5.0..5.0), 0.0, 0.0));
/// })?;
/// # Ok::<(), tierra_core::SystemError>(())
/// ```
pub trait SystemParam {
    #[doc(hidden)]
    type State: Send + 'static;
    #[doc(hidden)]
    type Item<'w>;

    #[doc(hidden)]
    fn declare(_: &mut Needs) {}
    #[doc(hidden)]
    fn init(world: &mut World, origin: Origin) -> Self::State;
    /// Called while no system runs, with the world to itself.
    #[doc(hidden)]
    fn update(_: &mut Self::State, _: &mut World, _: Moment) {}
    #[doc(hidden)]
    fn fetch<'w>(
        state: &'w mut Self::State,
        supply: &mut Supply<'_, 'w>,
    ) -> Result<Self::Item<'w>, SystemError>;
}

/// When [`SystemParam::update`] is called.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Moment {
    /// Just before the system runs.
    BeforeRun,
    /// After it has run, and after any panic in its phase.
    AfterRun,
    /// The system would run, but is switched off.
    WhileOff,
    /// The system is being removed.
    Removal,
}

/// All that a system's arguments have declared.
#[derive(Default)]
pub struct Needs {
    pub(super) data: Declared,
    pub(super) commands: usize,
    pub(super) confirmed_events: bool,
    /// An argument is made from the world as it is just before the system runs.
    pub(super) is_prepared: bool,
}

/// The system that an argument belongs to.
#[derive(Clone, Copy)]
pub struct Origin {
    pub(super) name: &'static str,
    pub(super) phase: Phase,
    /// In the step, what tells this function from all others: the start of the keys of its state.
    pub(super) key: Option<&'static str>,
}

/// What one run of a system draws its arguments from.
pub struct Supply<'a, 'w> {
    pub(super) system: &'static str,
    pub(super) lender: Lender<'a, 'w>,

    pub(super) commands: Option<(&'w mut CommandBuffer, IdShare)>,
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
        <(D::Filter, F)>::bound(&mut needs.data.region);
        D::declare(&mut needs.data);
        F::declare(&mut needs.data);
        needs.data.region = Default::default();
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
        supply.lender.resource().map(Res).ok_or_else(|| supply.missing::<T>())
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
        world.resources.slot::<T>().written_in_step |= origin.phase.is_in_step();
    }

    fn declare(needs: &mut Needs) {
        needs.data.borrow::<T>(Data::Resource(TypeId::of::<T>()), true);
    }

    fn fetch<'w>(
        (): &'w mut (),
        supply: &mut Supply<'_, 'w>,
    ) -> Result<ResMut<'w, T>, SystemError> {
        supply.lender.resource_mut().map(ResMut).ok_or_else(|| supply.missing::<T>())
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
        let (buffer, id_share) =
            supply.commands.take().ok_or_else(|| supply.aliased("Commands"))?;
        Ok(Commands::new(buffer, supply.lender.around.scene.hierarchy.ids(), id_share))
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
shared!(Scene: lender.around.scene; Time: lender.around.time; Counters: lender.around.counters;);

/// The entities that had a `T` when this system last ran, and have lost it or been despawned. It
/// dereferences to a slice, in the order of their indices. Its counterpart is the filter
/// [`Added`](crate::Added).
///
/// ```
/// use tierra_core::{Component, Phase, Removed, World};
///
/// #[derive(Component)]
/// struct Shield;
///
/// World::new().add_system(Phase::Update, |lost: Removed<Shield>| {
///     for entity in &lost {
///         println!("{entity} has no shield any more");
///     }
/// })?;
/// # Ok::<(), tierra_core::SystemError>(())
/// ```
#[derive(Debug)]
pub struct Removed<'w, T>(&'w [Entity], PhantomData<fn() -> T>);

impl<T> Deref for Removed<'_, T> {
    type Target = [Entity];

    fn deref(&self) -> &[Entity] {
        self.0
    }
}

impl<'w, T> IntoIterator for &Removed<'w, T> {
    type Item = Entity;
    type IntoIter = std::iter::Copied<slice::Iter<'w, Entity>>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.iter().copied()
    }
}

impl<T: Component> SystemParam for Removed<'_, T> {
    type Item<'w> = Removed<'w, T>;

    stateless!();

    fn declare(needs: &mut Needs) {
        needs.data.track::<T>();
    }

    fn fetch<'w>(
        (): &'w mut (),
        supply: &mut Supply<'_, 'w>,
    ) -> Result<Self::Item<'w>, SystemError> {
        Ok(Removed(&supply.lender.changes_of::<T>().expect("declared").removed, PhantomData))
    }
}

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

        impl<'w, E> IntoIterator for &$name<'w, E> {
            type Item = &'w Sent<E>;
            type IntoIter = slice::Iter<'w, Sent<E>>;

            fn into_iter(self) -> Self::IntoIter {
                self.0.iter()
            }
        }

        impl<E: Event> SystemParam for $name<'_, E> {
            type State = (Subscription<E>, Vec<Sent<E>>);
            type Item<'w> = $name<'w, E>;

            fn declare(needs: &mut Needs) {
                needs.confirmed_events |= $confirmed;
                needs.is_prepared = true;
            }

            fn init(world: &mut World, origin: Origin) -> Self::State {
                let delivery = match ($confirmed, origin.phase.is_in_step()) {
                    (true, _) => Delivery::Confirmed,
                    (false, true) => Delivery::Step,
                    (false, false) => Delivery::Immediate,
                };
                (world.channels.channel().open_inbox(delivery, origin.name), Vec::new())
            }

            fn update((subscription, events): &mut Self::State, world: &mut World, moment: Moment) {
                if matches!(moment, Moment::BeforeRun | Moment::WhileOff) {
                    events.clear();
                    events.extend(world.receive(subscription));
                }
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

            fn update(state: &mut Self::State, world: &mut World, moment: Moment) {
                $($name::update(&mut state.$index, world, moment);)*
            }

            fn fetch<'w>(state: &'w mut Self::State, supply: &mut Supply<'_, 'w>) -> Result<Self::Item<'w>, SystemError> {
                Ok(($($name::fetch(&mut state.$index, supply)?,)*))
            }
        }
    };
}
for_tuples!(implement);
