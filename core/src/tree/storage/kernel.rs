//! The propagation kernel: world = parent's world × local, a vector of nodes at a time.

use fearless_simd::prelude::*;

use super::{
    address::{Address, BLOCKS},
    page::{LocalBlock, Matrices, Page, WorldBlock, read_lane, write_lane},
    plan::Plan,
    pose::Posed,
};
use crate::base::{
    id::bits,
    math::{
        lanes::{LANES, Real, Row, Wide, load_rows, store_rows},
        shared::prefetch,
        stream::Stream,
        trs::{self, Matrix, SCALE},
    },
};

/// How many blocks ahead of the arithmetic their memory is requested.
const LOOKAHEAD: usize = 3;

/// Computes the world matrices of some blocks of one page. Pages of one tier may run in parallel.
pub(super) struct Propagate<'a> {
    pub number: usize,
    /// The blocks to compute, ascending.
    pub blocks: &'a [u8],
    pub parents: &'a [[u32; LANES]; BLOCKS],
    /// Made for the width of the vectors that the kernel runs with.
    pub plans: &'a [Plan; BLOCKS],
    pub authored: &'a [LocalBlock; BLOCKS],
    /// Replaces `authored` where it has samples.
    pub posed: Option<&'a Posed<'a>>,

    /// May be false if every authored scale is 1.
    pub loads_scales: bool,
    /// The blocks from this one on hold no parents of this page, and are written around the cache.
    pub streamed_from: usize,
    /// Holds at least the finished pages of lower tiers.
    pub upstream: &'a [Option<Page>],
}

static ROOT_PARENT: WorldBlock = {
    let mut block = [Row([0.0; LANES]); 12];
    (block[0], block[4], block[8]) = (Row([1.0; LANES]), Row([1.0; LANES]), Row([1.0; LANES]));
    block
};

static UNIT_SCALE: [Row; 3] = [Row([1.0; LANES]); 3];

/// The matrices that are finished when a block is computed.
struct Finished<'a> {
    number: usize,
    earlier: &'a [WorldBlock],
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
        let mut outgoing = [Row::default(); 12];
        let (mut gathered, mut merged) = ([Row::default(); 12], [Row::default(); 10]);
        for (position, &block) in self.blocks.iter().enumerate() {
            self.request(position + LOOKAHEAD, worlds);
            let block = usize::from(block) % BLOCKS;
            let posed = self.posed.filter(|posed| posed.driven[block] != 0);
            if let Some(posed) = posed {
                self.merge(simd, posed, block, &mut merged);
            }
            let locals = if posed.is_some() { &merged } else { &self.authored[block] };
            let scale = locals.last_chunk().filter(|_| posed.is_some() || self.loads_scales);
            let rows = (locals, scale.unwrap_or(&UNIT_SCALE));
            let (plan, parents) = (self.plans[block], &self.parents[block]);
            let (earlier, rest) = worlds.split_at_mut(block.min(self.streamed_from));
            let finished = Finished { number: self.number, earlier, upstream: self.upstream };
            let (out, width) = (rest.first_mut().unwrap_or(&mut outgoing), S::f32s::LEN);

            for vector in 0..LANES / width {
                let first = vector * width;
                let lanes_of = |lanes: u16| u64::from(lanes) >> first & ((1 << width) - 1);
                let Some(window) = plan.window(vector, width, parents) else { continue };
                let wanted = S::u32s::from_slice(simd, &parents[first..first + width]);
                let (places, start) = (wanted - window.0, window.lane().min(LANES - width));
                match finished.block_at(window) {
                    Some(source) if lanes_of(plan.strays) == 0 && !plan.is_split(vector) => {
                        match plan.is_aligned(vector) {
                            true => multiply::<S, false>(source, start, places, rows, out, first),
                            false => multiply::<S, true>(source, start, places, rows, out, first),
                        }
                    }
                    source => {
                        let source = source.unwrap_or(out);
                        if plan.is_split(vector) {
                            let next = finished.block_at(window.plus(width)).unwrap_or(out);
                            join::<S>(
                                source,
                                next,
                                parents[plan.lead(vector)],
                                wanted,
                                &mut gathered,
                            );
                        } else {
                            let strays = (lanes_of(plan.strays), &parents[first..]);
                            let parent =
                                permute(load_rows(Wide::zero(simd), source, start), places);
                            store_rows(
                                with_strays(parent, strays, wanted, &finished, out),
                                &mut gathered,
                                0,
                            );
                        }
                        multiply::<S, false>(&gathered, 0, places, rows, out, first);
                    }
                }
                if lanes_of(plan.late) != 0 {
                    finish_late_lanes(out, locals, parents, lanes_of(plan.late) << first);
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
            for (channel, out) in out.iter_mut().enumerate() {
                let sampled = like.load(&posed.samples[block][channel], first);
                like.load(&self.authored[block][channel], first)
                    .where_set(lanes, sampled)
                    .store(out, first);
            }
        }
    }

    #[inline(always)]
    fn request(&self, position: usize, cached: &[WorldBlock]) {
        if let Some(&block) = self.blocks.get(position) {
            let block = usize::from(block) % BLOCKS;
            prefetch(&self.parents[block]);
            let (placement, scale) = self.authored[block].split_at(SCALE);
            placement.iter().for_each(prefetch);
            if self.loads_scales {
                scale.iter().for_each(prefetch);
            }
            if let Some(rows) = cached.get(block) {
                rows.iter().for_each(prefetch);
            }
        }
    }
}

