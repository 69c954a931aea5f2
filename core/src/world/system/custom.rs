//! System arguments that are defined outside the core.

use std::any::TypeId;

use super::{
    Phase, SystemError, SystemParam,
    param::{Moment, Needs, Origin, Supply},
};
use crate::{
    ecs::component::Component,
    world::{World, query::Data},
};

/// A system argument of your own. It is made just before its system runs, with the whole world to
/// itself, and borrows nothing from it, so it cannot clash with the other arguments. To hand over
/// something large, share it through an `Arc`.
///
/// ```
/// use tierra_core::{Component, CustomParam, Phase, Reads, World};
///
/// #[derive(Component)]
/// struct Coins(u32);
///
/// struct Wealth(u32);
///
/// impl CustomParam for Wealth {
///     type State = ();
///
///     fn reads(reads: &mut Reads) {
///         reads.component::<Coins>();
///     }
///
///     fn init(_: &mut World, _: Phase) {}
///
///     fn prepare((): &mut (), world: &mut World) -> Wealth {
///         Wealth(world.query_all::<&Coins>().iter().map(|coins| coins.0).sum())
///     }
/// }
///
/// World::new().add_system(Phase::Update, |wealth: Wealth| println!("{}", wealth.0))?;
/// # Ok::<(), tierra_core::SystemError>(())
/// ```
pub trait CustomParam: Send + Sized + 'static {
    /// What each system keeps for this argument between runs. It is not in a snapshot, so in the
    /// step it may hold only what can be worked out again, such as a cache.
    type State: Send + 'static;

    /// Lists what [`CustomParam::prepare`] reads. The system then runs after the earlier systems
    /// that write any of it, and before the later ones.
    fn reads(reads: &mut Reads<'_>);

    /// Makes the state, when the system is added to `phase`.
    fn init(world: &mut World, phase: Phase) -> Self::State;

    /// Makes the argument for one run. It may bring caches up to date, but should change nothing
    /// that systems see: they are not ordered by what it writes.
    fn prepare(state: &mut Self::State, world: &mut World) -> Self;
}

/// What a [`CustomParam`] reads.
pub struct Reads<'a>(&'a mut tierra_jobs::Access<Data>);

impl Reads<'_> {
    /// The components of this type.
    pub fn component<T: Component>(&mut self) -> &mut Self {
        self.0.read(Data::Component(TypeId::of::<T>()));
        self
    }

    /// The resource of this type.
    pub fn resource<T: 'static>(&mut self) -> &mut Self {
        self.0.read(Data::Resource(TypeId::of::<T>()));
        self
    }

    /// Local and world transforms.
    pub fn transforms(&mut self) -> &mut Self {
        self.0.read(Data::Transforms);
        self
    }
}

impl<P: CustomParam> SystemParam for P {
    /// With the argument, from when it is prepared until the system takes it.
    type State = (P::State, Option<P>);
    type Item<'w> = P;

    fn declare(needs: &mut Needs) {
        needs.is_prepared = true;
        P::reads(&mut Reads(&mut needs.data.access));
    }

    fn init(world: &mut World, origin: Origin) -> Self::State {
        (<P as CustomParam>::init(world, origin.phase), None)
    }

    fn update((state, argument): &mut Self::State, world: &mut World, moment: Moment) {
        *argument = (moment == Moment::BeforeRun).then(|| P::prepare(state, world));
    }

    fn fetch((_, argument): &mut Self::State, _: &mut Supply<'_, '_>) -> Result<P, SystemError> {
        Ok(argument.take().expect("prepared before each run"))
    }
}
