//! Which entities a query visits: masks of ids, narrowed a word at a time.

use std::{any::TypeId, marker::PhantomData};

use super::{Data, Declared, Lender, QueryError};
use crate::{
    base::{
        id::{IdSet, PageMask},
        math::Transform,
    },
    ecs::component::{Component, Presence, for_tuples},
};

/// Narrows a [`Query`](super::Query): [`With`], [`Without`], [`Changed`], [`Added`], or a tuple of filters
/// that must all hold. It cannot be implemented outside Tierra.
pub trait QueryFilter {
    #[doc(hidden)]
    type Test<'w>: Test;

    #[doc(hidden)]
    fn declare(_: &mut Declared) {}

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

    /// May be false if every entity of the page fails. It is far quicker than narrowing.
    #[inline(always)]
    fn may_pass(self, _page: usize) -> bool {
        true
    }
}

/// A test against a stored mask for each page.
pub trait Masks: Copy + Send + Sync {
    fn words(&self, page: usize) -> &[u64];

    #[inline(always)]
    fn has_page(&self, _page: usize) -> bool {
        true
    }
}

impl Masks for &Presence {
    #[inline(always)]
    fn words(&self, page: usize) -> &[u64] {
        &self.holders(page).0
    }

    #[inline(always)]
    fn has_page(&self, page: usize) -> bool {
        self.page(page).is_some()
    }
}

#[derive(Clone, Copy)]
pub struct Members<'w>(&'w IdSet);

impl Masks for Members<'_> {
    #[inline(always)]
    fn words(&self, page: usize) -> &[u64] {
        &self.0.page(page).0
    }
}

impl<M: Masks> Test for M {
    #[inline(always)]
    fn narrow(self, page: usize, first: usize, words: &mut [u64]) {
        words.iter_mut().zip(&self.words(page)[first..]).for_each(|(word, mask)| *word &= mask);
    }

    #[inline(always)]
    fn may_pass(self, page: usize) -> bool {
        self.has_page(page)
    }
}

/// Only entities that have a `T`: a component, [`Parent`](super::Parent) or [`Child`](super::Child).
pub struct With<T>(PhantomData<fn() -> T>);

impl<T: Component> QueryFilter for With<T> {
    type Test<'w> = &'w Presence;

    covariant_test!();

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
}

impl<T> QueryFilter for Without<T>
where
    With<T>: QueryFilter,
{
    type Test<'w> = Not<<With<T> as QueryFilter>::Test<'w>>;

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
            fn may_pass(self, page: usize) -> bool {
                true $(&& self.$index.may_pass(page))*
            }
        }

        #[allow(unused_variables)]
        impl<$($name: QueryFilter),*> QueryFilter for ($($name,)*) {
            type Test<'w> = ($($name::Test<'w>,)*);

            fn declare(declared: &mut Declared) {
                $($name::declare(declared);)*
            }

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
