//! World matrices as they are stored: in *quads* of four nodes, each three cache lines. One node is then read or
//! written without the other nine lines of its block, and a vector is still put together from whole registers.

use fearless_simd::{f32x4, prelude::*};

use super::{
    lanes::{LANES, Real, Row, Wide},
    trs::Matrix,
};

pub(crate) const QUAD: usize = 4;

/// The matrices of [`LANES`] nodes. Each quad has a line for each row of them, with its four columns in turn.
#[derive(Clone, Copy)]
pub(crate) struct Quads(pub(super) [Row; 12]);

impl Quads {
    pub const ZERO: Quads = Quads([Row([0.0; LANES]); 12]);
    pub const IDENTITY: Quads = {
        let (mut quads, mut line) = (Quads::ZERO, 0);
        while line < 12 {
            let (row, first) = (&mut quads.0[line].0, line % 3 * QUAD);
            (row[first], row[first + 1], row[first + 2], row[first + 3]) = (1.0, 1.0, 1.0, 1.0);
            line += 1;
        }
        quads
    };

    #[inline(always)]
    pub fn lines(&self) -> &[Row; 12] {
        &self.0
    }

    /// The lines that hold the node in `lane`.
    #[inline(always)]
    pub fn lines_of(&self, lane: usize) -> &[Row; 3] {
        &self.0.as_chunks().0[lane / QUAD]
    }

    #[inline(always)]
    pub fn get(&self, lane: usize) -> Matrix<f32> {
        let (lines, mut matrix) = (self.lines_of(lane % LANES), [0.0; 12]);
        for (float, value) in matrix.iter_mut().enumerate() {
            *value = lines[float % 3].0[float / 3 * QUAD + lane % QUAD];
        }
        matrix
    }

    #[inline(always)]
    pub fn set(&mut self, lane: usize, matrix: Matrix<f32>) {
        let lines = &mut self.0.as_chunks_mut::<3>().0[lane / QUAD];
        for (float, value) in matrix.into_iter().enumerate() {
            lines[float % 3].0[float / 3 * QUAD + lane % QUAD] = value;
        }
    }

    /// One float of every node.
    #[inline(always)]
    pub fn float(&self, float: usize) -> [f32; LANES] {
        let mut lanes = [0.0; LANES];
        for (quad, lanes) in lanes.as_chunks_mut::<QUAD>().0.iter_mut().enumerate() {
            *lanes = self.0[3 * quad + float % 3].0.as_chunks().0[float / 3];
        }
        lanes
    }

    /// The columns of one row of the matrices, for a vector of nodes from `first` on, which starts a quad.
    #[inline(always)]
    pub fn load_row<S: Simd>(&self, simd: S, row: usize, first: usize) -> [Wide<S>; 4] {
        let (like, lines) = (Wide::zero(simd), &self.0);
        if S::f32s::LEN == LANES {
            return transpose([
                like.load(&lines[row], 0),
                like.load(&lines[3 + row], 0),
                like.load(&lines[6 + row], 0),
                like.load(&lines[9 + row], 0),
            ]);
        }
        let (line, mut columns) = (first.min(LANES - S::f32s::LEN) / QUAD * 3 + row, [like; 4]);
        for (column, out) in columns.iter_mut().enumerate() {
            let low = &lines[line].0[column * QUAD..][..QUAD];
            out.0 = if S::f32s::LEN == QUAD {
                S::f32s::from_slice(simd, low)
            } else {
                let high = f32x4::from_slice(simd, &lines[line + 3].0[column * QUAD..][..QUAD]);
                S::f32s::from_slice(
                    simd,
                    simd.combine_f32x4(f32x4::from_slice(simd, low), high).as_slice(),
                )
            };
        }
        columns
    }

    /// The reverse of [`Quads::load_row`].
    #[inline(always)]
    pub fn store_row<S: Simd>(&mut self, row: usize, first: usize, columns: [Wide<S>; 4]) {
        let (simd, lines) = (columns[0].0.token(), &mut self.0);
        if S::f32s::LEN == LANES {
            let quads = transpose(columns);
            for quad in 0..4 {
                quads[quad].store(&mut lines[3 * quad + row], 0);
            }
            return;
        }
        for quad in 0..S::f32s::LEN / QUAD {
            let line = &mut lines[(first.min(LANES - S::f32s::LEN) / QUAD + quad) * 3 + row].0;
            for column in 0..4 {
                let lanes =
                    f32x4::from_slice(simd, &columns[column].0.as_slice()[quad * QUAD..][..QUAD]);
                lanes.store_slice(&mut line[column * QUAD..][..QUAD]);
            }
        }
    }
}

/// Swaps quad `i` of vector `j` with quad `j` of vector `i`. Only AVX-512 has vectors of four quads.
#[inline(always)]
fn transpose<S: Simd>(vectors: [Wide<S>; 4]) -> [Wide<S>; 4] {
    #[cfg(target_arch = "x86_64")]
    if let (simd, Some(avx512)) = (vectors[0].0.token(), vectors[0].0.token().level().as_avx512()) {
        use fearless_simd::f32x16;
        let (mut wide, mut vectors) = ([f32x16::splat(avx512, 0.0); 4], vectors);
        for (wide, vector) in wide.iter_mut().zip(&vectors) {
            *wide = f32x16::from_slice(avx512, vector.0.as_slice());
        }
        for (vector, wide) in vectors.iter_mut().zip(&transpose_avx512(avx512, wide)) {
            vector.0 = S::f32s::from_slice(simd, wide.as_slice());
        }
        return vectors;
    }
    unreachable!("vectors of {} lanes", vectors[0].0.as_slice().len())
}

fearless_simd::kernel!(
    #[inline(always)]
    fn transpose_avx512(
        avx512: Avx512,
        vectors: [fearless_simd::f32x16<fearless_simd::Avx512>; 4],
    ) -> [fearless_simd::f32x16<fearless_simd::Avx512>; 4] {
        use std::arch::x86_64::_mm512_shuffle_f32x4 as shuffle;
        let [a, b, c, d] = vectors;
        let [a, b, c, d] = [a.into(), b.into(), c.into(), d.into()];
        let (low_ab, high_ab) = (shuffle::<0x44>(a, b), shuffle::<0xee>(a, b));
        let (low_cd, high_cd) = (shuffle::<0x44>(c, d), shuffle::<0xee>(c, d));
        [
            shuffle::<0x88>(low_ab, low_cd).simd_into(avx512),
            shuffle::<0xdd>(low_ab, low_cd).simd_into(avx512),
            shuffle::<0x88>(high_ab, high_cd).simd_into(avx512),
            shuffle::<0xdd>(high_ab, high_cd).simd_into(avx512),
        ]
    }
);
