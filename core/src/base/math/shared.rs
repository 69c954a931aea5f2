//! Memory that parallel jobs write through shared references, and kernels then read in bulk.
//!
//! Relaxed atomics compile to plain moves, and the end of a parallel job orders them. The
//! `unsafe` here is for seeing atomics as plain values while holding them exclusively.
#![allow(unsafe_code)]

use std::sync::atomic::{AtomicBool, AtomicU8, AtomicU32, AtomicU64, Ordering::Relaxed};

use super::lanes::{LANES, Row};

/// A [`Row`] whose lanes different threads may write.
#[repr(C, align(64))]
pub(crate) struct SharedRow([AtomicU32; LANES]);

impl SharedRow {
    pub const fn new() -> Self {
        SharedRow([const { AtomicU32::new(0) }; LANES])
    }

    #[inline(always)]
    pub fn get(&self, lane: usize) -> f32 {
        f32::from_bits(self.0[lane].load(Relaxed))
    }

    #[inline(always)]
    pub fn set(&self, lane: usize, value: f32) {
        self.0[lane].store(value.to_bits(), Relaxed);
    }
}

#[inline(always)]
pub(crate) fn plain_rows<const N: usize, const M: usize>(
    rows: &mut [[SharedRow; N]; M],
) -> &mut [[Row; N]; M] {
    // SAFETY: both types are `repr(C, align(64))` around 16 four-byte values for which every bit
    // pattern is valid, and the exclusive borrow rules out any atomic access meanwhile.
    unsafe { &mut *std::ptr::from_mut(rows).cast() }
}

#[inline(always)]
pub(crate) fn plain_bytes<const N: usize>(bytes: &mut [AtomicU8; N]) -> &mut [u8; N] {
    // SAFETY: `AtomicU8` has the size, alignment and validity of `u8`, and the exclusive borrow
    // rules out any atomic access meanwhile.
    unsafe { &mut *std::ptr::from_mut(bytes).cast() }
}

/// Asks the processor to start loading the cache line of `value`, which is needed soon.
///
/// It changes no result, and does nothing on processors other than x86-64.
#[inline(always)]
pub fn prefetch<T>(value: &T) {
    prefetch_at(std::ptr::from_ref(value).cast());
}

/// [`prefetch`] for every cache line of `value`.
#[inline(always)]
pub(crate) fn prefetch_whole<T: ?Sized>(value: &T) {
    let offsets = (0..size_of_val(value)).step_by(64).chain(size_of_val(value).checked_sub(1));
    offsets.for_each(|offset| {
        prefetch_at(std::ptr::from_ref(value).cast::<i8>().wrapping_add(offset))
    });
}

#[inline(always)]
fn prefetch_at(address: *const i8) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: SSE is part of every x86-64 processor, and a prefetch reads and writes nothing.
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        _mm_prefetch::<_MM_HINT_T0>(address);
    }
    let _ = address;
}

/// A set of small numbers, such as page numbers, that any thread can add to.
#[derive(Default)]
pub(crate) struct SharedBits {
    words: Vec<AtomicU64>,
    any: AtomicBool,
}

impl SharedBits {
    /// Makes room for numbers up to `largest`.
    pub fn cover(&mut self, largest: usize) {
        self.words.resize_with(self.words.len().max(largest / 64 + 1), AtomicU64::default);
    }

    #[inline(always)]
    pub fn insert(&self, number: usize) {
        self.bit(number).set();
    }

    #[inline(always)]
    pub fn bit(&self, number: usize) -> SharedBit<'_> {
        SharedBit { word: &self.words[number / 64], bit: 1 << (number % 64), any: &self.any }
    }

    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        !self.any.load(Relaxed)
    }

    pub fn contains(&self, number: usize) -> bool {
        self.words.get(number / 64).is_some_and(|word| word.load(Relaxed) >> (number % 64) & 1 == 1)
    }

    /// Empties the set into `visit`, in ascending order.
    pub fn drain(&mut self, mut visit: impl FnMut(usize)) {
        if !std::mem::take(self.any.get_mut()) {
            return;
        }
        for (i, word) in self.words.iter_mut().map(AtomicU64::get_mut).enumerate() {
            while *word != 0 {
                visit(i * 64 + word.trailing_zeros() as usize);
                *word &= *word - 1;
            }
        }
    }
}

/// The place of one number in [`SharedBits`].
#[derive(Clone, Copy)]
pub(crate) struct SharedBit<'a> {
    word: &'a AtomicU64,
    bit: u64,
    any: &'a AtomicBool,
}

impl SharedBit<'_> {
    #[inline(always)]
    pub fn set(self) {
        // Reading first keeps the cache line shared while many threads insert the same numbers.
        if self.word.load(Relaxed) & self.bit == 0 {
            std::hint::cold_path();
            self.word.fetch_or(self.bit, Relaxed);
            self.any.store(true, Relaxed);
        }
    }
}
