//! Intersection triggers.

use std::f32::consts::FRAC_PI_4;

use tierra_addons::{
    actions::{Action, Binding, Overlap, Subject, Trigger, WorldActions},
    spatial::Bounds,
};
use tierra_core::{
    Entity, Layers, Phase, Query, Random, Snapshot, Timing, Transform, With, World,
    glam::{Quat, Vec3},
};

use crate::{common::*, log::*};

fn cube(world: &mut World, name: &str, transform: Transform) -> Entity {
    let entity = named(world, name, transform);
    world.insert(entity, Bounds::from_half_size(Vec3::ONE)).unwrap();
    entity
}

/// Logs `+name` and `-name`, with exit bound first.
fn watch(world: &mut World, owner: Entity, overlap: Overlap) {
    for (trigger, sign) in [(Trigger::Exit(overlap.clone()), '-'), (Trigger::Enter(overlap), '+')] {
        let name = log_with(move |world, firing| {
            format!("{sign}{}", world.name(firing.other.unwrap()).unwrap_or("gone"))
        });
        world.bind(owner, Binding::on(trigger).then(name)).unwrap();
    }
}

fn frame(world: &mut World) -> String {
    world.frame(FRAME).check().unwrap();
    logged(world)
}

#[test]
fn every_binding_of_a_pair_fires_and_a_despawn_is_an_exit() {
    let mut world = world_with(1);
    let [zone, guest] = ["zone", "guest"].map(|name| cube(&mut world, name, Transform::IDENTITY));
    watch(&mut world, zone, Overlap::With(guest.into()));
    watch(&mut world, zone, Overlap::With(guest.into()));
    watch(&mut world, zone, Overlap::With(Subject::named("guest")));
    assert_eq!([frame(&mut world), frame(&mut world)], ["+guest +guest +guest", ""]);
    world.despawn(guest).unwrap();
    world.spawn(Transform::IDENTITY).unwrap();
    assert_eq!([frame(&mut world), frame(&mut world)], ["-gone -gone -gone", ""]);
}

#[test]
fn a_precise_overlap_goes_by_oriented_boxes() {
    let mut world = world_with(1);
    let zone = cube(&mut world, "zone", Transform::IDENTITY);
    let diamond = cube(
        &mut world,
        "diamond",
        at(2.0, 2.0, 0.0).with_rotation(Quat::from_rotation_z(FRAC_PI_4)),
    );
    watch(&mut world, zone, Overlap::With(diamond.into()));
    assert_eq!(frame(&mut world), "+diamond");
    watch(&mut world, zone, Overlap::PreciselyWith(diamond.into()));
    watch(&mut world, zone, Overlap::PreciselyWithLayers(Layers::DEFAULT));
    assert_eq!(frame(&mut world), "");
    world.set_translation(diamond, Vec3::new(1.7, 1.7, 0.0)).unwrap();
    assert_eq!(frame(&mut world), "+diamond +diamond");

    // Two edges that cross, which no face of either box separates.
    world.set_rotation(zone, Quat::from_rotation_x(FRAC_PI_4)).unwrap();
    for (y, want) in [(2.82, ""), (2.84, "-diamond -diamond -diamond")] {
        world.set_translation(diamond, Vec3::Y * y).unwrap();
        assert_eq!(frame(&mut world), want);
    }
}

#[test]
fn a_volume_hears_of_each_entity_on_its_layers() {
    let mut world = world_with(1);
    let zone = cube(&mut world, "zone", Transform::IDENTITY);
    let [a, b, _] = [("a", 2), ("b", 3), ("elsewhere", 4)].map(|(name, layers)| {
        let entity = named(&mut world, name, Transform::IDENTITY);
        world.insert(entity, Bounds::point().with_layers(Layers(layers))).map(|()| entity).unwrap()
    });
    let spark = world.spawn_cosmetic(None, Transform::IDENTITY).unwrap();
    world.insert(spark, Bounds::point()).unwrap();
    world.set_translation(a, Vec3::X * 9.0).unwrap();
    watch(&mut world, zone, Overlap::WithLayers(Layers(3)));
    assert_eq!(frame(&mut world), "+b");
    world.set_translation(a, Vec3::X).unwrap();
    world.remove::<Bounds>(b).unwrap();
    assert_eq!(frame(&mut world), "-b +a");
}

#[test]
fn in_lockstep_each_step_tests_overlaps_and_each_frame_those_of_cosmetic_entities() {
    let mut world = world_with(1);
    world.set_timing(Timing::lockstep(FRAME)).unwrap();
    let (zone, bullet) = (
        cube(&mut world, "zone", Transform::IDENTITY),
        cube(&mut world, "bullet", at(-5.0, 0.0, 0.0)),
    );
    let glow = world.spawn_cosmetic(None, at(10.0, 0.0, 0.0)).unwrap();
    world.insert(glow, Bounds::point()).unwrap();
    [zone, glow]
        .into_iter()
        .for_each(|owner| watch(&mut world, owner, Overlap::With(bullet.into())));
    let fly =
        move |mut all: Query<&mut Transform>| all.get_mut(bullet).unwrap().translate(Vec3::X * 5.0);
    world.add_system(Phase::Update, fly).unwrap();
    world.frame(FRAME * 3).check().unwrap();
    assert_eq!(logged(&mut world), "+bullet -bullet +bullet");
}

#[test]
fn overlaps_and_cursors_replay_to_equal_checksums_after_a_rollback() {
    let (mut world, mut random) = (world_with(2), Random::new(2));
    world.set_timing(Timing::lockstep(FRAME)).unwrap();
    for i in 0..150 {
        let entity =
            cube(&mut world, "", Transform::from_translation(random_vector(&mut random) * 9.0));
        let push = |by| Action::increment("Transform.translation.y", by).on(Subject::Other);
        let (enter, exit) =
            (Overlap::WithLayers(Layers::ALL), Overlap::PreciselyWithLayers(Layers::ALL));
        let trigger = if i % 2 == 0 { Trigger::Enter(enter) } else { Trigger::Exit(exit) };
        world
            .bind(entity, Binding::on(trigger).then(push(0.5)).then(log("x")).then(push(-0.25)))
            .unwrap();
    }
    let drift = |mut all: Query<&mut Transform, With<Bounds>>| {
        all.iter_mut().for_each(|mut at| {
            at.translate(at.translation().cross(Vec3::Y) * 0.02 * at.translation().y.signum())
        });
    };
    world.add_system(Phase::Update, drift).unwrap();
    (0..5).for_each(|_| world.step());
    let mut snapshot = Snapshot::new();
    world.snapshot(&mut snapshot).unwrap();
    logged(&mut world);
    let run = |world: &mut World| {
        [(); 20].map(|()| (world.step(), world.checksum().unwrap(), logged(world)))
    };
    let first = run(&mut world);
    assert!(first.iter().filter(|(_, _, log)| !log.is_empty()).count() > 10);
    world.restore(&snapshot).unwrap();
    assert_eq!(run(&mut world), first);
}
