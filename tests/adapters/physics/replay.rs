use serde::{Deserialize, Serialize};
use tierra::{
    Commands, Contact, Events, Mesh, Phase, Query, Random, ResMut, Snapshot, Time, With, describe,
};

use super::*;

const STEPS: u64 = 160;

/// A hash of every contact in order, so that the checksum covers them.
#[derive(Clone, Serialize, Deserialize)]
struct Tally(u64);

/// Bodies of every shape rain on a mesh and a moving paddle, and are despawned, pushed and changed.
fn new_game(substeps: u32) -> World {
    let (mut world, _) = new_world();
    Rapier::install(&mut world, (substeps > 1).then(|| Timing::DEFAULT_STEP / substeps)).unwrap();
    world.register_resource(describe!(Tally)).unwrap();
    world.insert_resource(Tally(0));
    let mesh = world.assets_mut().insert("rock", Mesh::sphere(3));
    let mound = Collider::new(ColliderShape::Triangles(mesh));
    add(&mut world, None, above(0.0).with_scale(Vec3::new(4.0, 1.0, 4.0)), None, mound);
    add(&mut world, None, above(2.0), None, CUBE.sensor());
    let paddle = add(&mut world, None, above(0.5), Body::new(BodyKind::Kinematic), CUBE);
    let pill = ColliderShape::Capsule { radius: 0.3, length: 0.5 };
    let shapes = [BALL.shape, CUBE.shape, pill, ColliderShape::Hull(mesh)];

    let play = move |time: &Time,
                     mut random: ResMut<Random>,
                     bodies: Query<Entity, With<Body>>,
                     mut commands: Commands| {
        let along = Vec3::new((time.step() % 80).abs_diff(40) as f32 * 0.1 - 2.0, 0.5, 0.0);
        commands.run(move |world| world.set_translation(paddle, along));
        let target = bodies.iter().nth(1 + random.below(bodies.count()));
        match (random.below(16), target) {
            (0..3, _) => {
                let at = Transform::from_xyz(random.range(-1.0..1.0), 2.5, random.unit());
                let body = commands.spawn(at);
                commands.insert(body, DYNAMIC.with_velocity(Vec3::Y * -20.0 * random.unit()));
                for offset in [0.0, 0.6] {
                    let part = commands.spawn_child(body, above(offset));
                    commands.insert(part, Collider::new(shapes[random.below(4)]));
                }
            }
            (3, Some(target)) => commands.despawn(target),
            (4, Some(target)) => commands.insert(target, DYNAMIC.with_velocity(Vec3::ONE).bullet()),
            (5, Some(target)) => commands.insert(target, Body::new(BodyKind::Fixed)),
            (6, Some(target)) => commands.insert(target, BALL.with_friction(-1.0)),
            _ => {}
        }
    };
    let count = |contacts: Events<Contact>, mut tally: ResMut<Tally>| {
        for contact in contacts.iter() {
            let [a, b] = contact.colliders.map(Entity::to_bits);
            tally.0 = tally.0.wrapping_mul(31).wrapping_add(a + 3 * b + u64::from(contact.began));
        }
    };
    world.add_system(Phase::Update, play).unwrap();
    world.add_system(Phase::Update, count).unwrap();
    world
}

/// The checksum before each step, and after the last.
fn straight_run(substeps: u32) -> Vec<u64> {
    let mut world = new_game(substeps);
    let contacts = world.subscribe::<Contact>();
    let mut checksums = vec![world.checksum().unwrap()];
    for _ in 0..STEPS {
        world.step();
        checksums.push(world.checksum().unwrap());
    }
    assert!(world.receive(&contacts).count() > 100);
    checksums
}

#[test]
fn rollbacks_loads_and_cosmetic_bodies_leave_every_checksum_as_in_a_straight_run() {
    for substeps in [1, 2] {
        let (expected, mut world) = (straight_run(substeps), new_game(substeps));
        let (mut random, mut earlier) = (Random::new(substeps.into()), Snapshot::new());
        world.snapshot(&mut earlier).unwrap();
        while world.time().step() < STEPS {
            match random.below(12) {
                0 => world.restore(&earlier).unwrap(),
                1..4 => world.snapshot(&mut earlier).unwrap(),
                4 => {
                    let bytes = world.save_to_bytes().unwrap();
                    world = new_game(substeps);
                    world.load_from_bytes(&bytes).unwrap();
                }
                5 => {
                    let parent = world.query::<Entity, With<Body>>().unwrap().iter().next();
                    let decoration = world.spawn_cosmetic(parent, above(1.0)).unwrap();
                    world.insert(decoration, CUBE).unwrap();
                    world.insert(decoration, DYNAMIC).unwrap();
                }
                _ => {}
            }
            world.step();
            let step = world.time().step() as usize;
            assert_eq!(
                world.checksum().unwrap(),
                expected[step],
                "step {step}, {substeps} sub-steps"
            );
        }
    }
}

#[test]
#[cfg(feature = "netcode")]
fn physics_passes_the_sync_test() {
    let mut world = new_game(1);
    let mut net = tierra::NetSession::sync_test(&mut world, 1, 2).unwrap();
    (0..STEPS).for_each(|_| assert_eq!(net.step(&mut world, |_| ()), Ok(true)));
    assert_eq!(world.checksum().ok(), straight_run(1).pop());
}
