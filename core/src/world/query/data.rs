//! What a query hands out. A borrow of whole columns is cut into pages. Where the values of consecutive ids
//! lie side by side, a page is cut into runs.

use super::{Declared, Lender, QueryError, QueryFilter, filter::Test};
use crate::{
    base::id::{Entity, ID_PAGE, PageMask},
    ecs::component::{PageMatches, for_tuples},
    tree::storage::Address,
    world::scene::Scene,
};

/// What a [`Query`](super::Query) gives for each entity. It cannot be implemented outside Tierra.
///
/// | Asked for | Item |
/// | --- | --- |
/// | [`Entity`] | its id |
/// | `&T`, `&mut T` for a component | `&T`, [`Mut<T>`](crate::Mut) |
/// | `&Transform`, `&mut Transform` | a copy, as animated; [`TransformMut`](super::TransformMut) |
/// | [`&WorldTransform`](super::WorldTransform) | an `Affine3A` |
/// | [`&Parent`](super::Parent), [`&Child`](super::Child) | its children; its parent |
/// | `Option<D>` | `None` where `D` does not match |
/// | a tuple of these | a tuple |
pub trait QueryData {
    /// What each entity gives.
    type Item<'a>;

    #[doc(hidden)]
    type Filter: QueryFilter;
    #[doc(hidden)]
    type Borrow<'w>: Send + Sync;
    #[doc(hidden)]
    type Page<'a>;

    #[doc(hidden)]
    const WRITES_TRANSFORMS: bool = false;
    #[doc(hidden)]
    const READS_WORLD_TRANSFORMS: bool = false;
    /// Whether a loop over a run is any quicker than one over its places.
    #[doc(hidden)]
    const HAS_RUNS: bool = false;

    #[doc(hidden)]
    fn declare(_: &mut Declared) {}
    #[doc(hidden)]
    fn borrow<'w>(lender: &Lender<'_, 'w>) -> Result<Self::Borrow<'w>, QueryError>;
    #[doc(hidden)]
    fn reborrow<'a>(borrow: &'a mut Self::Borrow<'_>) -> Self::Borrow<'a>;
    /// Takes the pages before `end` off the front.
    #[doc(hidden)]
    fn split<'a>(borrow: &mut Self::Borrow<'a>, end: usize) -> Self::Borrow<'a>;
    /// Says which places of a page are about to be visited.
    #[doc(hidden)]
    #[inline(always)]
    fn prepare(_: &mut Self::Borrow<'_>, _number: usize, _visited: &PageMask) {}

    /// Starts loading one word's share of what a later page needs, and says whether it needs anything.
    #[doc(hidden)]
    #[inline(always)]
    fn request(_: &Self::Borrow<'_>, _: &PageMatches, _word: usize) -> bool {
        false
    }

    /// Takes a page in which something matches, and gives up those before it.
    #[doc(hidden)]
    fn page<'a>(borrow: &mut Self::Borrow<'a>, number: usize) -> Self::Page<'a>;
    /// The item of a matching place, after any earlier one.
    #[doc(hidden)]
    fn item<'a>(page: &mut Self::Page<'a>, at: usize) -> Self::Item<'a>;

    #[doc(hidden)]
    #[inline(always)]
    fn has_runs(_: &Self::Page<'_>) -> bool {
        true
    }
    /// Starts on a run of matching places of a page that has runs, after any earlier item.
    #[doc(hidden)]
    #[inline(always)]
    fn seek(_: &mut Self::Page<'_>, _start: usize, _len: usize) {}
    /// The next item of the run, which is at place `at`.
    #[doc(hidden)]
    #[inline(always)]
    fn next<'a>(page: &mut Self::Page<'a>, at: usize) -> Self::Item<'a> {
        Self::item(page, at)
    }
}

/// [`QueryData`] that can be had as slices: `&T` and `&mut T` for a component, and tuples of them. See
/// [`Query::for_each_slice`](super::Query::for_each_slice).
pub trait SliceData: QueryData {
    /// `&[T]`, `&mut [T]`, or a tuple of slices of one length.
    type Slices<'a>: Send;

