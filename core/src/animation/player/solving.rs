//! Works out the rules that a rig's IK comes to. It only reads, so rigs are solved side by side.

use std::ops::Range;

use glam::{Affine3A, DAffine3, DQuat, DVec3, Quat, Vec3};
use smallvec::SmallVec;

use super::ik;
use crate::{
    animation::{
        clip::Floats,
        sample::{Ik, IkTarget, JointRule, Playlist, PoseReader, RigNodes, RuleKind, Solver},
    },
    base::{
        id::Entity,
        math::{
            Transform,
            hash::StableHasher,
            trs::{self, Trs},
        },
    },
    tree::hierarchy::{JointPoser, RigNode},
};

pub(super) type Rules = SmallVec<[JointRule; 24]>;
type Chain<T> = SmallVec<[T; 16]>;

/// What one job has found for its rigs.
#[derive(Default)]
pub(super) struct Solutions {
    pub outcomes: Vec<Outcome>,
    pub rules: Vec<JointRule>,
}

pub(super) enum Outcome {
    Unchanged,
    Solved {
        rules: Range<usize>,
        inputs: u64,
    },
    /// It rides on another rig's IK, or follows something that does, and so has to wait for its turn.
    Dependent,
}

impl Solutions {
    pub fn solve(&mut self, scene: PoseReader<'_>, rigs: &[u32], only_changed: bool) {
        self.outcomes.clear();
        self.rules.clear();
        for &rig in rigs {
            let (mut rules, start) = (Rules::new(), self.rules.len());
            self.outcomes.push(match is_dependent(scene, rig) {
                true => Outcome::Dependent,
                false => solve(scene, rig, only_changed, &mut rules).map_or(
                    Outcome::Unchanged,
                    |inputs| Outcome::Solved { rules: start..start + rules.len(), inputs },
                ),
            });
            self.rules.extend(rules);
        }
    }
}

fn is_dependent(scene: PoseReader<'_>, rig: u32) -> bool {
    let PoseReader { hierarchy, animation, .. } = scene;
    let Some(playlist) = animation.playlists.get(rig) else { return false };
    let joints =
        iks(&playlist.rules).filter_map(|(node, _)| animation.nodes(hierarchy, rig).get(node));
    let targets = iks(&playlist.rules).flat_map(|(_, ik)| ik.targets());
    let entities = targets
        .filter_map(|target| if let IkTarget::Entity(it) = target { Some(it) } else { None });
    let nodes = entities
        .chain(joints)
        .filter_map(|it| hierarchy.index(it).ok())
        .flat_map(|it| hierarchy.links().lineage(it));
    let mut others =
        nodes.map(|node| hierarchy.joint(node)).filter(|&it| it != RigNode::NONE && it.rig != rig);
    others.any(|joint| animation.playlists.get(joint.rig).is_some_and(Playlist::has_ik))
}

fn iks(rules: &[JointRule]) -> impl Iterator<Item = (u32, Ik)> {
    rules.iter().filter_map(|rule| {
        if let RuleKind::Ik(ik) = rule.action { Some((rule.node, ik)) } else { None }
    })
}

/// The ancestors of a joint, for as long as they are of its rig.
pub(super) fn joints_above(scene: PoseReader<'_>, joint: Entity) -> impl Iterator<Item = Entity> {
    let (hierarchy, poses) = (scene.hierarchy, scene.animation.poses(scene.assets));
    let rig = hierarchy.joint(joint.index()).rig;
    let ancestors =
        hierarchy.links().lineage(joint.index()).skip(1).map(|index| hierarchy.entity(index));
    ancestors.take_while(move |&above| {
        let place = hierarchy.joint(above.index());
        place.rig == rig && poses.rig_of(above, place).is_some()
    })
}

/// Fills in all rules that a rig is to have, and returns a hash of what they were solved for. `None` if it has no
/// IK, or if it is to be solved `only_changed` and nothing has.
pub(super) fn solve(
    scene: PoseReader<'_>,
    rig: u32,
    only_changed: bool,
    rules: &mut Rules,
) -> Option<u64> {
    let playlist = scene.animation.playlists.get(rig).filter(|it| it.has_ik())?;
    let nodes = scene.animation.nodes(scene.hierarchy, rig);
    let mut solving = Solving { scene, nodes, rules };
    if only_changed {
        solving.rules.extend(playlist.rules.iter().copied());
        let inputs = solving.inputs(playlist);
        solving.rules.clear();
        inputs.filter(|&now| now != scene.animation.solved_for[rig])?;
    }
    solving.rules.extend(playlist.rules.iter().filter(|rule| !rule.is_solution()).copied());
    let joints = || iks(&playlist.rules).filter_map(|(node, ik)| Some((nodes.get(node)?, ik)));
    let joints = || joints().filter(|&(joint, _)| scene.hierarchy.index(joint).is_ok());
    solving.plant_feet(joints());
    joints().for_each(|(joint, ik)| _ = solving.turn(joint, ik));
    Some(solving.inputs(playlist).unwrap_or_default())
}

