//! The target's tracks for a clip of the source.
//!
//! Each paired joint of the target turns from its aligned rest as the source's does from its own, in the space of their
//! roots. Where that depends on one track alone, its keys are carried over one by one. Elsewhere the pose is sampled.

use std::collections::BTreeSet;

use glam::{DAffine3, DMat3, DQuat, DVec3, Quat, Vec3};

use super::fit::{Fit, SAME_TURN};
use crate::{
    animation::{
        Attribute, Clip, Curve, Floats, Leg, Sample, SampleKind, Track, TrackKeys,
        for_drawing::Interpolation,
    },
    world::prefab::{
        Prefab,
        rest::{matrix_of, rotation_of},
    },
};

/// Keys to the second, where a curve or a product of rotations is sampled.
const RATE: f32 = 30.0;
/// The most that are added between two keys.
const MOST_BETWEEN: usize = 256;

/// A paired joint, in the source and in the target.
struct Pair<'a> {
    fit: &'a Fit<'a>,
    clip: &'a Clip,
    nodes: [u32; 2],
    /// Its nearest paired ancestor in the target, and the source's node for that.
    anchors: [u32; 2],
    /// The source's nodes from the anchor up, and from the joint up, to where those ways meet.
    ways: [Vec<u32>; 2],
    /// Takes the space of the source's anchor to that of the target's parent, as far as directions go.
    into_parent: DQuat,
    /// Takes the target's axes to the source's.
    axes: DQuat,
}

impl Fit<'_> {
    pub fn tracks(&self, clip: &Clip) -> Vec<Track> {
        let mut tracks = Vec::new();
        for (&target, &source) in self.pairs {
            let pair = Pair::new(self, clip, [source, target]);
            let curves =
                [pair.translation(), pair.rotation(), pair.scale()].into_iter().enumerate();
            tracks.extend(
                curves.filter_map(|(property, curve)| {
                    Some(Track::transform(target, property, curve?))
                }),
            );
            let is_other = |track: &&Track| {
                track.node == source
                    && !matches!(
                        track.place,
                        Attribute::Transform(_) | Attribute::Material(Some(_), _)
                    )
            };
            tracks.extend(
                clip.listed
                    .iter()
                    .filter(is_other)
                    .map(|track| Track { node: target, ..track.clone() }),
            );
        }
        tracks
    }

    /// The target's rotation in its root's space is `facing × the source's × this`.
    fn axes(&self, [source, target]: [u32; 2]) -> DQuat {
        (self.facing * self.rest_rotation(0, source)).conjugate()
            * self.alignments[target as usize]
            * self.rest_rotation(1, target)
    }
}

fn vector(sample: &Sample) -> DVec3 {
    Vec3::from_floats(sample).as_dvec3()
}

fn is_still(turn: DQuat) -> bool {
    turn.w.abs() >= SAME_TURN
}

impl<'a> Pair<'a> {
    fn new(fit: &'a Fit<'a>, clip: &'a Clip, nodes: [u32; 2]) -> Self {
        let ([source, target], anchors) = (fit.prefabs, fit.anchor_of(nodes[1]));
        let meeting = source
            .lineage(anchors[0])
            .find(|&above| source.lineage(nodes[0]).any(|it| it == above));
        let mut ways = [anchors[0], nodes[0]]
            .map(|from| Vec::from_iter(source.lineage(from).take_while(|&it| Some(it) != meeting)));
        let between = target.lineage(nodes[1]).skip(1).take_while(|&node| node != anchors[1]);
        let unpaired = between.fold(DQuat::IDENTITY, |below, node| {
            target.nodes()[node as usize].1.rotation.as_dquat() * below
        });
        let (mut into_parent, mut axes) =
            ((fit.axes(anchors) * unpaired).conjugate(), fit.axes(nodes));
        // The root's own motion is in the space that the game has put it in.
        if nodes[1] == Prefab::ROOT {
            (ways, into_parent, axes) =
                ([Vec::new(), vec![nodes[0]]], fit.facing, fit.facing.conjugate());
        }
        Pair { fit, clip, nodes, anchors, ways, into_parent, axes }
    }

