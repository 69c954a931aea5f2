//! rapier's sweep stops a fast body at a wall, but not in the next pass, when it touches already. A
//! hard impact then presses it through a thin wall, or spins it through. This puts it back.

use rapier3d::{parry::bounding_volume::Aabb, prelude::*};

use super::solver::Solver;

/// A body that is slower than both, in metres and radians a second, is held by its contacts.
const WATCHED_SPEED: f32 = 5.0;
const WATCHED_SPIN: f32 = 30.0;
/// A body that is faster than this is kept from passing through moving ones, as a bullet is.
const BULLET_SPEED: f32 = 20.0;

/// The fast bodies, each with its pose and its speed before the pass.
#[derive(Default)]
pub(super) struct TunnelGuard(Vec<(RigidBodyHandle, Pose, f32)>);

impl TunnelGuard {
    pub fn before_pass(&mut self, solver: &Solver) {
        self.0.extend(solver.bodies.iter().filter_map(|(handle, body)| {
            let speed = body.linvel().length();
            let is_fast = speed > WATCHED_SPEED || body.angvel().length() > WATCHED_SPIN;
            (is_fast && body.is_dynamic()).then_some((handle, *body.position(), speed))
        }));
    }

    pub fn after_pass(&mut self, solver: &mut Solver, seconds: f32) {
        for (handle, before, speed) in self.0.drain(..) {
            let body = &solver.bodies[handle];
            let parts = body.colliders().iter().filter(|_| body.is_ccd_active());
            let ways = parts.filter_map(|&part| way_back(solver, part, &before, speed, seconds));
            if let Some(way) = ways.max_by(|a, b| a.length().total_cmp(&b.length())) {
                let place = body.translation() + way;
                solver.bodies[handle].set_translation(place, true);
            }
        }
    }
}

/// If the centre of a collider has entered another, how to move it back in front of that.
fn way_back(
    solver: &Solver,
    part: ColliderHandle,
    before: &Pose,
    speed: f32,
    seconds: f32,
) -> Option<Vector> {
    let part = Some(&solver.colliders[part]).filter(|part| !part.is_sensor())?;
    let body = &solver.bodies[part.parent()?];
    let centre = *part.position_wrt_parent()? * part.shape().compute_local_aabb().center();
    let (from, to) = (*before * centre, *body.position() * centre);
    let is_bullet = body.is_ccd_enabled() || speed > BULLET_SPEED;
    let clearance = part.shape().is_convex().then(|| part.shape().ccd_thickness())?;

    let queries = solver.queries();
    let near = queries.intersect_aabb_conservative(Aabb::new(from.min(to), from.max(to)));
    let walls = near.map(|(_, wall)| wall).filter(|wall| {
        let meets = wall.collision_groups().test(part.collision_groups());
        meets && !wall.is_sensor() && wall.parent() != part.parent()
    });
    let ways = walls.filter_map(|wall| {
        let drift = match wall.parent().map(|handle| &solver.bodies[handle]) {
            // Of two bodies, only the much faster one is put back.
            Some(other) if !other.is_fixed() => Some(other.linvel())
                .filter(|velocity| is_bullet && velocity.length() < speed / 2.0)?,
            _ => Vector::ZERO,
        };
        // The path as the wall saw it.
        let start = from + drift * seconds;
        let (length, direction) = ((to - start).length(), (to - start).try_normalize()?);
        let hit =
            wall.shape().cast_ray(wall.position(), &Ray::new(start, direction), length, true)?;
        (hit > 0.0).then(|| direction * ((hit - clearance).max(0.0) - length))
    });
    ways.max_by(|a, b| a.length().total_cmp(&b.length()))
}
