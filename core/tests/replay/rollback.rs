use tierra_core::{
    Commands, Confirmed, Entity, EntityError, Events, Graphic, Handle, Keep, Mesh, Phase, Query,
    Random, SimdLevel, Snapshot, SystemError, Time, Timing, Transform, World,
};

use crate::{
    common::*,
    game::{self, taken},
};

const STEPS: u64 = 36;

/// The checksum, the derived hash and the state, before each step and after the last.
fn straight_run(seed: u64) -> Vec<(u64, u64, Snapshot)> {
    let mut world = game::new(seed, 1);
    let sample = |_| {
        let sample = (world.checksum().unwrap(), game::derived(&mut world), taken(&mut world));
        world.step();
        sample
    };
    (0..=STEPS).map(sample).collect()
}

/// Hangs cosmetic things on the simulation, and removes some.
fn decorate(world: &mut World, random: &mut Random) {
    let all: Vec<Entity> = world.query::<Entity, ()>().unwrap().iter().collect();
    for _ in 0..30 {
        let host = all[random.below(all.len())];
        let spark = world.spawn_cosmetic(Some(host), Transform::IDENTITY).unwrap();
        world.insert(spark, Graphic::new(Handle::<Mesh>::named("spark"))).unwrap();
        world.insert(spark, Flag).unwrap();
    }
    let ghost = world.spawn_cosmetic_prefab(&game::soldier(), Transform::IDENTITY).unwrap();
    world.play(ghost, tierra_core::Playback::new(Handle::named("strike"))).unwrap();
    let doomed: Vec<_> =
        all.into_iter().filter(|entity| entity.is_cosmetic() && random.below(9) == 0).collect();
    world.despawn_all(&doomed).unwrap();
}

#[test]
fn rollbacks_saves_threads_simd_frames_and_cosmetics_do_not_change_a_run() {
    let levels: Vec<_> = SimdLevel::available().collect();
    for seed in 0..3 {
        let expected = straight_run(seed);
        for variant in 0..4 {
            let mut random = Random::new(seed).fork(variant);
            let (threads, cosmetics) = ([1, 2, 8][random.below(3)], variant % 2 == 1);
            let mut world = game::new(seed, threads);
            world.set_simd(levels[(seed * 4 + variant) as usize % levels.len()]).unwrap();
            let mut ring: Vec<Snapshot> = (0..4).map(|_| Snapshot::new()).collect();
            ring.iter_mut().for_each(|snapshot| world.snapshot(snapshot).unwrap());

            for action in 0.. {
                let (step, slot) = (world.time().step(), random.below(4));
                let context =
                    format!("seed {seed}, variant {variant}, action {action}, step {step}");
                if random.below(3) > 0 || step == STEPS {
                    let (checksum, _, state) = &expected[step as usize];
                    let got = world.checksum().unwrap();
                    assert_eq!(got, *checksum, "{context}: {:?}", state.diff(&taken(&mut world)));
                }
                if random.below(4) == 0 || step == STEPS {
                    assert_eq!(game::derived(&mut world), expected[step as usize].1, "{context}");
                }
                match random.below(16) {
                    _ if step == STEPS => break,
                    0..5 => world.snapshot(&mut ring[slot]).unwrap(),
                    5..7 if action < 70 => world.restore(&ring[slot]).unwrap(),
                    7 => {
                        let bytes = world.save_to_bytes().unwrap();
                        if random.below(2) == 0 {
                            world = game::empty(threads);
                        }
                        world.load_from_bytes(&bytes).unwrap();
                        assert!(world.save_to_bytes().unwrap() == bytes, "{context}");
                    }
                    8..10 if cosmetics => decorate(&mut world, &mut random),
                    10..13 if step + 3 <= STEPS => {
                        drop(world.frame(FRAME * random.below(9) as u32 / 4))
                    }
                    _ => world.step(),
                }
            }
        }
    }
}

#[test]
fn the_game_is_rich_enough_to_tell_runs_apart() {
    let mut hashes: Vec<_> = straight_run(0)
        .into_iter()
        .chain(straight_run(1))
        .flat_map(|sample| [sample.0, sample.1])
        .collect();
    hashes.sort_unstable();
    assert!(hashes.windows(2).all(|pair| pair[0] != pair[1]));
}

#[test]
fn old_handles_work_after_a_restore_and_the_replay_matches() {
    let mut world = World::new();
    world.set_timing(Timing::lockstep(FRAME)).unwrap();
    let parent = world.spawn(at(1.0, 0.0, 0.0)).unwrap();
    let children = [2.0, 3.0].map(|x| world.spawn_child(parent, at(x, 0.0, 0.0)).unwrap());
    let spawned = Log::new();
    let log = spawned.share();
    let system = move |mut commands: Commands, time: &Time| match time.step() {
        2 => commands.despawn(parent),
        _ => log.push(commands.spawn(Transform::IDENTITY)),
    };
    world.add_system(Phase::Update, system).unwrap();
    let mut saved = Snapshot::new();
    world.step();
    world.snapshot(&mut saved).unwrap();
    spawned.take();
    let run = |world: &mut World| {
        let checksums = [0; 3].map(|_| (world.step(), world.checksum().unwrap()).1);
        (checksums, spawned.take(), world.contains(parent))
    };

    let first = run(&mut world);
    world.restore(&saved).unwrap();
    assert!(world.children(parent).eq(children));
    assert_eq!(children.map(|child| position(&world, child).x), [3.0, 4.0]);
    assert!(!first.2 && run(&mut world) == first);
}

