//! Computes the world matrices of all shared nodes, a rig to a lane.
//!
//! Each rig is at its own time of its own clips, so its keys are sampled a joint to a lane, with plain
//! loads. Those local transforms are then transposed. From there on a node's parent is at the same
//! place in every lane, so nothing is gathered or permuted.

use fearless_simd::{Level, dispatch, prelude::*};
use tierra_jobs::{FrameArenas, Pool, with_standard_floats};

use super::{
    active_clip::{ActiveClip, ActiveClips},
    blocks::PoseBlocks,
    pose::Poses,
    running::Playlist,
};
use crate::{
    base::math::{
        lanes::{LANES, Real, Row, Wide},
        shared::prefetch,
        trs::{self, SCALE},
    },
    tree::{
        hierarchy::Hierarchy,
        instances::{JointMatrices, Moment, SharedNode, Template},
        storage::{LocalBlock, WorldBlock, write_lane},
    },
};

/// About how long it takes to pose a node.
const NANOS_PER_NODE: usize = 6;
/// A job has about this many nodes, in whole groups.
const NODES_PER_JOB: usize = 4096;

/// What all jobs share.
#[derive(Clone, Copy)]
struct LanePoser<'a> {
    poses: Poses<'a>,
    hierarchy: &'a Hierarchy,
    template: &'a Template,
    level: Level,
}

impl Poses<'_> {
    /// Fills in `matrices`, which have been laid out, for a hierarchy that has just been swept.
    pub fn store_joints(
        self,
        hierarchy: &Hierarchy,
        matrices: &mut JointMatrices,
        (pool, arenas): (&Pool, &FrameArenas),
        level: Level,
    ) {
        let nanos =
            matrices.batches.iter().map(|it| it.blocks.len() * LANES * NANOS_PER_NODE).sum();
        let jobs = matrices.batches.iter_mut().flat_map(|batch| {
            let (template, len) = (&*batch.template, batch.template.nodes.len());
            let groups = NODES_PER_JOB.div_ceil(len * LANES);
            let parts = batch.firsts.chunks(groups * LANES).zip(batch.computed.chunks_mut(groups));
            parts.zip(batch.blocks.chunks_mut(groups * len)).map(move |job| (template, job))
        });
        pool.for_each_if_worth(nanos, jobs, |(template, ((firsts, computed), out))| {
            let mut arena = arenas.lease();
            let blocks = template.blocks.len() * (dispatch!(level, simd => width(simd)) + 1);
            let scratch = arena.alloc_slice_fill_copy(blocks, [Row::default(); 10]);
            let poser = LanePoser { poses: self, hierarchy, template, level };
            let groups = firsts.chunks(LANES).zip(out.chunks_mut(template.nodes.len()));
            for ((firsts, out), computed) in groups.zip(computed) {
                *computed = with_standard_floats(|| poser.pose_group(firsts, scratch, out));
            }
            arena.clear();
        });
    }
}

/// Asks for the keys of the `next` rig. Clips that its neighbour plays too are likely to be in the cache.
#[inline]
fn request_new_keys(next: &[ActiveClip<'_>], neighbour: &[ActiveClip<'_>]) {
    let is_new =
        |active: &&ActiveClip<'_>| !neighbour.iter().any(|it| std::ptr::eq(it.clip, active.clip));
    next.iter().filter(is_new).for_each(|active| active.clip.request_keys(active.time));
}

fn width<S: Simd>(_: S) -> usize {
    S::f32s::LEN
}

