//! What would silently make two machines differ is made right, or refused by name.

use std::time::Duration;

use tierra_core::{
    Color, Graphic, Mesh, Phase, Query, Scene, Snapshot, SnapshotError, Time, Timing, Transform,
    World, describe, drawing::Drawn, glam::Vec3,
};

use crate::common::{FRAME, at, position, world_with};

struct Tally(u32);

#[test]
fn a_resource_that_a_step_writes_through_the_world_must_be_registered() {
    let writers: [fn(&mut World); 4] = [
        |world| world.resource_mut::<Tally>().unwrap().0 += 1,
        |world| world.insert_resource(Tally(1)),
        |world| _ = world.remove_resource::<Tally>(),
        |world| _ = world.with_resource(|_, tally: &mut Tally| tally.0 += 1),
    ];
    for (phase, expected) in
        [(Phase::Update, Some(SnapshotError::Unregistered("Tally"))), (Phase::Cameras, None)]
    {
        for writer in writers {
            let mut world = World::new();
            world.insert_resource(Tally(0));
            world.add_system(phase, writer).unwrap();
            world.frame(FRAME).check().unwrap();
            assert_eq!(world.checksum().err(), expected);
            world.register_unsaved::<Tally>();
            world.checksum().unwrap();
        }
    }
}

#[test]
fn a_step_of_lockstep_cannot_tell_that_there_are_cosmetic_entities() {
    let run = |decorated: bool| {
        let mut world = World::new();
        world.set_timing(Timing::lockstep(FRAME)).unwrap();
        world.register_resource(describe!(usize)).unwrap();
        world.insert_resource(0usize);
        let unit = world.spawn(Transform::IDENTITY).unwrap();
        if decorated {
            let bar = world.spawn_cosmetic(Some(unit), Transform::IDENTITY).unwrap();
            world.set_name(bar, "bar").unwrap();
        }
        let count = move |scene: &Scene, mut sum: tierra_core::ResMut<usize>| {
            *sum += scene.len() + scene.children(unit).count() + scene.descendants(unit).count();
            *sum += scene.find(unit, "bar").into_iter().count();
        };
        world.add_system(Phase::Update, count).unwrap();
        world.frame(FRAME).check().unwrap();
        assert_eq!(world.children(unit).count(), usize::from(decorated));
        world.checksum().unwrap()
    };
    assert_eq!(run(true), run(false));
}

#[test]
fn a_local_tint_or_hiding_reaches_no_checksum_and_outlasts_a_rollback() {
    let (mut world, mut saved) = (World::new(), Snapshot::new());
    let graphic = Graphic::new(world.assets_mut().insert("cube", Mesh::cube()));
    let unit = world.spawn(Transform::IDENTITY).unwrap();
    let body = world.spawn_child(unit, Transform::IDENTITY).unwrap();
    world.insert(body, graphic).unwrap();
    world.snapshot(&mut saved).unwrap();
    let (checksum, red) = (world.checksum(), Color::from([1.0, 0.0, 0.0]));

    world.set_local_tint(unit, red).unwrap();
    world.set_locally_visible(unit, false).unwrap();
    assert_eq!(world.checksum(), checksum);
    world.despawn(unit).unwrap();
    let other = world.spawn(Transform::IDENTITY).unwrap();
    assert!(world.is_drawn(other) && !Drawn::of(&world).has_inherited_looks());

    world.restore(&saved).unwrap();
    assert!(world.is_visible(body) && !world.is_drawn(body));
    assert_eq!(Drawn::of(&world).graphic(body, &graphic).tint, red);
    world.set_local_tint(unit, Color::WHITE).unwrap();
    world.set_locally_visible(unit, true).unwrap();
    assert!(world.is_drawn(body) && Drawn::of(&world).graphic(body, &graphic).tint == graphic.tint);
}

