//! Which entities a query visits: masks of ids, narrowed a word at a time.

use std::{any::TypeId, marker::PhantomData};

use tierra_jobs::Region;

use super::{Data, Declared, Lender, QueryError};
use crate::{
    base::{
        id::{IdSet, PageMask},
        math::Transform,
    },
    ecs::component::{Component, Demand, Presence, for_tuples},
};

/// Narrows a [`Query`](super::Query): [`With`], [`Without`], [`Changed`], [`Added`], or a tuple of filters
/// that must all hold. It cannot be implemented outside Tierra.
pub trait QueryFilter {
    #[doc(hidden)]
    type Test<'w>: Test;

    #[doc(hidden)]
    fn declare(_: &mut Declared) {}

    /// Adds what all who pass have, and lack.
    #[doc(hidden)]
    fn bound(_: &mut Region<Data>) {}

    #[doc(hidden)]
    fn test<'w>(lender: &Lender<'_, 'w>) -> Result<Self::Test<'w>, QueryError>;

    #[doc(hidden)]
    fn shorten<'a, 'w: 'a>(test: Self::Test<'w>) -> Self::Test<'a>;
}

/// [`QueryFilter::shorten`] for a test that is plainly covariant.
macro_rules! covariant_test {
    () => {
        #[inline(always)]
        fn shorten<'a, 'w: 'a>(test: Self::Test<'w>) -> Self::Test<'a> {
            test
        }
    };
}
pub(super) use covariant_test;

pub trait Test: Copy + Send + Sync {
    /// Clears the bits of the entities that fail. `words` are those of `page` from `first` on.
    fn narrow(self, page: usize, first: usize, words: &mut [u64]);

    /// A bit for each of the 64 pages from `64 * word` on, which may be clear if all its entities fail.
    #[inline(always)]
    fn candidates(self, _word: usize) -> u64 {
        !0
    }

    /// Says which packed entities pass, or with `passes` false which fail.
    #[inline(always)]
    fn demand(self, demand: &mut Demand, _passes: bool) {
        demand.refuse();
    }
}

#[inline(always)]
fn keep(words: &mut [u64], first: usize, passing: &PageMask) {
    words.iter_mut().zip(&passing.0[first..]).for_each(|(word, mask)| *word &= mask);
}

impl Test for &Presence {
    #[inline(always)]
    fn narrow(self, page: usize, first: usize, words: &mut [u64]) {
        keep(words, first, self.holders(page));
    }

    #[inline(always)]
    fn candidates(self, word: usize) -> u64 {
        self.occupied_pages(word)
    }

    #[inline(always)]
    fn demand(self, demand: &mut Demand, passes: bool) {
        demand.add(self, passes);
    }
}

#[derive(Clone, Copy)]
pub struct Members<'w>(&'w IdSet);

impl Test for Members<'_> {
    #[inline(always)]
    fn narrow(self, page: usize, first: usize, words: &mut [u64]) {
        keep(words, first, self.0.page(page));
    }

    #[inline]
    fn candidates(self, word: usize) -> u64 {
        self.0.touched_pages(word)
    }
}

/// Only entities that have a `T`: a component, [`Parent`](super::Parent) or [`Child`](super::Child).
pub struct With<T>(PhantomData<fn() -> T>);

impl<T: Component> QueryFilter for With<T> {
    type Test<'w> = &'w Presence;

    covariant_test!();

    fn bound(region: &mut Region<Data>) {
        region.with.push(Data::Component(TypeId::of::<T>()));
    }

    #[inline]
    fn test<'w>(lender: &Lender<'_, 'w>) -> Result<&'w Presence, QueryError> {
        Ok(lender.presence::<T>())
    }
}

/// Only entities that have no `T`.
pub struct Without<T>(PhantomData<fn() -> T>);

#[derive(Clone, Copy)]
pub struct Not<T>(T);

impl<T: Test> Test for Not<T> {
    #[inline(always)]
    fn narrow(self, page: usize, first: usize, words: &mut [u64]) {
        let mut passing = [0; PageMask::WORDS];
        let passing = &mut passing[..words.len()];
        passing.copy_from_slice(words);
        self.0.narrow(page, first, passing);
        words.iter_mut().zip(passing).for_each(|(word, passing)| *word &= !*passing);
    }

