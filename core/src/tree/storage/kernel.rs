//! The propagation kernel: world = parent's world × local, a vector of nodes at a time.

use fearless_simd::prelude::*;

use super::{
    address::{Address, BLOCKS},
    page::{Authored, LocalBlock, Matrices, Page, read_local},
    plan::Plan,
    pose::Posed,
};
use crate::base::{
    id::bits,
    math::{
        lanes::{LANES, Real, Row, Wide, load_rows, store_rows},
        quads::Quads,
        shared::prefetch,
        stream::Stream,
        trs::{self, Matrix, SCALE},
    },
};

/// How many blocks ahead of the arithmetic their memory is requested.
const LOOKAHEAD: usize = 3;
/// So few nodes of a block are computed one by one, which touches only their own quads and their parents'.
const FEW: u32 = 3;

/// Computes the world matrices of some blocks of one page. Pages of one tier may run in parallel.
pub(super) struct Propagate<'a> {
    pub number: usize,
    /// The blocks to compute, ascending.
    pub blocks: &'a [u8],
    /// For each block, the lanes that have to be.
    pub moved: &'a [u16; BLOCKS],
    pub parents: &'a [[u32; LANES]; BLOCKS],
    /// Made for the width of the vectors that the kernel runs with.
    pub plans: &'a [Plan; BLOCKS],
    pub authored: Authored<'a>,
    /// Replaces `authored` where it has samples.
    pub posed: Option<&'a Posed<'a>>,

    /// The blocks from this one on hold no parents of this page, and are written around the cache.
    pub streamed_from: usize,
    /// Holds at least the finished pages of lower tiers.
    pub upstream: &'a [Option<Page>],
}

static ROOT_PARENT: Quads = Quads::IDENTITY;

/// The translations and rotations of a block, and its scales.
type LocalRows<'a> = (&'a [Row; SCALE], &'a [Row; 3]);

/// The matrices that are finished when a block is computed.
struct Finished<'a> {
    number: usize,
    earlier: &'a [Quads],
    upstream: &'a [Option<Page>],
}

