//! Keeps rapier's colliders as the entities that have a [`Collider`] describe them.

use std::collections::BTreeMap;

use rapier3d::{
    dynamics::RigidBodyHandle,
    geometry::{
        self, ActiveCollisionTypes, ColliderBuilder, ColliderHandle, Group, InteractionGroups,
        InteractionTestMode,
    },
    pipeline::ActiveEvents,
};
use serde::{Deserialize, Serialize};
use tierra_core::{
    Entity, World,
    glam::{Affine3A, Vec3},
};

use super::{
    Collider, Contact, PhysicsError,
    bodies::{Bodies, BodyLink},
    error::Check,
    pose::{self, from_rapier},
    shape,
    solver::{Collision, Scratch, Solver},
};

/// A collider in rapier, and what it was made from.
#[derive(Clone, Serialize, Deserialize)]
struct ColliderLink {
    handle: ColliderHandle,
    parent: Option<RigidBodyHandle>,
    collider: Collider,
    /// Relative to its body, or else to the world.
    matrix: Affine3A,
    scale: Vec3,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Colliders {
    /// `None` for a collider whose fault has been reported.
    links: BTreeMap<Entity, Option<ColliderLink>>,
    /// The user data of those removed in this step, whose contacts have yet to end.
    #[serde(skip)]
    removed: Scratch<Vec<((u32, u32), u128)>>,
}

impl Colliders {
    /// Hands the game's edits to rapier.
    pub fn read(
        &mut self,
        world: &World,
        bodies: &Bodies,
        solver: &mut Solver,
        faults: &mut Vec<PhysicsError>,
    ) {
        let removed = &mut self.removed.0;
        removed.clear();
        let mut remove = |link: Option<ColliderLink>, solver: &mut Solver| {
            let Some(ColliderLink { handle, .. }) = link else { return };
            removed.push((handle.into_raw_parts(), solver.colliders[handle].user_data));
            solver.remove_collider(handle);
        };
        let gone = self.links.extract_if(.., |&entity, _| world.get::<Collider>(entity).is_none());
        gone.for_each(|(_, link)| remove(link, solver));

        let query = world.query::<(Entity, &Collider), ()>().expect("it only reads components");
        for (entity, collider) in query.iter() {
            let mut upwards = [entity].into_iter().chain(world.ancestors(entity));
            let owner = match upwards.find_map(|above| Some((above, bodies.links.get(&above)?))) {
                Some((above, Some(body))) => Some((above, body)),
                // The fault is its body's, and has been reported.
                Some((_, None)) => {
                    remove(self.links.remove(&entity).flatten(), solver);
                    continue;
                }
                None => None,
            };
            let reported = matches!(self.links.get(&entity), Some(None));
            let link = self.links.entry(entity).or_default();
            let parent = owner.map(|(_, body)| body.handle);
            let differs = |link: &mut ColliderLink| {
                link.parent != parent || link.collider.sensor != collider.sensor
            };
            remove(link.take_if(differs), solver);
            if let Err(fault) = update(world, entity, collider, owner, link, solver) {
                remove(link.take(), solver);
                faults.extend((!reported).then_some(fault));
            }
        }
        removed.sort_unstable();
    }

    /// Names the entities of a collision in this step.
    pub fn contact(&self, solver: &Solver, (event, touch): Collision) -> Option<Contact> {
        let entities = |handle: ColliderHandle| {
            let data = solver.colliders.get(handle).map(|live| live.user_data).or_else(|| {
                let removed = &self.removed.0;
                let at = removed.binary_search_by_key(&handle.into_raw_parts(), |gone| gone.0);
                Some(removed[at.ok()?].1)
            })?;
            Some((Entity::from_bits(data as u64)?, Entity::from_bits((data >> 64) as u64)))
        };
        let mut sides = [entities(event.collider1())?, entities(event.collider2())?];
        let sign = if sides[0] < sides[1] { 1.0 } else { -1.0 };
        sides.sort_unstable();
        Some(Contact {
            began: event.started(),
            colliders: sides.map(|(collider, _)| collider),
            bodies: sides.map(|(_, body)| body),
            sensor: event.sensor(),
            point: touch.map(|[point, _]| from_rapier(point)),
            normal: touch.map(|[_, normal]| from_rapier(normal * sign)),
        })
    }
}

fn update(
    world: &World,
    entity: Entity,
    collider: &Collider,
    owner: Option<(Entity, &BodyLink)>,
    link: &mut Option<ColliderLink>,
    solver: &mut Solver,
) -> Result<(), PhysicsError> {
    let matrix = match owner {
        Some((above, body)) => pose::within(world, entity, above, body.scale),
        None => pose::world_matrix(world, entity),
    };
    if link.as_ref().is_some_and(|link| link.collider == *collider && link.matrix == matrix) {
        return Ok(());
    }
    collider.check(Check(Some(entity)))?;
    let (pose, scale) = pose::split(entity, matrix)?;
    let build = || shape::build(entity, collider.shape, scale, world.assets());

    let Some(link) = link else {
        let body = owner.map_or(0, |(above, _)| above.to_bits());
        let data = u128::from(body) << 64 | u128::from(entity.to_bits());
        let mut solid = ColliderBuilder::new(build()?).position(pose).user_data(data).build();
        configure(&mut solid, collider);
        let parent = owner.map(|(_, body)| body.handle);
        let handle = match parent {
            Some(parent) => solver.colliders.insert_with_parent(solid, parent, &mut solver.bodies),
            None => solver.colliders.insert(solid),
        };
        *link = Some(ColliderLink { handle, parent, collider: *collider, matrix, scale });
        return Ok(());
    };
    let solid = &mut solver.colliders[link.handle];
    if link.collider.shape != collider.shape || !pose::is_same_scale(link.scale, scale) {
        solid.set_shape(build()?);
        link.scale = scale;
    }
    if std::mem::replace(&mut link.collider, *collider) != *collider {
        configure(solid, collider);
        // rapier keeps a resting contact's friction and bounce until a shape changes.
        solid.set_shape(solid.shared_shape().clone());
    }
    link.matrix = matrix;
    match link.parent {
        Some(parent) => {
            solid.set_position_wrt_parent(pose);
            solver.bodies[parent].wake_up(true);
        }
        None => solid.set_position(pose),
    }
    Ok(())
}

fn configure(solid: &mut geometry::Collider, collider: &Collider) {
    let [layers, meets] = [collider.layers, collider.meets].map(|l| Group::from_bits_retain(l.0));
    solid.set_collision_groups(InteractionGroups::new(layers, meets, InteractionTestMode::And));
    solid.set_density(if collider.sensor { 0.0 } else { collider.density });
    solid.set_friction(collider.friction);
    solid.set_restitution(collider.restitution);
    solid.set_sensor(collider.sensor);
    solid.set_active_events(ActiveEvents::COLLISION_EVENTS);
    if collider.sensor {
        let kinematic =
            ActiveCollisionTypes::KINEMATIC_KINEMATIC | ActiveCollisionTypes::KINEMATIC_FIXED;
        solid.set_active_collision_types(ActiveCollisionTypes::default() | kinematic);
    }
}
