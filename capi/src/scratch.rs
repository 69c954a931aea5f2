//! Memory that each thread keeps between calls.

use std::{cell::Cell, thread::LocalKey};

/// The value is taken out meanwhile, since a callback may come here again. A call from an exit handler, whose thread has
/// dropped its own by then, gets a new one.
pub(crate) fn with_scratch<T: Default, R>(
    kept: &'static LocalKey<Cell<T>>,
    work: impl FnOnce(&mut T) -> R,
) -> R {
    let mut scratch = kept.try_with(Cell::take).unwrap_or_default();
    let result = work(&mut scratch);
    _ = kept.try_with(|kept| kept.set(scratch));
    result
}
