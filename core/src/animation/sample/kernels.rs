//! The arithmetic of poses, on whole rows. Each kernel is compiled once for each instruction set,
//! which keeps the code that chooses among them small.

use fearless_simd::{Level, dispatch};

use crate::{
    animation::clip::{Segment, add, move_towards, select},
    base::math::lanes::{LANES, Real, Row, Wide, load_rows, store_rows},
};

/// Runs kernels at this level, or with `None` one lane at a time. The bits are the same.
///
/// Each kernel works on at least `lanes`, and may leave anything in the others. `N` is the
/// property's width; 4 means a rotation.
#[derive(Clone, Copy)]
pub(crate) struct Kernels(pub Option<Level>);

macro_rules! run {
    ($kernels:expr, $lanes:expr, |$like:ident, $first:ident| $body:block) => {
        match $kernels.0 {
            Some(level) => dispatch!(level, simd => {
                let $like = Wide::zero(simd);
                for $first in vectors($like, $lanes) $body
            }),
            None => {
                let $like = 0.0f32;
                for $first in vectors($like, $lanes) $body
            }
        }
    };
}

impl Kernels {
    #[inline(never)]
    pub(crate) fn sample<const N: usize>(
        self,
        lanes: u16,
        segment: &Segment<'_>,
        out: &mut [Row; N],
    ) {
        run!(self, lanes, |like, first| {
            store_rows::<_, N>(segment.sample(like, first), out, first);
        });
    }

    /// Moves each lane of `values` its `share` of the way to `new`.
    #[inline(never)]
    pub(crate) fn mix<const N: usize>(
        self,
        lanes: u16,
        values: &mut [Row; N],
        new: &[Row; N],
        share: &Row,
    ) {
        run!(self, lanes, |like, first| {
            let (old, new) = (load_old(like, values, first), load_rows(like, new, first));
            store_rows(move_towards(old, new, like.load(share, first)), values, first);
        });
    }

    /// Applies to each lane of `values` its `weight` of a difference.
    #[inline(never)]
    pub(crate) fn add<const N: usize>(
        self,
        lanes: u16,
        values: &mut [Row; N],
        difference: &[Row; N],
        weight: &Row,
    ) {
        run!(self, lanes, |like, first| {
            let (old, weight) = (load_old(like, values, first), like.load(weight, first));
            let sum = add(old, load_rows(like, difference, first), weight);
            store_rows(select(weight, sum, old), values, first);
        });
    }
}

/// Loads values that will be overwritten in some lanes. If the compiler saw that, it would make
/// masked stores, which AMD's processors run many times slower than plain ones.
#[inline(always)]
fn load_old<F: Real, const N: usize>(like: F, values: &[Row; N], first: usize) -> [F; N] {
    load_rows(like, std::hint::black_box(values), first)
}

/// The first lane of each vector that has one of `lanes`.
#[inline(always)]
fn vectors<F: Real>(_like: F, lanes: u16) -> impl Iterator<Item = usize> {
    let mut left = u32::from(lanes);
    std::iter::from_fn(move || {
        let first =
            (left != 0).then(|| left.trailing_zeros() as usize % LANES / F::WIDTH * F::WIDTH)?;
        left &= !0 << (first + F::WIDTH);
        Some(first)
    })
}
