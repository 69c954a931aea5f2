//! With animation's level of detail on, the world stores no joints. A rig is culled here on a sphere
//! that holds all its poses, and is posed only if some viewpoint sees that.

use std::ops::Range;

use tierra_core::{
    AnimationLod, Entity, JointReach, World,
    drawing::Drawn,
    glam::{Affine3A, Vec3},
};

use super::{cull::Sphere, deform::Deformations, frame::Frame, items::Items, kinds::Kind};
use crate::store::Mirror;

/// A distant rig gets a new pose at least once in so many frames.
const LONGEST_INTERVAL: u32 = 4;

type Pose = Vec<Option<Affine3A>>;

/// A graphic that a rig's pose moves.
struct Member {
    root: Entity,
    deformed: Option<u16>,
    item: usize,
    node: usize,
}

struct Rig {
    root: Entity,
    members: Range<usize>,
    /// What `radius` was computed from.
    revision: Option<u64>,
    radius: f32,
    /// Relative to the root, while it is in view.
    pose: Option<Pose>,
}

#[derive(Default)]
pub(super) struct Rigs {
    members: Vec<Member>,
    rigs: Vec<Rig>,
    /// Some rig shows an old pose, and needs another frame even if nothing changes.
    pub lagging: bool,
    spare: Vec<Pose>,
    revisions: Vec<Option<u64>>,
    reach: Vec<JointReach>,
    matrices: Vec<Affine3A>,
}

impl Rigs {
    /// Takes charge of the items that are skinned or lie on a joint.
    pub fn rebuild(&mut self, world: &World, items: &mut Items) {
        self.members.clear();
        self.spare.extend(self.rigs.drain(..).filter_map(|rig| rig.pose));
        if world.animation_lod().is_none() {
            return;
        }
        for (item, &entity) in items.entities.iter().enumerate() {
            let Some(nodes) = world.rig_nodes(entity) else { continue };
            let node = nodes.iter().position(|&node| node == entity).unwrap_or(0);
            if node > 0 || items.kind(item).skin.is_some() {
                self.members.push(Member {
                    root: nodes[0],
                    deformed: items.looks[item].deformed,
                    item,
                    node,
                });
                items.looks[item].in_rig = true;
            }
        }
        self.members.sort_unstable_by_key(|member| (member.root, member.deformed));
        let mut start = 0;
        for same in self.members.chunk_by(|a, b| a.root == b.root) {
            let members = start..start + same.len();
            start = members.end;
            self.rigs.push(Rig {
                root: same[0].root,
                members,
                revision: None,
                radius: 0.0,
                pose: None,
            });
        }
        items.posed.resize(
            if self.rigs.is_empty() { 0 } else { items.entities.len() },
            Affine3A::IDENTITY,
        );
    }

