//! The propagation kernel: world = parent's world × local, a vector of nodes at a time.

use fearless_simd::prelude::*;

use super::page::{Address, BLOCKS, LocalBlock, Matrices, Page, WorldBlock, read_lane, write_lane};
use crate::{
    id::bits,
    math::{
        lanes::{LANES, Real, Row, Wide, load_rows},
        shared::prefetch,
        trs::{self, Matrix},
    },
};

/// How many blocks ahead of the arithmetic their memory is requested.
const LOOKAHEAD: usize = 3;

/// Computes the world matrices of some blocks of one page. Pages of one tier may run in parallel.
pub(super) struct Propagate<'a> {
    pub number: usize,
    /// The blocks to compute, ascending, each with its lanes in use.
    pub blocks: &'a [(u8, u16)],
    pub parents: &'a [[u32; LANES]; BLOCKS],
    pub authored: &'a [LocalBlock; BLOCKS],
    /// Replaces `authored` for the blocks in `posed_blocks`.
    pub posed: &'a [LocalBlock],
    pub posed_blocks: u128,
    /// Holds at least the finished pages of lower tiers.
    pub upstream: &'a [Option<Page>],
    pub worlds: &'a mut Matrices,
}

static ROOT_PARENT: WorldBlock = {
    let mut block = [Row([0.0; LANES]); 12];
    (block[0], block[4], block[8]) = (Row([1.0; LANES]), Row([1.0; LANES]), Row([1.0; LANES]));
    block
};

impl Propagate<'_> {
    #[inline(always)]
    pub fn run<S: Simd>(mut self, simd: S) {
        for position in 0..LOOKAHEAD {
            self.request(position);
        }
        for (position, &(block, used)) in self.blocks.iter().enumerate() {
            self.request(position + LOOKAHEAD);
            let block = usize::from(block) % BLOCKS;
            let is_posed = self.posed_blocks >> block & 1 == 1;
            let locals = if is_posed { &self.posed[block] } else { &self.authored[block] };
            let width = S::f32s::LEN;
            for part in 0..LANES / width {
                let lanes = u64::from(used) >> (part * width) & ((1 << width) - 1);
                if lanes != 0 {
                    self.vector(simd, block, part * width, lanes, locals);
                }
            }
        }
    }

    #[inline(always)]
    fn request(&self, position: usize) {
        if let Some(&(block, _)) = self.blocks.get(position) {
            let block = usize::from(block) % BLOCKS;
            prefetch(&self.parents[block]);
            for row in self.authored[block].iter().chain(&self.worlds[block]) {
                prefetch(row);
            }
        }
    }

    /// Computes the vector that starts at lane `first` of `block`, of which `lanes` are in use.
    #[inline(always)]
    fn vector<S: Simd>(
        &mut self,
        simd: S,
        block: usize,
        first: usize,
        lanes: u64,
        locals: &LocalBlock,
    ) {
        let addresses = &self.parents[block][first..first + S::u32s::LEN];
        let own = Address::new(self.number, block * LANES + first);
        let late = in_vector_of::<S>(S::u32s::from_slice(simd, addresses), own) & lanes;

        // The first lane in use is never late: its parent comes before it.
        let parent = self.gather(simd, addresses, lanes & !late);
        let local = trs::to_matrix(&load_rows(Wide::zero(simd), locals, first));
        let out = &mut self.worlds[block];
        for r in 0..3 {
            let row = [parent[r], parent[r + 3], parent[r + 6], parent[r + 9]];
            for (column, value) in trs::multiply_row(row, &local).into_iter().enumerate() {
                value.store(&mut out[column * 3 + r], first);
            }
        }

        if late != 0 {
            finish_late_lanes(out, locals, &self.parents[block], late << first);
        }
    }

    /// The matrices at `addresses`, for `lanes`. In depth order, a vector's parents are nearly
    /// always neighbours, which one permutation fetches; each of the others is a broadcast.
    #[inline(always)]
    fn gather<S: Simd>(&self, simd: S, addresses: &[u32], mut lanes: u64) -> Matrix<Wide<S>> {
        let width = S::f32s::LEN;
        let wanted = S::u32s::from_slice(simd, addresses);
        let lead = Address(addresses[lanes.trailing_zeros() as usize % width]);
        let source = self.block_at(lead);
        let mut parent: Matrix<_> =
            load_rows(Wide::zero(simd), source, lead.lane() / width * width);

        let nearby = in_vector_of::<S>(wanted, lead) & lanes;
        let places = wanted & (width as u32 - 1);
        let aligned = places.simd_eq(S::u32s::from_fn(simd, |i| i as u32)).to_bitmask();
        if nearby & !aligned != 0 {
            permute(simd, &mut parent, places);
        }
        lanes &= !nearby;

        while lanes != 0 {
            let address = Address(addresses[lanes.trailing_zeros() as usize % width]);
            let (source, siblings) = (self.block_at(address), wanted.simd_eq(address.0));
            for (value, row) in parent.iter_mut().zip(source) {
                value.0 = siblings.select(S::f32s::splat(simd, row.0[address.lane()]), value.0);
            }
            lanes &= !siblings.to_bitmask();
        }
        parent
    }

    #[inline(always)]
    fn block_at(&self, address: Address) -> &WorldBlock {
        if address.page() == self.number {
            return &self.worlds[address.block()];
        }
        match self.upstream.get(address.page()) {
            Some(Some(Page { worlds: Some(worlds), .. })) => &worlds[address.block()],
            _ => {
                debug_assert_eq!(address, Address::NONE, "a parent's page has been swept");
                &ROOT_PARENT
            }
        }
    }
}

/// The lanes of `addresses` that lie in the same vector as `other`.
#[inline(always)]
fn in_vector_of<S: Simd>(addresses: S::u32s, other: Address) -> u64 {
    let vector = !(S::u32s::LEN as u32 - 1);
    (addresses & vector).simd_eq(other.0 & vector).to_bitmask()
}

/// Gives lane `i` of each value what its lane `places[i]` held.
#[inline(always)]
fn permute<S: Simd>(simd: S, values: &mut Matrix<Wide<S>>, places: S::u32s) {
    #[cfg(target_arch = "x86_64")]
    if let (8, Some(avx2)) = (S::f32s::LEN, simd.level().as_avx2()) {
        use fearless_simd::{f32x8, u32x8};
        let places = u32x8::from_slice(avx2, places.as_slice());
        for value in values {
            let permuted = permute_avx2(avx2, f32x8::from_slice(avx2, value.0.as_slice()), places);
            value.0 = S::f32s::from_slice(simd, permuted.as_slice());
        }
        return;
    }
    let bytes: S::u8s = (places * 0x0404_0404 + u32::from_le_bytes([0, 1, 2, 3])).bitcast();
    for value in values {
        value.0 = value.0.swizzle_dyn(bytes);
    }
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
