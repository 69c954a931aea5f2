//! Turns functions and closures into systems.

use std::{any::type_name, error::Error, marker::PhantomData};

use super::{
    Phase, SystemError, SystemParam,
    param::{Moment, Needs, Origin, Supply},
};
use crate::{
    ecs::component::{for_tuples, short_name},
    world::World,
};

/// A condition's answer, or `true` from a system.
pub type Outcome = Result<bool, Box<dyn Error + Send + Sync>>;

/// A function or closure whose arguments are all [`SystemParam`]s, or that takes `&mut World`. It
/// returns `()`, or a `Result` whose error is reported as a [`Refusal`](crate::Refusal).
///
/// What a closure captures is not simulation state: a step that is to be rolled back keeps its
/// state in components, resources and [`Local`](super::Local)s.
pub trait IntoSystem<Marker>: Sized {
    #[doc(hidden)]
    fn into_system(self) -> System;

    /// The system under another name, for messages and save files. By default it has its function's.
    fn named(self, name: &'static str) -> System {
        System { name, ..self.into_system() }
    }

    /// The system, run only when `condition` returns `true`. With several, all must.
    ///
    /// A system that is skipped misses nothing: events and changes wait for its next run.
    ///
    /// ```
    /// use tierra_core::{IntoSystem, Phase, Time, World};
    ///
    /// fn plan() {}
    ///
    /// let every_tenth_step = |time: &Time| time.step() % 10 == 0;
    /// World::new().add_system(Phase::Update, plan.run_if(every_tenth_step))?;
    /// # Ok::<(), tierra_core::SystemError>(())
    /// ```
    fn run_if<M>(self, condition: impl RunCondition<M>) -> System {
        self.into_system().with_condition(condition.into_callable())
    }
}

/// A function or closure that returns `bool`, and whose arguments are [`SystemParam`]s that only
/// read, or [`Local`](super::Local)s: see [`IntoSystem::run_if`]. It is asked just before its system
/// would run, and sees what that would see.
pub trait RunCondition<Marker> {
    #[doc(hidden)]
    fn into_callable(self) -> Callable;
}

/// A function that is ready to be [added](World::add_system) to a world.
pub struct System {
    pub(super) name: &'static str,
    pub(super) callable: Callable,
    pub(super) conditions: Vec<Callable>,
}

impl System {
    fn new(full_name: &'static str, callable: Callable) -> Self {
        System { name: short_name(full_name), callable, conditions: Vec::new() }
    }

    fn with_condition(mut self, condition: Callable) -> Self {
        // The system takes its place among the others as if it read all that its condition does.
        let (access, mut both) = (&mut self.callable.needs.data.access, Needs::default());
        both.data.access = std::mem::take(access);
        (condition.declare)(&mut both);
        *access = both.data.access;
        self.conditions.push(condition);
        self
    }

    /// Whether it can run in `phase`.
    pub(super) fn check(&self, phase: Phase) -> Result<(), SystemError> {
        let writes = |Callable { needs, .. }: &Callable| needs.commands > 0 || needs.data.writes();
        if self.conditions.iter().any(writes) {
            return Err(SystemError::ConditionWrites(self.name));
        }
        for Callable { needs, .. } in self.conditions.iter().chain([&self.callable]) {
            if let Some(data) = needs.data.alias.or((needs.commands > 1).then_some("Commands")) {
                return Err(SystemError::Aliased { system: self.name, data });
            } else if needs.confirmed_events && phase.is_in_step() {
                return Err(SystemError::ConfirmedInStep(self.name));
            }
        }
        Ok(())
    }
}

/// A system's or a condition's function, with what its arguments need.
pub struct Callable {
    pub(super) needs: Needs,
    declare: fn(&mut Needs),
    pub(super) body: Body,
}

impl Callable {
    fn new(declare: fn(&mut Needs), body: Body) -> Self {
        let mut needs = Needs::default();
        declare(&mut needs);
        Callable { needs, declare, body }
    }
}