    #[inline(always)]
    fn demand(self, demand: &mut Demand, passes: bool) {
        self.0.demand(demand, !passes);
    }
}

impl<T> QueryFilter for Without<T>
where
    With<T>: QueryFilter,
{
    type Test<'w> = Not<<With<T> as QueryFilter>::Test<'w>>;

    fn bound(region: &mut Region<Data>) {
        std::mem::swap(&mut region.with, &mut region.without);
        With::<T>::bound(region);
        std::mem::swap(&mut region.with, &mut region.without);
    }

    fn test<'w>(lender: &Lender<'_, 'w>) -> Result<Self::Test<'w>, QueryError> {
        With::<T>::test(lender).map(Not)
    }

    #[inline(always)]
    fn shorten<'a, 'w: 'a>(test: Self::Test<'w>) -> Self::Test<'a> {
        Not(With::<T>::shorten(test.0))
    }
}

/// Only entities whose `T`, a component or their [`Transform`], was added or written by someone
/// else since this system last ran. Animation is no write. It works in systems only.
pub struct Changed<T>(PhantomData<fn() -> T>);

fn changed<'w>(lender: &Lender<'_, 'w>, data: Data) -> Result<Members<'w>, QueryError> {
    let watched = lender.watched.iter().find(|watched| watched.data == data);
    watched.map(|watched| Members(&watched.changed)).ok_or(QueryError::ChangedOutsideSystem)
}

impl<T: Component> QueryFilter for Changed<T> {
    type Test<'w> = Members<'w>;

    covariant_test!();

    fn declare(declared: &mut Declared) {
        declared.watch::<T>();
    }

    fn test<'w>(lender: &Lender<'_, 'w>) -> Result<Members<'w>, QueryError> {
        changed(lender, Data::Component(TypeId::of::<T>()))
    }
}

impl QueryFilter for Changed<Transform> {
    type Test<'w> = Members<'w>;

    covariant_test!();

    fn declare(declared: &mut Declared) {
        declared.access.read(Data::Transforms);
        declared.watched.push(Data::Transforms);
    }

    fn test<'w>(lender: &Lender<'_, 'w>) -> Result<Members<'w>, QueryError> {
        changed(lender, Data::Transforms)
    }
}

/// Only entities that have a `T` now, and had none when this system last ran. To replace a value is
/// a [change](Changed), not an addition. It works in systems only. Its counterpart is the argument
/// [`Removed`](crate::Removed).
pub struct Added<T>(PhantomData<fn() -> T>);

impl<T: Component> QueryFilter for Added<T> {
    type Test<'w> = Members<'w>;

    covariant_test!();

    fn declare(declared: &mut Declared) {
        declared.track::<T>();
    }

    fn test<'w>(lender: &Lender<'_, 'w>) -> Result<Members<'w>, QueryError> {
        Ok(Members(&lender.changes_of::<T>().ok_or(QueryError::ChangedOutsideSystem)?.added))
    }
}

macro_rules! implement {
    ($($name:ident $index:tt),*) => {
        #[allow(unused_variables)]
        impl<$($name: Test),*> Test for ($($name,)*) {
            #[inline(always)]
            fn narrow(self, page: usize, first: usize, words: &mut [u64]) {
                $(self.$index.narrow(page, first, words);)*
            }

            #[inline(always)]
            fn candidates(self, word: usize) -> u64 {
                !0 $(& self.$index.candidates(word))*
            }

            #[inline(always)]
            fn demand(self, demand: &mut Demand, passes: bool) {
                $(self.$index.demand(demand, passes);)*
            }
        }

        #[allow(unused_variables)]
        impl<$($name: QueryFilter),*> QueryFilter for ($($name,)*) {
            type Test<'w> = ($($name::Test<'w>,)*);

            fn declare(declared: &mut Declared) {
                $($name::declare(declared);)*
            }

            fn bound(region: &mut Region<Data>) {
                $($name::bound(region);)*
            }

            #[inline]
            fn test<'w>(lender: &Lender<'_, 'w>) -> Result<Self::Test<'w>, QueryError> {
                Ok(($($name::test(lender)?,)*))
            }

            #[inline(always)]
            #[allow(clippy::unused_unit)]
            fn shorten<'a, 'w: 'a>(test: Self::Test<'w>) -> Self::Test<'a> {
                ($($name::shorten(test.$index),)*)
            }
        }
    };
}
for_tuples!(implement);
