use tierra::{Contact, Subscription};

use super::*;

fn heard(world: &mut World, inbox: &Subscription<Contact>, steps: usize) -> Vec<Contact> {
    run(world, steps);
    world.receive(inbox).map(|sent| sent.event).collect()
}

#[test]
fn a_contact_begins_where_they_touch_and_ends_when_a_cascade_removes_one() {
    let (mut world, floor) = new_world();
    let inbox = world.subscribe();
    let group = add(&mut world, None, Transform::from_xyz(3.0, 1.0, 0.0), None, None);
    let body = add(&mut world, Some(group), above(0.0), DYNAMIC, None);
    let part = add(&mut world, Some(body), above(0.0), None, BALL);
    let [began] = heard(&mut world, &inbox, 60)[..] else { panic!("not one contact") };
    assert_eq!((began.began, began.sensor), (true, false));
    assert_eq!((began.colliders, began.bodies), ([floor, part], [None, Some(body)]));
    assert_eq!([body, floor, group].map(|e| began.other(e)), [Some(floor), Some(part), None]);
    assert!(began.point.unwrap().abs_diff_eq(Vec3::X * 3.0, 0.06), "{began:?}");
    assert!(began.normal.unwrap().abs_diff_eq(Vec3::Y, 1e-3), "{began:?}");

    world.despawn(group).unwrap();
    let next = add(&mut world, None, Transform::from_xyz(3.0, 1.5, 0.0), DYNAMIC, BALL);
    let [ended, landed] = heard(&mut world, &inbox, 60)[..] else { panic!("not two contacts") };
    assert_eq!(
        (ended.began, ended.colliders, ended.bodies),
        (false, began.colliders, began.bodies)
    );
    assert_eq!(landed.other(floor), Some(next));
    assert_at(&world, next, [3.0, 0.5, 0.0]);
}

#[test]
fn the_normal_points_from_the_first_collider_to_the_second() {
    for (first_moves, side) in [(true, 1.0), (false, 1.0), (true, -1.0), (false, -1.0)] {
        let (mut world, _) = new_world();
        let inbox = world.subscribe();
        let body = |moves: bool, way: f32| moves.then_some(FLOATING.with_velocity(Vec3::X * way));
        add(&mut world, None, above(5.0), body(first_moves, side), BALL);
        let beside = Transform::from_xyz(1.2 * side, 5.0, 0.0);
        add(&mut world, None, beside, body(!first_moves, -side), CUBE);
        let normal = heard(&mut world, &inbox, 20)[0].normal.unwrap();
        assert!(normal.abs_diff_eq(Vec3::X * side, 1e-3), "{first_moves} {side}: {normal}");
    }
}

#[test]
fn a_sensor_notices_dynamic_and_kinematic_bodies_and_stops_neither() {
    let (mut world, _) = new_world();
    let inbox = world.subscribe();
    let gate = add(&mut world, None, above(3.0), None, CUBE.sensor());
    let ball = add(&mut world, None, above(5.0), DYNAMIC, BALL);
    let ghost = add(&mut world, None, above(9.0), Body::new(BodyKind::Kinematic), BALL);
    let mut contacts = heard(&mut world, &inbox, 90);
    assert_at(&world, ball, [0.0, 0.5, 0.0]);
    world.set_transform(ghost, above(3.0)).unwrap();
    contacts.extend(heard(&mut world, &inbox, 3));
    world.remove::<Collider>(ghost).unwrap();
    contacts.extend(heard(&mut world, &inbox, 1));
    let sensed = contacts.iter().filter(|c| c.sensor).map(|c| (c.other(gate).unwrap(), c.began));
    let expected = [(ball, true), (ball, false), (ghost, true), (ghost, false)];
    assert_eq!(sensed.collect::<Vec<_>>(), expected);
}
