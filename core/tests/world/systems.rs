use std::{
    panic::{self, AssertUnwindSafe},
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
    thread,
    time::{Duration, Instant},
};

use tierra_core::{
    Added, Commands, Entity, EntityError, Events, IntoSystem, Keep, Phase, Query, Random, Res,
    ResMut, Scene, SystemError, Time, Transform, WillDespawn, With, Without, World,
    glam::Vec3,
    jobs::{Pool, rayon::ThreadPoolBuilder},
};

use crate::common::*;

#[test]
fn a_whole_tree_is_built_in_one_batch_and_shows_only_after_the_sync_point() {
    let (mut world, log) = (World::new(), Log::new());
    let (built, seen) = (log.share(), Log::new());
    let build = move |mut commands: Commands| {
        let root = commands.spawn(at(1.0, 0.0, 0.0));
        let limb = commands.spawn_prefab(&tree(2, 1), at(1.0, 0.0, 0.0));
        commands.add_child(root, limb);
        let leaf = commands.spawn_child(limb, at(1.0, 0.0, 0.0));
        commands.insert(leaf, Score(7));
        built.push(leaf);
    };
    world.add_system(Phase::Update, build).unwrap();
    for phase in [Phase::Update, Phase::AfterAnimations] {
        let seen = seen.share();
        world
            .add_system(phase, move |all: Query<Entity>, scene: &Scene| {
                seen.push((all.count(), scene.len()))
            })
            .unwrap();
    }
    world.frame(FRAME).check().unwrap();
    let leaf = log.take()[0];
    assert_eq!(seen.take(), [(0, 0), (4, 4)]);
    assert_eq!((position(&world, leaf).x, world.get(leaf)), (3.0, Some(&Score(7))));
}

#[test]
fn of_two_claims_the_first_wins_and_the_second_is_reported() {
    let mut world = World::new();
    let [first, second, child] = [0; 3].map(|_| world.spawn(Transform::IDENTITY).unwrap());
    let claim = |parent| move |mut commands: Commands| commands.add_child(parent, child);
    let late = world.add_system(Phase::Update, claim(second).named("late")).unwrap();
    let early = world.add_system(Phase::Update, claim(first).named("early")).unwrap();
    world.order_systems(early, late).unwrap();

    let [refusal] = &world.frame(FRAME).refused[..] else { panic!("one refusal") };
    assert_eq!(refusal.cause(), Some(&EntityError::HasParent { child, parent: first }));
    assert!(refusal.to_string().starts_with("late was refused"));
    assert_eq!(world.parent(child), Some(first));
}

#[test]
fn a_second_despawn_does_nothing_and_a_refused_spawn_leaves_nothing() {
    let (mut world, log) = (World::new(), Log::new());
    let (doomed, promised) = (world.spawn(Transform::IDENTITY).unwrap(), log.share());
    let system = move |mut commands: Commands| {
        commands.despawn(doomed);
        promised.push(commands.spawn_child(doomed, Transform::IDENTITY));
        commands.despawn(doomed);
    };
    world.add_system(Phase::Update, system).unwrap();
    assert_eq!(world.frame(FRAME).refused.len(), 1);
    assert!(world.is_empty());
    let never_born = log.take()[0];
    assert!((0..300).all(|_| world.spawn(Transform::IDENTITY).unwrap() != never_born));
}

/// What each entity's job asks for, as a function of the step and its own score alone.
fn random_commands(
    salt: u64,
    time: &Time,
    score: Score,
    entity: Entity,
    anchor: Entity,
) -> Vec<Request> {
    let mut random = Random::new(salt).fork(time.step()).fork(score.0);
    match random.below(14) {
        0 => vec![Request::Despawn(entity)],
        1 | 2 => (0..1 + random.below(3))
            .map(|_| Request::Child(entity, Score(random.next_u64())))
            .collect(),
        3 => vec![Request::Detach(entity), Request::Adopt(anchor, entity)],
        4 => vec![Request::Adopt(anchor, entity)],
        5 => vec![Request::Detach(entity)],
        _ => Vec::new(),
    }
}

#[derive(Clone, Copy)]
enum Request {
    Despawn(Entity),
    Child(Entity, Score),
    Detach(Entity),
    Adopt(Entity, Entity),
}