    #[doc(hidden)]
    type Tables<'a>: Send;
    #[doc(hidden)]
    fn tables<'a>(borrow: Self::Borrow<'a>) -> Self::Tables<'a>;
    /// Takes a table that matches, and gives up those before it.
    #[doc(hidden)]
    fn table<'a>(tables: &mut Self::Tables<'a>, number: usize) -> Self::Slices<'a>;
    /// Takes `len` items off the front.
    #[doc(hidden)]
    fn split_off<'a>(slices: &mut Self::Slices<'a>, len: usize) -> Self::Slices<'a>;
    #[doc(hidden)]
    fn alone<'a>(item: Self::Item<'a>) -> Self::Slices<'a>;
}

/// [`QueryData`] that writes nothing, and so can be read through a shared reference.
pub trait ReadOnly: QueryData {
    #[doc(hidden)]
    fn share<'a>(borrow: &'a Self::Borrow<'_>) -> Self::Borrow<'a>;

    /// Whether [`ReadOnly::find`] can stand in for testing an entity and then fetching its item.
    #[doc(hidden)]
    #[inline(always)]
    fn finds() -> bool {
        false
    }
    #[doc(hidden)]
    #[inline(always)]
    fn find<'a>(_: Self::Borrow<'a>, _number: usize, _at: usize) -> Option<Self::Item<'a>> {
        None
    }
}

/// The methods of a [`QueryData`] whose borrow is `Copy`.
macro_rules! copied_borrow {
    () => {
        #[inline(always)]
        fn reborrow<'a>(borrow: &'a mut Self::Borrow<'_>) -> Self::Borrow<'a> {
            *borrow
        }

        #[inline(always)]
        fn split<'a>(borrow: &mut Self::Borrow<'a>, _: usize) -> Self::Borrow<'a> {
            *borrow
        }
    };
}

/// Implements [`ReadOnly`] for a [`QueryData`] whose borrow is `Copy`.
macro_rules! read_only {
    ($($header:tt)*) => {
        $($header)* {
            #[inline(always)]
            fn share<'a>(borrow: &'a Self::Borrow<'_>) -> Self::Borrow<'a> {
                *borrow
            }
        }
    };
}
pub(super) use {copied_borrow, read_only};

/// What stands in for the records of a page of shared nodes.
static SHARED_RECORDS: [(u32, Address); ID_PAGE] = [(0, Address::NONE); ID_PAGE];

/// One page of the scene, for the data that comes from the hierarchy.
#[derive(Clone, Copy)]
pub struct NodePage<'a, B> {
    pub(super) borrow: B,
    records: &'a [(u32, Address); ID_PAGE],
    first: u32,
}

impl<'a, B> NodePage<'a, B> {
    #[inline(always)]
    pub(super) fn new(borrow: B, scene: &'a Scene, number: usize) -> Self {
        NodePage {
            borrow,
            records: scene.hierarchy.ids().records_if_any(number).unwrap_or(&SHARED_RECORDS),
            first: (number * ID_PAGE) as u32,
        }
    }

    #[inline(always)]
    pub(super) fn index(&self, at: usize) -> u32 {
        self.first + (at % ID_PAGE) as u32
    }

    #[inline(always)]
    pub(super) fn address(&self, at: usize) -> Address {
        self.records[at % ID_PAGE].1
    }
}

impl QueryData for Entity {
    type Item<'a> = Entity;
    type Filter = ();
    type Borrow<'w> = &'w Scene;
    type Page<'a> = NodePage<'a, &'a Scene>;

    copied_borrow!();

    fn borrow<'w>(lender: &Lender<'_, 'w>) -> Result<Self::Borrow<'w>, QueryError> {
        Ok(lender.around.scene)
    }