impl<'a> LanePoser<'a> {
    /// Poses the rigs whose nodes 1 are `firsts`, and returns the lanes that it has computed. `scratch`
    /// has room for the local transforms of one rig for each lane of a vector, and of one more.
    fn pose_group(self, firsts: &[u32], scratch: &mut [LocalBlock], out: &mut [WorldBlock]) -> u16 {
        let rigs: [_; LANES] = std::array::from_fn(|lane| self.find_rig(*firsts.get(lane)?));
        let playbacks =
            || rigs.iter().flatten().filter_map(|rig| rig.1).flat_map(|it| &it.playbacks);
        for running in playbacks() {
            prefetch(&running.source);
            prefetch(&running.head);
            prefetch(&running.layer);
        }
        playbacks()
            .filter_map(|running| running.extras.as_deref())
            .for_each(|extras| prefetch(&extras.blend_in));
        let mut clips = std::array::from_fn::<_, LANES, _>(|_| ActiveClips::new());
        for (rig, clips) in rigs.iter().zip(&mut clips) {
            if let Some((shared, Some(playlist))) = *rig {
                self.poses.collect_clips((shared.instance.root, playlist), |_| true, clips);
            }
        }
        let (rest, locals) = scratch.split_at_mut(self.template.blocks.len());
        let (width, mut roots, mut computed) = (locals.len() / rest.len(), [Row::default(); 12], 0);
        for (first, rigs) in (0..).step_by(width).zip(rigs.chunks(width)) {
            let mut is_scaled = false;
            for (lane, (rig, locals)) in
                (first..).zip(rigs.iter().zip(locals.chunks_mut(rest.len())))
            {
                let Some((shared, playlist)) = *rig else { continue };
                request_new_keys(clips.get(lane + 1).map_or(&[], |next| next), &clips[lane]);
                is_scaled |= self.pose_locals((shared, playlist), &clips[lane], rest, locals);
                let root = self
                    .hierarchy
                    .world_of(self.hierarchy.entity(shared.instance.root), &self.poses);
                write_lane(&mut roots, lane, root.expect("it has a rig, so it lives"));
                computed |= 1 << lane;
            }
            if computed >> first != 0 {
                let kernel =
                    Compose { template: self.template, locals, is_scaled, roots: &roots, first };
                dispatch!(self.level, simd => kernel.run(simd, out));
            }
        }
        computed
    }

    /// `None` for a run that is free, has outlived its root, or is linked otherwise than its template.
    fn find_rig(self, first: u32) -> Option<(SharedNode<'a>, Option<&'a Playlist>)> {
        let (animation, root) =
            (self.poses.animation, self.hierarchy.instances().node(first)?.instance.root);
        let shared =
            animation.rigs.get(root)?.in_template(self.hierarchy).filter(|it| it.first == first)?;
        Some((shared, animation.playlists.get(root).inspect(|playlist| prefetch(&***playlist))))
    }

    /// Says whether any scale may be other than 1.
    fn pose_locals(
        self,
        (shared, playlist): (SharedNode<'a>, Option<&'a Playlist>),
        clips: &[ActiveClip<'a>],
        scratch: &mut [LocalBlock],
        out: &mut [LocalBlock],
    ) -> bool {
        let (rest, is_scaled) = shared.rest_blocks();
        let rest = if shared.has_own_locals() {
            scratch.copy_from_slice(rest);
            shared.for_each_own_local(Moment::Now, |node, local| {
                write_lane(&mut scratch[node / LANES], node % LANES, local)
            });
            &*scratch
        } else {
            rest
        };
        let drives_scale =
            PoseBlocks { clips, first: 0, lanes: u16::MAX, rest }.run(self.level, out);
        let ruled = playlist.filter(|playlist| !playlist.rules.is_empty());
        ruled.inspect(|playlist| playlist.apply_rules(0, rest, out));
        is_scaled || drives_scale || shared.has_own_locals() || ruled.is_some()
    }
}

/// The kernel: world = parent's world × local, for one vector of rigs.
struct Compose<'a> {
    template: &'a Template,
    /// Rig after rig, all blocks of its local transforms.
    locals: &'a [LocalBlock],
    /// May be false if every scale is 1.
    is_scaled: bool,
    roots: &'a WorldBlock,
    /// The vector's first lane in `roots` and in the output.
    first: usize,
}

