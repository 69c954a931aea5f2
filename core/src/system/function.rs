//! Turns functions and closures into systems.

use std::{any::type_name, error::Error, marker::PhantomData};

use super::{
    SystemParam,
    param::{Needs, Origin, Supply},
};
use crate::{component::short_name, query::for_tuples, world::World};

pub type Outcome = Result<(), Box<dyn Error + Send + Sync>>;

/// A function or closure whose arguments are all [`SystemParam`]s, or that takes `&mut World`. It
/// returns `()`, or a `Result` whose error is reported as a [`Refusal`](crate::Refusal).
///
/// What a closure captures is not simulation state: a step that is to be rolled back keeps its
/// state in components and resources.
pub trait IntoSystem<Marker>: Sized {
    #[doc(hidden)]
    fn into_system(self) -> System;

    /// The system under another name, for messages. By default it has its function's.
    fn named(self, name: &'static str) -> System {
        System { name, ..self.into_system() }
    }
}

/// A function that is ready to be [added](World::add_system) to a world.
pub struct System {
    pub(super) name: &'static str,
    pub(super) needs: Needs,
    pub(super) body: Body,
}

pub(super) enum Body {
    Shared(Box<dyn Run>),
    Exclusive(Box<dyn FnMut(&mut World) -> Outcome + Send>),
}

pub(super) trait Run: Send {
    fn init(&mut self, world: &mut World, origin: Origin);
    fn prepare(&mut self, world: &mut World);
    fn run<'w>(&'w mut self, supply: &mut Supply<'_, 'w>) -> Outcome;
}

/// What a system may return.
pub trait Finish {
    fn finish(self) -> Outcome;
}

impl Finish for () {
    fn finish(self) -> Outcome {
        Ok(())
    }
}

impl<E: Into<Box<dyn Error + Send + Sync>>> Finish for Result<(), E> {
    fn finish(self) -> Outcome {
        self.map_err(Into::into)
    }
}

impl IntoSystem<()> for System {
    fn into_system(self) -> System {
        self
    }
}

pub struct Exclusive;

impl<Func, Out> IntoSystem<(Exclusive, Out)> for Func
where
    Func: FnMut(&mut World) -> Out + Send + 'static,
    Out: Finish,
{
    fn into_system(mut self) -> System {
        let mut needs = Needs::default();
        needs.data.access = tierra_jobs::Access::everything();
        let body = Body::Exclusive(Box::new(move |world| self(world).finish()));
        System { name: short_name(type_name::<Func>()), needs, body }
    }
}

struct Function<Func, Params: SystemParam, Out> {
    function: Func,
    state: Option<Params::State>,
    signature: PhantomData<fn(Params) -> Out>,
}

macro_rules! implement {
    ($($name:ident $index:tt),*) => {
        impl<Func, Out, $($name),*> IntoSystem<fn($($name),*) -> Out> for Func
        where
            // The first bound lets the compiler infer the arguments; the second is the one called.
            Func: FnMut($($name),*) -> Out + FnMut($($name::Item<'_>),*) -> Out + Send + 'static,
            Out: Finish + 'static,
            $($name: SystemParam + 'static,)*
        {
            fn into_system(self) -> System {
                let mut needs = Needs::default();
                <($($name,)*)>::declare(&mut needs);
                let function = Function::<Func, ($($name,)*), Out> { function: self, state: None, signature: PhantomData };
                System { name: short_name(type_name::<Func>()), needs, body: Body::Shared(Box::new(function)) }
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

            fn prepare(&mut self, world: &mut World) {
                <($($name,)*)>::prepare(self.state.as_mut().expect("added to a world"), world);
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
