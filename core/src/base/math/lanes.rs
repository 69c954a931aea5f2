//! The arithmetic that kernels are written in, once, for any number of lanes.
//!
//! It offers only operations that IEEE 754 defines exactly, and none across lanes, so a value gets
//! the same bits whether it is computed alone (`f32`) or in a vector of any width.

use std::ops::{Add, Div, Mul, Neg, Sub};

use fearless_simd::prelude::*;

/// The lanes in a stored [`Row`]. Narrower vectors take a row in several parts.
pub(crate) const LANES: usize = 16;

/// One float of each of [`LANES`] nodes: a cache line.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[repr(C, align(64))]
pub(crate) struct Row(pub [f32; LANES]);

/// A [`Row`] of integers.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C, align(64))]
pub(crate) struct Words(pub [u32; LANES]);

/// One float or a vector of them.
pub(crate) trait Real:
    Copy
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + Neg<Output = Self>
{
    const WIDTH: usize;

    /// `value` in every lane. Takes `self` as proof that the instructions exist.
    fn splat(self, value: f32) -> Self;
    /// Lanes `first..first + WIDTH` of `row`.
    fn load(self, row: &Row, first: usize) -> Self;
    fn store(self, row: &mut Row, first: usize);
    /// The first `WIDTH` of `words`, each masked by its lane of `mask` and taken as a signed integer.
    fn unpack(self, words: &[u32], mask: &Words, first: usize) -> Self;
    fn sqrt(self) -> Self;
    /// `if self < other { then } else { otherwise }` in each lane.
    fn if_less(self, other: Self, then: Self, otherwise: Self) -> Self;
}

impl Real for f32 {
    const WIDTH: usize = 1;

    #[inline(always)]
    fn splat(self, value: f32) -> f32 {
        value
    }

    #[inline(always)]
    fn load(self, row: &Row, first: usize) -> f32 {
        row.0[first]
    }

    #[inline(always)]
    fn store(self, row: &mut Row, first: usize) {
        row.0[first] = self;
    }

    #[inline(always)]
    fn unpack(self, words: &[u32], mask: &Words, first: usize) -> f32 {
        (words[0] & mask.0[first]).cast_signed() as f32
    }

    #[inline(always)]
    fn sqrt(self) -> f32 {
        f32::sqrt(self)
    }

    #[inline(always)]
    fn if_less(self, other: f32, then: f32, otherwise: f32) -> f32 {
        if self < other { then } else { otherwise }
    }
}

/// The widest vector of the instruction set `S`.
#[derive(Clone, Copy)]
pub(crate) struct Wide<S: Simd>(pub S::f32s);

impl<S: Simd> Wide<S> {
    #[inline(always)]
    pub fn zero(simd: S) -> Self {
        Wide(S::f32s::splat(simd, 0.0))
    }
    /// `then` in the lanes whose bit is set in `lanes`, which starts with this vector's first.
    #[inline(always)]
    pub fn where_set(self, lanes: u32, then: Self) -> Self {
        const BITS: [u32; LANES] =
            [1, 2, 4, 8, 16, 32, 64, 128, 256, 512, 1024, 2048, 4096, 8192, 16384, 32768];
        let own = S::u32s::from_slice(self.0.token(), &BITS[..S::u32s::LEN]);
        Wide((own & lanes).simd_eq(0).select(self.0, then.0))
    }
}

macro_rules! forward_operators {
    ($($name:ident $method:ident)*) => {$(
        impl<S: Simd> $name for Wide<S> {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                Wide(self.0.$method(other.0))
            }
        }
    )*};
}
forward_operators!(Add add Sub sub Mul mul Div div);

impl<S: Simd> Neg for Wide<S> {
    type Output = Self;

    #[inline(always)]
    fn neg(self) -> Self {
        Wide(-self.0)
    }
}

impl<S: Simd> Real for Wide<S> {
    const WIDTH: usize = S::f32s::LEN;

    #[inline(always)]
    fn splat(self, value: f32) -> Self {
        Wide(S::f32s::splat(self.0.token(), value))
    }

    #[inline(always)]
    fn load(self, row: &Row, first: usize) -> Self {
        Wide(S::f32s::from_slice(self.0.token(), &row.0[first..first + Self::WIDTH]))
    }

    #[inline(always)]
    fn store(self, row: &mut Row, first: usize) {
        self.0.store_slice(&mut row.0[first..first + Self::WIDTH]);
    }

    #[inline(always)]
    fn unpack(self, words: &[u32], mask: &Words, first: usize) -> Self {
        let words = S::u32s::from_slice(self.0.token(), &words[..Self::WIDTH]);
        let mask = S::u32s::from_slice(self.0.token(), &mask.0[first..first + Self::WIDTH]);
        Wide((words & mask).bitcast::<S::i32s>().to_float())
    }

    #[inline(always)]
    fn sqrt(self) -> Self {
        Wide(self.0.sqrt())
    }

    #[inline(always)]
    fn if_less(self, other: Self, then: Self, otherwise: Self) -> Self {
        Wide(self.0.simd_lt(other.0).select(then.0, otherwise.0))
    }
}

/// Loads the same lanes of `N` rows.
#[inline(always)]
pub(crate) fn load_rows<F: Real, const N: usize>(like: F, rows: &[Row], first: usize) -> [F; N] {
    let rows = &rows[..N];
    let mut values = [like; N];
    for i in 0..N {
        values[i] = like.load(&rows[i], first);
    }
    values
}

#[inline(always)]
pub(crate) fn store_rows<F: Real, const N: usize>(values: [F; N], rows: &mut [Row], first: usize) {
    let rows = &mut rows[..N];
    for i in 0..N {
        values[i].store(&mut rows[i], first);
    }
}
