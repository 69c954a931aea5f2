//! Turns the caller's pointers into references, refusing those that can be seen to be wrong.

use std::{
    ffi::{CStr, c_char},
    mem::MaybeUninit,
    slice,
};

use crate::status::{
    Outcome,
    TierraStatus::{TierraErrorArgument, TierraErrorCapacity},
    fail,
};

/// A pointer that must not be null.
pub(crate) fn given<T>(pointer: Option<T>, name: &str) -> Outcome<T> {
    pointer.map_or_else(|| fail(TierraErrorArgument, format_args!("`{name}` is null")), Ok)
}

fn check<T>(first: *const T, len: usize, name: &str) -> Outcome {
    let fault =
        match len.checked_mul(size_of::<T>()).filter(|&bytes| isize::try_from(bytes).is_ok()) {
            None => "is longer than memory",
            _ if first.is_null() => "is null",
            _ if !first.is_aligned() => "is misaligned",
            _ => return Ok(()),
        };
    fail(TierraErrorArgument, format_args!("`{name}` {fault}"))
}

/// # Safety
/// Unless it is null, `first` leads to `len` values that nothing writes during `'a`.
pub(crate) unsafe fn array<'a, T>(first: *const T, len: usize, name: &str) -> Outcome<&'a [T]> {
    if len == 0 {
        return Ok(&[]);
    }
    check(first, len, name)?;
    // SAFETY: the caller's promise, and the rest was just checked.
    Ok(unsafe { slice::from_raw_parts(first, len) })
}

/// # Safety
/// Unless it is null, `first` leads to room for `len` values that nothing else uses during `'a`.
pub(crate) unsafe fn room<'a, T>(
    first: *mut T,
    len: usize,
    name: &str,
) -> Outcome<&'a mut [MaybeUninit<T>]> {
    if len == 0 {
        return Ok(&mut []);
    }
    check(first, len, name)?;
    // SAFETY: the caller's promise, and the rest was just checked. The values need not be initialised.
    Ok(unsafe { slice::from_raw_parts_mut(first.cast(), len) })
}

/// # Safety
/// Unless it is null, `first` leads to bytes that end with a NUL, and that nothing writes during `'a`.
pub(crate) unsafe fn text<'a>(first: *const c_char, name: &str) -> Outcome<&'a str> {
    check(first, 1, name)?;
    // SAFETY: the caller's promise, and it is not null.
    let bytes = unsafe { CStr::from_ptr(first) };
    bytes.to_str().or_else(|_| fail(TierraErrorArgument, format_args!("`{name}` is not UTF-8")))
}

/// [`text`] that may be null.
///
/// # Safety
/// As for [`text`].
pub(crate) unsafe fn optional_text<'a>(
    first: *const c_char,
    name: &str,
) -> Outcome<Option<&'a str>> {
    // SAFETY: the caller's promise.
    (!first.is_null()).then(|| unsafe { text(first, name) }).transpose()
}

/// The caller's array for a result whose length it cannot know, and where that length goes.
pub(crate) struct List<'a, T> {
    pub room: &'a mut [MaybeUninit<T>],
    count: &'a mut MaybeUninit<usize>,
}

impl<'a, T> List<'a, T> {
    /// # Safety
    /// As for [`room`].
    pub unsafe fn new(
        first: *mut T,
        capacity: usize,
        count: Option<&'a mut MaybeUninit<usize>>,
    ) -> Outcome<Self> {
        let count = given(count, "count")?;
        count.write(0);
        // SAFETY: the caller's promise.
        Ok(List { room: unsafe { room(first, capacity, "out") }?, count })
    }

    /// Says that the result has `len` values, which is an error if they do not fit.
    pub fn set_len(&mut self, len: usize) -> Outcome {
        self.count.write(len);
        match len <= self.room.len() {
            true => Ok(()),
            false => fail(
                TierraErrorCapacity,
                format_args!("there are {len}, and room for {}", self.room.len()),
            ),
        }
    }

    /// Writes as many as fit, and counts them all.
    pub fn fill(mut self, mut values: impl Iterator<Item = T>) -> Outcome {
        let written = self
            .room
            .iter_mut()
            .zip(&mut values)
            .map(|(room, value)| _ = room.write(value))
            .count();
        self.set_len(written + values.count())
    }

    /// Writes as many as fit, and takes no more.
    pub fn take_from(self, values: impl Iterator<Item = T>) -> Outcome {
        let capacity = self.room.len();
        self.fill(values.take(capacity))
    }
}

impl List<'_, c_char> {
    pub fn fill_text(self, text: &str) -> Outcome {
        self.fill(text.bytes().chain([0]).map(|byte| byte as c_char))
    }
}
