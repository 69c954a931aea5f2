//! How two skeletons stand to each other at rest.

use std::collections::BTreeMap;

use glam::{DAffine3, DMat3, DQuat, DVec3};

use super::{
    body::{Body, Role},
    names::Side,
};
use crate::{
    animation::arc,
    world::prefab::{Prefab, rest::rotation_of},
};

/// The least cosine of half the angle between two rotations that count as the same.
pub(super) const SAME_TURN: f64 = 1.0 - 1e-10;

/// A source and a target, in that order.
pub(super) struct Fit<'a> {
    pub prefabs: &'a [Prefab; 2],
    /// For nodes of the target, those of the source.
    pub pairs: &'a BTreeMap<u32, u32>,
    /// Each node's matrix at rest, in its root's space.
    pub rests: [Vec<DAffine3>; 2],
    /// Takes the source's space to the target's, if they face different ways.
    pub facing: DQuat,
    /// For each node of the target, the turn that brings it from its rest into the source's, as from an A into a T.
    pub alignments: Vec<DQuat>,
    /// How many times as far the target travels.
    pub size: f64,
    /// The target's.
    pub hips: Option<u32>,
}

impl<'a> Fit<'a> {
    pub fn new(
        prefabs: &'a [Prefab; 2],
        bodies: &[Body; 2],
        pairs: &'a BTreeMap<u32, u32>,
    ) -> Self {
        let (rests, bodies) =
            (prefabs.each_ref().map(Prefab::bind_pose), &reconciled(bodies, pairs));
        let frames = [0, 1].map(|which| frame_of(&bodies[which], &rests[which]));
        let facing = frames[0]
            .zip(frames[1])
            .map_or(DQuat::IDENTITY, |(source, target)| target * source.conjugate());
        let hips = bodies[1].get(Role::Hips);
        let mut fit =
            Fit { prefabs, pairs, rests, facing, alignments: Vec::new(), size: 1.0, hips };
        fit.align(&bodies[1]);
        fit.size = fit.measure(bodies).unwrap_or(1.0);
        fit
    }

    /// The nearest paired ancestor of a node of the target, or else the root, and the source's node for that.
    pub fn anchor_of(&self, node: u32) -> [u32; 2] {
        let paired = self.prefabs[1]
            .lineage(node)
            .skip(1)
            .find_map(|above| Some([*self.pairs.get(&above)?, above]));
        paired.unwrap_or([Prefab::ROOT; 2])
    }

    pub fn rest_rotation(&self, which: usize, node: u32) -> DQuat {
        rotation_of(&self.rests[which][node as usize])
    }

    /// From one paired node of the target to another, in the source and in the target.
    fn bone(&self, from: u32, to: u32) -> Option<[DVec3; 2]> {
        let ends = [[*self.pairs.get(&from)?, *self.pairs.get(&to)?], [from, to]];
        Some([0, 1].map(|which| {
            let [from, to] = ends[which].map(|node| self.rests[which][node as usize].translation);
            to - from
        }))
    }

    fn align(&mut self, body: &Body) {
        let (target, mut children) = (&self.prefabs[1], BTreeMap::<u32, Vec<u32>>::new());
        for &node in self.pairs.keys().filter(|&&node| node != Prefab::ROOT) {
            children.entry(self.anchor_of(node)[1]).or_default().push(node);
        }
        let roles = BTreeMap::from_iter(body.parts.iter().map(|(&role, &node)| (node, role)));
        let carries_hips =
            |node| self.hips.is_some_and(|hips| target.lineage(hips).any(|it| it == node));
        let mut alignments = vec![DQuat::IDENTITY];
        for (node, &(parent, _)) in (0..).zip(target.nodes()).skip(1) {
            let (above, below) =
                (alignments[parent as usize], children.get(&node).map_or(&[][..], |it| it));
            let part = |role| body.get(role).filter(|it| self.pairs.contains_key(it));
            let only_child = below.first().copied().filter(|_| below.len() == 1);
            let has_same_axes = self.pairs.get(&node).is_some_and(|&source| {
                (self.facing * self.rest_rotation(0, source))
                    .dot(above * self.rest_rotation(1, node))
                    .abs()
                    >= SAME_TURN
            });
            let next = match roles.get(&node) {
                // Both stand flat and look ahead at rest. Where their toes or shoulders lie is their build.
                Some(Role::Foot(_) | Role::Head) => {
                    alignments.push(DQuat::IDENTITY);
                    continue;
                }
                Some(Role::Shoulder(_) | Role::Toes(_)) => None,
                Some(&Role::UpperArm(side)) => part(Role::Forearm(side)),
                Some(&Role::Forearm(side)) => part(Role::Hand(side)),
                Some(&Role::Hand(side)) => part(Role::Finger(side, 2, 0)),
                Some(&Role::Thigh(side)) => part(Role::Shin(side)),
                Some(&Role::Shin(side)) => part(Role::Foot(side)),
                _ if has_same_axes || carries_hips(node) => None,
                Some(Role::Chest) => part(Role::Neck).or(part(Role::Head)),
                _ => only_child,
            };
            let bone = next.and_then(|next| self.bone(node, next));
            alignments.push(
                bone.map_or(above, |[source, own]| arc(above * own, self.facing * source) * above),
            );
        }
        self.alignments = alignments;
    }