fn scored_world(threads: usize) -> (World, Entity) {
    let mut world = world_with(threads);
    let anchor = world.spawn(Transform::IDENTITY).unwrap();
    for score in 0..5000 {
        let entity = world.spawn(Transform::IDENTITY).unwrap();
        world.insert(entity, Score(score)).unwrap();
    }
    (world, anchor)
}

/// Every entity's score, with those of its children in order.
fn shape(world: &World) -> Vec<(Option<u64>, Vec<u64>)> {
    let score = |entity| world.get::<Score>(entity).map(|score| score.0);
    let all = world.query::<Entity, ()>().unwrap();
    let mut shape: Vec<_> =
        all.iter().map(|e| (score(e), world.children(e).filter_map(score).collect())).collect();
    shape.sort();
    shape
}

fn with_parallel_commands(threads: usize) -> World {
    let (mut world, anchor) = scored_world(threads);
    for salt in 0..2 {
        let system =
            move |mut all: Query<(Entity, &Score)>, mut commands: Commands, time: &Time| {
                all.par_for_each_with(&mut commands, |(entity, &score), commands| {
                    for request in random_commands(salt, time, score, entity, anchor) {
                        match request {
                            Request::Despawn(entity) => commands.despawn(entity),
                            Request::Child(parent, score) => {
                                let child = commands.spawn_child(parent, Transform::IDENTITY);
                                commands.insert(child, score);
                            }
                            Request::Detach(entity) => commands.detach(entity, Keep::Local),
                            Request::Adopt(parent, child) => commands.add_child(parent, child),
                        }
                    }
                });
            };
        world.add_system(Phase::Update, system).unwrap();
    }
    world
}

#[test]
fn commands_from_parallel_systems_do_what_a_serial_loop_does() {
    let mut world = with_parallel_commands(4);
    let mut plain = world_with(1);
    plain.register_component(tierra_core::describe!(Score)).unwrap();
    world.register_component(tierra_core::describe!(Score)).unwrap();
    for step in 0..6 {
        // Spawned ids differ between the two, so each step starts from the same state.
        plain.load_from_bytes(&world.save_to_bytes().unwrap()).unwrap();
        let anchor = plain.query::<Entity, ()>().unwrap().iter().next().unwrap();
        let all: Vec<_> =
            plain.query::<(Entity, &Score), ()>().unwrap().iter().map(|(e, &s)| (e, s)).collect();
        let ask = |salt| {
            all.iter()
                .flat_map(|&(e, s)| random_commands(salt, plain.time(), s, e, anchor))
                .collect::<Vec<_>>()
        };
        let refused = [ask(0), ask(1)].concat().into_iter().map(|request| match request {
            Request::Despawn(entity) => plain.despawn(entity).map_or(0, |()| 0),
            // A refused spawn takes its `insert` with it.
            Request::Child(parent, score) => plain
                .spawn_child(parent, Transform::IDENTITY)
                .and_then(|e| plain.insert(e, score))
                .map_or(2, |()| 0),
            Request::Detach(entity) => plain.detach(entity, Keep::Local).map_or(1, |()| 0),
            Request::Adopt(parent, child) => plain.add_child(parent, child).map_or(1, |()| 0),
        });
        let refused: usize = refused.sum();
        assert_eq!(world.frame(FRAME).refused.len(), refused, "step {step}");
        assert!(refused > 0 && shape(&world) == shape(&plain), "step {step}");
    }
}

#[test]
fn ids_spawned_in_parallel_do_not_depend_on_the_threads() {
    let ids = |threads| {
        let mut world = with_parallel_commands(threads);
        (0..6).for_each(|_| drop(world.frame(FRAME)));
        world
            .query::<(Entity, &Score), ()>()
            .unwrap()
            .iter()
            .map(|(e, &s)| (e, s))
            .collect::<Vec<_>>()
    };
    let serial = ids(1);
    assert!([2, 3, 8].into_iter().all(|threads| ids(threads) == serial));
}

