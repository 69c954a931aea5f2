use tierra::{Gravity, Keep, Layers, Mesh, glam::Quat};

use super::*;

#[test]
fn every_shape_rests_on_the_floor_at_its_scaled_size() {
    let (mut world, _) = new_world();
    let cube = world.assets_mut().insert("cube", Mesh::cube());
    let shapes = [
        (CUBE.shape, [1.0, 3.0, -2.0], 1.5),
        (BALL.shape, [2.0; 3], 1.0),
        (ColliderShape::Capsule { radius: 0.25, length: 1.0 }, [2.0; 3], 1.5),
        (ColliderShape::Cylinder { radius: 0.5, height: 1.0 }, [2.0, 0.5, 2.0], 0.25),
        (ColliderShape::Hull(cube), [-1.0, 0.5, 1.0], 0.25),
    ];
    let dropped = shapes.map(|(shape, scale, rest)| {
        let x = 5.0 * world.len() as f32;
        let place = Transform::from_xyz(x, rest + 0.2, 0.0).with_scale(scale.into());
        (add(&mut world, None, place, DYNAMIC, Collider::new(shape)), [x, rest, 0.0], place.scale)
    });
    let plane = ColliderShape::Triangles(world.assets_mut().insert("plane", Mesh::plane()));
    add(&mut world, None, above(2.0).with_scale(Vec3::splat(4.0)), None, Collider::new(plane));
    let on_plane = add(&mut world, None, above(3.0), DYNAMIC, CUBE);
    run(&mut world, 45);
    for (entity, rest, scale) in dropped {
        assert_at(&world, entity, rest);
        assert_eq!(world.transform(entity).unwrap().scale, scale);
    }
    assert_at(&world, on_plane, [0.0, 2.5, 0.0]);
}

#[test]
fn a_body_moves_alike_at_any_depth_even_beneath_another() {
    let turn = Quat::from_axis_angle(Vec3::new(0.6, 0.0, 0.8), 1.0);
    let thrown = DYNAMIC.with_velocity(Vec3::new(1.0, 3.0, 0.0)).with_angular_velocity(Vec3::Z);
    let start = above(20.0).with_scale(Vec3::new(1.0, 2.0, 3.0));
    let ends = [None, Some(2.0), Some(-0.5)].map(|scale| {
        let (mut world, _) = new_world();
        let body = add(&mut world, None, start, thrown, CUBE);
        if let Some(scale) = scale {
            let place = Transform::from_xyz(9.0, 9.0, 9.0).with_scale(Vec3::splat(scale));
            let spinning = DYNAMIC.with_angular_velocity(Vec3::X * 3.0);
            let carrier = add(&mut world, None, place.with_rotation(turn), spinning, BALL);
            let between =
                add(&mut world, Some(carrier), above(1.0).with_rotation(turn), None, None);
            world.reparent(body, between, Keep::World).unwrap();
        }
        run(&mut world, 60);
        assert_at(&world, body, [1.0, 23.0 - 9.81 / 2.0, 0.0]);
        world.world_transform(body).unwrap()
    });
    assert!(ends[0].x_axis.abs_diff_eq([1f32.cos(), 1f32.sin(), 0.0].into(), 1e-2), "{ends:?}");
    assert!(ends.iter().all(|end| end.abs_diff_eq(ends[0], 1e-3)), "{ends:?}");
}

#[test]
fn colliders_beneath_a_body_are_its_parts_and_follow_their_edits() {
    let (mut world, _) = new_world();
    let upright = DYNAMIC.with_locks([false; 3], [true; 3]);
    let body = add(&mut world, None, above(3.1).with_scale(Vec3::splat(2.0)), upright, None);
    let leg = add(&mut world, Some(body), above(-0.5), None, None);
    let foot = add(&mut world, Some(leg), above(-0.5), None, CUBE);
    run(&mut world, 90);
    assert_at(&world, body, [0.0, 3.0, 0.0]);
    world.set_translation(leg, Vec3::ZERO).unwrap();
    run(&mut world, 90);
    assert_at(&world, body, [0.0, 2.0, 0.0]);
    world.set_scale(foot, Vec3::splat(0.5)).unwrap();
    run(&mut world, 90);
    assert_at(&world, body, [0.0, 1.5, 0.0]);
    world.get_mut::<Collider>(foot).unwrap().meets = Layers(2);
    run(&mut world, 40);
    assert!(position(&world, body).y < 0.0);
}