impl Propagate<'_> {
    #[inline(always)]
    pub fn run<S: Simd>(self, simd: S, worlds: &mut Matrices) {
        let (worlds, leaves) = worlds.split_at_mut(self.streamed_from);
        let mut stream = (!leaves.is_empty()).then(|| Stream::new(leaves, self.streamed_from));
        for position in 0..LOOKAHEAD {
            self.request(position, worlds);
        }
        let mut outgoing = Quads::ZERO;
        let (mut gathered, mut merged) = ([Row::default(); 12], [Row::default(); 10]);
        for (position, &block) in self.blocks.iter().enumerate() {
            self.request(position + LOOKAHEAD, worlds);
            let block = usize::from(block) % BLOCKS;
            let posed = self.posed.filter(|posed| posed.driven[block] != 0);
            if let Some(posed) = posed {
                self.merge(simd, posed, block, &mut merged);
            }
            let rows = match merged.split_first_chunk().filter(|_| posed.is_some()) {
                Some((placements, scales)) => (placements, scales.try_into().expect("three rows")),
                None => self.authored.block(block),
            };
            let (plan, parents) = (self.plans[block], &self.parents[block]);
            let (earlier, rest) = worlds.split_at_mut(block.min(self.streamed_from));
            let finished = Finished { number: self.number, earlier, upstream: self.upstream };
            let (out, width) = (rest.first_mut().unwrap_or(&mut outgoing), S::f32s::LEN);
            if self.are_few(block) {
                one_by_one(out, rows, (parents, &finished), self.moved[block].into());
                continue;
            }

            for vector in 0..LANES / width {
                let first = vector * width;
                let lanes_of = |lanes: u16| u64::from(lanes) >> first & ((1 << width) - 1);
                let Some(window) = plan.window(vector, width, parents) else { continue };
                let wanted = S::u32s::from_slice(simd, &parents[first..first + width]);
                let (places, start) = (wanted - window.0, window.lane().min(LANES - width));
                match finished.block_at(window) {
                    Some(source) if lanes_of(plan.strays) == 0 && !plan.is_split(vector) => {
                        match plan.is_aligned(vector) {
                            true => multiply(
                                simd,
                                #[inline(always)]
                                |r| source.load_row(simd, r, start),
                                rows,
                                out,
                                first,
                            ),
                            false => multiply(
                                simd,
                                #[inline(always)]
                                |r| permute(source.load_row(simd, r, start), places),
                                rows,
                                out,
                                first,
                            ),
                        }
                    }
                    source => {
                        if plan.is_split(vector) {
                            join(
                                simd,
                                (Address(parents[plan.lead(vector)]), wanted),
                                (&finished, out),
                                &mut gathered,
                            );
                        } else {
                            let (source, mut parent) =
                                (source.unwrap_or(out), [Wide::zero(simd); 12]);
                            for r in 0..3 {
                                [parent[r], parent[r + 3], parent[r + 6], parent[r + 9]] =
                                    permute(source.load_row(simd, r, start), places);
                            }
                            let strays = (lanes_of(plan.strays), &parents[first..]);
                            store_rows(
                                with_strays(parent, strays, wanted, &finished, out),
                                &mut gathered,
                                0,
                            );
                        }
                        let like = Wide::zero(simd);
                        multiply(
                            simd,
                            #[inline(always)]
                            |r| {
                                [
                                    like.load(&gathered[r], 0),
                                    like.load(&gathered[r + 3], 0),
                                    like.load(&gathered[r + 6], 0),
                                    like.load(&gathered[r + 9], 0),
                                ]
                            },
                            rows,
                            out,
                            first,
                        );
                    }
                }
                if lanes_of(plan.late) != 0 {
                    one_by_one(out, rows, (parents, &finished), lanes_of(plan.late) << first);
                }
            }
            if let Some(stream) = stream.as_mut().filter(|_| block >= self.streamed_from) {
                stream.write(block, &outgoing);
            }
        }
    }

    /// Puts together the samples of a block and, only where there are none, its authored values.
    #[inline(always)]
    fn merge<S: Simd>(&self, simd: S, posed: &Posed<'_>, block: usize, out: &mut LocalBlock) {
        let (like, width) = (Wide::zero(simd), S::f32s::LEN);
        for first in (0..LANES / width).map(|vector| vector * width) {
            let lanes = u32::from(posed.driven[block]) >> first;
            let (placements, scales) = self.authored.block(block);
            for ((channel, out), authored) in
                out.iter_mut().enumerate().zip(placements.iter().chain(scales))
            {
                let sampled = like.load(&posed.samples[block][channel], first);
                like.load(authored, first).where_set(lanes, sampled).store(out, first);
            }
        }
    }

    #[inline(always)]
    fn request(&self, position: usize, cached: &[Quads]) {
        if let Some(&block) = self.blocks.get(position) {
            let block = usize::from(block) % BLOCKS;
            prefetch(&self.parents[block]);
            self.authored.placements[block].iter().for_each(prefetch);
            if let Some(scales) = self.authored.scales {
                scales[block].iter().for_each(prefetch);
            }
            if self.are_few(block) {
                for lane in bits(self.moved[block].into()).map(|lane| lane % LANES) {
                    let parent = Address(self.parents[block][lane]);
                    cached[block].lines_of(lane).iter().for_each(prefetch);
                    if parent.page() == self.number
                        && let Some(quads) = cached.get(parent.block())
                    {
                        quads.lines_of(parent.lane()).iter().for_each(prefetch);
                    }
                }
            } else if let Some(quads) = cached.get(block) {
                quads.lines().iter().for_each(prefetch);
            }
        }
    }

    #[inline(always)]
    fn are_few(&self, block: usize) -> bool {
        block < self.streamed_from && self.moved[block].count_ones() <= FEW
    }
}

impl Finished<'_> {
    /// `None` for the block that is being computed.
    #[inline(always)]
    fn block_at(&self, address: Address) -> Option<&Quads> {
        if address.page() == self.number {
            return self.earlier.get(address.block());
        }
        match self.upstream.get(address.page()) {
            Some(Some(Page { worlds: Some(worlds), .. })) => Some(&worlds[address.block()]),
            // A root, or a lane whose node is gone.
            _ => Some(&ROOT_PARENT),
        }
    }
}

/// Computes the lanes from `first` on. It goes a row of the matrices at a time, which fits in 16 registers.
#[inline(always)]
fn multiply<S: Simd>(
    simd: S,
    parent_row: impl Fn(usize) -> [Wide<S>; 4],
    (locals, scale): LocalRows<'_>,
    out: &mut Quads,
    first: usize,
) {
    let like = Wide::zero(simd);
    let [tx, ty, tz, x, y, z, w] = load_rows(like, locals, first);
    let [sx, sy, sz] = load_rows(like, scale, first);
    let local = trs::to_matrix(&[tx, ty, tz, x, y, z, w, sx, sy, sz]);
    for r in 0..3 {
        out.store_row(r, first, trs::multiply_row(parent_row(r), &local));
    }
}

