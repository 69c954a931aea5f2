use std::{
    fmt,
    ops::{Deref, DerefMut},
};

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

impl<'a, T> Mut<'a, T> {
    #[inline(always)]
    pub(crate) fn new(value: &'a mut T, written: &'a mut u8) -> Self {
        Mut { value, written }
    }

    #[inline(always)]
    pub(crate) fn into_written(self) -> &'a mut T {
        *self.written = 1;
        self.value
    }
}
