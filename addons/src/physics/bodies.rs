//! Keeps rapier's bodies and the entities that have a [`Body`] in agreement, both ways.

use std::collections::BTreeMap;

use rapier3d::{
    dynamics::{
        LockedAxes, RigidBody, RigidBodyBuilder, RigidBodyHandle, RigidBodySet, RigidBodyType,
    },
    math::Pose,
};
use serde::{Deserialize, Serialize};
use tierra_core::{
    Entity, Transform, World,
    glam::{Affine3A, Vec3},
};

use super::{
    Body, BodyKind, PhysicsError,
    error::Check,
    pose::{self, from_rapier, to_rapier},
    solver::{Scratch, Solver},
    timestep::Pass,
};

/// A body that touches something sleeps once it has been slower than twice this, in metres a second.
const RESTING_SPEED: f32 = 0.02;
/// One that touches nothing has no friction to stop it, and sleeps only below this speed and spin.
const DRIFTING_SPEED: f32 = 1e-4;
/// A body that moves less in a pass is caught by its contacts, and needs no sweep.
const SWEPT_DISTANCE: f32 = 0.01;
/// rapier turns a body too little by a share that grows with the angle of a slice: 0.5% at this one.
const SLICE_ANGLE: f32 = 0.25;
const MOST_SLICES: u32 = 64;

/// A body in rapier, and its entity as physics last left it. What differs from this is the game's doing.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct BodyLink {
    pub handle: RigidBodyHandle,
    pub scale: Vec3,
    body: Body,
    matrix: Affine3A,
    pose: Pose,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Bodies {
    /// `None` for a body whose fault has been reported.
    pub links: BTreeMap<Entity, Option<BodyLink>>,
    #[serde(skip)]
    lists: Scratch<Lists>,
}

#[derive(Default)]
struct Lists {
    doomed: Vec<RigidBodyHandle>,
    /// The entities to write to, each with its depth.
    by_depth: Vec<(usize, Entity)>,
}

impl Bodies {
    /// Hands the game's edits to rapier.
    pub fn read(&mut self, world: &World, solver: &mut Solver, faults: &mut Vec<PhysicsError>) {
        let doomed = &mut self.lists.0.doomed;
        let gone = self.links.extract_if(.., |&entity, _| world.get::<Body>(entity).is_none());
        doomed.extend(gone.filter_map(|(_, link)| Some(link?.handle)));
        let query = world.query::<(Entity, &Body), ()>().expect("it only reads components");
        for (entity, body) in query.iter() {
            let reported = matches!(self.links.get(&entity), Some(None));
            let link = self.links.entry(entity).or_default();
            if let Err(fault) = update(world, entity, body, link, solver) {
                doomed.extend(link.take().map(|link| link.handle));
                faults.extend((!reported).then_some(fault));
            }
        }
    }

    /// The part of reading that has to wait until the colliders, and so the masses, are up to date.
    pub fn finish_reading(&mut self, solver: &mut Solver) {
        self.lists.0.doomed.drain(..).for_each(|handle| solver.remove_body(handle));
        for BodyLink { handle, body, .. } in self.links.values().flatten() {
            if (body.impulse, body.angular_impulse) != (Vec3::ZERO, Vec3::ZERO) {
                let rigid = &mut solver.bodies[*handle];
                rigid.recompute_mass_properties_from_colliders(&solver.colliders);
                rigid.apply_impulse(to_rapier(body.impulse), true);
                rigid.apply_torque_impulse(to_rapier(body.angular_impulse), true);
            }
        }
    }

    /// Readies the bodies for one of a step's passes.
    pub fn prepare(&self, solver: &mut Solver, pass: Pass) {
        for link in self.links.values().flatten() {
            match link.body.kind {
                BodyKind::Dynamic => suit_to_speed(solver, link, pass),
                BodyKind::Kinematic => steer(&mut solver.bodies, link, pass.share),
                BodyKind::Fixed => {}
            }
        }
    }