    /// Poses the rigs in view and takes the others out of it. Says whether any item changed.
    pub fn refresh(
        &mut self,
        frame: &Frame<'_>,
        items: &mut Items,
        deformations: &mut Deformations,
        mirror: &mut Mirror,
    ) -> bool {
        let (world, mut changed) = (frame.world, false);
        let lod = world.animation_lod().unwrap_or(AnimationLod::VISIBLE);
        self.lagging = false;
        // In a loop of their own, these scattered reads wait for memory together.
        self.revisions.clear();
        let revision = |rig: &Rig| {
            Drawn::of(world).rig_revision(rig.root).filter(|_| world.contains(rig.root))
        };
        self.revisions.extend(self.rigs.iter().map(revision));
        for ((turn, rig), &revision) in (frame.number..).zip(&mut self.rigs).zip(&self.revisions) {
            let members = &self.members[rig.members.clone()];
            let revised = revision.is_none() || revision != rig.revision;
            if revised {
                world.rig_reach(rig.root, &mut self.reach);
                let radius = |member: &Member| {
                    radius(
                        world,
                        items.kind(member.item),
                        member.node,
                        &self.reach,
                        &mut self.matrices,
                    )
                };
                (rig.radius, rig.revision) =
                    (members.iter().map(radius).fold(0.0, f32::max), revision);
            }
            let Some(root) = world.drawn_transform(rig.root) else {
                // A joint that was detached can outlive its rig.
                for member in members {
                    items.posed[member.item] =
                        world.drawn_transform(items.entities[member.item]).unwrap_or_default();
                }
                place(world, members, (Affine3A::IDENTITY, &[]), items, deformations, mirror);
                changed = true;
                continue;
            };
            let bounds = Sphere { center: Vec3::ZERO, radius: rig.radius }.transformed(&root);
            let is_bounded = rig.radius.is_finite();
            if is_bounded && !frame.views.iter().any(|(view, _)| view.frustum.touches(bounds)) {
                if let Some(pose) = rig.pose.take() {
                    self.spare.push(pose);
                    members.iter().for_each(|member| items.moved_to(member.item, Sphere::NOTHING));
                    changed = true;
                }
                continue;
            }

            let eyes = frame.views.iter().map(|(view, _)| view.eye.distance(bounds.center));
            let interval = (eyes.fold(f32::INFINITY, f32::min) / lod.full_rate_distance) as u32;
            let is_due = turn % u64::from(interval.min(LONGEST_INTERVAL - 1) + 1) == 0;
            let keeps = rig.pose.is_some() && is_bounded && !is_due && frame.moved_since.is_some();
            let pose = rig.pose.get_or_insert_with(|| self.spare.pop().unwrap_or_default());
            if !keeps {
                world.rig_pose(rig.root, pose);
            }
            self.lagging |= keeps;
            for member in members {
                items.posed[member.item] = pose[member.node].map_or(root, |node| root * node);
            }
            place(world, members, (root, pose), items, deformations, mirror);
            changed = true;
        }
        changed
    }
}

/// Gives the members their bounds and joints, from the transforms in `items.posed`.
fn place(
    world: &World,
    members: &[Member],
    (root, pose): (Affine3A, &[Option<Affine3A>]),
    items: &mut Items,
    deformations: &mut Deformations,
    mirror: &mut Mirror,
) {
    let mut done = 0;
    for member in members {
        match member.deformed.map(usize::from) {
            Some(index) if index < done => {}
            Some(index) => {
                let (joint, posed) = (
                    |node: u32| Some(root * (*pose.get(node as usize)?)?),
                    std::mem::take(&mut items.posed),
                );
                let own = |item: usize, _| Some(posed[item]);
                done = deformations.deform(world, index, joint, own, mirror, |item, sphere| {
                    items.moved_to(item, sphere)
                });
                items.posed = posed;
            }
            None => {
                let sphere = items.kind(member.item).sphere.transformed(&items.posed[member.item]);
                let shown = world.is_drawn(items.entities[member.item]);
                items.moved_to(member.item, if shown { sphere } else { Sphere::NOTHING });
            }
        }
    }
}

/// How far from the rig's root a graphic on `node` can get. Morph weights have no bound.
fn radius(
    world: &World,
    kind: &Kind,
    node: usize,
    reach: &[JointReach],
    matrices: &mut Vec<Affine3A>,
) -> f32 {
    let (assets, stretch) =
        (world.assets(), |reach: &JointReach| Affine3A::from_scale(Vec3::splat(reach.scale)));
    let Some(own) =
        reach.get(node).filter(|own| own.distance.is_finite() && kind.morph_targets == 0)
    else {
        return f32::INFINITY;
    };
    let Some((mesh, skin)) = kind
        .mesh
        .and_then(|mesh| assets.get(mesh))
        .zip(kind.skin.and_then(|skin| assets.get(skin)))
    else {
        return own.distance + own.scale * (kind.sphere.center.length() + kind.sphere.radius);
    };
    let mut distance = own.distance;
    matrices.clear();
    for joint in skin.joints() {
        let Some(reach) = reach.get(joint.node as usize).filter(|reach| reach.distance.is_finite())
        else {
            return f32::INFINITY;
        };
        distance = distance.max(reach.distance);
        matrices.push(stretch(reach) * joint.inverse_bind);
    }
    let around_joints = mesh.posed_bounds(&stretch(own), &[], matrices);
    distance + around_joints.min.abs().max(around_joints.max.abs()).length()
}