/// Fetches parents that lie within a vector's width of the address `lead`, across the end of one vector and the
/// start of the next. `own` is the block that is being computed.
#[inline(always)]
fn join<S: Simd>(
    simd: S,
    (lead, wanted): (Address, S::u32s),
    (finished, own): (&Finished<'_>, &Quads),
    out: &mut [Row; 12],
) {
    let (width, offset) = (S::f32s::LEN, lead.lane() % S::f32s::LEN);
    let (low, high) = (Address(lead.0 - offset as u32), lead.plus(width - offset));
    let (first, second) =
        (finished.block_at(low).unwrap_or(own), finished.block_at(high).unwrap_or(own));
    for r in 0..3 {
        let (first, second) =
            (first.load_row(simd, r, low.lane()), second.load_row(simd, r, high.lane()));
        for column in 0..4 {
            let both = first[column].where_set((1 << offset) - 1, second[column]);
            permute([both], wanted)[0].store(&mut out[column * 3 + r], 0);
        }
    }
}

/// Fetches the parents of the lanes `strays` with a broadcast each, which serves siblings too.
#[inline(always)]
fn with_strays<S: Simd>(
    mut parent: Matrix<Wide<S>>,
    (mut strays, addresses): (u64, &[u32]),
    wanted: S::u32s,
    finished: &Finished<'_>,
    own: &Quads,
) -> Matrix<Wide<S>> {
    while strays != 0 {
        let address = Address(addresses[strays.trailing_zeros() as usize]);
        let (source, siblings) = (
            finished.block_at(address).unwrap_or(own).get(address.lane()),
            wanted.simd_eq(address.0),
        );
        // Spelt out, because a loop that is not unrolled becomes masked stores, which are slow.
        macro_rules! fetch {
            ($($i:literal)*) => {
                [$(Wide(siblings.select(parent[$i].splat(source[$i]).0, parent[$i].0))),*]
            };
        }
        parent = fetch!(0 1 2 3 4 5 6 7 8 9 10 11);
        strays &= !siblings.to_bitmask();
    }
    parent
}

/// Gives lane `i` of each value what its lane `places[i]` held, modulo the number of lanes.
#[inline(always)]
fn permute<S: Simd, const N: usize>(mut values: [Wide<S>; N], places: S::u32s) -> [Wide<S>; N] {
    let simd = places.token();
    #[cfg(target_arch = "x86_64")]
    if let (8, Some(avx2)) = (S::f32s::LEN, simd.level().as_avx2()) {
        use fearless_simd::{f32x8, u32x8};
        let places = u32x8::from_slice(avx2, places.as_slice());
        for value in &mut values {
            let permuted = permute_avx2(avx2, f32x8::from_slice(avx2, value.0.as_slice()), places);
            value.0 = S::f32s::from_slice(simd, permuted.as_slice());
        }
        return values;
    }
    let places = places & (S::u32s::splat(simd, S::u32s::LEN as u32 - 1));
    let bytes: S::u8s = (places * 0x0404_0404 + u32::from_le_bytes([0, 1, 2, 3])).bitcast();
    for value in &mut values {
        value.0 = value.0.swizzle_dyn(bytes);
    }
    values
}

// AVX2 has no byte shuffle across its halves, so the portable swizzle takes four instructions.
fearless_simd::kernel!(
    #[inline(always)]
    fn permute_avx2(
        avx2: Avx2,
        values: fearless_simd::f32x8<fearless_simd::Avx2>,
        places: fearless_simd::u32x8<fearless_simd::Avx2>,
    ) -> fearless_simd::f32x8<fearless_simd::Avx2> {
        std::arch::x86_64::_mm256_permutevar8x32_ps(values.into(), places.into()).simd_into(avx2)
    }
);

/// Computes some lanes in turn, so their parents may be among them, as along a lone chain.
#[inline(never)]
fn one_by_one(
    out: &mut Quads,
    locals: LocalRows<'_>,
    (parents, finished): (&[u32; LANES], &Finished<'_>),
    lanes: u64,
) {
    for lane in bits(lanes).map(|lane| lane % LANES) {
        let above = Address(parents[lane]);
        let parent = finished.block_at(above).unwrap_or(out).get(above.lane());
        out.set(lane, trs::compose(&parent, &read_local(locals, lane)));
    }
}