    #[inline(always)]
    fn page<'a>(scene: &mut Self::Borrow<'a>, number: usize) -> Self::Page<'a> {
        NodePage::new(*scene, scene, number)
    }

    #[inline(always)]
    fn item<'a>(page: &mut Self::Page<'a>, at: usize) -> Self::Item<'a> {
        let generation = match page.records[at % ID_PAGE].0 {
            0 => page.borrow.hierarchy.instances().generation(page.index(at)),
            generation => generation,
        };
        Entity::new(page.index(at), generation)
    }
}
read_only!(impl ReadOnly for Entity);

/// Which entities of a page match optional data, and its page if any does.
pub struct OptionalPage<P>(PageMask, Option<P>);

/// The borrow of optional data.
pub struct Optional<'w, D: QueryData> {
    inner: D::Borrow<'w>,
    test: <D::Filter as QueryFilter>::Test<'w>,
    scene: &'w Scene,
}

impl<D: QueryData> QueryData for Option<D> {
    type Item<'a> = Option<D::Item<'a>>;
    type Filter = ();
    type Borrow<'w> = Optional<'w, D>;
    type Page<'a> = OptionalPage<D::Page<'a>>;

    const WRITES_TRANSFORMS: bool = D::WRITES_TRANSFORMS;
    const READS_WORLD_TRANSFORMS: bool = D::READS_WORLD_TRANSFORMS;

    fn declare(declared: &mut Declared) {
        D::declare(declared);
    }

    fn borrow<'w>(lender: &Lender<'_, 'w>) -> Result<Self::Borrow<'w>, QueryError> {
        Ok(Optional {
            inner: D::borrow(lender)?,
            test: D::Filter::test(lender)?,
            scene: lender.around.scene,
        })
    }

    #[inline(always)]
    fn reborrow<'a>(borrow: &'a mut Self::Borrow<'_>) -> Self::Borrow<'a> {
        let test = D::Filter::shorten(borrow.test);
        Optional { inner: D::reborrow(&mut borrow.inner), test, scene: borrow.scene }
    }

    #[inline(always)]
    fn split<'a>(borrow: &mut Self::Borrow<'a>, end: usize) -> Self::Borrow<'a> {
        Optional { inner: D::split(&mut borrow.inner, end), test: borrow.test, scene: borrow.scene }
    }

    #[inline(always)]
    fn prepare(borrow: &mut Self::Borrow<'_>, number: usize, visited: &PageMask) {
        D::prepare(&mut borrow.inner, number, visited);
    }

    #[inline(always)]
    fn page<'a>(borrow: &mut Self::Borrow<'a>, number: usize) -> Self::Page<'a> {
        let mut mask = *borrow.scene.hierarchy.alive_in(number);
        borrow.test.narrow(number, 0, &mut mask.0);
        OptionalPage(mask, (!mask.is_empty()).then(|| D::page(&mut borrow.inner, number)))
    }

    #[inline(always)]
    fn item<'a>(OptionalPage(mask, page): &mut Self::Page<'a>, at: usize) -> Self::Item<'a> {
        Some(D::item(page.as_mut().filter(|_| mask.has(at))?, at))
    }
}

impl<D: ReadOnly> ReadOnly for Option<D> {
    #[inline(always)]
    fn share<'a>(borrow: &'a Self::Borrow<'_>) -> Self::Borrow<'a> {
        let test = D::Filter::shorten(borrow.test);
        Optional { inner: D::share(&borrow.inner), test, scene: borrow.scene }
    }
}