#[test]
fn the_simulation_speed_scales_every_clock_and_is_rolled_back() {
    let (mut world, mut saved) = (World::new(), Snapshot::new());
    let [walker, ball] = [(); 2].map(|()| world.spawn(Transform::IDENTITY).unwrap());
    let walk = move |time: &Time, mut all: Query<&mut Transform>| {
        all.get_mut(walker).unwrap().translate(Vec3::X * time.delta_seconds());
    };
    world.add_system(Phase::Update, walk).unwrap();
    let roll = move |world: &mut World, delta: Duration| {
        let x = position(world, ball).x + delta.as_secs_f32();
        world.set_transform(ball, at(x, 0.0, 0.0)).unwrap();
    };
    world.set_physics(roll, None).unwrap();
    world.snapshot(&mut saved).unwrap();

    let checksum = world.checksum();
    assert!(world.set_simulation_speed(f32::NAN).is_err() && world.checksum() == checksum);
    world.set_simulation_speed(0.5).unwrap();
    assert_ne!(world.checksum(), checksum);
    world.frame(Duration::from_millis(500)).check().unwrap();
    assert_eq!([walker, ball].map(|entity| position(&world, entity).x), [0.25; 2]);
    assert_eq!(world.time().elapsed(), Duration::from_millis(250));
    world.restore(&saved).unwrap();
    assert_eq!(world.time().simulation_speed(), 1.0);
}

#[test]
#[cfg(target_arch = "x86_64")]
#[allow(unsafe_code)]
fn the_hosts_floating_point_mode_changes_no_bit_and_is_left_as_it_was() {
    use std::{arch::asm, hint::black_box};

    let flushes = || black_box(f32::MIN_POSITIVE) * black_box(0.5) == black_box(0.0);
    let run = move |mode: u32| {
        // SAFETY: the thread is this test's own, and no reserved bit is set.
        unsafe { asm!("ldmxcsr [{}]", in(reg) &raw const mode) };
        // The pool's threads inherit the mode.
        let mut world = world_with(2);
        world.pool().for_each(0..2, drop);
        (0..5000).for_each(|_| _ = world.spawn(at(1e-30, 0.1, 0.0)).unwrap());
        let damp = |mut all: Query<&mut Transform>| {
            all.par_for_each(|mut each| each.set_translation(each.translation() * 0.3));
        };
        world.add_system(Phase::Update, damp).unwrap();
        let sums = [(); 24].map(|()| {
            world.frame(FRAME).check().unwrap();
            world.checksum().unwrap()
        });
        (sums, flushes())
    };
    // The standard mode; flushing to zero; and also rounding towards zero.
    let [standard, flushing, truncating] =
        [0x1f80, 0x9fc0, 0xffc0].map(|mode| std::thread::spawn(move || run(mode)).join().unwrap());
    assert!(standard.0 == flushing.0 && standard.0 == truncating.0);
    assert_eq!([standard.1, flushing.1], [false, true]);
}

#[test]
fn a_local_tint_follows_the_tree_and_no_step_sees_local_hiding() {
    let (mut world, red) = (World::new(), Color::from([1.0, 0.0, 0.0]));
    let graphic = Graphic::new(world.assets_mut().insert("cube", Mesh::cube()));
    let unit = world.spawn(Transform::IDENTITY).unwrap();
    world.set_local_tint(unit, red).unwrap();
    assert!(world.set_local_tint(unit, Color::from([f32::NAN; 3])).is_err());
    let sword = world.spawn_child(unit, graphic).unwrap();
    let look = |world: &World| {
        let drawn = Drawn::of(world);
        (drawn.graphic(sword, &graphic).tint, drawn.chunks::<Graphic>().next().unwrap().revision())
    };
    let held = look(&world);
    world.detach(sword, tierra_core::Keep::World).unwrap();
    assert!(held.0 == red && look(&world).0 == graphic.tint && look(&world).1 != held.1);

    world.set_timing(Timing::lockstep(FRAME)).unwrap();
    world.set_locally_visible(unit, false).unwrap();
    world
        .add_system(Phase::Update, move |world: &mut World| assert!(world.is_drawn(unit)))
        .unwrap();
    world.frame(FRAME).check().unwrap();
}