    fn keys(&self, node: u32, property: usize) -> Option<TrackKeys<'a>> {
        self.clip.transform_keys(node, property)
    }

    /// The joint relative to its anchor, given the source's `local` matrices.
    fn relative(&self, local: impl Fn(u32) -> DAffine3) -> DAffine3 {
        let [anchor, joint] = self
            .ways
            .each_ref()
            .map(|way| way.iter().fold(DAffine3::IDENTITY, |below, &it| local(it) * below));
        anchor.inverse() * joint
    }

    fn relative_at(&self, time: f32) -> DAffine3 {
        self.relative(|node| matrix_of(&self.fit.prefabs[0].local_in(self.clip, node, time)))
    }

    /// The source's parent of the joint, relative to the anchor, as it is stored.
    fn stored_parent(&self) -> DAffine3 {
        let stored = |node: u32| matrix_of(&self.fit.prefabs[0].nodes()[node as usize].1);
        self.relative(|node| if node == self.nodes[0] { DAffine3::IDENTITY } else { stored(node) })
    }

    /// The tracks of these properties on the ways, but for the joint's own.
    fn others(&self, properties: &[usize]) -> Vec<TrackKeys<'a>> {
        let nodes = self.ways.iter().flatten().filter(|&&node| node != self.nodes[0]);
        nodes
            .flat_map(|&node| {
                properties.iter().filter_map(move |&property| self.keys(node, property))
            })
            .collect()
    }

    fn rotation(&self) -> Option<Curve> {
        let (own, mut others) = (self.keys(self.nodes[0], 1), self.others(&[1]));
        let turned = |relative: DAffine3| self.into_parent * rotation_of(&relative) * self.axes;
        if !others.is_empty() || own.is_some() && !self.ways[0].is_empty() {
            others.extend(own);
            return Some(sampled(&others, |time| {
                turned(self.relative_at(time)).as_quat().to_floats()
            }));
        }
        let Some(own) = own else {
            // A joint that a clip leaves at rest has to be at the source's rest, if the clip moves it at all.
            let (resting, stored) = (
                turned(self.relative_at(0.0)),
                self.fit.prefabs[1].nodes()[self.nodes[1] as usize].1,
            );
            let mut above =
                self.fit.prefabs[0].lineage(self.nodes[0]).filter(|&node| node != Prefab::ROOT);
            let is_moved = above.any(|node| self.keys(node, 1).is_some());
            let differs = !is_still(resting * stored.rotation.as_dquat().normalize().conjugate());
            return (is_moved && differs)
                .then(|| curve(vec![0.0], |_| resting.as_quat().to_floats()));
        };
        let (before, mut curve) =
            (self.into_parent * rotation_of(&self.stored_parent()), own.to_curve());
        if !(is_still(before) && is_still(self.axes)) {
            let carried = |key: Sample| {
                (before * Quat::from_array(key.first()).as_dquat() * self.axes)
                    .as_quat()
                    .to_floats()
            };
            curve.map(carried, carried);
        }
        Some(curve)
    }

    fn translation(&self) -> Option<Curve> {
        let (Fit { prefabs, rests, size, .. }, [source, target]) = (self.fit, self.nodes);
        // Only the hips and what is above them go where the source's do. Any other bone keeps to its parent.
        let travels = self.anchors[1] == Prefab::ROOT
            || self.fit.hips.is_some_and(|it| prefabs[1].lineage(it).any(|it| it == target));
        let rest_of = |which: usize, node: u32, above: u32| match node {
            Prefab::ROOT => prefabs[which].nodes()[0].1.translation.as_dvec3(),
            _ => rests[which][above as usize]
                .inverse()
                .transform_point3(rests[which][node as usize].translation),
        };
        let unturned = |which: usize, node: u32| {
            let matrix = rests[which][node as usize];
            DMat3::from_quat(rotation_of(&matrix).conjugate()) * matrix.matrix3
        };
        let parent = prefabs[1].parent(target).unwrap_or(Prefab::ROOT);
        let carry = unturned(1, parent).inverse()
            * DMat3::from_quat(self.into_parent)
            * unturned(0, self.anchors[0])
            * *size;
        let (from, to) = (rest_of(0, source, self.anchors[0]), rest_of(1, target, parent));

        let (own, mut others) = (self.keys(source, 0), self.others(&[0, 1, 2]));
        if !(carry.is_finite() && from.is_finite() && to.is_finite()) {
            return own.map(TrackKeys::to_curve);
        } else if travels && !others.is_empty() {
            others.extend(own);
            return Some(sampled(&others, |time| {
                (to + carry * (self.relative_at(time).translation - from)).as_vec3().to_floats()
            }));
        }
        let source_parent = prefabs[0].parent(source).unwrap_or(Prefab::ROOT);
        let (above, from) = match travels {
            true => (self.stored_parent(), from),
            false => {
                let above = DAffine3::from_mat3(
                    (rests[0][self.anchors[0] as usize].inverse()
                        * rests[0][source_parent as usize])
                        .matrix3,
                );
                (above, above.transform_point3(rest_of(0, source, source_parent)))
            }
        };
        let (whole, mut curve) =
            (DAffine3::from_mat3_translation(carry, to - carry * from) * above, own?.to_curve());
        if !(whole.matrix3.abs_diff_eq(DMat3::IDENTITY, 1e-6)
            && whole.translation.length() <= 1e-6 * to.length())
        {
            curve.map(
                |key| whole.transform_point3(vector(&key)).as_vec3().to_floats(),
                |rate| whole.transform_vector3(vector(&rate)).as_vec3().to_floats(),
            );
        }
        Some(curve)
    }

    fn scale(&self) -> Option<Curve> {
        let mut curve = self.keys(self.nodes[0], 2)?.to_curve();
        let [from, to] = [0, 1].map(|which| {
            self.fit.prefabs[which].nodes()[self.nodes[which] as usize].1.scale.as_dvec3()
        });
        if (from != to || !is_still(self.axes)) && from.recip().is_finite() {
            // Each of the target's axes is stretched as the source's that lie along it are.
            let along = DVec3::AXES.map(|axis| self.axes * axis).map(|axis| axis * axis);
            let carried = |key: Sample| {
                (DVec3::from(along.map(|it| it.dot(vector(&key) / from))) * to)
                    .as_vec3()
                    .to_floats()
            };
            curve.map(carried, carried);
        }
        Some(curve)
    }
}

