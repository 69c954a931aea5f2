//! What is done to a rig's joints after its clips are sampled.

use glam::{Quat, Vec3};
use serde::{Deserialize, Serialize};

use crate::{
    animation::clip::{Floats, Sample},
    base::{
        id::Entity,
        math::trs::{ROTATION, SCALE, TRANSLATION, Trs},
    },
};

/// Values that win over a joint's clips: see [`World::override_joint`](crate::World::override_joint).
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[must_use]
pub struct JointOverride {
    pub(crate) translation: Option<Vec3>,
    pub(crate) rotation: Option<Quat>,
    pub(crate) scale: Option<Vec3>,
    pub(crate) weight: f32,
    pub(crate) additive: bool,
}

impl JointOverride {
    /// Overrides nothing yet.
    pub fn new() -> Self {
        JointOverride {
            translation: None,
            rotation: None,
            scale: None,
            weight: 1.0,
            additive: false,
        }
    }

    /// Overrides the local translation.
    pub fn translation(self, translation: Vec3) -> Self {
        JointOverride { translation: Some(translation), ..self }
    }

    /// Overrides the local rotation.
    pub fn rotation(self, rotation: Quat) -> Self {
        JointOverride { rotation: Some(rotation), ..self }
    }

    /// Overrides the local scale.
    pub fn scale(self, scale: Vec3) -> Self {
        JointOverride { scale: Some(scale), ..self }
    }

    /// Goes only this part of the way, clamped to `0..=1`.
    pub fn weight(self, weight: f32) -> Self {
        JointOverride { weight: weight.clamp(0.0, 1.0), ..self }
    }

    /// Adds its values to the animated ones, as an additive playback does.
    pub fn additive(self) -> Self {
        JointOverride { additive: true, ..self }
    }

    pub(crate) fn parts(&self) -> impl Iterator<Item = (usize, Sample)> {
        let parts = [
            self.translation.map(Vec3::to_floats),
            self.rotation.map(Quat::to_floats),
            self.scale.map(Vec3::to_floats),
        ];
        [TRANSLATION, ROTATION, SCALE]
            .into_iter()
            .zip(parts)
            .filter_map(|(at, part)| Some((at, part?)))
    }
}

impl Default for JointOverride {
    fn default() -> Self {
        Self::new()
    }
}

/// A point in the world, or an entity's origin wherever it goes.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum IkTarget {
    /// A fixed point.
    Point(Vec3),
    /// An entity. Once it is despawned, the joint follows its clips again.
    Entity(Entity),
}

impl From<Vec3> for IkTarget {
    fn from(point: Vec3) -> Self {
        IkTarget::Point(point)
    }
}

impl From<Entity> for IkTarget {
    fn from(entity: Entity) -> Self {
        IkTarget::Entity(entity)
    }
}

/// Turns joints towards a target: see [`World::set_ik`](crate::World::set_ik).
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[must_use]
pub struct Ik {
    pub(crate) solver: Solver,
    pub(crate) target: IkTarget,
    pub(crate) weight: f32,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Solver {
    TwoBone { pole: Option<IkTarget> },
    LookAt { forward: Vec3, limit: f32 },
    Chain { joints: u32 },
    Foot { normal: Vec3 },
}

impl Ik {
    /// Brings a hand or foot as near `target` as it reaches, by turning its parent and grandparent.
    /// The elbow or knee stays on the side where the clips have it.
    pub fn two_bone(target: impl Into<IkTarget>) -> Self {
        Ik { solver: Solver::TwoBone { pole: None }, target: target.into(), weight: 1.0 }
    }

    /// [`Ik::two_bone`], with the elbow or knee pointing at `pole`.
    pub fn two_bone_with_pole(target: impl Into<IkTarget>, pole: impl Into<IkTarget>) -> Self {
        Ik { solver: Solver::TwoBone { pole: Some(pole.into()) }, ..Self::two_bone(target) }
    }

    /// Brings the tip of a tail, neck or tentacle as near `target` as it reaches, by turning so many `joints` above
    /// it. The chain keeps as much of the shape that the clips give it as it can.
    pub fn chain(target: impl Into<IkTarget>, joints: u32) -> Self {
        Ik { solver: Solver::Chain { joints }, target: target.into(), weight: 1.0 }
    }

    /// Stands a foot on the plane through `ground` that has this `normal`, as its clips stand it on the plane through
    /// the rig's root. It keeps the lift that they give it, and tilts with the slope. The hips rise or sink to the
    /// lowest of a rig's feet.
    pub fn foot(ground: impl Into<IkTarget>, normal: Vec3) -> Self {
        Ik { solver: Solver::Foot { normal }, target: ground.into(), weight: 1.0 }
    }

    /// Points a joint's own `forward` direction at `target`, turning it by at most `limit` radians.
    pub fn look_at(target: impl Into<IkTarget>, forward: Vec3, limit: f32) -> Self {
        Ik { solver: Solver::LookAt { forward, limit }, target: target.into(), weight: 1.0 }
    }

    /// Turns only this part of the way, clamped to `0..=1`.
    pub fn weight(self, weight: f32) -> Self {
        Ik { weight: weight.clamp(0.0, 1.0), ..self }
    }

    /// Its pole, if it has one, and its target.
    pub(crate) fn targets(&self) -> impl Iterator<Item = IkTarget> + use<> {
        let pole = if let Solver::TwoBone { pole } = self.solver { pole } else { None };
        pole.into_iter().chain([self.target])
    }
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(rename = "Rule")]
pub(crate) struct JointRule {
    pub node: u32,
    pub action: RuleKind,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(rename = "Action")]
pub(crate) enum RuleKind {
    Override(JointOverride),
    /// Does nothing to the pose itself: each pass solves it, and keeps the rotations as rules.
    Ik(Ik),
    Solved(Quat),
    /// The joint has left this parent and kept its world transform, so clips leave it alone.
    Unlinked {
        from: Option<Entity>,
    },
    /// The translation of hips that feet have been planted beneath.
    Shifted(Vec3),
}

impl JointRule {
    /// Whether solving made it.
    pub fn is_solution(&self) -> bool {
        matches!(self.action, RuleKind::Solved(_) | RuleKind::Shifted(_))
    }

    pub fn unlinks(&self, node: u32) -> bool {
        self.node == node && matches!(self.action, RuleKind::Unlinked { .. })
    }

    pub fn apply(&self, local: &mut Trs<f32>, authored: &Trs<f32>) {
        match self.action {
            RuleKind::Override(with) => {
                for (at, value) in with.parts() {
                    let floats = &mut local[at..at + value.kind.width()];
                    let old = Sample::new(value.kind, floats);
                    let new = match with.additive {
                        true => old.add(&value, with.weight),
                        false if with.weight == 1.0 => value,
                        false => old.mix(&value, with.weight),
                    };
                    floats.copy_from_slice(&new.floats[..value.kind.width()]);
                }
            }
            RuleKind::Ik(_) => {}
            RuleKind::Shifted(translation) => translation.write_to_slice(&mut local[TRANSLATION..]),
            RuleKind::Unlinked { .. } => *local = *authored,
            RuleKind::Solved(rotation) => rotation.write_to_slice(&mut local[ROTATION..]),
        }
    }
}
