//! Components as query data.

use std::{any::TypeId, slice};

use super::{
    Data, Declared, Lender, QueryData, QueryError, ReadOnly, SliceData, With, data::copied_borrow,
};
use crate::{
    base::id::PageMask,
    ecs::component::{
        Component, Mut, PageMatches, PageReader, PageWriter, Presence, TableWriter, Values, Writer,
        may_be_shared,
    },
};

const MATCHES: &str = "it matches";

impl<T: Component> QueryData for &T {
    type Item<'a> = &'a T;
    type Filter = With<T>;
    type Borrow<'w> = Option<&'w Values<T>>;
    /// With what is left of the run.
    type Page<'a> = (PageReader<'a, T>, &'a [T]);

    const HAS_RUNS: bool = true;

    copied_borrow!();

    fn declare(declared: &mut Declared) {
        declared.borrow::<T>(Data::Component(TypeId::of::<T>()), false);
    }

    #[inline]
    fn borrow<'w>(lender: &Lender<'_, 'w>) -> Result<Self::Borrow<'w>, QueryError> {
        lender.values()
    }

    #[inline(always)]
    fn request(values: &Self::Borrow<'_>, matches: &PageMatches, word: usize) -> bool {
        values.is_some_and(|values| values.request(matches, word))
    }

    #[inline(always)]
    fn page<'a>(values: &mut Self::Borrow<'a>, number: usize) -> Self::Page<'a> {
        (values.and_then(|values| values.reader(number)).expect(MATCHES), &[])
    }

    #[inline(always)]
    fn item<'a>((page, _): &mut Self::Page<'a>, at: usize) -> &'a T {
        page.own(at)
            .or_else(|| page.shared().filter(|_| may_be_shared::<T>())?.get(at))
            .expect(MATCHES)
    }

    #[inline(always)]
    fn has_runs((page, _): &Self::Page<'_>) -> bool {
        page.plain().is_some() && (!may_be_shared::<T>() || page.shared().is_none())
    }

    #[inline(always)]
    fn seek((page, run): &mut Self::Page<'_>, start: usize, len: usize) {
        *run = &page.plain().unwrap_or_default()[start..][..len];
    }

    #[inline(always)]
    fn next<'a>((_, run): &mut Self::Page<'a>, _: usize) -> &'a T {
        run.split_off_first().expect("within the run")
    }
}

impl<T: Component> ReadOnly for &T {
    #[inline(always)]
    fn share<'a>(values: &'a Self::Borrow<'_>) -> Self::Borrow<'a> {
        *values
    }

    #[inline(always)]
    fn finds() -> bool {
        !may_be_shared::<T>()
    }

    #[inline(always)]
    fn find<'a>(values: Self::Borrow<'a>, number: usize, at: usize) -> Option<&'a T> {
        values?.own(number, at)
    }
}

impl<T: Component> SliceData for &T {
    type Slices<'a> = &'a [T];
    type Tables<'a> = Option<&'a Values<T>>;

    #[inline(always)]
    fn tables<'a>(values: Self::Borrow<'a>) -> Self::Tables<'a> {
        values
    }

    #[inline(always)]
    fn table<'a>(values: &mut Self::Tables<'a>, number: usize) -> &'a [T] {
        values.expect(MATCHES).table(number)
    }

    #[inline(always)]
    fn split_off<'a>(slice: &mut Self::Slices<'a>, len: usize) -> &'a [T] {
        slice.split_off(..len).expect("it is as long")
    }

    #[inline(always)]
    fn alone<'a>(item: Self::Item<'a>) -> &'a [T] {
        slice::from_ref(item)
    }
}

pub struct Writing<'a, T> {
    page: PageWriter<'a, T>,
    run: (&'a mut [T], &'a mut [u8]),
    /// The copies of shared values.
    copies: Option<slice::IterMut<'a, (usize, T)>>,
}