impl Compose<'_> {
    #[inline(always)]
    #[expect(
        clippy::needless_range_loop,
        reason = "counted loops are unrolled, and keep vectors in registers"
    )]
    fn run<S: Simd>(&self, simd: S, out: &mut [WorldBlock]) {
        let (like, width, blocks) = (Wide::zero(simd), S::f32s::LEN, self.template.blocks.len());
        let (links, first) = (&self.template.links, self.first.min(LANES - width));
        // A vector's width of nodes, each with a rig to a lane.
        let mut by_node = [[like.splat(1.0); 10]; LANES];
        for start in (0..links.len()).step_by(width) {
            let mut rigs = [&self.locals[0]; LANES];
            for lane in 0..width {
                rigs[lane] = &self.locals[lane * blocks + start / LANES];
            }
            for channel in 0..if self.is_scaled { 10 } else { SCALE } {
                let nodes = transpose(simd, &rigs, channel, (start % LANES).min(LANES - width));
                for node in 0..width {
                    by_node[node][channel] = nodes[node];
                }
            }
            for node in start.max(1)..links.len().min(start + width) {
                // The next node's turn is too soon for its memory to come.
                out.get(node + 3).into_iter().flatten().for_each(prefetch);
                let (earlier, later) = out.split_at_mut(node - 1);
                let parent = earlier
                    .get((links[node].parent as usize).wrapping_sub(1))
                    .unwrap_or(self.roots);
                let (local, own) =
                    (trs::to_matrix(&by_node[(node - start) % LANES]), &mut later[0]);
                for r in 0..3 {
                    let mut row = [like; 4];
                    for column in 0..4 {
                        row[column] = like.load(&parent[column * 3 + r], first);
                    }
                    let row = trs::multiply_row(row, &local);
                    for column in 0..4 {
                        row[column].store(&mut own[column * 3 + r], first);
                    }
                }
            }
        }
    }
}

/// Of the first vectors of the result, number `n` holds lane `start + n` of one channel of each rig.
#[inline(always)]
fn transpose<S: Simd>(
    simd: S,
    rigs: &[&LocalBlock; LANES],
    channel: usize,
    start: usize,
) -> [Wide<S>; LANES] {
    let (like, width) = (Wide::zero(simd), S::f32s::LEN);
    let mut vectors = [like; LANES];
    #[cfg(target_arch = "x86_64")]
    if let (8, Some(avx2)) = (width, simd.level().as_avx2()) {
        for half in [0, 4] {
            let mut floats = [fearless_simd::f32x4::splat(avx2, 0.0); 8];
            for rig in 0..8 {
                floats[rig] = fearless_simd::f32x4::from_slice(
                    avx2,
                    &rigs[rig][channel].0[start + half..][..4],
                );
            }
            let nodes = transpose_avx2(avx2, floats);
            for node in 0..4 {
                vectors[half + node] = Wide(S::f32s::from_slice(simd, nodes[node].as_slice()));
            }
        }
        return vectors;
    }
    for rig in 0..width {
        vectors[rig] = like.load(&rigs[rig][channel], start);
    }
    for _ in 0..width.ilog2() {
        let before = vectors;
        for pair in 0..width / 2 {
            (vectors[2 * pair].0, vectors[2 * pair + 1].0) =
                before[pair].0.interleave(before[pair + width / 2].0);
        }
    }
    vectors
}

// The portable interleaving crosses the halves of a vector in every round, which takes three times the
// shuffles. Here the loads put the halves in place.
fearless_simd::kernel!(
    #[inline(always)]
    fn transpose_avx2(
        avx2: Avx2,
        floats: [fearless_simd::f32x4<fearless_simd::Avx2>; 8],
    ) -> [fearless_simd::f32x8<fearless_simd::Avx2>; 4] {
        use std::arch::x86_64::{
            _mm256_set_m128, _mm256_shuffle_ps, _mm256_unpackhi_ps, _mm256_unpacklo_ps,
        };
        let a = _mm256_set_m128(floats[4].into(), floats[0].into());
        let b = _mm256_set_m128(floats[5].into(), floats[1].into());
        let c = _mm256_set_m128(floats[6].into(), floats[2].into());
        let d = _mm256_set_m128(floats[7].into(), floats[3].into());
        let (ab_low, ab_high) = (_mm256_unpacklo_ps(a, b), _mm256_unpackhi_ps(a, b));
        let (cd_low, cd_high) = (_mm256_unpacklo_ps(c, d), _mm256_unpackhi_ps(c, d));
        [
            _mm256_shuffle_ps::<0x44>(ab_low, cd_low).simd_into(avx2),
            _mm256_shuffle_ps::<0xee>(ab_low, cd_low).simd_into(avx2),
            _mm256_shuffle_ps::<0x44>(ab_high, cd_high).simd_into(avx2),
            _mm256_shuffle_ps::<0xee>(ab_high, cd_high).simd_into(avx2),
        ]
    }
);