    fn measure(&self, bodies: &[Body; 2]) -> Option<f64> {
        let leg = |which: usize| {
            let place = |role: fn(Side) -> Role| {
                Some(self.rests[which][bodies[which].get(role(Side::Left))? as usize].translation)
            };
            let Some((knee, foot)) = place(Role::Shin).zip(place(Role::Foot)) else {
                // A leg of one piece reaches the ground.
                return Some(place(Role::Thigh)?.y);
            };
            Some(place(Role::Thigh)?.distance(knee) + knee.distance(foot))
        };
        // The way from the root says where a model stands, and one past an unpaired joint how it is built. So those
        // count only if there is nothing else.
        let all_bones = |[from_root, past_joints]: [bool; 2]| {
            let counts = |&(&node, &source): &(&u32, &u32)| {
                let anchors = self.anchor_of(node);
                let is_direct = [self.prefabs[0].parent(source), self.prefabs[1].parent(node)]
                    == anchors.map(Some);
                (from_root || anchors[1] != Prefab::ROOT) && (past_joints || is_direct)
            };
            let bones = self
                .pairs
                .iter()
                .filter(counts)
                .filter_map(|(&node, _)| self.bone(self.anchor_of(node)[1], node));
            bones.fold([0.0; 2], |[a, b], [source, target]| {
                [a + source.length(), b + target.length()]
            })
        };
        let others = [[false, false], [true, false], [true, true]].map(all_bones);
        let lengths = leg(0).zip(leg(1)).map(<[f64; 2]>::from).into_iter().chain(others);
        lengths.map(|[source, target]| target / source).find(|&size| size.is_normal() && size > 0.0)
    }
}

/// Where a joint's name does not tell what part of a body it is, its pair may.
fn reconciled(bodies: &[Body; 2], pairs: &BTreeMap<u32, u32>) -> [Body; 2] {
    let mut bodies = bodies.clone();
    let leader = usize::from(bodies[1].parts.len() > bodies[0].parts.len());
    for nodes in pairs.iter().map(|(&target, &source)| [source, target]) {
        let role = |which: usize| {
            Some(*bodies[which].parts.iter().find(|part| *part.1 == nodes[which])?.0)
        };
        let Some(role) = role(leader) else { continue };
        let follower = &mut bodies[1 - leader].parts;
        follower.retain(|_, node| *node != nodes[1 - leader]);
        follower.insert(role, nodes[1 - leader]);
    }
    bodies
}

/// The quarter turns that take a body that stands on Y and faces Z to this one.
fn frame_of(body: &Body, rest: &[DAffine3]) -> Option<DQuat> {
    let place = |role| Some(rest[body.get(role)? as usize].translation);
    let across =
        |role: fn(Side) -> Role| Some(place(role(Side::Left))? - place(role(Side::Right))?);
    let left = nearest_axis(across(Role::Thigh).or_else(|| across(Role::UpperArm))?)?;
    let leg = place(Role::Thigh(Side::Left)).zip(place(Role::Foot(Side::Left)));
    let up = nearest_axis(
        leg.map_or(DVec3::Y, |(thigh, foot)| thigh - foot).reject_from_normalized(left),
    )?;
    Some(DQuat::from_mat3(&DMat3::from_cols(left, up, left.cross(up))))
}

fn nearest_axis(direction: DVec3) -> Option<DVec3> {
    let axis = direction.try_normalize()?.abs().max_position();
    Some(DVec3::AXES[axis] * direction[axis].signum())
}
