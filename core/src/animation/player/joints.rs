//! Overrides and IK, which are applied to a joint after its clips.

use glam::{Affine3A, DAffine3, Quat, Vec3};

use super::{
    context::Player,
    error::{PlayError, finite},
    ik,
};
use crate::{
    animation::{
        clip::Floats,
        sample::{Animator, Ik, IkTarget, JointOverride, JointRule, PoseReader, RuleKind, Solver},
    },
    base::{
        id::{Entity, Kind},
        math::hash::StableHasher,
    },
    tree::hierarchy::RigNode,
};

impl Player<'_> {
    pub fn override_joint(
        &mut self,
        joint: Entity,
        mut with: JointOverride,
    ) -> Result<(), PlayError> {
        finite("weight", with.weight)?;
        let unit = with.rotation.map(|rotation| rotation.as_dquat().normalize().as_quat());
        with.rotation = unit;
        if !with.parts().all(|(_, value)| value.is_finite()) {
            return Err(PlayError::NotFinite("override"));
        }
        self.set_rule(self.joint(joint)?, RuleKind::Override(with));
        Ok(())
    }

    pub fn set_ik(&mut self, joint: Entity, ik: Ik) -> Result<(), PlayError> {
        let place = self.joint(joint)?;
        finite("weight", ik.weight)?;
        match ik.solver {
            Solver::TwoBone { .. } => _ = self.limb(joint).ok_or(PlayError::NotAJoint(joint))?,
            Solver::LookAt { forward, limit }
                if forward.try_normalize().is_some() && limit >= 0.0 => {}
            Solver::LookAt { .. } => {
                return Err(PlayError::NotFinite("look-at direction or limit"));
            }
        }
        for target in ik.targets() {
            match target {
                IkTarget::Point(point) if !point.is_finite() => {
                    return Err(PlayError::NotFinite("IK target"));
                }
                IkTarget::Entity(target) if target.is_cosmetic() && !joint.is_cosmetic() => {
                    return Err(PlayError::CosmeticTarget(target));
                }
                IkTarget::Entity(target) => drop(self.hierarchy.index(target)?),
                IkTarget::Point(_) => {}
            }
        }
        self.set_rule(place, RuleKind::Ik(ik));
        Ok(())
    }

    pub fn release_joint(&mut self, joint: Entity) -> Result<(), PlayError> {
        let RigNode { rig, node } = self.joint(joint)?;
        if let Some(animator) = self.animation.animators.get_mut(rig) {
            animator
                .rules
                .retain(|rule| rule.node != node && !matches!(rule.action, RuleKind::Solved(_)));
            self.drop_idle_animator(rig);
            self.playbacks_changed(rig);
            self.solve_ik(rig);
        }
        Ok(())
    }

    /// Solves again the rigs of one kind that have moved, or whose targets have, since their pass.
    pub fn follow_ik_targets(&mut self, kind: Kind) {
        self.lend(
            |state| &mut state.ik_rigs,
            |player, rigs| {
                rigs.copy_from(&player.animation.solved[kind as usize]);
                rigs.sort();
                for rig in rigs.iter() {
                    if player
                        .ik_inputs(rig)
                        .is_some_and(|now| now != player.animation.solved_for[rig])
                    {
                        player.solve_ik(rig);
                    }
                }
            },
        );
    }

    /// A hash of what may change a rig's solution while its clock stands still.
    fn ik_inputs(&self, rig: u32) -> Option<u64> {
        let (hierarchy, animation) = (&*self.hierarchy, &*self.animation);
        let (animator, nodes) = (animation.animators.get(rig)?, self.nodes(rig));
        let mut hasher = StableHasher::new(0);
        animator.playbacks.iter().for_each(|running| _ = hasher.word(running.serial));
        let mut add =
            |floats: &[f32]| floats.iter().for_each(|it| _ = hasher.word(it.to_bits().into()));
        let root = hierarchy.entity(rig);
        add(&self.seen_by(root, root)?.to_cols_array());
        for rule in &animator.rules {
            let RuleKind::Ik(ik) = rule.action else { continue };
            let Some(joint) = nodes.get(rule.node).and_then(|node| self.index(node)) else {
                continue;
            };
            for node in hierarchy.links().lineage(joint).take_while(|&node| node != rig) {
                add(&hierarchy.authored(node));
            }
            for target in ik.targets() {
                add(&self.locate(root, target).unwrap_or(Vec3::INFINITY).to_array());
            }
        }
        Some(hasher.finish())
    }

    /// The world transform of `entity` for the IK of `joint`. A cosmetic joint follows what is
    /// drawn, which may be between two steps.
    fn seen_by(&self, joint: Entity, entity: Entity) -> Option<Affine3A> {
        match joint.is_cosmetic() {
            true => {
                let (hierarchy, animation) = (&*self.hierarchy, &*self.animation);
                PoseReader { hierarchy, animation, assets: self.assets, time: self.time }
                    .drawn_transform(entity)
            }
            false => Some(Affine3A::from_cols_array(
                &self.hierarchy.world_of(entity, &self.poses()).ok()?,
            )),
        }
    }

    fn locate(&self, joint: Entity, target: IkTarget) -> Option<Vec3> {
        match target {
            IkTarget::Point(point) => Some(point),
            IkTarget::Entity(entity) => Some(self.seen_by(joint, entity)?.translation.into()),
        }
    }

    pub(super) fn solve_ik(&mut self, rig: u32) {
        let animators = &mut self.animation.animators;
        if !animators.get(rig).is_some_and(Animator::has_ik) {
            return;
        }
        let rules = &mut animators.get_mut(rig).expect("checked above").rules;
        rules.retain(|rule| !matches!(rule.action, RuleKind::Solved(_)));
        let count = rules.len();
        self.repose(rig);
        for at in 0..count {
            let rule = self.animation.animators.get(rig).expect("checked above").rules[at];
            let RuleKind::Ik(ik) = rule.action else { continue };
            let joint = self.nodes(rig).get(rule.node);
            let solved =
                joint.and_then(|joint| self.solve(joint, ik)).into_iter().flatten().flatten();
            self.animation.animators.get_mut(rig).expect("checked above").rules.extend(solved);
        }
        self.animation.solved_for[rig] = self.ik_inputs(rig).unwrap_or_default();
        self.animation.solved[Kind::of(rig) as usize].insert(rig);
    }

    fn solve(&self, joint: Entity, ik: Ik) -> Option<[Option<JointRule>; 2]> {
        // The work is done in the space of the top joint's parent, whatever its scale.
        let locate = |top: Entity, target: IkTarget| {
            let point = self.locate(joint, target)?;
            let above =
                self.parent(top).and_then(|parent| self.seen_by(joint, parent)).unwrap_or_default();
            let above = DAffine3::from_cols_array(&above.to_cols_array().map(f64::from));
            Some(above.inverse().transform_point3(point.as_dvec3()))
        };
        let rule = |joint: Entity, from: Quat, to: Quat| {
            let rotation = Quat::from_floats(&from.to_floats().mix(&to.to_floats(), ik.weight));
            let node = self.hierarchy.joint(joint.index()).node;
            to.is_finite().then_some(JointRule { node, action: RuleKind::Solved(rotation) })
        };
        let end = self.transform(joint).ok()?;
        Some(match ik.solver {
            Solver::LookAt { forward, limit } => {
                let turned =
                    ik::look_at(&end, forward.as_dvec3(), locate(joint, ik.target)?, limit.into());
                [rule(joint, end.rotation, turned), None]
            }
            Solver::TwoBone { pole } => {
                let [top, middle] = self.limb(joint)?;
                let bones = [self.transform(top).ok()?, self.transform(middle).ok()?, end];
                let turned = ik::two_bone(
                    &bones,
                    locate(top, ik.target)?,
                    pole.and_then(|pole| locate(top, pole)),
                );
                [
                    rule(top, bones[0].rotation, turned[0]),
                    rule(middle, bones[1].rotation, turned[1]),
                ]
            }
        })
    }

    /// A joint's grandparent and parent, if they are of its rig.
    fn limb(&self, joint: Entity) -> Option<[Entity; 2]> {
        let rig = self.joint(joint).ok()?.rig;
        let above = |node| {
            self.parent(node).filter(|&parent| self.joint(parent).is_ok_and(|j| j.rig == rig))
        };
        Some([above(above(joint)?)?, above(joint)?])
    }

    fn joint(&self, entity: Entity) -> Result<RigNode, PlayError> {
        let joint = self.hierarchy.joint(self.hierarchy.index(entity)?);
        self.rig_nodes(entity).map(|_| joint).ok_or(PlayError::NotAJoint(entity))
    }

    fn set_rule(&mut self, RigNode { rig, node }: RigNode, action: RuleKind) {
        let animators = &mut self.animation.animators;
        if animators.get(rig).is_none() {
            animators.insert(rig, Animator::default());
        }
        let rules = &mut animators.get_mut(rig).expect("just added").rules;
        let kind = std::mem::discriminant(&action);
        match rules
            .iter_mut()
            .find(|rule| rule.node == node && std::mem::discriminant(&rule.action) == kind)
        {
            Some(rule) => rule.action = action,
            None => rules.push(JointRule { node, action }),
        }
        self.playbacks_changed(rig);
        self.solve_ik(rig);
    }
}