/// Straight lines through a value that depends on `tracks`, with keys where any of those has one, and some between.
fn sampled(tracks: &[TrackKeys<'_>], value: impl Fn(f32) -> Sample) -> Curve {
    let mut times = BTreeSet::new();
    for (keys, key) in
        tracks.iter().flat_map(|&keys| (0..keys.times().len()).map(move |key| (keys, key)))
    {
        let (time, next) = (keys.times()[key].max(0.0), keys.times().get(key + 1));
        times.insert(time.abs().to_bits());
        let Some(next) =
            next.map(|it| it.max(0.0)).filter(|_| keys.value(key) != keys.value(key + 1))
        else {
            continue;
        };
        if keys.interpolation(key) == Interpolation::Step || next == time {
            times.insert(next.next_down().max(0.0).abs().to_bits());
            continue;
        }
        let count = (((next - time) * RATE).round() as usize).min(MOST_BETWEEN);
        times.extend(
            (1..count).map(|at| (time + (next - time) * at as f32 / count as f32).to_bits()),
        );
    }
    curve(times.into_iter().map(f32::from_bits).collect(), value)
}

fn curve(times: Vec<f32>, value: impl Fn(f32) -> Sample) -> Curve {
    let kind: SampleKind = value(0.0).kind;
    let values =
        times.iter().flat_map(|&time| value(time).floats.into_iter().take(kind.width())).collect();
    Curve::new(kind, times, values, Leg { interpolation: Interpolation::Linear, easing: None })
}
