//! Physics under the default timing, in which a step is as long as its frame.

use std::time::Duration;

use tierra::{PhysicsError, Random};

use super::*;

type Frames = fn(&mut Random) -> u64;

/// Ways for time to fall into frames, in microseconds.
const RATES: [(&str, Frames); 6] = [
    ("60 a second", |_| 16_667),
    ("1,000 a second", |_| 1_000),
    ("10 a second", |_| 100_000),
    ("one a second", |_| 1_000_000),
    ("uneven", |random| 1_000 + random.below(30_000) as u64),
    ("hitches", |random| [0, 1, 150, 1_000, 1_000, 7_000, 16_667, 250_000][random.below(8)]),
];

fn default_world() -> World {
    let (mut world, _) = new_world();
    world.set_timing(Timing::default()).unwrap();
    world
}

fn pass(world: &mut World, millis: u64, frames: Frames, mut before: impl FnMut(&mut World, f32)) {
    let (mut random, mut left) = (Random::new(millis), millis * 1000);
    while left > 0 {
        let micros = frames(&mut random).min(left);
        left -= micros;
        before(world, micros as f32 * 1e-6);
        world.frame(Duration::from_micros(micros)).check().unwrap();
    }
}

#[test]
fn a_stack_stands_and_falls_asleep_at_any_frame_rate() {
    for (name, frames) in RATES {
        let mut world = default_world();
        let place = |level| Transform::from_xyz(0.03 * (level % 3) as f32, 0.5 + level as f32, 0.0);
        let cubes: Vec<_> =
            (0..8).map(|n| add(&mut world, None, place(n), DYNAMIC, CUBE)).collect();
        let top = cubes[7];
        pass(&mut world, 3000, frames, |world, _| {
            let speed = world.get::<Body>(top).unwrap().velocity.length();
            assert!(speed < 0.6, "{name}: the top moves at {speed}");
        });
        let (found, wanted) = (position(&world, top), place(7).translation);
        assert!(found.abs_diff_eq(wanted, 0.06), "{name}: the top is at {found}");
        assert_eq!(world.get::<Body>(top), Some(&DYNAMIC), "{name}");
    }
}

#[test]
fn a_throw_a_slide_and_a_bounce_end_alike_at_any_frame_rate() {
    let ends = RATES.map(|(name, frames)| {
        let mut world = default_world();
        let thrown = DYNAMIC.with_velocity(Vec3::new(3.0, 9.0, 0.0)).with_damping(0.5, 0.0);
        let at = |y, z| Transform::from_xyz(0.0, y, z);
        let bodies = [
            add(&mut world, None, at(5.0, 0.0), thrown, BALL),
            add(&mut world, None, at(0.5, 5.0), DYNAMIC.with_velocity(Vec3::X * 5.0), CUBE),
            add(&mut world, None, at(5.0, 9.0), DYNAMIC, BALL.with_restitution(1.0)),
        ];
        pass(&mut world, 1500, frames, |_, _| {});
        (name, bodies.map(|body| position(&world, body)))
    });
    for (name, end) in ends {
        let is_close = |body: usize| end[body].abs_diff_eq(ends[0].1[body], 0.15);
        assert!((0..3).all(is_close), "{name}: {end:?}, not {:?}", ends[0].1);
    }
}

#[test]
fn a_platform_carries_its_load_at_any_frame_rate() {
    for (name, frames) in RATES {
        let mut world = default_world();
        let deck = above(2.0).with_scale(Vec3::new(4.0, 0.2, 4.0));
        let deck = add(&mut world, None, deck, Body::new(BodyKind::Kinematic), CUBE);
        let load = add(&mut world, None, above(2.6), DYNAMIC, CUBE);
        world.frame(Timing::DEFAULT_STEP).check().unwrap();
        pass(&mut world, 2000, frames, |world, seconds| {
            let next = position(world, deck) + Vec3::new(seconds, seconds, 0.0);
            world.set_translation(deck, next).unwrap();
        });
        let at = position(&world, load);
        assert!(at.x > 1.8 && (at.y - 4.6).abs() < 0.03, "{name}: at {at}");
    }
}

#[test]
fn a_step_of_no_length_changes_nothing_and_an_endless_one_is_refused() {
    let mut world = default_world();
    let ball = add(&mut world, None, above(3.0), DYNAMIC.with_velocity(Vec3::Y), BALL);
    world.frame(Duration::ZERO).check().unwrap();
    assert_eq!(world.transform(ball), Ok(above(3.0)));
    assert_eq!(world.get::<Body>(ball).unwrap().velocity, Vec3::Y);

    world.set_timing(Timing::constant(Duration::from_hours(1))).unwrap();
    let refusal = world.frame(Duration::ZERO).check().unwrap_err();
    assert!(matches!(refusal.cause(), Some(PhysicsError::OutOfRange { max: 60.0, .. })));
    assert_at(&world, ball, [0.0, 0.5, 0.0]);
}
