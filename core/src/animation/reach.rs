//! Bounds that hold every pose of a rig, with nothing sampled. They allow for any rotation, so they
//! hold under IK too.

use glam::Vec3;

use super::{Action, Animator, Clip, LoopMode, Part, Place, Running, Track, keys::Curve};
use crate::{asset::Assets, math::lanes::LANES};

/// How far a node can get in any pose of what is playing: see
/// [`World::rig_reach`](crate::World::rig_reach).
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct JointReach {
    /// From the rig's root, in the root's space. It may be infinite.
    pub distance: f32,
    /// The most that the node's space stretches a length.
    pub scale: f32,
}

impl JointReach {
    pub(crate) const ANYWHERE: Self = JointReach { distance: f32::INFINITY, scale: f32::INFINITY };

    pub(crate) fn of(translation: Vec3, scale: Vec3) -> Self {
        JointReach { distance: translation.length(), scale: scale.abs().max_element() }
    }

    /// A blend lies between its values, and a difference adds to them.
    fn include(&mut self, other: JointReach, additive: bool) {
        let join = |a: f32, b: f32| if additive { a + b } else { a.max(b) };
        *self = JointReach {
            distance: join(self.distance, other.distance),
            scale: join(self.scale, other.scale),
        };
    }
}

/// The local reach of each node that `tracks` move or scale.
pub(super) fn of_tracks(tracks: &[Track]) -> Vec<(u32, JointReach)> {
    let reach = |track: &Track| match track.place {
        Place::Transform(0) => {
            Some(JointReach { distance: greatest(&track.curve, Vec3::length), scale: 0.0 })
        }
        Place::Transform(2) => Some(JointReach {
            distance: 0.0,
            scale: greatest(&track.curve, |v| v.abs().max_element()),
        }),
        _ => None,
    };
    tracks.iter().filter_map(|track| Some((track.node, reach(track)?))).collect()
}

fn greatest(curve: &Curve, size: fn(Vec3) -> f32) -> f32 {
    if !curve.is_constant() && curve.legs.iter().any(|leg| leg.easing.is_some()) {
        return f32::INFINITY;
    }
    let most =
        |floats: &[f32]| floats.chunks(3).map(Vec3::from_slice).map(size).fold(0.0, f32::max);
    let longest = curve.times.windows(2).map(|pair| pair[1] - pair[0]).fold(0.0, f32::max);
    // The two Hermite weights of the tangents add up to at most a quarter.
    most(&curve.values) + most(&curve.tangents) * longest / 4.0
}

impl Animator {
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
            if let (Action::Override(with), Some(node)) =
                (rule.action, nodes.get_mut(rule.node as usize))
            {
                let own = JointReach::of(
                    with.translation.unwrap_or_default(),
                    with.scale.unwrap_or_default(),
                );
                node.include(own, true);
            }
        }
    }

    /// Whether it may pose the rig's root, which is never dormant.
    pub fn poses_root(&self, assets: &Assets) -> bool {
        let has_root =
            |clip: &Clip| (0..3).any(|property| clip.transform_curve(0, property).is_some());
        let mut posing = self.playbacks.iter().filter(|running| running.poses);
        posing.any(|running| running.source.clips(assets).any(|(_, clip)| has_root(clip)))
            || !self.rules.is_empty()
    }
}

fn widen_by_clip(running: &Running, clip: &Clip, first_row: usize, nodes: &mut [JointReach]) {
    let extras = running.extras.as_deref();
    let moving = extras.and_then(|extras| Some(extras.motion?.motion.node));
    for &(node, mut own) in &clip.reach {
        own.distance *= if moving == Some(node) { 3.0 } else { 1.0 };
        let own = if running.head.mode == LoopMode::Relative { JointReach::ANYWHERE } else { own };
        nodes
            .get_mut(node as usize)
            .into_iter()
            .for_each(|node| node.include(own, running.additive));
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
