//! Bodies move as fast, and as slowly, as they are told to.

use tierra::{Contact, Mesh, Random, glam::Quat};

use super::*;

#[test]
fn no_speed_or_spin_is_capped_and_no_drift_is_stopped() {
    for (speed, spin) in [(900.0, 100.0), (20_000.0, 600.0), (0.01, 0.0), (0.0, 0.02)] {
        let (mut world, _) = new_world();
        let given = FLOATING.with_velocity(Vec3::X * speed).with_angular_velocity(Vec3::X * spin);
        let body = add(&mut world, None, above(5.0), given.bullet(), BALL);
        run(&mut world, 1);
        let turned = world.transform(body).unwrap().rotation;
        let error = turned.angle_between(Quat::from_rotation_x(spin / 60.0));
        assert!(error < 0.01 * spin / 60.0 + 1e-3, "spin {spin}: off by {error}");

        run(&mut world, 119);
        let found = world.get::<Body>(body).unwrap();
        assert_eq!(found.velocity, given.velocity);
        assert!(
            found.angular_velocity.abs_diff_eq(given.angular_velocity, spin * 1e-3),
            "{found:?}"
        );
        assert!((position(&world, body).x - 2.0 * speed).abs() <= speed * 1e-3);
    }
}

#[test]
fn a_bullet_of_any_shape_hits_a_thin_wall_of_any_kind() {
    let rounds = [
        ColliderShape::Sphere { radius: 0.005 },
        ColliderShape::Sphere { radius: 0.1 },
        ColliderShape::Cuboid { size: Vec3::splat(0.1) },
        ColliderShape::Capsule { radius: 0.01, length: 0.04 },
        ColliderShape::Cylinder { radius: 0.02, height: 0.1 },
    ];
    let heavy = FLOATING.with_locks([true; 3], [true; 3]);
    let walls =
        [None, None, Some(Body::new(BodyKind::Kinematic)), Some(heavy), Some(heavy.bullet())];
    let (mut random, mut missed) = (Random::new(1), Vec::new());
    for round in rounds {
        for (kind, wall) in walls.into_iter().enumerate().cycle().take(20) {
            let (mut world, floor) = new_world();
            world.despawn(floor).unwrap();
            let plane = ColliderShape::Triangles(world.assets_mut().insert("plane", Mesh::plane()));
            let shape = if kind == 0 { plane } else { CUBE.shape };
            let place = Transform::from_scale(Vec3::new(400.0, 0.02, 400.0));
            let wall_entity = add(&mut world, None, place, wall, Collider::new(shape));
            let mut any = || random.range(-1.0..1.0);
            let spin = Vec3::new(any(), any(), any()).normalize() * 100.0;
            let mut shot = FLOATING.with_velocity(Vec3::new(any() * 100.0, -900.0, 0.0));
            (shot.angular_velocity, shot.bullet) = (spin, random.below(2) == 0);
            let shot =
                add(&mut world, None, above(random.range(20.0..40.0)), shot, Collider::new(round));
            let contacts = world.subscribe::<Contact>();
            run(&mut world, 8);
            let hit = world.receive(&contacts).any(|sent| sent.other(shot) == Some(wall_entity));
            let at = position(&world, shot);
            missed.extend(
                (!hit || at.y < 0.0).then(|| format!("{round:?}, wall {kind}: {hit} {at}")),
            );
        }
    }
    assert!(missed.is_empty(), "{missed:#?}");
}

#[test]
fn a_change_of_friction_reaches_a_body_at_rest() {
    let (mut world, _) = new_world();
    let tilt = Quat::from_rotation_z(0.2);
    let slope = above(9.0).with_rotation(tilt).with_scale(Vec3::new(40.0, 1.0, 40.0));
    let slope = add(&mut world, None, slope, None, CUBE.with_friction(1.0));
    let start = Transform::from_translation(Vec3::Y * 9.0 + tilt * Vec3::Y).with_rotation(tilt);
    let cube = add(&mut world, None, start, DYNAMIC, CUBE.with_friction(0.0));
    run(&mut world, 60);
    assert_at(&world, cube, start.translation.to_array());
    world.get_mut::<Collider>(slope).unwrap().friction = 0.0;
    run(&mut world, 60);
    assert!(position(&world, cube).x < start.translation.x - 0.9);
}