#[test]
fn the_game_can_teleport_push_and_freeze_a_body() {
    let (mut world, _) = new_world();
    let group = add(&mut world, None, above(5.0), None, None);
    let pushed = Body::new(BodyKind::Dynamic).with_gravity_scale(0.0);
    let body = add(&mut world, Some(group), above(0.0), pushed, CUBE.with_density(4.0));
    world.get_mut::<Body>(body).unwrap().impulse = Vec3::X * 8.0;
    run(&mut world, 30);
    assert_eq!(world.get::<Body>(body), Some(&pushed.with_velocity(Vec3::X * 2.0)));
    assert_at(&world, body, [1.0, 5.0, 0.0]);

    world.set_translation(body, Vec3::Z).unwrap();
    world.set_translation(group, Vec3::Y * 7.0).unwrap();
    run(&mut world, 30);
    assert_at(&world, body, [1.0, 7.0, 1.0]);
    world.get_mut::<Body>(body).unwrap().kind = BodyKind::Fixed;
    run(&mut world, 30);
    assert_at(&world, body, [1.0, 7.0, 1.0]);
}

#[test]
fn a_kinematic_platform_carries_its_load_with_or_without_sub_steps() {
    for substep in [None, Some(Timing::DEFAULT_STEP / 4)] {
        let (mut world, _) = new_world();
        Rapier::install(&mut world, substep).unwrap();
        let lift = add(&mut world, None, above(2.0), None, None);
        let deck = above(0.0).with_scale(Vec3::new(4.0, 1.0, 4.0));
        add(&mut world, Some(lift), deck, Body::new(BodyKind::Kinematic), CUBE);
        let load = add(&mut world, None, above(3.0), DYNAMIC, CUBE);
        for step in 1..=60 {
            let travelled = step as f32 / 60.0;
            world.set_translation(lift, Vec3::new(travelled, 2.0 + travelled, 0.0)).unwrap();
            run(&mut world, 1);
        }
        let (at, velocity) = (position(&world, load), world.get::<Body>(load).unwrap().velocity);
        assert!(at.x > 0.85 && (at.y - 4.0).abs() < 0.03, "{substep:?}: at {at}");
        assert!(velocity.abs_diff_eq(Vec3::new(1.0, 1.0, 0.0), 0.05), "{substep:?}: {velocity}");
    }
}

#[test]
fn a_sleeping_body_wakes_when_its_support_or_gravity_changes() {
    let edits: [fn(&mut World, Entity); 4] = [
        |world, floor| world.despawn(floor).unwrap(),
        |world, floor| world.set_translation(floor, Vec3::Y * -9.0).unwrap(),
        |world, floor| world.insert(floor, CUBE.sensor()).unwrap(),
        |world, _| world.insert_resource(Gravity(Vec3::Y * 9.0)),
    ];
    for (case, edit) in edits.into_iter().enumerate() {
        let (mut world, floor) = new_world();
        let cube = add(&mut world, None, above(0.5), DYNAMIC, CUBE);
        run(&mut world, 150);
        assert_eq!(world.get::<Body>(cube), Some(&DYNAMIC), "it should be asleep");
        edit(&mut world, floor);
        run(&mut world, 30);
        assert!((position(&world, cube).y - 0.5).abs() > 1.0, "case {case}");
    }
}

#[test]
fn a_fast_body_does_not_pass_through_the_floor() {
    let (mut world, _) = new_world();
    let ball = add(&mut world, None, above(7.0), DYNAMIC.with_velocity(Vec3::Y * -300.0), BALL);
    run(&mut world, 30);
    assert!(position(&world, ball).y > 0.4);
}