#[test]
fn independent_systems_run_side_by_side_on_the_hosts_pool_and_others_in_order() {
    let host = ThreadPoolBuilder::new().num_threads(2).thread_name(|i| format!("host {i}"));
    let (mut world, log) =
        (World::with_pool(Pool::from_rayon(Arc::new(host.build().unwrap()))), Log::new());
    world.insert_resource(Score(1));
    // Each waits for the other, which the first frame, run in turn to time them, need not.
    let meeting = Arc::new(std::sync::Barrier::new(2));
    for _ in 0..2 {
        let (log, meeting) = (log.share(), meeting.clone());
        let slow = move |score: Res<Score>, time: &Time| {
            thread::sleep(Duration::from_millis(1));
            if time.step() > 0 {
                meeting.wait();
                log.push((thread::current().name().unwrap().to_owned(), score.0));
            }
        };
        world.add_system(Phase::Update, slow).unwrap();
    }
    world.add_system(Phase::Update, |mut score: ResMut<Score>| score.0 *= 10).unwrap();
    world.add_system(Phase::Update, |mut score: ResMut<Score>| score.0 += 1).unwrap();
    (0..2).for_each(|_| world.frame(FRAME).check().unwrap());

    let mut seen = log.take();
    seen.sort();
    assert_eq!(seen, [("host 0".into(), 11), ("host 1".into(), 11)]);
    assert_eq!(world.resource(), Some(&Score(111)));
}

/// Two systems that call this return only if they run at the same time. The first run tells how long each takes.
fn meeting() -> impl Fn(&Time) + Clone + Send {
    let arrived = Arc::new(AtomicUsize::new(0));
    move |time| {
        let start = Instant::now();
        arrived.fetch_add(1, Relaxed);
        while arrived.load(Relaxed) % 2 == 1 && time.step() > 0 {
            assert!(start.elapsed().as_secs() < 20, "the other has not started");
            thread::yield_now();
        }
        thread::sleep(Duration::from_millis(1));
    }
}

#[test]
fn a_system_waits_only_for_those_that_it_depends_on() {
    let (mut world, [first, second]) = (world_with(2), std::array::repeat(meeting()));
    world.insert_resource(0_u32);
    world.add_system(Phase::Update, move |time: &Time| first(time)).unwrap();
    world.add_system(Phase::Update, |mut count: ResMut<u32>| *count += 1).unwrap();
    let double = move |mut count: ResMut<u32>, time: &Time| {
        *count *= 2;
        second(time);
    };
    world.add_system(Phase::Update, double).unwrap();
    (0..3).for_each(|_| world.frame(FRAME).check().unwrap());
    assert_eq!(world.resource(), Some(&14_u32));
}

#[test]
fn transforms_of_different_entities_are_written_side_by_side_or_by_one_system() {
    let (mut world, [first, second]) = (world_with(2), std::array::repeat(meeting()));
    let [flagged, other] = [Some(Flag), None].map(|flag| world.spawn(flag).unwrap());
    let good = move |mut own: Query<(&mut Transform, &Flag)>, time: &Time| {
        own.for_each(|(mut transform, _)| transform.translate(Vec3::X));
        first(time);
    };
    let bad = move |mut own: Query<&mut Transform, Without<Flag>>, time: &Time| {
        own.for_each(|mut transform| transform.translate(Vec3::NAN));
        second(time);
    };
    let follow = |leaders: Query<&Transform, With<Flag>>,
                  mut rest: Query<&mut Transform, Without<Flag>>| {
        rest.for_each(|mut transform| transform.set(leaders.single().unwrap()));
    };
    world.add_system(Phase::Update, good).unwrap();
    world.add_system(Phase::Update, bad.named("bad")).unwrap();
    world.add_system(Phase::Update, follow).unwrap();
    for _ in 0..3 {
        assert!(world.frame(FRAME).refused.iter().map(|refusal| refusal.asker()).eq(["bad"]));
    }
    assert_eq!([flagged, other].map(|entity| position(&world, entity).x), [3.0; 2]);

    let may_meet = |_: Query<&mut Transform, Without<Flag>>,
                    _: Query<(&Transform, Option<&Flag>), With<Score>>| {};
    assert!(matches!(world.add_system(Phase::Update, may_meet), Err(SystemError::Aliased { .. })));
}

