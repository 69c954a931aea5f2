//! World matrices as they are stored: in *quads* of four nodes, each three cache lines. One node is then read or
//! written without the other nine lines of its block, and a vector is still put together from whole registers.

use fearless_simd::{f32x4, f32x8, f32x16, prelude::*};

use super::{
    lanes::{LANES, Row, Wide},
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
        std::array::from_fn(|float| {
            self.lines_of(lane)[float % 3].0[float / 3 * QUAD + lane % QUAD]
        })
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
        let quads = &self.0.as_chunks::<3>().0[first / QUAD..][..S::f32s::LEN / QUAD];
        let mut columns = [Wide::zero(simd); 4];
        for (column, out) in columns.iter_mut().enumerate() {
            macro_rules! pair {
                ($first:literal, $second:literal) => {
                    simd.combine_f32x4(
                        f32x4::from_slice(simd, &quads[$first][row].0[column * QUAD..][..QUAD]),
                        f32x4::from_slice(simd, &quads[$second][row].0[column * QUAD..][..QUAD]),
                    )
                };
            }
            out.0 = match S::f32s::LEN {
                4 => S::f32s::from_slice(simd, &quads[0][row].0[column * QUAD..][..QUAD]),
                8 => S::f32s::from_slice(simd, pair!(0, 1).as_slice()),
                _ => S::f32s::from_slice(
                    simd,
                    simd.combine_f32x8(pair!(0, 1), pair!(2, 3)).as_slice(),
                ),
            };
        }
        columns
    }

    /// The reverse of [`Quads::load_row`].
    #[inline(always)]
    pub fn store_row<S: Simd>(&mut self, row: usize, first: usize, columns: [Wide<S>; 4]) {
        let (simd, width) = (columns[0].0.token(), S::f32s::LEN);
        let quads = &mut self.0.as_chunks_mut::<3>().0[first / QUAD..][..width / QUAD];
        for (quad, lines) in quads.iter_mut().enumerate() {
            macro_rules! pair {
                ($first:literal, $second:literal) => {
                    simd.combine_f32x4(
                        f32x4::from_slice(
                            simd,
                            &columns[$first].0.as_slice()[quad * QUAD..][..QUAD],
                        ),
                        f32x4::from_slice(
                            simd,
                            &columns[$second].0.as_slice()[quad * QUAD..][..QUAD],
                        ),
                    )
                };
            }
            let halves: [f32x8<S>; 2] = [pair!(0, 1), pair!(2, 3)];
            let line: f32x16<S> = simd.combine_f32x8(halves[0], halves[1]);
            line.store_slice(&mut lines[row].0);
        }
    }
}