#[test]
fn a_cosmetic_child_follows_its_unit_through_a_restore_and_leaves_no_trace() {
    let [mut world, mut peer] = [0; 2].map(|_| World::new());
    let [unit, _] = [&mut world, &mut peer].map(|world| world.spawn(at(1.0, 0.0, 0.0)).unwrap());
    let mut saved = Snapshot::new();
    world.snapshot(&mut saved).unwrap();
    let halo = world.spawn_cosmetic(Some(unit), at(0.0, 2.0, 0.0)).unwrap();
    let late = world.spawn_child(unit, Transform::IDENTITY).unwrap();
    let doomed = world.spawn_cosmetic(Some(late), Transform::IDENTITY).unwrap();
    assert!(world.children(unit).eq([late, halo]));
    assert_eq!(world.reparent(late, halo, Keep::Local), Err(EntityError::CosmeticParent(halo)));
    world.set_transform(unit, at(9.0, 0.0, 0.0)).unwrap();
    world.propagate();

    world.restore(&saved).unwrap();
    world.propagate();
    assert!(
        world.children(unit).eq([halo])
            && world.parent(halo) == Some(unit)
            && !world.contains(doomed)
    );
    assert_near(position(&world, halo), [1.0, 2.0, 0.0]);
    assert_eq!(world.checksum(), peer.checksum());
    assert_eq!(world.spawn(Transform::IDENTITY), peer.spawn(Transform::IDENTITY));
}

#[test]
fn only_systems_that_go_by_frames_see_cosmetic_entities() {
    let (mut world, log) = (World::new(), Log::new());
    let unit = world.spawn(Transform::IDENTITY).unwrap();
    world.spawn_cosmetic(Some(unit), Transform::IDENTITY).unwrap();
    for phase in [Phase::Update, Phase::Cameras] {
        let log = log.share();
        world
            .add_system(phase, move |all: Query<Entity>, parents: Query<&tierra_core::Parent>| {
                log.push((all.count(), parents.count()))
            })
            .unwrap();
    }
    world.frame(FRAME).check().unwrap();
    assert_eq!(log.take(), [(1, 0), (2, 1)]);
}

#[derive(Clone)]
struct Bang(u64);

impl tierra_core::Event for Bang {}

/// A world whose steps send their input, and the logs of all events and of confirmed ones.
fn noisy_world() -> (World, Log<(u64, bool)>, Log<u64>) {
    let (mut world, all, confirmed) = (World::new(), Log::new(), Log::new());
    world.set_timing(Timing::lockstep(FRAME)).unwrap();
    let (heard, played) = (all.share(), confirmed.share());
    world.insert_resource(0u64);
    world
        .add_system(Phase::Update, |input: tierra_core::Res<u64>, mut commands: Commands| {
            commands.send(Bang(*input))
        })
        .unwrap();
    let listen = move |bangs: Events<Bang>, sure: Confirmed<Bang>| {
        bangs.iter().for_each(|bang| heard.push((bang.0, bang.replayed)));
        sure.iter().for_each(|bang| played.push(bang.0));
    };
    world.add_system(Phase::AfterRender, listen).unwrap();
    (world, all, confirmed)
}

fn play(world: &mut World, inputs: &[u64]) {
    for &input in inputs {
        world.insert_resource(input);
        world.frame(FRAME).check().unwrap();
    }
}

#[test]
fn events_say_when_they_are_replayed_and_side_effects_happen_once() {
    let ((mut world, all, confirmed), mut saved) = (noisy_world(), Snapshot::new());
    world.snapshot(&mut saved).unwrap();
    play(&mut world, &[1, 2]);
    world.restore(&saved).unwrap();
    play(&mut world, &[1, 2, 3]);
    assert_eq!(all.take(), [(1, false), (2, false), (1, true), (2, true), (3, false)]);
    assert_eq!(confirmed.take(), [1, 2, 3]);

    fn cheat(_: Confirmed<Bang>) {}
    assert_eq!(world.add_system(Phase::Update, cheat), Err(SystemError::ConfirmedInStep("cheat")));
}

#[test]
fn confirmed_events_are_those_of_the_corrected_steps() {
    let ((mut world, _, confirmed), mut saved) = (noisy_world(), Snapshot::new());
    world.confirm(1);
    world.snapshot(&mut saved).unwrap();
    play(&mut world, &[1, 666]);
    assert_eq!(confirmed.take(), [1]);
    world.restore(&saved).unwrap();
    play(&mut world, &[1, 2]);
    world.confirm(2);
    play(&mut world, &[3]);
    assert_eq!(confirmed.take(), [2]);
}