#[test]
fn an_exclusive_system_sees_the_commands_before_it() {
    let (mut world, log) = (World::new(), Log::new());
    let seen = log.share();
    world
        .add_system(Phase::Update, |mut commands: Commands| _ = commands.spawn(Transform::IDENTITY))
        .unwrap();
    world
        .add_system(Phase::Update, move |world: &mut World| {
            seen.push(world.len());
            world.spawn(Transform::IDENTITY).map(drop)
        })
        .unwrap();
    world
        .add_system(Phase::Update, |mut commands: Commands| _ = commands.spawn(Transform::IDENTITY))
        .unwrap();
    (0..2).for_each(|_| world.frame(FRAME).check().unwrap());
    assert_eq!((log.take(), world.len()), (vec![1, 4], 6));
}

#[test]
fn cycles_aliases_and_missing_resources_are_errors_that_name_the_systems() {
    fn hen() {}
    fn egg(_: Res<Score>) {}
    fn greedy(_: Query<&mut Score>, _: Query<&Score>) {}
    fn modest(_: Query<&mut Score>, _: Query<&Flag, With<Score>>, _: Option<Res<Score>>) {}

    let mut world = World::new();
    let ids = [
        world.add_system(Phase::Update, hen).unwrap(),
        world.add_system(Phase::Update, egg).unwrap(),
    ];
    world.order_systems(ids[1], ids[0]).unwrap();
    assert_eq!(world.order_systems(ids[0], ids[1]), Err(SystemError::Cycle(vec!["egg", "hen"])));
    assert_eq!(
        world.add_system(Phase::Update, greedy),
        Err(SystemError::Aliased { system: "greedy", data: "Score" })
    );
    let elsewhere = world.add_system(Phase::Input, modest).unwrap();
    assert_eq!(
        world.order_systems(elsewhere, ids[0]),
        Err(SystemError::NotInOnePhase(elsewhere, ids[0]))
    );

    let missing = SystemError::MissingResource { system: "egg", resource: "Score" };
    assert_eq!(world.frame(FRAME).check().unwrap_err().cause(), Some(&missing));
}

#[test]
fn a_panic_in_a_system_reaches_the_caller_and_leaves_the_world_usable() {
    let (mut world, _) = scored_world(2);
    world.insert_resource(true);
    let fragile = |mut all: Query<&mut Score>, mut commands: Commands, broken: Res<bool>| {
        all.par_for_each_with(&mut commands, |score, commands| {
            commands.spawn(Transform::IDENTITY);
            assert!(!*broken || score.0 != 4000, "broken on purpose");
        });
    };
    world.add_system(Phase::Update, fragile).unwrap();
    let caught = panic::catch_unwind(AssertUnwindSafe(|| world.frame(FRAME))).unwrap_err();
    assert_eq!(caught.downcast_ref(), Some(&"broken on purpose"));

    world.insert_resource(false);
    world.frame(FRAME).check().unwrap();
    assert_eq!(world.len(), 10_001);
}

#[test]
fn a_system_that_a_panic_kept_from_running_misses_nothing() {
    let (mut world, log) = (World::new(), Log::new());
    world.insert_resource(true);
    world
        .add_system(Phase::Update, |mut fails: ResMut<bool>| assert!(!std::mem::take(&mut *fails)))
        .unwrap();
    let (events, added) = (log.share(), log.share());
    world
        .add_system(Phase::Update, move |_: Res<bool>, dead: Events<WillDespawn>| {
            events.push(dead.len())
        })
        .unwrap();
    world
        .add_system(Phase::Update, move |_: Res<bool>, new: Query<Entity, Added<Flag>>| {
            added.push(new.count())
        })
        .unwrap();
    let [doomed, _] = [(); 2].map(|()| world.spawn(Flag).unwrap());
    world.despawn(doomed).unwrap();
    assert!(panic::catch_unwind(AssertUnwindSafe(|| world.frame(FRAME))).is_err());
    world.frame(FRAME).check().unwrap();
    assert_eq!(log.take(), [1, 1]);
}

#[test]
fn worlds_that_share_a_pool_run_at_once_and_do_not_meet() {
    let pool = Pool::new(2);
    let mut worlds: Vec<World> = (0..4).map(|_| World::with_pool(pool.clone())).collect();
    pool.for_each(worlds.iter_mut().zip(1..), |(world, count)| {
        world.spawn_batch(&tree(100, 3), 100 * count, &mut Vec::new()).unwrap();
        world.frame(FRAME).check().unwrap();
    });
    assert!(worlds.iter().map(|world| world.len()).eq([10_000, 20_000, 30_000, 40_000]));
}