    /// The dynamic bodies that sleep, and where.
    pub fn asleep(&self, solver: &Solver) -> impl Iterator<Item = (Entity, Affine3A)> {
        self.links.iter().filter_map(|(&entity, link)| {
            let link = link.as_ref().filter(|link| link.body.kind == BodyKind::Dynamic)?;
            solver.bodies[link.handle].is_sleeping().then_some((entity, link.matrix))
        })
    }

    /// Has a body that slept at `matrix` fall asleep in the next pass, unless it has been moved or
    /// pushed since. `RigidBody::sleep` would leave it falling through what it rests on.
    pub fn sleep_on(&self, solver: &mut Solver, entity: Entity, matrix: Affine3A) {
        let Some(Some(link)) = self.links.get(&entity) else { return };
        let rigid = &mut solver.bodies[link.handle];
        if link.matrix == matrix && rigid.is_dynamic() && rigid.vels().is_zero() {
            let activation = rigid.activation_mut();
            activation.time_since_can_sleep = activation.time_until_sleep;
            activation.normalized_linear_threshold = f32::MAX;
        }
    }

    /// Hands rapier's results to the entities, parents first.
    pub fn write(&mut self, world: &mut World, solver: &Solver) {
        let by_depth = &mut self.lists.0.by_depth;
        for (&entity, link) in self.links.iter_mut().filter_map(|(e, l)| Some((e, l.as_mut()?))) {
            let rigid = &solver.bodies[link.handle];
            let mut body = Body { impulse: Vec3::ZERO, angular_impulse: Vec3::ZERO, ..link.body };
            if body.kind == BodyKind::Dynamic {
                body.velocity = from_rapier(rigid.linvel());
                body.angular_velocity = from_rapier(rigid.angvel());
                // Even one that is at rest has to be put back if a body above it has moved.
                if *rigid.position() != link.pose || world.parent(entity).is_some() {
                    by_depth.push((world.ancestors(entity).count(), entity));
                }
            }
            if std::mem::replace(&mut link.body, body) != body {
                *world.get_mut(entity).expect("it was read in this step") = body;
            }
        }
        by_depth.sort_unstable();
        for (_, entity) in by_depth.drain(..) {
            let Some(Some(link)) = self.links.get_mut(&entity) else { continue };
            let pose = *solver.bodies[link.handle].position();
            if pose != link.pose || pose::world_matrix(world, entity) != link.matrix {
                pose::place(world, entity, &pose, link.scale);
                (link.pose, link.matrix) = (pose, pose::world_matrix(world, entity));
            }
        }
    }
}

fn update(
    world: &World,
    entity: Entity,
    body: &Body,
    link: &mut Option<BodyLink>,
    solver: &mut Solver,
) -> Result<(), PhysicsError> {
    let matrix = pose::world_matrix(world, entity);
    let edited = link.as_ref().is_none_or(|link| link.body != *body);
    let moved = link.as_ref().is_none_or(|link| link.matrix != matrix);
    if edited {
        body.check(Check(Some(entity)))?;
    }
    if (edited || moved) && body.kind == BodyKind::Dynamic {
        let above = world.parent(entity).map(|parent| pose::world_matrix(world, parent));
        let is_even = |above| Transform::from_affine(above).is_some_and(|t| pose::is_even(t.scale));
        above.is_none_or(is_even).then_some(()).ok_or(PhysicsError::UnevenParent(entity))?;
    }
    let placement = moved.then(|| pose::split(entity, matrix)).transpose()?;

    let link = link.get_or_insert_with(|| {
        let (pose, scale) = placement.expect("a new body counts as moved");
        let rigid = RigidBodyBuilder::new(kind(body)).pose(pose).user_data(entity.to_bits().into());
        BodyLink { handle: solver.bodies.insert(rigid), scale, body: *body, matrix, pose }
    });
    if edited {
        link.body = *body;
        configure(&mut solver.bodies[link.handle], body);
    }
    if let Some((pose, scale)) = placement {
        (link.matrix, link.pose) = (matrix, pose);
        if !pose::is_same_scale(link.scale, scale) {
            link.scale = scale;
        }
    }
    if (edited || moved) && body.kind != BodyKind::Kinematic {
        solver.bodies[link.handle].set_position(link.pose, true);
    }
    Ok(())
}

