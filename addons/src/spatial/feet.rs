//! Finds the ground beneath feet.

use glam::Vec3;
use smallvec::SmallVec;
use tierra_core::{Entity, Ik, PlayError, World};

use super::{Ray, pick::pick};

/// The slope is taken between points this part of the reach apart.
const SPREAD: f32 = 0.1;
/// The least cosine of a slope. What is steeper is the edge of a step.
const STEEPEST: f32 = 0.7;

pub(super) fn plant_feet(
    world: &mut World,
    feet: &[Entity],
    reach: f32,
    is_ground: impl Fn(&World, Entity) -> bool,
) -> Result<(), PlayError> {
    if !(reach > 0.0 && reach.is_finite()) {
        return Err(PlayError::NotFinite("reach"));
    }
    // Each change of a rig would have the next pick bring the index up to date.
    let mut holds = SmallVec::<[Ik; 32]>::new();
    for &foot in feet {
        let place = Vec3::from(world.world_transform(foot)?.translation);
        let is_leg = |root| {
            world
                .ancestors(foot)
                .take(2)
                .filter(|&it| world.place_in_rig(it).is_some_and(|it| it.0 == root))
                .count()
                == 2
        };
        let (root, _) =
            world.place_in_rig(foot).filter(|it| is_leg(it.0)).ok_or(PlayError::NotAJoint(foot))?;
        let stand = world.world_transform(root)?;
        let (origin, up) =
            (Vec3::from(stand.translation), Vec3::from(stand.y_axis).normalize_or(Vec3::Y));
        let above = place + up * (reach - (place - origin).dot(up));
        let mut ground_at = |offset: Vec3| {
            let ray = Ray::new(above + offset * (SPREAD * reach), -up).with_reach(2.0 * reach);
            Some(pick(world, ray, &is_ground)?.point)
        };
        let Some(ground) = ground_at(Vec3::ZERO) else {
            holds.push(Ik::foot(origin, up));
            continue;
        };
        let across = up.any_orthonormal_vector();
        let slope = ground_at(across).zip(ground_at(up.cross(across)));
        let normal =
            slope.and_then(|(one, other)| (one - ground).cross(other - ground).try_normalize());
        holds.push(Ik::foot(
            ground,
            normal.filter(|normal| normal.dot(up) >= STEEPEST).unwrap_or(up),
        ));
    }
    feet.iter().zip(holds).try_for_each(|(&foot, hold)| world.set_ik(foot, hold))
}
