//! The names and graphics of [shared nodes](crate::tree::instances) stay in their template, until a
//! node is given a value of its own.

use std::{any::TypeId, sync::Arc};

use crate::{base::graphics::Graphic, tree::instances::TemplateNode};

/// Whether any page of this component's column can be shared. It is known when compiling, so that
/// queries of other components do not pay for it.
#[inline(always)]
pub(crate) fn may_be_shared<T: 'static>() -> bool {
    TypeId::of::<T>() == TypeId::of::<Graphic>()
}

/// Where the shared values of one page are.
pub(crate) struct SharedValues<T> {
    pub nodes: Arc<[TemplateNode]>,
    /// The first of `nodes` that the page holds, and how many. It holds them again and again.
    pub section: (usize, usize),
    pub of_node: fn(&TemplateNode) -> Option<&T>,
    pub clone: fn(&T) -> T,
}

pub(crate) struct SharedPage<T> {
    pub values: SharedValues<T>,
    /// Copies that queries have been lent, by place. A query cannot add to a page's own values, so
    /// they wait here until the column is next edited.
    pub copies: Vec<(usize, T)>,
}

impl<T> SharedValues<T> {
    #[inline]
    pub fn get(&self, at: usize) -> Option<&T> {
        let (start, len) = self.section;
        (self.of_node)(&self.nodes[start + (at as u32 % len as u32) as usize])
    }
}

impl<T> SharedPage<T> {
    /// The value of a place that shares one.
    #[inline]
    pub fn get(&self, at: usize) -> Option<&T> {
        let copy = self.copies.binary_search_by_key(&at, |copy| copy.0);
        copy.map_or_else(|_| self.values.get(at), |position| Some(&self.copies[position].1))
    }

    /// Makes sure of a copy for each of `places`, which share values.
    pub fn copy(&mut self, places: impl Iterator<Item = usize>) {
        let before = self.copies.len();
        for at in places {
            if self.copies[..before].binary_search_by_key(&at, |copy| copy.0).is_err() {
                self.copies
                    .extend(self.values.get(at).map(|value| (at, (self.values.clone)(value))));
            }
        }
        if self.copies.len() > before {
            self.copies.sort_unstable_by_key(|copy| copy.0);
        }
    }
}
