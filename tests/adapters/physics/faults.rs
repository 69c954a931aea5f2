use tierra::{Assets, Gravity, Mesh, PhysicsError, glam::Quat};

use super::*;

fn faults(world: &mut World, steps: usize) -> Vec<PhysicsError> {
    let refused = (0..steps).flat_map(|_| world.frame(Timing::DEFAULT_STEP).refused);
    refused.map(|refusal| refusal.cause::<PhysicsError>().unwrap().clone()).collect()
}

#[test]
fn a_bad_body_or_collider_is_named_once_and_joins_in_when_put_right() {
    let plane = Assets::default().insert("plane", Mesh::plane());
    let absent = Assets::default().insert("absent", Mesh::cube());
    let (even, uneven) = (Vec3::ONE, Vec3::new(1.0, 2.0, 1.0));
    let shaped = Collider::new;
    let cases = [
        (DYNAMIC.with_velocity(Vec3::NAN), BALL, even, "the velocity of 1v1 must be"),
        (DYNAMIC.with_damping(-1.0, 0.0), BALL, even, "the damping of 1v1 must be"),
        (DYNAMIC, BALL.with_restitution(1.5), even, "must be from 0.0 to 1.0, but is 1.5"),
        (DYNAMIC, BALL.with_density(f32::INFINITY), even, "the density of 1v1"),
        (DYNAMIC, shaped(ColliderShape::Sphere { radius: -1.0 }), even, "radius of 1v1"),
        (DYNAMIC, shaped(ColliderShape::Cuboid { size: Vec3::X }), even, "size of 1v1"),
        (DYNAMIC, BALL, uneven, "round collider of 1v1 is scaled unevenly"),
        (DYNAMIC, CUBE, Vec3::X, "the scale of 1v1"),
        (DYNAMIC, shaped(ColliderShape::Hull(plane)), even, "1v1 is flat"),
        (DYNAMIC, shaped(ColliderShape::Triangles(absent)), even, "not among the world's assets"),
    ];
    for (body, collider, scale, message) in cases {
        let (mut world, _) = new_world();
        world.assets_mut().insert("plane", Mesh::plane());
        let bad = add(&mut world, None, above(1.0).with_scale(scale), body, collider);
        let good = add(&mut world, None, above(0.6), DYNAMIC, BALL);
        let said: Vec<_> = faults(&mut world, 20).iter().map(ToString::to_string).collect();
        assert!(said.len() == 1 && said[0].contains(message), "{message}: {said:?}");
        assert_at(&world, good, [0.0, 0.5, 0.0]);

        world.set_transform(bad, Transform::from_xyz(5.0, 1.0, 0.0)).unwrap();
        world.insert(bad, DYNAMIC).and_then(|()| world.insert(bad, BALL)).unwrap();
        run(&mut world, 40);
        assert_at(&world, bad, [5.0, 0.5, 0.0]);
    }
}

#[test]
fn what_would_need_shear_is_refused() {
    let (mut world, floor) = new_world();
    let body = add(&mut world, Some(floor), above(5.0), DYNAMIC, CUBE);
    let turned = above(9.0).with_rotation(Quat::from_rotation_z(0.5));
    let ramp = add(&mut world, Some(floor), turned, None, CUBE);
    let expected = [PhysicsError::UnevenParent(body), PhysicsError::Sheared(ramp)];
    assert_eq!(faults(&mut world, 3), expected);
    assert_eq!(world.transform(body), Ok(above(5.0)));
}

#[test]
fn bad_gravity_is_reported_and_the_last_good_one_holds() {
    let (mut world, _) = new_world();
    let ball = add(&mut world, None, above(1.0), DYNAMIC, BALL);
    run(&mut world, 1);
    world.insert_resource(Gravity(Vec3::NAN));
    assert!(matches!(
        faults(&mut world, 40)[..],
        [PhysicsError::OutOfRange { what: "gravity", .. }]
    ));
    assert_at(&world, ball, [0.0, 0.5, 0.0]);
}

#[test]
fn the_extremes_that_are_allowed_leave_the_world_finite() {
    for (size, density) in [(1e-6, 0.0), (1e-6, 1e-9), (1e6, 1e9), (1.0, 1e-30)] {
        let (mut world, _) = new_world();
        let mut body = DYNAMIC.with_gravity_scale(1e9).with_angular_velocity(Vec3::splat(1e9));
        (body.impulse, body.angular_impulse) = (Vec3::splat(-1e9), Vec3::X * 1e9);
        let shape = ColliderShape::Cuboid { size: Vec3::splat(size) };
        let wild =
            add(&mut world, None, above(0.0), body, Collider::new(shape).with_density(density));
        faults(&mut world, 10);
        assert!(world.transform(wild).unwrap().is_finite());
        assert!(world.get::<Body>(wild).unwrap().velocity.is_finite(), "{size} {density}");
    }
}
