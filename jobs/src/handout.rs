use bumpalo::{Bump, collections::Vec};
use crossbeam_utils::atomic::AtomicCell;

use crate::FrameArenas;

/// Items that any thread can take, each once, without a lock.
pub(crate) struct Handout<'a, T>(&'a [AtomicCell<Option<&'a mut Option<T>>>]);

impl<T> Handout<'_, T> {
    /// Lends `work` the `items`, which are kept in an arena, and that arena. What it does not take is dropped.
    #[inline]
    pub fn of(
        arenas: &FrameArenas,
        items: impl IntoIterator<Item = T>,
        work: impl FnOnce(&Handout<'_, T>, &Bump),
    ) {
        let mut arena = arenas.lease();
        arena.clear();
        let mut items = Vec::from_iter_in(items.into_iter().map(Some), &arena);
        let cells =
            arena.alloc_slice_fill_iter(items.iter_mut().map(|item| AtomicCell::new(Some(item))));
        work(&Handout(cells), &arena);
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    #[inline]
    pub fn take(&self, position: usize) -> T {
        self.0[position].take().and_then(Option::take).expect("each item is taken once")
    }
}
