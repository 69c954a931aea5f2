//! The hierarchy's links as query data. They are views of the links, so they always agree.

use std::any::TypeId;

use tierra_jobs::Region;

use super::{
    Data, Lender, QueryData, QueryError, QueryFilter, ReadOnly, With,
    data::{copied_borrow, read_only},
    filter::{Test, covariant_test},
};
use crate::{
    base::id::{Audience, Entity, ID_PAGE, Kind, bits},
    tree::hierarchy::Hierarchy,
};

/// What a query gives for an entity that has a parent.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Child {
    /// That parent.
    pub parent: Entity,
}

/// Asks a query for the entities that have children, and gives their [`Children`]. In a step,
/// cosmetic children do not count.
pub enum Parent {}

/// The children of a [`Parent`].
#[derive(Clone, Copy)]
pub struct Children<'a> {
    links: LinkView<'a>,
    index: u32,
}

impl<'a> Children<'a> {
    /// The children, in the order added.
    pub fn iter(&self) -> impl Iterator<Item = Entity> + use<'a> {
        let hierarchy = self.links.hierarchy;
        self.links.children(self.index).map(|child| hierarchy.entity(child))
    }
}

#[derive(Clone, Copy)]
pub struct LinkView<'w> {
    hierarchy: &'w Hierarchy,
    audience: Audience,
}

impl<'w> LinkView<'w> {
    fn new(lender: &Lender<'_, 'w>) -> Self {
        LinkView { hierarchy: &lender.around.scene.hierarchy, audience: lender.audience }
    }

    #[inline]
    fn children(self, index: u32) -> impl Iterator<Item = u32> + use<'w> {
        self.hierarchy
            .links()
            .children(index)
            .take_while(move |&child| self.audience.sees(Kind::of(child)))
    }
}

/// Passes entities with children, or else those with a parent.
#[derive(Clone, Copy)]
pub struct Linked<'w, const TO_CHILDREN: bool>(LinkView<'w>);

impl<const TO_CHILDREN: bool> Test for Linked<'_, TO_CHILDREN> {
    #[inline]
    fn narrow(self, page: usize, first: usize, words: &mut [u64]) {
        for (position, word) in (first..).zip(words) {
            for bit in bits(*word) {
                let index = (page * ID_PAGE + position * 64 + bit) as u32;
                let link = match TO_CHILDREN {
                    true => self.0.children(index).next(),
                    false => self.0.hierarchy.links().parent(index),
                };
                *word &= !(u64::from(link.is_none()) << bit);
            }
        }
    }
}

macro_rules! implement {
    ($name:ty, $item:ty, $to_children:literal, |$links:ident, $index:ident| $make:expr) => {
        impl QueryFilter for With<$name> {
            type Test<'w> = Linked<'w, $to_children>;

            covariant_test!();

            fn bound(region: &mut Region<Data>) {
                region.with.push(Data::Component(TypeId::of::<$name>()));
            }

            fn test<'w>(lender: &Lender<'_, 'w>) -> Result<Self::Test<'w>, QueryError> {
                Ok(Linked(LinkView::new(lender)))
            }
        }

        impl QueryData for &$name {
            type Item<'a> = $item;
            type Filter = With<$name>;
            type Borrow<'w> = LinkView<'w>;
            type Page<'a> = (LinkView<'a>, usize);

            copied_borrow!();

            fn borrow<'w>(lender: &Lender<'_, 'w>) -> Result<LinkView<'w>, QueryError> {
                Ok(LinkView::new(lender))
            }

            #[inline(always)]
            fn page<'a>(links: &mut Self::Borrow<'a>, number: usize) -> Self::Page<'a> {
                (*links, number)
            }

            #[inline(always)]
            fn item<'a>(&mut ($links, page): &mut Self::Page<'a>, at: usize) -> Self::Item<'a> {
                let $index = (page * ID_PAGE + at) as u32;
                $make
            }
        }
        read_only!(impl ReadOnly for &$name);
    };
}
implement!(Parent, Children<'a>, true, |links, index| Children { links, index });
implement!(Child, Child, false, |links, index| {
    let parent = links.hierarchy.links().parent(index).expect("it matched");
    Child { parent: links.hierarchy.entity(parent) }
});
