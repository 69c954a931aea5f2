//! Overrides and IK, which are applied to a joint after its clips.

use tierra_jobs::with_standard_floats;

use super::{
    context::Player,
    error::{PlayError, finite},
    solving::{Outcome, Rules, joints_above, solve},
};
use crate::{
    animation::sample::{
        Ik, IkTarget, JointOverride, JointRule, Playlist, PoseReader, RuleKind, Solver,
    },
    base::id::{Entity, Kind},
    tree::hierarchy::RigNode,
};

const RIGS_PER_JOB: usize = 16;
/// About how long it takes to solve a limb.
const NANOS_PER_RIG: usize = 3000;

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
        let turned = match ik.solver {
            Solver::LookAt { forward, limit }
                if forward.try_normalize().is_some() && limit >= 0.0 =>
            {
                0
            }
            Solver::LookAt { .. } => {
                return Err(PlayError::NotFinite("look-at direction or limit"));
            }
            Solver::Foot { normal } if normal.try_normalize().is_none() => {
                return Err(PlayError::NotFinite("ground's normal"));
            }
            Solver::Chain { joints: 0 } => return Err(PlayError::NotFinite("length of the chain")),
            Solver::Chain { joints } => joints as usize,
            Solver::TwoBone { .. } | Solver::Foot { .. } => 2,
        };
        if joints_above(self.reader(), joint).take(turned).count() < turned {
            return Err(PlayError::NotAJoint(joint));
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
        if let Some(playlist) = self.animation.playlists.get_mut(rig) {
            playlist.rules.retain(|rule| rule.node != node && !rule.is_solution());
            self.drop_idle_playlist(rig);
            self.playbacks_changed(rig);
            self.solve_ik(rig);
        }
        Ok(())
    }

    /// Solves again the rigs of one kind that have moved, or whose targets have, since their pass.
    pub fn follow_ik_targets(&mut self, kind: Kind) {
        self.lend(
            |state| &mut state.listed,
            |player, rigs| {
                let solved = &mut player.animation.solved[kind as usize];
                solved.sort();
                rigs.clear();
                rigs.extend(solved.iter());
                player.solve_all(rigs, true);
            },
        );
    }

    /// Solves `rigs`, or only those whose inputs have changed. The result is that of solving them in order.
    pub(super) fn solve_all(&mut self, rigs: &[u32], only_changed: bool) {
        self.lend(
            |state| &mut state.solutions,
            |player, all| {
                all.resize_with(all.len().max(rigs.len().div_ceil(RIGS_PER_JOB)), Default::default);
                let (scene, jobs) =
                    (player.reader(), rigs.chunks(RIGS_PER_JOB).zip(all.iter_mut()));
                player.pool.for_each_if_worth(
                    rigs.len() * NANOS_PER_RIG,
                    jobs,
                    |(rigs, solutions)| {
                        with_standard_floats(|| solutions.solve(scene, rigs, only_changed));
                    },
                );
                for (rigs, solutions) in rigs.chunks(RIGS_PER_JOB).zip(all) {
                    for (&rig, outcome) in rigs.iter().zip(&solutions.outcomes) {
                        match *outcome {
                            Outcome::Unchanged => {}
                            Outcome::Solved { ref rules, inputs } => {
                                player.keep(rig, &solutions.rules[rules.clone()], inputs)
                            }
                            Outcome::Dependent => player.solve_in_turn(rig, only_changed),
                        }
                    }
                }
            },
        );
    }

    pub(super) fn solve_ik(&mut self, rig: u32) {
        self.solve_in_turn(rig, false);
    }

    fn solve_in_turn(&mut self, rig: u32, only_changed: bool) {
        let mut rules = Rules::new();
        if let Some(inputs) = solve(self.reader(), rig, only_changed, &mut rules) {
            self.keep(rig, &rules, inputs);
        }
    }

    fn keep(&mut self, rig: u32, rules: &[JointRule], inputs: u64) {
        rules.clone_into(&mut self.animation.playlists.get_mut(rig).expect("it has IK").rules);
        self.repose(rig);
        self.animation.solved_for[rig] = inputs;
        self.animation.solved[Kind::of(rig) as usize].insert(rig);
    }

    fn reader(&self) -> PoseReader<'_> {
        PoseReader {
            hierarchy: self.hierarchy,
            animation: self.animation,
            assets: self.assets,
            time: self.time,
        }
    }

    fn joint(&self, entity: Entity) -> Result<RigNode, PlayError> {
        let joint = self.hierarchy.joint(self.hierarchy.index(entity)?);
        self.rig_nodes(entity).map(|_| joint).ok_or(PlayError::NotAJoint(entity))
    }

    fn set_rule(&mut self, RigNode { rig, node }: RigNode, action: RuleKind) {
        let playlists = &mut self.animation.playlists;
        if playlists.get(rig).is_none() {
            playlists.insert(rig, Playlist::default());
        }
        let rules = &mut playlists.get_mut(rig).expect("just added").rules;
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
