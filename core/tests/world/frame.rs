use std::time::Duration;

use tierra_core::{
    Clip, Commands, Counter, Keep, Keys, Observer, Phase, Playback, Query, Reading, Time,
    TimeError, Timing, Track, Transform, With, World,
    drawing::Drawn,
    glam::{Quat, Vec3},
};

use crate::common::*;

const fn ms(count: u64) -> Duration {
    Duration::from_millis(count)
}

fn timed(timing: Timing) -> World {
    let mut world = World::new();
    world.set_timing(timing).unwrap();
    world
}

#[test]
fn phases_come_in_order_with_any_timing_and_some_only_with_physics() {
    use Phase::*;
    let (mut world, log) = (World::new(), Log::new());
    let seen = log.share();
    world.observe(Observer::<Phase>::new(move |notice| seen.push(notice.event.event)));
    let (before, after) =
        ([Input, BeforeAnimations, EveryFrame], [Cameras, BeforeRender, AfterRender]);
    world.frame(FRAME).check().unwrap();
    assert_eq!(
        log.take(),
        [&before[..], &[BeforeStep, Update, AfterAnimations, AfterStep], &after].concat()
    );

    world.set_timing(Timing::lockstep(ms(8))).unwrap();
    world.set_physics(|_: &mut World, _| (), None).unwrap();
    world.frame(FRAME).check().unwrap();
    let step = [BeforeStep, Update, AfterAnimations, BeforePhysics, AfterPhysics, AfterStep];
    assert_eq!(log.take(), [&before[..], &step, &step, &after].concat());
}

#[test]
fn a_delta_is_clamped_above_and_not_below() {
    let mut world = World::new();
    for delta in [Duration::MAX, Duration::from_nanos(5)] {
        world.frame(delta).check().unwrap();
    }
    assert_eq!(world.time().elapsed(), Duration::new(1, 5));
}

#[test]
fn constant_time_ignores_the_delta() {
    let mut world = timed(Timing::constant(ms(50)));
    assert_eq!([ms(0), ms(999)].map(|delta| world.frame(delta).steps), [1, 1]);
    assert_eq!((world.time().elapsed(), world.time().animation_ratio()), (ms(100), 3.0));
}

#[test]
fn lockstep_carries_over_all_that_is_left_unless_capped() {
    let mut world = timed(Timing::lockstep(ms(16)));
    assert_eq!((world.frame(ms(31)).steps, world.time().remainder()), (1, ms(15)));
    assert_eq!(world.time().step_fraction(), 15.0 / 16.0);
    assert_eq!([ms(145), ms(0), ms(0), ms(0)].map(|delta| world.frame(delta).steps), [4, 4, 2, 0]);

    let mut world = timed(Timing::lockstep(ms(16)).max_steps(2).max_backlog(ms(20)));
    let report = world.frame(ms(100));
    assert_eq!((report.steps, report.dropped, world.time().remainder()), (2, ms(48), ms(20)));
    assert_eq!(world.time().step_fraction(), 1.0);
}

#[test]
fn time_scale_and_the_switches_act_on_animation_and_physics() {
    let (mut world, log) = (timed(Timing::lockstep(ms(125))), Log::new());
    let (mut prefab, physics) = (tree(1, 1), log.share());
    let track = Track::translation(0, Keys::linear([0.0, 8.0], [Vec3::ZERO, Vec3::X * 64.0]));
    let clip = prefab.add_clip("x", Clip::new("x", [track]).unwrap());
    let root = world.spawn_prefab(&prefab, Transform::IDENTITY).unwrap();
    world.play(root, Playback::new(clip)).unwrap();
    world.set_physics(move |_: &mut World, delta| physics.push(delta), None).unwrap();
    let frame = |world: &mut World| {
        world.frame(ms(125)).check().map(|()| (position(world, root).x, log.take())).unwrap()
    };

    assert_eq!(frame(&mut world), (0.0, vec![ms(125)]));
    world.set_time_scale(2.0).unwrap();
    assert_eq!(frame(&mut world), (2.0, vec![ms(125)]));
    world.set_paused(true);
    assert_eq!(frame(&mut world), (2.0, vec![]));
    world.set_paused(false);
    world.set_physics_enabled(false);
    assert_eq!(frame(&mut world), (4.0, vec![]));
    world.set_physics_enabled(true);
    world.set_animations_enabled(false);
    assert_eq!(frame(&mut world), (4.0, vec![ms(125)]));
}

#[test]
fn impossible_settings_are_refused() {
    let mut world = World::new();
    assert_eq!(world.set_timing(Timing::lockstep(ms(0))), Err(TimeError::Zero("lockstep step")));
    assert!(world.set_timing(Timing::lockstep(ms(1)).max_steps(0)).is_err());
    assert!(world.set_physics(|_: &mut World, _| (), Some(ms(0))).is_err());
    assert!(
        [-1.0, f32::NAN, f32::INFINITY].iter().all(|&scale| world.set_time_scale(scale).is_err())
    );
    assert!(!world.time().is_lockstep() && world.time().scale() == 1.0);
    world.add_system(Phase::Update, |world: &mut World| world.step()).unwrap();
    assert!(world.frame(FRAME).check().unwrap_err().to_string().contains("a frame within a frame"));
}

