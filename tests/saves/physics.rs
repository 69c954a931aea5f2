//! The files were written from `yard`, 30 steps in.

use serde::{Deserialize, Serialize};
use tierra::{
    Body, BodyKind, Collider, ColliderShape, Contact, Entity, Events, Mesh, Phase, Query, Rapier,
    Recording, Res, ResMut, Timing, Transform, World, describe, glam::Vec3,
};

use crate::file;

/// How many contacts have begun and ended.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Tally([u32; 2]);

fn count(contacts: Events<Contact>, mut tally: ResMut<Tally>) {
    contacts.iter().for_each(|contact| tally.0[usize::from(!contact.began)] += 1);
}

/// The input is a push on the body that floats.
fn push(input: Res<f32>, mut bodies: Query<&mut Body>) {
    for mut body in bodies.iter_mut() {
        if body.gravity_scale == 0.0 && *input != 0.0 {
            body.velocity.z += *input;
        }
    }
}

fn empty() -> World {
    let mut world = World::new();
    world.set_timing(Timing::lockstep(Timing::DEFAULT_STEP)).unwrap();
    Rapier::install(&mut world, None).unwrap();
    world.assets_mut().insert("rock", Mesh::sphere(3));
    world.register_resource(describe!(Tally)).unwrap();
    world.insert_resource(Tally([0; 2]));
    world.insert_resource(0.0f32);
    world.add_system(Phase::Update, count).unwrap();
    world.add_system(Phase::Update, push).unwrap();
    world
}

/// A floor with a crate at rest on it, a ball that falls, and a rock that floats by, spinning.
fn yard() -> World {
    let (mut world, dynamic) = (empty(), Body::new(BodyKind::Dynamic));
    let rock = ColliderShape::Hull(world.assets().find("rock").unwrap());
    let drift = dynamic.with_gravity_scale(0.0).with_velocity(Vec3::X);
    let parts = [
        ([0.0, -0.5, 0.0], None, ColliderShape::Cuboid { size: Vec3::new(40.0, 1.0, 40.0) }),
        ([0.0, 0.5, 0.0], Some(dynamic), ColliderShape::Cuboid { size: Vec3::ONE }),
        ([5.0, 9.0, 0.0], Some(dynamic), ColliderShape::Sphere { radius: 0.5 }),
        ([-9.0, 4.0, 0.0], Some(drift.with_angular_velocity(Vec3::Y)), rock),
    ];
    for ([x, y, z], body, shape) in parts {
        let entity = world.spawn(Transform::from_xyz(x, y, z)).unwrap();
        world.insert(entity, Collider::new(shape)).unwrap();
        body.into_iter().for_each(|body| world.insert(entity, body).unwrap());
    }
    (0..30).for_each(|_| world.step());
    world
}

/// Each body's place, velocity and angular velocity.
fn motion(world: &mut World) -> Vec<[Vec3; 3]> {
    let query = world.query::<(Entity, &Body), ()>().unwrap();
    let bodies: Vec<_> = query.iter().map(|(entity, body)| (entity, *body)).collect();
    let place = |entity| world.transform(entity).unwrap().translation;
    bodies.iter().map(|&(e, body)| [place(e), body.velocity, body.angular_velocity]).collect()
}

#[test]
fn the_bodies_of_a_save_of_version_1_keep_their_places_velocities_and_contacts() {
    let (mut world, mut expected) = (empty(), yard());
    world.load(file("version-1/physics.save")).unwrap();
    for _ in 0..20 {
        let (found, wanted) = (motion(&mut world), motion(&mut expected));
        assert_eq!(found.len(), 3);
        for (found, wanted) in found.as_flattened().iter().zip(wanted.as_flattened()) {
            assert!(found.abs_diff_eq(*wanted, 0.02), "{found} is not {wanted}");
        }
        [&mut world, &mut expected].into_iter().for_each(World::step);
    }
    assert_eq!(world.resource(), Some(&Tally([1, 0])));
}

#[test]
fn a_recording_of_version_1_with_physics_replays_all_its_inputs() {
    let mut world = empty();
    let recording = Recording::<f32>::load(file("version-1/physics.recording")).unwrap();
    recording.replay(&mut world).unwrap();
    assert_eq!(world.time().step(), 50);
    assert!(motion(&mut world)[2][1].abs_diff_eq(Vec3::new(1.0, 0.0, 5.0), 1e-3));
}
