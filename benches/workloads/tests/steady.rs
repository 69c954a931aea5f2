//! The counter sees every thread of the process, so this binary has a single test.

use std::time::Duration;

use tierra_addons::animator::{Animated, AnimatorGraph, SetParameters, WorldAnimators};
use tierra_core::{
    Clip, Commands, Component, Entity, Keep, Keys, Phase, Prefab, Query, Time, Track, Transform,
    glam::Vec3,
};
use tierra_workloads::{
    Case, CountingAllocator,
    engine::{Setup, TierraBodies, WORKLOADS},
};

#[global_allocator]
static ALLOCATOR: CountingAllocator = CountingAllocator;

/// Frames in which buffers grow to the size that they keep.
const SETTLING: usize = 300;
const STEADY: usize = 100;

#[test]
fn steady_frames_allocate_nothing() {
    let mut allocating = Vec::new();
    for threads in [1, 2] {
        let workloads = [("forest", 0.02), ("sparse", 0.02), ("churn", 0.02), ("movers", 0.02)];
        for (name, scale) in workloads.into_iter().chain([
            ("crowd", 0.1),
            ("crowd_blend", 0.1),
            ("join_half", 0.02),
            ("systems", 0.02),
        ]) {
            let case = Case { threads, scale, frames: Some(SETTLING + STEADY), ..Case::new(name) };
            let workload = WORKLOADS.iter().find(|workload| workload.name == name).unwrap();
            let report = workload.run(&Setup::new(case).unwrap()).unwrap();
            let counts = report.samples()[SETTLING..].iter().map(|s| s.allocations.unwrap());
            allocating.push((name, threads, counts.sum()));
        }
        allocating.push(("commands", threads, allocations_with_commands(threads)));
        allocating.push(("animators", threads, allocations_with_animators(threads)));
    }
    allocating.retain(|&(_, _, count)| count > 0);
    assert_eq!(allocating, [], "(workload, threads, allocations in {STEADY} frames)");
}

struct Gun(Entity);
impl Component for Gun {}

struct Shot;
impl Component for Shot {}

/// `movers`, with parallel systems that spawn, insert, reparent and despawn in every frame.
fn allocations_with_commands(threads: usize) -> usize {
    fn fire(mut guns: Query<(Entity, &Gun)>, mut commands: Commands) {
        guns.par_for_each_with(&mut commands, |(gun, &Gun(target)), commands| {
            let shot = commands.spawn_child(gun, Transform::IDENTITY);
            commands.insert(shot, Shot);
            commands.reparent(shot, target, Keep::Local);
        });
    }
    fn expire(mut shots: Query<(Entity, &Shot)>, mut commands: Commands) {
        shots.par_for_each_with(&mut commands, |(shot, _), commands| commands.despawn(shot));
    }

    let setup = Setup::new(Case { threads, ..Case::new("movers") }).unwrap();
    let mut world = TierraBodies::movers(setup.world(), 20_000).world;
    let bodies: Vec<Entity> = world.query::<Entity, ()>().unwrap().iter().collect();
    for group in bodies.chunks(100) {
        world.insert(group[0], Gun(group[1])).unwrap();
    }
    world.add_system(Phase::Update, expire).unwrap();
    world.add_system(Phase::Update, fire).unwrap();
    setup.pool.run(|| {
        let mut run = |frames| {
            (0..frames).for_each(|_| world.frame(Duration::from_millis(16)).check().unwrap());
            assert_eq!(world.len(), 20_200);
            CountingAllocator::allocations().unwrap()
        };
        let before = run(SETTLING);
        run(STEADY) - before
    })
}

/// Characters that interrupt their own fades, each at a time of its own.
fn allocations_with_animators(threads: usize) -> usize {
    let mut prefab = Prefab::new(Transform::IDENTITY);
    let joint = prefab.add(Prefab::ROOT, Transform::IDENTITY).unwrap();
    for (name, end) in [("up", Vec3::Y), ("aside", Vec3::X)] {
        let track = Track::translation(joint, Keys::linear([0.0, 1.0], [Vec3::ZERO, end]));
        prefab.add_clip(name, Clip::new(name, [track]).unwrap());
    }
    let graph = r#"(parameters: [Flag("on", false)], layers: [(
        name: "body",
        states: [(name: "up", motion: Loop("up")), (name: "aside", motion: Loop("aside"))],
        from_any: [(to: "aside", when: [On("on")]), (to: "up")],
    )])"#;
    let setup = Setup::new(Case { threads, ..Case::new("animators") }).unwrap();
    let mut world = setup.world();
    let animator =
        world.add_animator("unit", &AnimatorGraph::from_ron(graph).unwrap(), &prefab).unwrap();
    let (on, roots) = (
        animator.flag("on").unwrap(),
        (0..2000).map(|_| world.spawn_prefab(&prefab, animator.start()).unwrap()),
    );
    let first = Vec::from_iter(roots)[0];
    let switch = move |mut all: Query<(Entity, &mut Animated)>, time: &Time| {
        all.par_for_each(|(unit, mut animated)| {
            animated.set(on, (time.step() + u64::from(unit.index())) % 40 < 5)
        });
    };
    world.add_system(Phase::Update, switch).unwrap();
    setup.pool.run(|| {
        let mut run = |frames| {
            (0..frames).for_each(|_| world.frame(Duration::from_millis(16)).check().unwrap());
            CountingAllocator::allocations().unwrap()
        };
        let before = run(SETTLING + 1);
        let count = run(STEADY) - before;
        assert!(world.playbacks(first).count() > 0);
        count
    })
}