impl<T: Component> QueryData for &mut T {
    type Item<'a> = Mut<'a, T>;
    type Filter = With<T>;
    type Borrow<'w> = (&'w Presence, Writer<'w, T>);
    type Page<'a> = Writing<'a, T>;

    const HAS_RUNS: bool = true;

    fn declare(declared: &mut Declared) {
        declared.borrow::<T>(Data::Component(TypeId::of::<T>()), true);
    }

    #[inline]
    fn borrow<'w>(lender: &Lender<'_, 'w>) -> Result<Self::Borrow<'w>, QueryError> {
        let presence =
            if may_be_shared::<T>() { lender.presence::<T>() } else { Presence::nobody() };
        Ok((presence, lender.values_mut()?.map_or_else(Writer::empty, Values::writer)))
    }

    #[inline(always)]
    fn reborrow<'a>((presence, writer): &'a mut Self::Borrow<'_>) -> Self::Borrow<'a> {
        (presence, writer.reborrow())
    }

    fn split<'a>((presence, writer): &mut Self::Borrow<'a>, end: usize) -> Self::Borrow<'a> {
        (presence, writer.split(end))
    }

    #[inline(always)]
    fn prepare((presence, writer): &mut Self::Borrow<'_>, number: usize, visited: &PageMask) {
        if may_be_shared::<T>()
            && let Some(places) = presence.page(number)
            && let Some(shared) = writer.shared_mut(number)
        {
            shared.copy(visited.and(places.sharers()).without(&places.mask).places());
        }
    }

    #[inline(always)]
    fn request((_, writer): &Self::Borrow<'_>, matches: &PageMatches, word: usize) -> bool {
        writer.request(matches, word)
    }

    #[inline(always)]
    fn page<'a>((_, writer): &mut Self::Borrow<'a>, number: usize) -> Self::Page<'a> {
        let (page, shared) = writer.page(number);
        let copies = shared.filter(|_| may_be_shared::<T>()).map(|shared| shared.copies.iter_mut());
        Writing { page, run: Default::default(), copies }
    }

    #[inline(always)]
    fn item<'a>(Writing { page, copies, .. }: &mut Self::Page<'a>, at: usize) -> Mut<'a, T> {
        let (own, written) = page.own(at);
        let copy = || {
            Some(
                &mut copies.as_mut().filter(|_| may_be_shared::<T>())?.find(|copy| copy.0 == at)?.1,
            )
        };
        Mut::new(own.or_else(copy).expect(MATCHES), written)
    }

    #[inline(always)]
    fn has_runs(page: &Self::Page<'_>) -> bool {
        page.page.is_plain() && page.copies.is_none()
    }

    #[inline(always)]
    fn seek(page: &mut Self::Page<'_>, start: usize, len: usize) {
        page.run = page.page.run(start, len);
    }

    #[inline(always)]
    fn next<'a>(page: &mut Self::Page<'a>, _: usize) -> Mut<'a, T> {
        let value = page.run.0.split_off_first_mut().expect("within the run");
        Mut::new(value, page.run.1.split_off_first_mut().expect("within the run"))
    }
}

impl<T: Component> SliceData for &mut T {
    type Slices<'a> = &'a mut [T];
    type Tables<'a> = TableWriter<'a, T>;

    #[inline(always)]
    fn tables<'a>((_, writer): Self::Borrow<'a>) -> Self::Tables<'a> {
        writer.into_tables()
    }

    #[inline(always)]
    fn table<'a>(tables: &mut Self::Tables<'a>, number: usize) -> &'a mut [T] {
        tables.take(number)
    }

    #[inline(always)]
    fn split_off<'a>(slice: &mut Self::Slices<'a>, len: usize) -> &'a mut [T] {
        slice.split_off_mut(..len).expect("it is as long")
    }

    #[inline(always)]
    fn alone<'a>(item: Self::Item<'a>) -> &'a mut [T] {
        slice::from_mut(item.into_written())
    }
}