/// Left to itself, rapier caps a fast spin, stops a slow drift, and lets a bullet pass through any
/// other, even one at rest. A body is written to only if need be, as that costs rapier work.
fn suit_to_speed(solver: &mut Solver, link: &BodyLink, pass: Pass) {
    let rigid = &solver.bodies[link.handle];
    if rigid.is_sleeping() && !rigid.is_ccd_enabled() {
        return;
    }
    let (speed, spin) = (rigid.linvel().length(), rigid.angvel().length());
    let is_swept = link.body.bullet && speed * pass.seconds > SWEPT_DISTANCE;
    let slices = ((spin * pass.seconds / SLICE_ANGLE).ceil() as u32).min(MOST_SLICES);
    let more_slices = slices.saturating_sub(pass.slices) as usize;
    let drifts = rigid.activation().time_since_can_sleep > 0.0
        && speed.max(spin) > DRIFTING_SPEED
        && !solver.is_touched(rigid);
    let is_suited = rigid.is_fast_rotation_allowed()
        && rigid.activation().normalized_linear_threshold == RESTING_SPEED
        && rigid.is_ccd_enabled() == is_swept
        && rigid.additional_solver_iterations() == more_slices;
    if drifts || !is_suited {
        let rigid = &mut solver.bodies[link.handle];
        rigid.set_allow_fast_rotation(true);
        rigid.activation_mut().normalized_linear_threshold = RESTING_SPEED;
        rigid.enable_ccd(is_swept);
        rigid.set_additional_solver_iterations(more_slices);
        if drifts {
            rigid.wake_up(true);
        }
    }
}

/// Spreading a step's move over its passes gives a kinematic body an even speed.
fn steer(bodies: &mut RigidBodySet, link: &BodyLink, share: f32) {
    let now = *bodies[link.handle].position();
    if now != link.pose {
        let next = if share < 1.0 { now.lerp(&link.pose, share) } else { link.pose };
        bodies[link.handle].set_next_kinematic_position(next);
    }
}

fn kind(body: &Body) -> RigidBodyType {
    match body.kind {
        BodyKind::Dynamic => RigidBodyType::Dynamic,
        BodyKind::Kinematic => RigidBodyType::KinematicPositionBased,
        BodyKind::Fixed => RigidBodyType::Fixed,
    }
}

fn configure(rigid: &mut RigidBody, body: &Body) {
    const AXES: [LockedAxes; 6] = [
        LockedAxes::TRANSLATION_LOCKED_X,
        LockedAxes::TRANSLATION_LOCKED_Y,
        LockedAxes::TRANSLATION_LOCKED_Z,
        LockedAxes::ROTATION_LOCKED_X,
        LockedAxes::ROTATION_LOCKED_Y,
        LockedAxes::ROTATION_LOCKED_Z,
    ];
    let locks = body.locked_translation.into_iter().chain(body.locked_rotation).zip(AXES);
    rigid.set_body_type(kind(body), true);
    rigid
        .set_locked_axes(locks.filter_map(|(locked, axis)| locked.then_some(axis)).collect(), true);
    rigid.set_linvel(to_rapier(body.velocity), true);
    rigid.set_angvel(to_rapier(body.angular_velocity), true);
    rigid.set_gravity_scale(body.gravity_scale, true);
    rigid.set_linear_damping(body.damping);
    rigid.set_angular_damping(body.angular_damping);
}
