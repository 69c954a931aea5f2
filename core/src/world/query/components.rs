//! Components as query data.

use std::{
    any::TypeId,
    fmt,
    ops::{Deref, DerefMut},
};

use super::{
    Data, Declared, Lender, QueryData, QueryError, ReadOnly, With,
    data::{copied_borrow, read_only},
};
use crate::{
    base::id::{ID_PAGE, PageMask},
    ecs::component::{Component, Presence, PresencePage, SharedPage, ValuePage, may_be_shared},
};

pub struct Reading<'a, T> {
    places: &'a PresencePage,
    values: &'a [T],
    run: &'a [T],
    /// With this, each value is looked up alone.
    shared: Option<&'a SharedPage<T>>,
}

impl<T: Component> QueryData for &T {
    type Item<'a> = &'a T;
    type Filter = With<T>;
    type Borrow<'w> = (&'w Presence, &'w [ValuePage<T>]);
    type Page<'a> = Reading<'a, T>;

    copied_borrow!();

    fn declare(declared: &mut Declared) {
        declared.borrow::<T>(Data::Component(TypeId::of::<T>()), false);
    }

    fn borrow<'w>(lender: &Lender<'_, 'w>) -> Result<Self::Borrow<'w>, QueryError> {
        Ok((lender.presence::<T>(), lender.values()?.map_or(&[], |values| &values.pages)))
    }

    #[inline(always)]
    fn page<'a>(&mut (presence, pages): &mut Self::Borrow<'a>, number: usize) -> Self::Page<'a> {
        let places = presence.page(number).expect("something matches");
        let shared = pages[number].shared.as_deref().filter(|_| may_be_shared::<T>());
        Reading { places, values: &pages[number].values, run: &[], shared }
    }

    #[inline(always)]
    fn seek(page: &mut Self::Page<'_>, start: usize, len: usize) {
        if !may_be_shared::<T>() || page.shared.is_none() {
            page.run = &page.values[page.places.rank(start)..][..len];
        }
    }

    #[inline(always)]
    fn next<'a>(page: &mut Self::Page<'a>, at: usize) -> &'a T {
        match page.shared.filter(|_| may_be_shared::<T>()) {
            None => page.run.split_off_first().expect("within the run"),
            Some(_) if page.places.mask.has(at) => &page.values[page.places.rank(at)],
            Some(shared) => shared.get(at).expect("it matches"),
        }
    }
}
read_only!(impl<T: Component> ReadOnly for &T);

/// A component that a query may write. Writing through it is what counts as a change.
pub struct Mut<'a, T> {
    value: &'a mut T,
    written: &'a mut u8,
}

impl<T> Deref for Mut<'_, T> {
    type Target = T;

    #[inline(always)]
    fn deref(&self) -> &T {
        self.value
    }
}

impl<T> DerefMut for Mut<'_, T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut T {
        *self.written = 1;
        self.value
    }
}

impl<T: fmt::Debug> fmt::Debug for Mut<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.value.fmt(f)
    }
}

/// What is left of a slice that is handed out from the front.
struct Rest<'a, T> {
    items: &'a mut [T],
    /// The position of the first of `items` in the whole.
    first: usize,
}

impl<'a, T> Rest<'a, T> {
    /// Positions `start..start + len`; those before are given up.
    #[inline(always)]
    fn take(&mut self, start: usize, len: usize) -> &'a mut [T] {
        let (taken, rest) = std::mem::take(&mut self.items)[start - self.first..].split_at_mut(len);
        *self = Rest { items: rest, first: start + len };
        taken
    }
}

pub struct Columns<'w, T> {
    presence: &'w Presence,
    pages: Rest<'w, ValuePage<T>>,
    revision: u64,
}

pub struct Writing<'a, T> {
    places: &'a PresencePage,
    values: Rest<'a, T>,
    written: Rest<'a, u8>,
    run: (&'a mut [T], &'a mut [u8]),
    /// The copies of shared values. With these, each value is looked up alone.
    copies: Option<std::slice::IterMut<'a, (usize, T)>>,
}

impl<T: Component> QueryData for &mut T {
    type Item<'a> = Mut<'a, T>;
    type Filter = With<T>;
    type Borrow<'w> = Columns<'w, T>;
    type Page<'a> = Writing<'a, T>;

    fn declare(declared: &mut Declared) {
        declared.borrow::<T>(Data::Component(TypeId::of::<T>()), true);
    }

    fn borrow<'w>(lender: &Lender<'_, 'w>) -> Result<Self::Borrow<'w>, QueryError> {
        let (items, revision) = lender.values_mut()?.map_or((&mut [][..], 0), |values| {
            values.revision += 1;
            (&mut values.pages, values.revision)
        });
        Ok(Columns { presence: lender.presence::<T>(), pages: Rest { items, first: 0 }, revision })
    }

    #[inline(always)]
    fn reborrow<'a>(borrow: &'a mut Self::Borrow<'_>) -> Self::Borrow<'a> {
        let pages = Rest { items: &mut *borrow.pages.items, first: borrow.pages.first };
        Columns { presence: borrow.presence, pages, revision: borrow.revision }
    }

    fn split<'a>(borrow: &mut Self::Borrow<'a>, end: usize) -> Self::Borrow<'a> {
        let first = borrow.pages.first;
        let items = borrow.pages.take(first, (end - first).min(borrow.pages.items.len()));
        Columns {
            presence: borrow.presence,
            pages: Rest { items, first },
            revision: borrow.revision,
        }
    }

    #[inline(always)]
    fn prepare(borrow: &mut Self::Borrow<'_>, number: usize, visited: &PageMask) {
        if may_be_shared::<T>()
            && let Some(places) = borrow.presence.page(number)
            && let Some(shared) = &mut borrow.pages.items[number - borrow.pages.first].shared
        {
            shared.copy(visited.and(places.sharers()).without(&places.mask).places());
        }
    }

    #[inline(always)]
    fn page<'a>(borrow: &mut Self::Borrow<'a>, number: usize) -> Self::Page<'a> {
        let page = &mut borrow.pages.take(number, 1)[0];
        page.revision = borrow.revision;
        let written = page.written.get_or_insert_with(|| Box::new([0; ID_PAGE]));
        Writing {
            places: borrow.presence.page(number).expect("something matches"),
            values: Rest { items: &mut page.values, first: 0 },
            written: Rest { items: &mut **written, first: 0 },
            run: Default::default(),
            copies: page
                .shared
                .as_mut()
                .filter(|_| may_be_shared::<T>())
                .map(|it| it.copies.iter_mut()),
        }
    }

    #[inline(always)]
    fn seek(page: &mut Self::Page<'_>, start: usize, len: usize) {
        if !may_be_shared::<T>() || page.copies.is_none() {
            let values = page.values.take(page.places.rank(start), len);
            page.run = (values, page.written.take(start, len));
        }
    }

    #[inline(always)]
    fn next<'a>(page: &mut Self::Page<'a>, at: usize) -> Mut<'a, T> {
        if let Some(copies) = page.copies.as_mut().filter(|_| may_be_shared::<T>()) {
            let value = match page.places.mask.has(at) {
                true => &mut page.values.take(page.places.rank(at), 1)[0],
                false => &mut copies.find(|copy| copy.0 == at).expect("it was prepared").1,
            };
            return Mut { value, written: &mut page.written.take(at, 1)[0] };
        }
        let value = page.run.0.split_off_first_mut().expect("within the run");
        Mut { value, written: page.run.1.split_off_first_mut().expect("within the run") }
    }
}
