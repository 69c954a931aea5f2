//! The world stores no matrices for a rig's joints. A rig is culled here on a sphere that holds all its
//! poses, with all that hangs from it, and is posed only if some viewpoint sees that.

use std::ops::Range;

use tierra_core::{
    AnimationLod, Entity, JointReach, MorphWeights, World,
    addon::Components,
    drawing::Drawn,
    glam::{Affine3A, Vec3},
};

use super::{cull::Sphere, deform::Deformations, frame::Frame, items::Items};
use crate::store::Mirror;

/// A distant rig gets a new pose at least once in so many frames.
const LONGEST_INTERVAL: u32 = 4;

type Pose = Vec<Option<Affine3A>>;

/// A graphic that a rig's pose moves.
struct Member {
    root: Entity,
    deformed: Option<u16>,
    item: usize,
    /// The rig's node that it is, or else that it hangs from.
    node: usize,
    /// For one that is no node of the rig: that node's entity, and its reach.
    carrier: Option<(Entity, JointReach)>,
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
    /// The revision of the authored morph weights that the radii were computed from.
    morphs: u64,
    reach: Vec<JointReach>,
    scratch: Scratch,
}

#[derive(Default)]
struct Scratch {
    matrices: Vec<Affine3A>,
    weights: Vec<f32>,
}

impl Member {
    /// `None` unless the pose of a rig that is posed on demand moves or bends the item.
    fn of(world: &World, items: &Items, item: usize) -> Option<Member> {
        let (entity, kind, drawn) = (items.entities[item], items.kind(item), Drawn::of(world));
        let carrier = match world.place_in_rig(entity) {
            Some((_, 0)) if kind.skin.is_none() && kind.morph_targets == 0 => return None,
            Some(_) => None,
            None => Some(
                drawn
                    .attachment(entity)
                    .map(|(joint, _)| joint)
                    .or_else(|| kind.skin.and_then(|_| world.skin_rig(entity)))?,
            ),
        };
        let (root, node) = world.place_in_rig(carrier.unwrap_or(entity))?;
        let is_own_rig = kind.skin.is_none() || world.skin_rig(entity) == Some(root);
        let (deformed, carrier) =
            (items.looks[item].deformed, carrier.map(|it| (it, JointReach::default())));
        (is_own_rig && drawn.is_posed_on_demand(root)).then_some(Member {
            root,
            deformed,
            item,
            node: node as usize,
            carrier,
        })
    }

    /// Where one that has a carrier is drawn, relative to that.
    fn on_carrier(&self, world: &World, items: &Items) -> Option<Affine3A> {
        let ((carrier, _), entity) = (self.carrier?, items.entities[self.item]);
        match Drawn::of(world).attachment(entity) {
            Some((joint, relative)) if joint == carrier => Some(relative),
            _ => Some(world.drawn_transform(carrier)?.inverse() * world.drawn_transform(entity)?),
        }
    }
}

impl Rigs {
    /// Takes charge of the items that such rigs move or bend.
    pub fn rebuild(&mut self, world: &World, items: &mut Items) {
        self.members.clear();
        self.spare.extend(self.rigs.drain(..).filter_map(|rig| rig.pose));
        if Drawn::of(world).has_rigs() {
            self.members.extend(
                (0..items.entities.len()).filter_map(|item| Member::of(world, items, item)),
            );
        }
        self.members.iter().for_each(|member| items.looks[member.item].in_rig = true);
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
        self.revisions.extend(self.rigs.iter().map(|rig| Drawn::of(world).rig_revision(rig.root)));
        let morphs = Components::<MorphWeights>::of(world).revision();
        let morphs_changed =
            std::mem::replace(&mut self.morphs, morphs) != morphs && deformations.has_morphs();
        for (rig, &revision) in self.rigs.iter_mut().zip(&self.revisions) {
            let members = &mut self.members[rig.members.clone()];
            if revision.is_none() || revision != rig.revision || morphs_changed {
                world.rig_reach(rig.root, &mut self.reach);
                (rig.radius, rig.revision) = (0.0, revision);
                for member in &mut *members {
                    rig.radius = rig.radius.max(radius(
                        world,
                        items,
                        member,
                        &self.reach,
                        &mut self.scratch,
                    ));
                    if let Some(((_, own), reach)) =
                        member.carrier.as_mut().zip(self.reach.get(member.node))
                    {
                        *own = *reach;
                    }
                }
            }
            let members = &*members;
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
            let mut radius = rig.radius;
            for (member, (_, reach)) in
                members.iter().filter_map(|member| Some((member, member.carrier?)))
            {
                items.posed[member.item] = member.on_carrier(world, items).unwrap_or_default();
                let own = items.kind(member.item).sphere.transformed(&items.posed[member.item]);
                radius =
                    radius.max(reach.distance + reach.scale * (own.center.length() + own.radius));
            }
            let bounds = Sphere { center: Vec3::ZERO, radius }.transformed(&root);
            let is_bounded = radius.is_finite();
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
            // A rig takes its turn in the same frame in every chunk, or its sword would leave its hand.
            let turn = frame.number + u64::from(rig.root.index());
            let is_due = turn.is_multiple_of(u64::from(interval.min(LONGEST_INTERVAL - 1) + 1));
            let keeps = rig.pose.is_some() && is_bounded && !is_due && frame.moved_since.is_some();
            let pose = rig.pose.get_or_insert_with(|| self.spare.pop().unwrap_or_default());
            if !keeps {
                world.rig_pose(rig.root, pose);
            }
            self.lagging |= keeps;
            for member in members {
                let node =
                    pose.get(member.node).copied().flatten().map_or(root, |node| root * node);
                let own = &mut items.posed[member.item];
                *own = if member.carrier.is_some() { node * *own } else { node };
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

/// How far from the rig's root a member can get, if it is at its node.
fn radius(
    world: &World,
    items: &Items,
    member: &Member,
    reach: &[JointReach],
    scratch: &mut Scratch,
) -> f32 {
    let (assets, kind, Scratch { matrices, weights }) =
        (world.assets(), items.kind(member.item), scratch);
    let stretch = |reach: &JointReach| Affine3A::from_scale(Vec3::splat(reach.scale));
    weights.clear();
    if kind.morph_targets > 0 {
        world.morph_reach(items.entities[member.item], weights);
    }
    let is_bounded =
        |own: &&JointReach| own.distance.is_finite() && weights.iter().all(|it| it.is_finite());
    let Some(own) = reach.get(member.node).filter(is_bounded) else { return f32::INFINITY };
    // What hangs from a node and bends has a scale of its own, which is not followed here.
    if member.carrier.is_some() && kind.morph_targets > 0 {
        return f32::INFINITY;
    }
    let mesh = kind.mesh.filter(|_| member.deformed.is_some()).and_then(|mesh| assets.get(mesh));
    let Some(mesh) = mesh else {
        let extent = if member.carrier.is_some() {
            0.0
        } else {
            kind.sphere.center.length() + kind.sphere.radius
        };
        return own.distance + own.scale * extent;
    };
    let mut distance = own.distance;
    matrices.clear();
    for joint in kind.skin.and_then(|skin| assets.get(skin)).map_or(&[][..], |skin| skin.joints()) {
        let Some(reach) = reach.get(joint.node as usize).filter(|reach| reach.distance.is_finite())
        else {
            return f32::INFINITY;
        };
        distance = distance.max(reach.distance);
        matrices.push(stretch(reach) * joint.inverse_bind);
    }
    let around_joints = mesh.posed_bounds(&stretch(own), weights, matrices);
    distance + around_joints.min.abs().max(around_joints.max.abs()).length()
}
