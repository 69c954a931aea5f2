//! What the player sees and hears goes on through a restore or a load.

use std::time::Duration;

use tierra_core::{
    Commands, Entity, Event, Phase, Query, Snapshot, Subscription, Timing, Transform, World,
    glam::Vec3,
};

use crate::common::{FRAME, position};

#[derive(Clone)]
struct Bang;

impl Event for Bang {}

/// A ship that goes 1 along x in each step, with a bang.
fn flight() -> (World, Entity, Subscription<Bang>) {
    let mut world = World::new();
    world.set_timing(Timing::lockstep(FRAME).interpolated()).unwrap();
    let ship = world.spawn(Transform::IDENTITY).unwrap();
    let fly = |mut all: Query<&mut Transform>, mut commands: Commands| {
        all.for_each(|mut each| each.translate(Vec3::X));
        commands.send(Bang);
    };
    world.add_system(Phase::Update, fly).unwrap();
    let bangs = world.subscribe_confirmed();
    (world, ship, bangs)
}

/// A frame as a host runs it, with `first` before its steps.
fn host_frame(world: &mut World, delta: Duration, first: impl FnOnce(&mut World)) {
    let due = world.begin_frame(delta);
    first(world);
    (0..due).for_each(|_| world.step());
    world.prepare_render();
    world.end_frame().check().unwrap();
}

fn drawn_x(world: &World, entity: Entity) -> f32 {
    world.drawn_transform(entity).unwrap().translation.x
}

#[test]
fn sounds_and_drawing_go_on_after_a_level_starts_again() {
    for way in ["restore", "restore within a frame", "restore while confirming", "load"] {
        let ((mut world, ship, bangs), mut start) = (flight(), Snapshot::new());
        let confirm = |world: &mut World| {
            if way == "restore while confirming" {
                world.confirm(world.time().step());
            }
        };
        world.snapshot(&mut start).unwrap();
        let file = world.save_to_bytes().unwrap();
        (0..600).for_each(|_| world.frame(FRAME).check().unwrap());
        confirm(&mut world);
        assert_eq!(world.receive(&bangs).count(), 600);

        match way {
            "load" => world.load_from_bytes(&file).unwrap(),
            "restore within a frame" => {}
            _ => world.restore(&start).unwrap(),
        }
        for frame in 0..300 {
            let restarts = frame == 0 && way == "restore within a frame";
            host_frame(&mut world, FRAME, |world| {
                restarts.then(|| world.restore(&start).unwrap());
            });
            confirm(&mut world);
            let behind = position(&world, ship).x - drawn_x(&world, ship);
            assert!(behind == 1.0 || frame == 0 && behind == 0.0, "{way}, {frame}: {behind}");
        }
        assert_eq!(world.receive(&bangs).count(), 300, "{way}");
    }
}

#[test]
fn a_host_with_no_frames_hears_a_new_start_and_no_replay() {
    let ((mut world, _, bangs), mut start) = (flight(), Snapshot::new());
    world.snapshot(&mut start).unwrap();
    for (steps, heard) in [(100, 100), (101, 1), (30, 30)] {
        world.restore(&start).unwrap();
        (0..steps).for_each(|_| world.step());
        assert_eq!(world.receive(&bangs).count(), heard);
    }
}

#[test]
fn a_rollback_neither_repeats_nor_loses_a_sound_nor_jerks_the_picture() {
    let ((mut world, ship, bangs), mut saved) = (flight(), Snapshot::new());
    for frame in 1..200u64 {
        host_frame(&mut world, FRAME / 2, |world| match frame % 90 {
            1 => world.snapshot(&mut saved).unwrap(),
            8 | 9 | 89 => {
                let steps = world.time().step() - saved.step();
                world.restore(&saved).unwrap();
                (0..steps).for_each(|_| world.step());
            }
            _ => {}
        });
        assert_eq!(drawn_x(&world, ship), (frame as f32 / 2.0 - 1.0).max(0.0), "frame {frame}");
    }
    assert_eq!(world.receive(&bangs).count() as u64, world.time().step());
}

#[test]
fn what_is_sent_between_steps_is_not_rolled_back() {
    let ((mut world, _, bangs), mut saved) = (flight(), Snapshot::new());
    world.confirm(0);
    world.snapshot(&mut saved).unwrap();
    world.step();
    world.send(Bang);
    world.restore(&saved).unwrap();
    assert_eq!(world.receive(&bangs).count(), 1);
}

#[test]
fn the_picture_holds_still_while_due_steps_wait() {
    let (mut world, ship, _) = flight();
    (0..4).for_each(|_| host_frame(&mut world, FRAME * 3 / 4, |_| ()));
    let mut last = drawn_x(&world, ship);
    for frame in 0..16 {
        let due = world.begin_frame(FRAME * 3 / 4);
        (0..due).filter(|_| frame >= 8).for_each(|_| world.step());
        world.prepare_render();
        world.end_frame().check().unwrap();
        assert!(drawn_x(&world, ship) >= last, "it went back in frame {frame}");
        last = drawn_x(&world, ship);
    }
}