pub(super) enum Body {
    Shared(Box<dyn Run>),
    Exclusive(Box<dyn FnMut(&mut World) -> Outcome + Send>),
}

pub(super) trait Run: Send {
    fn init(&mut self, world: &mut World, origin: Origin);
    fn update(&mut self, world: &mut World, moment: Moment);
    fn run<'w>(&'w mut self, supply: &mut Supply<'_, 'w>) -> Outcome;
}

/// What a system or a condition may return.
pub trait Finish {
    fn finish(self) -> Outcome;
}

/// What a system may return.
pub trait SystemOutput: Finish {}

impl Finish for bool {
    fn finish(self) -> Outcome {
        Ok(self)
    }
}

impl Finish for () {
    fn finish(self) -> Outcome {
        Ok(true)
    }
}

impl SystemOutput for () {}

impl<E: Into<Box<dyn Error + Send + Sync>>> Finish for Result<(), E> {
    fn finish(self) -> Outcome {
        self.map(|()| true).map_err(Into::into)
    }
}

impl<E: Into<Box<dyn Error + Send + Sync>>> SystemOutput for Result<(), E> {}

impl IntoSystem<()> for System {
    fn into_system(self) -> System {
        self
    }
}

pub struct Exclusive;

impl<Func, Out> IntoSystem<(Exclusive, Out)> for Func
where
    Func: FnMut(&mut World) -> Out + Send + 'static,
    Out: SystemOutput,
{
    fn into_system(mut self) -> System {
        let declare = |needs: &mut Needs| needs.data.access = tierra_jobs::Access::everything();
        let body = Body::Exclusive(Box::new(move |world| self(world).finish()));
        System::new(type_name::<Func>(), Callable::new(declare, body))
    }
}

struct Function<Func, Params: SystemParam, Out> {
    function: Func,
    state: Option<Params::State>,
    signature: PhantomData<fn(Params) -> Out>,
}

impl<Func, Params: SystemParam, Out> Function<Func, Params, Out>
where
    Self: Run + 'static,
{
    fn callable(function: Func) -> Callable {
        let function = Self { function, state: None, signature: PhantomData };
        Callable::new(Params::declare, Body::Shared(Box::new(function)))
    }
}

macro_rules! implement {
    ($($name:ident $index:tt),*) => {
        impl<Func, Out, $($name),*> IntoSystem<fn($($name),*) -> Out> for Func
        where
            // The first bound lets the compiler infer the arguments; the second is the one called.
            Func: FnMut($($name),*) -> Out + FnMut($($name::Item<'_>),*) -> Out + Send + 'static,
            Out: SystemOutput + 'static,
            $($name: SystemParam + 'static,)*
        {
            fn into_system(self) -> System {
                System::new(type_name::<Func>(), Function::<Func, ($($name,)*), Out>::callable(self))
            }
        }

        impl<Func, $($name),*> RunCondition<fn($($name),*)> for Func
        where
            Func: FnMut($($name),*) -> bool + FnMut($($name::Item<'_>),*) -> bool + Send + 'static,
            $($name: SystemParam + 'static,)*
        {
            fn into_callable(self) -> Callable {
                Function::<Func, ($($name,)*), bool>::callable(self)
            }
        }

        impl<Func, Out, $($name),*> Run for Function<Func, ($($name,)*), Out>
        where
            Func: FnMut($($name::Item<'_>),*) -> Out + Send,
            Out: Finish,
            $($name: SystemParam,)*
        {
            fn init(&mut self, world: &mut World, origin: Origin) {
                self.state = Some(<($($name,)*)>::init(world, origin));
            }

            fn update(&mut self, world: &mut World, moment: Moment) {
                <($($name,)*)>::update(self.state.as_mut().expect("added to a world"), world, moment);
            }

            fn run<'w>(&'w mut self, supply: &mut Supply<'_, 'w>) -> Outcome {
                let state = self.state.as_mut().expect("added to a world");
                let _items = <($($name,)*)>::fetch(state, supply)?;
                (self.function)($(_items.$index),*).finish()
            }
        }
    };
}
for_tuples!(implement);
