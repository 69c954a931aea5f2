mod contacts;
mod faults;
mod motion;
mod replay;
mod speed;
mod timing;

use tierra::{
    Body, BodyKind, Collider, ColliderShape, Entity, Rapier, Timing, Transform, World, glam::Vec3,
};

const BALL: Collider = Collider::new(ColliderShape::Sphere { radius: 0.5 });
const CUBE: Collider = Collider::new(ColliderShape::Cuboid { size: Vec3::ONE });
const DYNAMIC: Body = Body::new(BodyKind::Dynamic);
const FLOATING: Body = DYNAMIC.with_gravity_scale(0.0);

/// A world with physics, and its floor, whose top is at zero.
fn new_world() -> (World, Entity) {
    let mut world = World::new();
    world.set_timing(Timing::lockstep(Timing::DEFAULT_STEP)).unwrap();
    Rapier::install(&mut world, None).unwrap();
    let place = Transform::from_xyz(0.0, -0.5, 0.0).with_scale(Vec3::new(100.0, 1.0, 100.0));
    let floor = add(&mut world, None, place, None, CUBE);
    (world, floor)
}

fn add(
    world: &mut World,
    parent: Option<Entity>,
    place: Transform,
    body: impl Into<Option<Body>>,
    collider: impl Into<Option<Collider>>,
) -> Entity {
    let entity = world.spawn(place).unwrap();
    parent.into_iter().for_each(|parent| world.add_child(parent, entity).unwrap());
    body.into().into_iter().for_each(|body| world.insert(entity, body).unwrap());
    collider.into().into_iter().for_each(|collider| world.insert(entity, collider).unwrap());
    entity
}

fn above(height: f32) -> Transform {
    Transform::from_xyz(0.0, height, 0.0)
}

fn run(world: &mut World, steps: usize) {
    (0..steps).for_each(|_| world.frame(Timing::DEFAULT_STEP).check().unwrap());
}

fn position(world: &World, entity: Entity) -> Vec3 {
    world.world_transform(entity).unwrap().translation.into()
}

#[track_caller]
fn assert_at(world: &World, entity: Entity, expected: [f32; 3]) {
    let found = position(world, entity);
    assert!(found.abs_diff_eq(expected.into(), 0.03), "at {found}, not {expected:?}");
}