#[test]
fn drawing_is_interpolated_except_for_teleports_and_fresh_spawns() {
    let (mut world, log) = (timed(Timing::lockstep(ms(100)).interpolated()), Log::new());
    let [runner, jumper, stage] = [0; 3].map(|_| world.spawn(Transform::IDENTITY).unwrap());
    let hat = world.spawn_child(jumper, Transform::IDENTITY).unwrap();
    let camera = world.spawn_cosmetic(Some(runner), at(1.0, 0.0, 0.0)).unwrap();
    [runner, jumper].into_iter().for_each(|entity| world.insert(entity, Flag).unwrap());
    let spawned = log.share();
    let system = move |mut movers: Query<&mut Transform, With<Flag>>,
                       mut commands: Commands,
                       time: &Time| {
        movers.par_for_each(|mut transform| transform.translate(Vec3::X * 8.0));
        if time.step() == 2 {
            commands.teleport(jumper);
            commands.reparent(runner, stage, Keep::Local);
            spawned.push(commands.spawn(at(50.0, 0.0, 0.0)));
        }
    };
    world.add_system(Phase::Update, system).unwrap();
    let drawn = |world: &World, entity| world.drawn_transform(entity).unwrap().translation.x;

    world.frame(ms(225)).check().unwrap();
    assert_eq!([runner, hat, camera].map(|entity| drawn(&world, entity)), [10.0, 10.0, 11.0]);
    let revision = Drawn::of(&world).revision();
    world.frame(ms(25)).check().unwrap();
    assert!(
        Drawn::of(&world).revision() != revision
            && Drawn::of(&world).changed_since(runner, revision)
    );
    assert_eq!((drawn(&world, runner), position(&world, runner).x), (12.0, 16.0));
    world.frame(ms(100)).check().unwrap();
    assert_eq!(
        [runner, hat, log.take()[0]].map(|entity| drawn(&world, entity)),
        [20.0, 24.0, 50.0]
    );
    world.frame(ms(100)).check().unwrap();
    assert_eq!(drawn(&world, hat), 28.0);
}

#[test]
fn a_turning_entity_is_drawn_at_full_size() {
    let mut world = timed(Timing::lockstep(ms(100)).interpolated());
    let wheel = world.spawn(Transform::IDENTITY).unwrap();
    world
        .add_system(Phase::Update, |mut all: Query<&mut Transform>| {
            all.par_for_each(|mut t| t.rotate(Quat::from_rotation_z(1.0)))
        })
        .unwrap();
    world.frame(ms(150)).check().unwrap();
    assert_near(
        world.drawn_transform(wheel).unwrap().transform_point3(Vec3::X),
        [0.5f32.cos(), 0.5f32.sin(), 0.0],
    );
}

#[test]
fn a_still_world_keeps_its_drawn_revision() {
    let (mut world, mut nodes) = (World::new(), Vec::new());
    world.spawn_batch(&tree(100, 3), 50, &mut nodes).unwrap();
    world.frame(FRAME).check().unwrap();
    let revision = Drawn::of(&world).revision();
    world.frame(FRAME).check().unwrap();
    assert_eq!(Drawn::of(&world).revision(), revision);
    world.set_visible(nodes[0], false).unwrap();
    world.frame(FRAME).check().unwrap();
    assert!(
        Drawn::of(&world).changed_since(nodes[99], revision)
            && !Drawn::of(&world).changed_since(nodes[4999], revision)
    );
}

#[test]
fn counters_sum_each_frame_and_read_zero_before_the_first() {
    let mut world = World::new();
    world.counters().add(Counter::PARTICLES, 1);
    assert_eq!(world.counters().read(Counter::PARTICLES), Reading::default());
    for count in [1, 4, 12] {
        world.counters().add(Counter::PARTICLES, count);
        world.frame(ms(500)).check().unwrap();
    }
    world.counters_mut().set_enabled(false);
    world.counters().add(Counter::PARTICLES, 100);
    world.frame(ms(500)).check().unwrap();
    let Reading { current, min, max, total, frames, average, last_second, .. } =
        world.counters().read(Counter::PARTICLES);
    assert_eq!(
        (current, min, max, total, frames, average, last_second),
        (12.0, 2.0, 12.0, 18.0, 3, 6.0, 3.0)
    );
}

#[test]
fn each_phase_is_timed_and_games_can_time_their_own_work() {
    let mut world = World::new();
    let own = world.counters_mut().add_duration("thinking");
    let think = move |counters: &tierra_core::Counters| {
        let _stopwatch = counters.time(own);
        std::thread::sleep(ms(2));
    };
    world.add_system(Phase::Cameras, think).unwrap();
    world.frame(FRAME).check().unwrap();
    let read = |counter| world.counters().read(counter).current;
    assert!([2.0, read(own), read(Phase::Cameras.counter()), read(Counter::FRAME)].is_sorted());
    assert_eq!(read(Phase::Input.counter()), 0.0);
    let name = |wanted: Counter| world.counters().iter().find(|entry| entry.0 == wanted).unwrap().1;
    assert_eq!(
        [Phase::Input, Phase::Cameras, Phase::AfterRender].map(|p| name(p.counter())),
        ["input", "cameras", "after render"]
    );
}