/// A rig as its rules so far pose it.
struct Solving<'a> {
    scene: PoseReader<'a>,
    nodes: RigNodes<'a>,
    rules: &'a mut Rules,
}

impl JointPoser for Solving<'_> {
    fn has_moved(&self) -> bool {
        true
    }

    fn pose_joint(&self, entity: Entity, joint: RigNode, local: &mut Trs<f32>) {
        let rules = (joint.rig == self.nodes.root.index()).then_some(&self.rules[..]);
        self.scene.animation.poses(self.scene.assets).pose_under(rules, (entity, joint), local);
    }
}

/// Where a foot is to stand, in the space of its rig's root.
struct Foothold {
    leg: [Entity; 3],
    lift: f64,
    place: DVec3,
    facing: DQuat,
}

fn wide(matrix: Affine3A) -> DAffine3 {
    DAffine3::from_cols_array(&matrix.to_cols_array().map(f64::from))
}

impl Solving<'_> {
    /// A hash of what may change the solution while the clock stands still.
    fn inputs(&self, playlist: &Playlist) -> Option<u64> {
        let (hierarchy, root, mut hasher) =
            (self.scene.hierarchy, self.nodes.root, StableHasher::new(0));
        playlist.playbacks.iter().for_each(|running| _ = hasher.word(running.serial));
        let mut add =
            |floats: &[f32]| floats.iter().for_each(|it| _ = hasher.word(it.to_bits().into()));
        add(&self.world(root)?.to_cols_array());
        for (node, ik) in iks(&playlist.rules) {
            let Some(joint) = self.nodes.get(node).and_then(|node| hierarchy.index(node).ok())
            else {
                continue;
            };
            for node in hierarchy.links().lineage(joint).take_while(|&node| node != root.index()) {
                add(&hierarchy.authored(node));
            }
            ik.targets()
                .for_each(|target| add(&self.locate(target).unwrap_or(Vec3::INFINITY).to_array()));
        }
        Some(hasher.finish())
    }

    fn local(&self, joint: Entity) -> Transform {
        Transform::from_trs(self.scene.hierarchy.posed_local(joint.index(), self))
    }

    /// A cosmetic rig follows what is drawn, which may be between two steps.
    fn world(&self, entity: Entity) -> Option<Affine3A> {
        let (hierarchy, root) = (self.scene.hierarchy, self.nodes.root);
        if !root.is_cosmetic() {
            return Some(Affine3A::from_cols_array(&hierarchy.world_of(entity, self).ok()?));
        }
        let index = hierarchy.index(entity).ok()?;
        if !hierarchy.links().is_within(index, root.index()) {
            return self.scene.drawn_transform(entity);
        }
        let above = self
            .parent(root)
            .and_then(|parent| self.scene.drawn_transform(parent))
            .unwrap_or_default();
        let path: Chain<u32> =
            hierarchy.links().lineage(index).take_while(|&it| it != root.index()).collect();
        let locals = [root.index()]
            .into_iter()
            .chain(path.into_iter().rev())
            .map(|it| hierarchy.posed_local(it, self));
        Some(Affine3A::from_cols_array(
            &locals.fold(above.to_cols_array(), |world, it| trs::compose(&world, &it)),
        ))
    }

    fn parent(&self, entity: Entity) -> Option<Entity> {
        Some(self.scene.hierarchy.entity(self.scene.hierarchy.links().parent(entity.index())?))
    }

    /// Takes the world into the space of a joint's parent, in which the work is done whatever its scale.
    fn space_above(&self, joint: Entity) -> DAffine3 {
        wide(self.parent(joint).and_then(|parent| self.world(parent)).unwrap_or_default()).inverse()
    }

    fn locate(&self, target: IkTarget) -> Option<Vec3> {
        match target {
            IkTarget::Point(point) => Some(point),
            IkTarget::Entity(entity) => Some(self.world(entity)?.translation.into()),
        }
    }

    fn add(&mut self, joint: Entity, action: RuleKind) {
        self.rules.push(JointRule { node: self.scene.hierarchy.joint(joint.index()).node, action });
    }

    fn add_turn(&mut self, joint: Entity, [from, to]: [Quat; 2], weight: f32) {
        if to.is_finite() {
            self.add(
                joint,
                RuleKind::Solved(Quat::from_floats(&from.to_floats().mix(&to.to_floats(), weight))),
            );
        }
    }

    /// So many joints above `end` and itself, from the top down.
    fn chain(&self, end: Entity, above: usize) -> Option<Chain<Entity>> {
        let mut chain: Chain<_> =
            [end].into_iter().chain(joints_above(self.scene, end).take(above)).collect();
        chain.reverse();
        (chain.len() > above).then_some(chain)
    }

    fn turn(&mut self, joint: Entity, ik: Ik) -> Option<()> {
        let chain = match ik.solver {
            Solver::LookAt { .. } => self.chain(joint, 0)?,
            Solver::TwoBone { .. } => self.chain(joint, 2)?,
            Solver::Chain { joints } => self.chain(joint, joints as usize)?,
            Solver::Foot { .. } => return None,
        };
        let (space, bones) = (
            self.space_above(chain[0]),
            chain.iter().map(|&it| self.local(it)).collect::<Chain<_>>(),
        );
        let locate = |target| Some(space.transform_point3(self.locate(target)?.as_dvec3()));
        let (target, mut turned) = (locate(ik.target)?, Chain::new());
        match ik.solver {
            Solver::LookAt { forward, limit } => {
                turned.push(ik::look_at(&bones[0], forward.as_dvec3(), target, limit.into()))
            }
            Solver::TwoBone { pole } => turned.extend(ik::two_bone(
                bones.first_chunk()?,
                target,
                [pole.and_then(locate), None],
            )),
            _ => turned.extend(ik::chain(&bones, target)),
        }
        for ((joint, bone), turned) in chain.into_iter().zip(bones).zip(turned) {
            self.add_turn(joint, [bone.rotation, turned], ik.weight);
        }
        Some(())
    }

    /// The rotation of a joint relative to the root, which holds for uniform scales.
    fn facing(&self, joint: Entity) -> DQuat {
        let way = [joint]
            .into_iter()
            .chain(joints_above(self.scene, joint))
            .take_while(|&it| it != self.nodes.root);
        way.fold(DQuat::IDENTITY, |below, joint| self.local(joint).rotation.as_dquat() * below)
    }

    fn foothold(&self, root: &DAffine3, (foot, ik): (Entity, Ik)) -> Option<Foothold> {
        let Solver::Foot { normal } = ik.solver else { return None };
        let (leg, into_root) = (*self.chain(foot, 2)?.first_chunk()?, root.inverse());
        let ground = into_root.transform_point3(self.locate(ik.target)?.as_dvec3());
        let normal = (root.matrix3.transpose() * normal.as_dvec3())
            .try_normalize()
            .filter(|it| it.y > 0.0)?;
        let place = into_root.transform_point3(self.world(foot)?.translation.as_dvec3());
        let lift = (ground - place.with_y(0.0)).dot(normal) / normal.y * f64::from(ik.weight);
        let tilt = ik::arc(DVec3::Y, DVec3::Y.lerp(normal, ik.weight.into()));
        lift.is_finite().then(|| Foothold {
            leg,
            lift,
            place: place + DVec3::Y * lift,
            facing: tilt * self.facing(foot),
        })
    }

    /// Feet come before all other IK, since they move the hips.
    fn plant_feet(&mut self, joints: impl Iterator<Item = (Entity, Ik)>) -> Option<()> {
        let mut feet = joints.filter(|(_, ik)| matches!(ik.solver, Solver::Foot { .. })).peekable();
        feet.peek()?;
        let root = wide(self.world(self.nodes.root)?);
        let holds: SmallVec<[_; 4]> = feet.filter_map(|foot| self.foothold(&root, foot)).collect();
        let links = self.scene.hierarchy.links();
        let carries_all =
            |hips: &Entity| holds.iter().all(|it| links.is_within(it.leg[0].index(), hips.index()));
        let hips = joints_above(self.scene, holds.first()?.leg[0]).find(carries_all);
        // The root is where the game has put it. With one foot planted, the others stay on its level.
        if let Some(hips) = hips.filter(|&hips| hips != self.nodes.root) {
            let lowest = holds
                .iter()
                .fold(if holds.len() > 1 { f64::MAX } else { 0.0 }, |it, hold| it.min(hold.lift));
            let shift = self.space_above(hips).transform_vector3(root.y_axis * lowest);
            let shifted = self.local(hips).translation + shift.as_vec3();
            shifted.is_finite().then(|| self.add(hips, RuleKind::Shifted(shifted)));
        }
        for Foothold { leg: leg @ [thigh, shin, foot], place, facing, .. } in holds {
            let (space, bones) =
                (self.space_above(thigh) * root, leg.map(|joint| self.local(joint)));
            // A leg that its clips leave straight bends forwards.
            let turned =
                ik::two_bone(&bones, space.transform_point3(place), [None, Some(space.z_axis)]);
            self.add_turn(thigh, [bones[0].rotation, turned[0]], 1.0);
            self.add_turn(shin, [bones[1].rotation, turned[1]], 1.0);
            let flat = (self.facing(shin).conjugate() * facing).normalize().as_quat();
            self.add_turn(foot, [bones[2].rotation, flat], 1.0);
        }
        Some(())
    }
}
