//! Bounds that hold every pose of a rig, with nothing sampled. They allow for any rotation, so they
//! hold under IK too.

use glam::Vec3;

use super::{
    keys::Curve,
    track::{Attribute, Track},
};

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

    /// This local reach, beneath a parent that has the reach `above`. It may be no number.
    #[inline(always)]
    pub(crate) fn under(self, above: JointReach) -> Self {
        JointReach {
            distance: above.distance + above.scale * self.distance,
            scale: above.scale * self.scale,
        }
    }

    #[inline(always)]
    pub(crate) fn or_anywhere(self) -> Self {
        if self.distance + self.scale < f32::INFINITY { self } else { JointReach::ANYWHERE }
    }

    /// A blend lies between its values, and a difference adds to them.
    #[inline(always)]
    pub(crate) fn include(&mut self, other: JointReach, additive: bool) {
        let join = |a: f32, b: f32| {
            if additive {
                a + b
            } else if b > a {
                b
            } else {
                a
            }
        };
        *self = JointReach {
            distance: join(self.distance, other.distance),
            scale: join(self.scale, other.scale),
        };
    }
}

/// How far `tracks`, which are in the order of their nodes, move and scale each node.
pub(crate) fn reach_of_tracks(tracks: &[Track]) -> Vec<JointReach> {
    let reach = |track: &Track| match track.place {
        Attribute::Transform(0) => Some(JointReach {
            distance: greatest(&track.curve, |v| Vec3::from_slice(v).length()),
            scale: 0.0,
        }),
        Attribute::Transform(2) => Some(JointReach {
            distance: 0.0,
            scale: greatest(&track.curve, |v| Vec3::from_slice(v).abs().max_element()),
        }),
        _ => None,
    };
    let mut nodes = Vec::new();
    for (node, own) in tracks.iter().filter_map(|track| Some((track.node as usize, reach(track)?)))
    {
        nodes.resize(node + 1, JointReach::default());
        nodes[node].include(own, false);
    }
    nodes
}

/// Each morph target of `node` that `tracks` drive, with the greatest magnitude of its weight.
pub(crate) fn morph_reach(tracks: &[Track], node: u32) -> impl Iterator<Item = (usize, f32)> {
    let own = tracks[tracks.partition_point(|track| track.node < node)..].iter();
    own.take_while(move |track| track.node == node).filter_map(|track| match track.place {
        Attribute::MorphWeight(target) => {
            Some((target as usize, greatest(&track.curve, |weight| weight[0].abs())))
        }
        _ => None,
    })
}

fn greatest(curve: &Curve, size: fn(&[f32]) -> f32) -> f32 {
    if curve.is_eased() {
        return f32::INFINITY;
    }
    let most = |floats: &[f32]| floats.chunks(curve.kind.width()).map(size).fold(0.0, f32::max);
    let longest = curve.times.windows(2).map(|pair| pair[1] - pair[0]).fold(0.0, f32::max);
    // The two Hermite weights of the tangents add up to at most a quarter.
    most(&curve.values) + most(&curve.tangents) * longest / 4.0
}
