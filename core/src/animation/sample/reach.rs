//! Bounds on a rig's nodes for all that is playing on it.

use glam::Vec3;

use super::{
    joint_rules::RuleKind,
    playhead::LoopMode,
    running::{Playlist, Running},
};
use crate::{
    animation::clip::{Clip, JointReach, Part, morph_reach},
    base::{asset::Assets, math::lanes::LANES},
};

impl Playlist {
    /// Widens the local reach of each node, at first that of its authored transform.
    pub fn widen(&self, assets: &Assets, nodes: &mut [JointReach]) {
        let posing =
            |additive| self.playbacks.iter().filter(move |it| it.poses && it.additive == additive);
        for running in posing(false).chain(posing(true)) {
            let mut first_row = 0;
            for (_, clip) in running.source.clips(assets) {
                widen_by_clip(running, clip, first_row, nodes);
                first_row += clip.rows;
            }
        }
        for rule in &self.rules {
            let own = match rule.action {
                RuleKind::Override(with) => JointReach::of(
                    with.translation.unwrap_or_default(),
                    with.scale.unwrap_or_default(),
                ),
                RuleKind::Shifted(translation) => JointReach::of(translation, Vec3::ZERO),
                _ => continue,
            };
            nodes.get_mut(rule.node as usize).into_iter().for_each(|node| node.include(own, true));
        }
    }

    /// Widens the greatest magnitude of each morph weight of a node, at first that of the authored one.
    pub fn widen_morphs(&self, assets: &Assets, node: u32, weights: &mut [f32]) {
        let posing =
            |additive| self.playbacks.iter().filter(move |it| it.poses && it.additive == additive);
        for running in posing(false).chain(posing(true)) {
            let found = running
                .extras
                .as_ref()
                .filter(|it| it.blend_in > 0)
                .and_then(|it| it.found.as_ref());
            let found = found
                .iter()
                .flat_map(|floats| floats.iter())
                .fold(0.0, |most, it| it.abs().max(most));
            for (target, own) in
                running.source.clips(assets).flat_map(|(_, clip)| morph_reach(&clip.listed, node))
            {
                let own = if running.head.mode == LoopMode::Relative {
                    f32::INFINITY
                } else {
                    own.max(found)
                };
                if let Some(weight) = weights.get_mut(target) {
                    *weight = if running.additive { *weight + own } else { weight.max(own) };
                }
            }
        }
    }

    /// Whether it may pose the rig's root, which sweeps then have to do.
    pub fn poses_root(&self, assets: &Assets) -> bool {
        let mut posing = self.playbacks.iter().filter(|running| running.poses);
        posing.any(|running| running.source.clips(assets).any(|(_, clip)| clip.drives_root()))
            || !self.rules.is_empty()
    }
}

fn widen_by_clip(running: &Running, clip: &Clip, first_row: usize, nodes: &mut [JointReach]) {
    let extras = running.extras.as_deref();
    let moving = extras.and_then(|extras| Some(extras.motion?.motion.node));
    let both = nodes.iter_mut().zip(&clip.reach);
    match (running.head.mode, running.additive) {
        (LoopMode::Relative, _) => both
            .filter(|it| *it.1 != JointReach::default())
            .for_each(|it| *it.0 = JointReach::ANYWHERE),
        (_, true) => both.for_each(|(node, &own)| node.include(own, true)),
        (_, false) => both.for_each(|(node, &own)| node.include(own, false)),
    }
    if let Some((node, own)) =
        moving.and_then(|it| nodes.get_mut(it as usize).zip(clip.reach.get(it as usize)))
    {
        node.include(JointReach { distance: 3.0 * own.distance, scale: 0.0 }, running.additive);
    }
    let Some(found) =
        extras.filter(|extras| extras.blend_in > 0).and_then(|extras| extras.found.as_ref())
    else {
        return;
    };
    for part in clip.parts() {
        let (Part::Transform { block, property: property @ (0 | 2) }, Some(group)) =
            (part, clip.group(part))
        else {
            continue;
        };
        for (lane, node) in nodes.iter_mut().skip(block * LANES).take(LANES).enumerate() {
            let float =
                |i| *found.get((first_row + group.first_row + i) * LANES + lane).unwrap_or(&0.0);
            let value = Vec3::from_array([0, 1, 2].map(float));
            node.include(
                if property == 0 {
                    JointReach::of(value, Vec3::ZERO)
                } else {
                    JointReach::of(Vec3::ZERO, value)
                },
                false,
            );
        }
    }
}
