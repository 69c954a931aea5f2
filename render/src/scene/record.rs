//! What the GPU needs to pose one rig at any time: its clips, and then the nodes that they do not tell.
//! `sample.wgsl` reads it. Time passing changes none of the clips' blocks.

use tierra_core::{
    Entity, LoopMode,
    drawing::{ClipTiming, ClipWeight, DrawnRig, OwnNode, OwnNodes, PlayingClip},
};

use crate::{
    catalog::{Library, Request, transform_block},
    store::{Block, Row},
};

/// As in `sample.wgsl`.
const MOST_CLIPS: usize = 12;
/// The most clips times nodes, or times morph targets, that one GPU thread is given.
pub(super) const MOST_SAMPLES: usize = 2048;

// Beside a clip's layer, as in `sample.wgsl`.
const ADDITIVE: u32 = 1 << 8;
const LOOPS: u32 = 1 << 9;
const YOYO: u32 = 1 << 10;
const COSMETIC: u32 = 1 << 11;
const WEIGHTED: u32 = 1 << 12;
const STAYS_WEIGHTED: u32 = 1 << 13;
const STEPPED: u32 = 1 << 14;

/// A clip's layer, whether it is additive, and its position among those started.
type Turn = (u8, bool, usize);

#[derive(Default)]
pub(super) struct Record {
    pub blocks: Vec<Block>,
    /// Each clip's place in the order of blending, its block, and that of its weight.
    clips: Vec<(Turn, Block, Option<Block>)>,
    pub own: OwnNodes,
    /// The row of the rest pose in the library.
    pub rest: u32,
    /// Whether any node may have a negative scale.
    pub may_mirror: bool,
}

impl Record {
    pub fn clip_count(&self) -> usize {
        self.clips.len()
    }

    /// Returns the rig's skeleton if the GPU can pose it. It cannot while anything has to be requested.
    pub fn write(
        &mut self,
        (root, rig): (Entity, &DrawnRig<'_>),
        library: &Library,
        requests: &mut Vec<Request>,
    ) -> Option<u64> {
        self.blocks.clear();
        self.clips.clear();
        let skeleton = rig.skeleton()?;
        let rest = library.rests.get(&rig.rest_id());
        requests.extend(rest.is_none().then_some(Request::Rest(root)));
        self.may_mirror = rest.is_some_and(|rest| rest.least_scale < 0.0);

        let mut is_shelved = true;
        rig.clips(|playing| {
            let clip = library.clips.get(&playing.clip).map(|(_, shelved)| shelved);
            let mask = playing.mask.map_or(Some(&Some(0)), |mask| library.masks.get(mask));
            requests.extend(clip.is_none().then_some(Request::Clip(playing.clip)));
            requests.extend(playing.mask.filter(|_| mask.is_none()).cloned().map(Request::Mask));
            let rows = clip.and_then(|clip| clip.row).zip(mask.copied().flatten());
            is_shelved &= rows.is_some();
            // An additive clip holds differences, which are often a little below 0.
            self.may_mirror |= clip
                .is_some_and(|clip| clip.least_scale < if playing.additive { -0.5 } else { 0.0 });
            let block = clip_block(&playing, rows.unwrap_or_default(), root.is_cosmetic());
            let weight = playing.weight.map(|weight| weight_block(&weight, &playing.timing));
            self.clips.push(((playing.layer, playing.additive, self.clips.len()), block, weight));
        });
        let fits =
            self.clips.len() <= MOST_CLIPS && self.clips.len() * rig.node_count() <= MOST_SAMPLES;
        self.rest = rest?.row.filter(|_| is_shelved && fits)?;

        rig.own_nodes(&mut self.own);
        self.may_mirror |= self.own.nodes.iter().any(|own| own.local.scale.min_element() < 0.0);
        self.clips.sort_unstable_by_key(|clip| clip.0);
        self.blocks.extend(
            self.clips.iter().flat_map(|&(_, block, weight)| [block].into_iter().chain(weight)),
        );
        self.blocks.extend(self.own.nodes.iter().map(node_block));
        Some(skeleton)
    }
}

fn halves(value: u64) -> [u32; 2] {
    [value as u32, (value >> 32) as u32]
}

fn clip_block(playing: &PlayingClip<'_>, (clip, mask): (u32, u32), is_cosmetic: bool) -> Block {
    let ClipTiming { anchor, length, mode, ends: [start, end], .. } = playing.timing;
    let loops = length > 0 && !matches!(mode, LoopMode::Once | LoopMode::Constant);
    let flags = [
        (ADDITIVE, playing.additive),
        (LOOPS, loops),
        (YOYO, mode == LoopMode::Yoyo),
        (COSMETIC, is_cosmetic),
        (STEPPED, playing.timing.is_stepped),
        (WEIGHTED, playing.weight.is_some()),
        (STAYS_WEIGHTED, playing.weight.is_some_and(|weight| weight.to.is_some())),
    ];
    let flags = flags
        .iter()
        .fold(playing.layer.into(), |all: u32, &(flag, is_set)| all | (flag * u32::from(is_set)));
    let [low, high] = halves(anchor as u64);
    let course = if loops { phase_row(&playing.timing) } else { fraction_row(&playing.timing) };
    [[clip, mask, flags, 0], [low, high, start.to_bits(), (end - start).to_bits()], course]
}

/// Where it is in its period, and how far it gets in a nanosecond, both in 2^-64ths. Sums of those wrap as
/// the loop does, so that after a day it is still within some microseconds. Both are rounded up, so that the
/// very moment of a wrap counts as the new lap's.
fn phase_row(&ClipTiming { progress, pace, length, mode, .. }: &ClipTiming) -> Row {
    let period = i128::from(length) * if mode == LoopMode::Yoyo { 2 } else { 1 };
    let phase = ((2 * i128::from(progress).rem_euclid(period) as u128 + 1) << 63) / period as u128;
    let rate = (pace / period as f64 * 2_f64.powi(64)).ceil() as i128;
    bytemuck::cast([halves(phase as u64), halves(rate as u64)])
}

/// The same as shares of its only lap.
fn fraction_row(&ClipTiming { progress, pace, length, .. }: &ClipTiming) -> Row {
    [progress as f64, pace, 0.0, 0.0].map(|nanos| ((nanos / length.max(1) as f64) as f32).to_bits())
}

fn weight_block(weight: &ClipWeight, timing: &ClipTiming) -> Block {
    let [low, high] = halves(weight.start as u64);
    let fade_outs_per_lap =
        if weight.fade_out > 0 { timing.length as f32 / weight.fade_out as f32 } else { -1.0 };
    let values = [weight.from, weight.to.unwrap_or(1.0), weight.share, fade_outs_per_lap];
    [[low, high, (weight.length as f32).to_bits(), 0], values.map(f32::to_bits), [0; 4]]
}

fn node_block(own: &OwnNode) -> Block {
    let mut block = transform_block(&own.local);
    (block[0][3], block[2][3]) = (own.node, own.is_final.into());
    block
}