macro_rules! implement {
    ($($name:ident $index:tt),*) => {
        #[allow(unused_variables, clippy::unused_unit)]
        impl<$($name: QueryData),*> QueryData for ($($name,)*) {
            type Item<'a> = ($($name::Item<'a>,)*);
            type Filter = ($($name::Filter,)*);
            type Borrow<'w> = ($($name::Borrow<'w>,)*);
            type Page<'a> = ($($name::Page<'a>,)*);

            const WRITES_TRANSFORMS: bool = false $(|| $name::WRITES_TRANSFORMS)*;
            const READS_WORLD_TRANSFORMS: bool = false $(|| $name::READS_WORLD_TRANSFORMS)*;
            const HAS_RUNS: bool = true $(&& $name::HAS_RUNS)*;

            fn declare(declared: &mut Declared) {
                $($name::declare(declared);)*
            }

            #[inline]
            fn borrow<'w>(lender: &Lender<'_, 'w>) -> Result<Self::Borrow<'w>, QueryError> {
                Ok(($($name::borrow(lender)?,)*))
            }

            #[inline(always)]
            fn reborrow<'a>(borrow: &'a mut Self::Borrow<'_>) -> Self::Borrow<'a> {
                ($($name::reborrow(&mut borrow.$index),)*)
            }

            #[inline(always)]
            fn split<'a>(borrow: &mut Self::Borrow<'a>, end: usize) -> Self::Borrow<'a> {
                ($($name::split(&mut borrow.$index, end),)*)
            }

            #[inline(always)]
            fn page<'a>(borrow: &mut Self::Borrow<'a>, number: usize) -> Self::Page<'a> {
                ($($name::page(&mut borrow.$index, number),)*)
            }

            #[inline(always)]
            fn prepare(borrow: &mut Self::Borrow<'_>, number: usize, visited: &PageMask) {
                $($name::prepare(&mut borrow.$index, number, visited);)*
            }

            #[inline(always)]
            fn request(borrow: &Self::Borrow<'_>, matches: &PageMatches, word: usize) -> bool {
                false $(| $name::request(&borrow.$index, matches, word))*
            }

            #[inline(always)]
            fn item<'a>(page: &mut Self::Page<'a>, at: usize) -> Self::Item<'a> {
                ($($name::item(&mut page.$index, at),)*)
            }

            #[inline(always)]
            fn has_runs(page: &Self::Page<'_>) -> bool {
                true $(&& $name::has_runs(&page.$index))*
            }

            #[inline(always)]
            fn seek(page: &mut Self::Page<'_>, start: usize, len: usize) {
                $($name::seek(&mut page.$index, start, len);)*
            }

            #[inline(always)]
            fn next<'a>(page: &mut Self::Page<'a>, at: usize) -> Self::Item<'a> {
                ($($name::next(&mut page.$index, at),)*)
            }
        }

        #[allow(unused_variables, clippy::unused_unit)]
        impl<$($name: SliceData),*> SliceData for ($($name,)*) {
            type Slices<'a> = ($($name::Slices<'a>,)*);
            type Tables<'a> = ($($name::Tables<'a>,)*);

            #[inline(always)]
            fn tables<'a>(borrow: Self::Borrow<'a>) -> Self::Tables<'a> {
                ($($name::tables(borrow.$index),)*)
            }

            #[inline(always)]
            fn table<'a>(tables: &mut Self::Tables<'a>, number: usize) -> Self::Slices<'a> {
                ($($name::table(&mut tables.$index, number),)*)
            }

            #[inline(always)]
            fn split_off<'a>(slices: &mut Self::Slices<'a>, len: usize) -> Self::Slices<'a> {
                ($($name::split_off(&mut slices.$index, len),)*)
            }

            #[inline(always)]
            fn alone<'a>(item: Self::Item<'a>) -> Self::Slices<'a> {
                ($($name::alone(item.$index),)*)
            }
        }

        #[allow(unused_variables, clippy::unused_unit)]
        impl<$($name: ReadOnly),*> ReadOnly for ($($name,)*) {
            #[inline(always)]
            fn share<'a>(borrow: &'a Self::Borrow<'_>) -> Self::Borrow<'a> {
                ($($name::share(&borrow.$index),)*)
            }

            #[inline(always)]
            fn finds() -> bool {
                true $(&& $name::finds())*
            }

            #[inline(always)]
            fn find<'a>(borrow: Self::Borrow<'a>, number: usize, at: usize) -> Option<Self::Item<'a>> {
                Some(($($name::find(borrow.$index, number, at)?,)*))
            }
        }
    };
}
for_tuples!(implement);