impl Finished<'_> {
    /// `None` for the block that is being computed.
    #[inline(always)]
    fn block_at(&self, address: Address) -> Option<&WorldBlock> {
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

/// Computes the lanes from `first` on, whose parents are the lanes of `source` from `start` on: in
/// that order, or at `places`. It goes a row of the matrix at a time, which fits in 16 registers.
#[inline(always)]
fn multiply<S: Simd, const PERMUTE: bool>(
    source: &WorldBlock,
    start: usize,
    places: S::u32s,
    (locals, scale): (&LocalBlock, &[Row; 3]),
    out: &mut WorldBlock,
    first: usize,
) {
    let like = Wide::zero(places.token());
    let [tx, ty, tz, x, y, z, w] = load_rows(like, locals, first);
    let [sx, sy, sz] = load_rows(like, scale, first);
    let local = trs::to_matrix(&[tx, ty, tz, x, y, z, w, sx, sy, sz]);
    for r in 0..3 {
        let mut row = [like; 4];
        for column in 0..4 {
            row[column] = like.load(&source[column * 3 + r], start);
        }
        let row = trs::multiply_row(if PERMUTE { permute(row, places) } else { row }, &local);
        for column in 0..4 {
            row[column].store(&mut out[column * 3 + r], first);
        }
    }
}

/// Fetches parents that lie within a vector's width of the address `lead`, across the end of one
/// block and the start of the `next`.
#[inline(always)]
fn join<S: Simd>(
    block: &WorldBlock,
    next: &WorldBlock,
    lead: u32,
    wanted: S::u32s,
    out: &mut WorldBlock,
) {
    let (like, width) = (Wide::zero(wanted.token()), S::f32s::LEN);
    let in_next = (1 << (lead as usize % width)) - 1;
    for i in 0..12 {
        let both = like.load(&block[i], LANES - width).where_set(in_next, like.load(&next[i], 0));
        permute([both], wanted)[0].store(&mut out[i], 0);
    }
}

/// Fetches the parents of the lanes `strays` with a broadcast each, which serves siblings too.
#[inline(always)]
fn with_strays<S: Simd>(
    mut parent: Matrix<Wide<S>>,
    (mut strays, addresses): (u64, &[u32]),
    wanted: S::u32s,
    finished: &Finished<'_>,
    own: &WorldBlock,
) -> Matrix<Wide<S>> {
    while strays != 0 {
        let address = Address(addresses[strays.trailing_zeros() as usize]);
        let (source, siblings) =
            (finished.block_at(address).unwrap_or(own), wanted.simd_eq(address.0));
        // Spelt out, because a loop that is not unrolled becomes masked stores, which are slow.
        macro_rules! fetch {
            ($($i:literal)*) => {
                [$(Wide(siblings.select(parent[$i].splat(source[$i].0[address.lane()]).0, parent[$i].0))),*]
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

/// Computes, one by one, the lanes whose parent is in their own vector, as along a lone chain.
#[inline(never)]
fn finish_late_lanes(out: &mut WorldBlock, locals: &LocalBlock, parents: &[u32; LANES], late: u64) {
    for lane in bits(late).map(|lane| lane % LANES) {
        let parent = read_lane(out, Address(parents[lane]).lane());
        write_lane(out, lane, trs::compose(&parent, &read_lane(locals, lane)));
    }
}
