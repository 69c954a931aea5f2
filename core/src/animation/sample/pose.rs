//! Evaluates poses on demand, with the bits that a sweep would give.

use fearless_simd::Level;

use super::{
    active_clip::{ActiveClip, ActiveClips},
    blend::Blend,
    joint_rules::JointRule,
    kernels::Kernels,
    rig::Rig,
    running::{Playlist, Running},
    state::Animation,
};
use crate::{
    animation::clip::{Clip, Group, Part},
    base::{
        asset::Assets,
        id::{Entity, Kind, bits},
        math::{
            lanes::{LANES, Row},
            trs::{ROTATION, SCALE, TRANSLATION, Trs},
        },
    },
    tree::hierarchy::{JointPoser, RigNode},
};

/// All that poses are a function of, besides the authored values.
#[derive(Clone, Copy)]
pub(crate) struct Poses<'a> {
    pub(crate) animation: &'a Animation,
    pub(crate) assets: &'a Assets,
    /// By [`Kind`].
    pub(crate) clocks: [i64; 2],
}

impl Animation {
    #[inline(always)]
    pub fn poses<'a>(&'a self, assets: &'a Assets) -> Poses<'a> {
        Poses { animation: self, assets, clocks: self.clocks() }
    }
}

impl<'a> Poses<'a> {
    /// Sets back the simulation's clock. Cosmetic rigs move by frames, and are never drawn late.
    pub fn earlier_by(mut self, nanoseconds: i64) -> Self {
        let clock = &mut self.clocks[Kind::Simulated as usize];
        *clock = clock.saturating_sub(nanoseconds);
        self
    }

    /// Adds to `clips` those that shape a rig's pose, from the playbacks that are `wanted`.
    #[inline(always)]
    pub fn collect_clips(
        &self,
        (rig, playlist): (u32, &'a Playlist),
        wanted: impl Fn(&Running) -> bool,
        clips: &mut ActiveClips<'a>,
    ) {
        let clock = self.clocks[Kind::of(rig) as usize];
        for running in &playlist.playbacks {
            if running.poses && running.is_active() && wanted(running) {
                running.for_each_clip(self.assets, clock, |active| {
                    if active.weight != Some(0.0) {
                        clips.push(active);
                    }
                });
            }
        }
    }

    /// The rig that `entity` is a joint of. A detached joint can outlive its rig.
    #[inline]
    pub fn rig_of(&self, entity: Entity, joint: RigNode) -> Option<&'a Rig> {
        self.animation.rigs.get(joint.rig).filter(|rig| rig.has(entity, joint))
    }

    fn playlist_of(&self, entity: Entity, joint: RigNode) -> Option<&'a Playlist> {
        self.animation.playlists.get(joint.rig).filter(|_| self.rig_of(entity, joint).is_some())
    }

    /// Overwrites the animated ones of `weights`, the authored morph weights of `entity`.
    pub fn morph(&self, entity: Entity, joint: RigNode, level: Level, weights: &mut [f32]) {
        let Some(playlist) = self.playlist_of(entity, joint) else { return };
        let mut clips = ActiveClips::new();
        self.collect_clips((joint.rig, playlist), |_| true, &mut clips);
        for (block, weights) in weights.chunks_mut(LANES).enumerate() {
            let mut values = [Row::default(); 4];
            values[0].0[..weights.len()].copy_from_slice(weights);
            blend_part(level, &clips, Part::Morph { node: joint.node, block }, &mut values);
            weights.copy_from_slice(&values[0].0[..weights.len()]);
        }
    }
}

/// Replaces the rest values in the first of `rows` with what `clips` make of them, and returns
/// the lanes that they drive.
pub(crate) fn blend_part(
    level: Level,
    clips: &[ActiveClip<'_>],
    part: Part,
    rows: &mut [Row; 4],
) -> u16 {
    fn run<const N: usize>(kernels: Kernels, blend: &Blend<'_>, rows: &mut [Row; 4]) {
        let mut values: [Row; N] = std::array::from_fn(|i| rows[i]);
        blend.run(kernels, blend.lanes, &mut values, &|_| {});
        for (row, new) in rows.iter_mut().zip(&values) {
            for lane in 0..LANES {
                row.0[lane] = if blend.lanes & 1 << lane != 0 { new.0[lane] } else { row.0[lane] };
            }
        }
    }

    let (blend, kernels) = (Blend::new(clips, part), Kernels(Some(level)));
    match part.kind().width() {
        _ if blend.lanes == 0 => {}
        1 => run::<1>(kernels, &blend, rows),
        3 => run::<3>(kernels, &blend, rows),
        _ => run::<4>(kernels, &blend, rows),
    }
    blend.lanes
}

/// [`blend_part`] for one clip that is not playing, at a `time`.
pub(crate) fn sample_part(
    level: Level,
    (clip, time): (&Clip, f32),
    part: Part,
    rows: &mut [Row; 4],
) {
    fn run<const N: usize>(level: Level, group: &Group, time: f32, rows: &mut [Row; 4]) {
        let mut values = [Row::default(); N];
        Kernels(Some(level)).sample(group.lanes, &group.segment(time), &mut values);
        for (row, new) in rows.iter_mut().zip(&values) {
            bits(group.lanes.into()).for_each(|lane| row.0[lane] = new.0[lane]);
        }
    }

    match (clip.group(part), part.kind().width()) {
        (None, _) => {}
        (Some(group), 1) => run::<1>(level, group, time, rows),
        (Some(group), 3) => run::<3>(level, group, time, rows),
        (Some(group), _) => run::<4>(level, group, time, rows),
    }
}

impl JointPoser for Poses<'_> {
    #[inline(always)]
    fn has_moved(&self) -> bool {
        self.animation.moved
    }

    fn pose_joint(&self, entity: Entity, joint: RigNode, local: &mut Trs<f32>) {
        self.pose_under(None, (entity, joint), local);
    }
}

impl Poses<'_> {
    /// Poses a joint, with `rules` in place of its rig's if there are any.
    #[inline]
    pub fn pose_under(
        &self,
        rules: Option<&[JointRule]>,
        (entity, joint): (Entity, RigNode),
        local: &mut Trs<f32>,
    ) {
        fn part<const N: usize>(
            clips: &[ActiveClip<'_>],
            node: usize,
            property: usize,
            local: &mut [f32],
        ) {
            let (block, lane) = (node / LANES, node % LANES);
            let blend = Blend::new(clips, Part::Transform { block, property });
            if blend.lanes >> lane & 1 == 1 {
                let mut values: [Row; N] = std::array::from_fn(|i| Row([local[i]; LANES]));
                blend.run(Kernels(None), 1 << lane, &mut values, &|_| {});
                local.iter_mut().zip(&values).for_each(|(value, row)| *value = row.0[lane]);
            }
        }

        // The root is what a game reads most, and is seldom animated.
        if joint.node == 0
            && !self.animation.clips_changed
            && !self.animation.posed_roots.contains(joint.rig)
        {
            return;
        }
        let Some(playlist) = self.playlist_of(entity, joint) else { return };
        let (mut clips, node, authored) = (ActiveClips::new(), joint.node as usize, *local);
        self.collect_clips((joint.rig, playlist), |_| true, &mut clips);
        part::<3>(&clips, node, 0, &mut local[TRANSLATION..]);
        part::<4>(&clips, node, 1, &mut local[ROTATION..]);
        part::<3>(&clips, node, 2, &mut local[SCALE..]);
        rules
            .unwrap_or(&playlist.rules)
            .iter()
            .filter(|rule| rule.node == joint.node)
            .for_each(|rule| rule.apply(local, &authored));
    }
}
