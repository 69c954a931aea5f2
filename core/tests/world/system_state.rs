//! What systems remember, and when they run: additions and removals, locals, run conditions, and
//! switching off and removing.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use tierra_core::{
    Added, Changed, Commands, Entity, Event, Events, IntoSystem, Local, Phase, Query, Random,
    Removed, Res, ResMut, Resource, Snapshot, SystemError, SystemId, Timing, With, World, describe,
};

use crate::common::*;

#[derive(Event, Clone, Serialize, Deserialize)]
struct Ping(u64);

/// A hash of all that the step's systems have seen.
#[derive(Resource, Clone, Default, Serialize, Deserialize)]
struct Digest(u64);

impl Digest {
    fn add(&mut self, value: u64) {
        self.0 = (self.0.rotate_left(5) ^ value).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    }
}

fn lockstep_world() -> World {
    let mut world = world_with(2);
    world.set_timing(Timing::lockstep(FRAME)).unwrap();
    world.register_component(describe!(Flag)).unwrap();
    world.register_component(describe!(Score)).unwrap();
    world.register::<Ping>().unwrap();
    world
}

/// Checks `Added` and `Removed` against the plain way: a set of those that had a flag.
fn follow_flags(
    added: Query<Entity, Added<Flag>>,
    removed: Removed<Flag>,
    flagged: Query<Entity, With<Flag>>,
    mut before: Local<BTreeSet<Entity>>,
) {
    let now: BTreeSet<Entity> = flagged.iter().collect();
    assert!(added.iter().eq(now.difference(&before).copied()));
    assert!(removed.iter().eq(before.difference(&now)));
    *before = now;
}

fn edit_at_random(all: Query<Entity>, mut random: ResMut<Random>, mut commands: Commands) {
    for entity in &all {
        match random.below(8) {
            0 => commands.insert(entity, Flag),
            1 => commands.remove::<Flag>(entity),
            2 => commands.despawn(entity),
            _ => {}
        }
    }
    commands.spawn_many((0..3).map(|_| (random.below(2) == 0).then_some(Flag)));
    commands.send(Ping(random.next_u64()));
}

fn game() -> World {
    let mut world = lockstep_world();
    world.register::<Digest>().unwrap();
    world.insert_resource(Digest::default());
    let every_third = |mut asked: Local<u32>| {
        *asked += 1;
        asked.is_multiple_of(3)
    };
    let listen = |pings: Events<Ping>,
                  lost: Removed<Flag>,
                  mut runs: Local<u32>,
                  mut digest: ResMut<Digest>| {
        *runs += 1;
        digest.add((*runs).into());
        pings.iter().for_each(|ping| digest.add(ping.0));
        lost.iter().for_each(|entity| digest.add(entity.to_bits()));
    };
    world.add_system(Phase::Update, edit_at_random).unwrap();
    world.add_system(Phase::BeforeRender, follow_flags).unwrap();
    let switched = [
        world.add_system(Phase::BeforeStep, follow_flags).unwrap(),
        world.add_system(Phase::Update, follow_flags.run_if(every_third)).unwrap(),
        world.add_system(Phase::Update, listen).unwrap(),
    ];
    let switch = move |mut random: ResMut<Random>, mut commands: Commands| {
        let (system, on) = (switched[random.below(3)], random.below(2) == 0);
        commands.run(move |world| world.set_system_enabled(system, on));
    };
    world.add_system(Phase::AfterStep, switch).unwrap();
    world
}

#[test]
fn all_that_systems_remember_rolls_back_and_survives_saves() {
    const STEPS: usize = 120;
    let mut straight = game();
    let mut expected = vec![straight.checksum().unwrap()];
    for _ in 0..STEPS {
        straight.frame(FRAME).check().unwrap();
        expected.push(straight.checksum().unwrap());
    }

    for seed in 0..3 {
        let (mut world, mut random) = (game(), Random::new(seed));
        let mut snapshots: [Snapshot; 3] = Default::default();
        snapshots.iter_mut().for_each(|snapshot| world.snapshot(snapshot).unwrap());
        for turn in 0..300 {
            let step = world.time().step() as usize;
            match random.below(12) {
                0 | 1 => world.snapshot(&mut snapshots[random.below(3)]).unwrap(),
                2 => world.restore(&snapshots[random.below(3)]).unwrap(),
                3 => {
                    let file = world.save_to_bytes().unwrap();
                    world = game();
                    (0..random.below(4)).for_each(|_| world.frame(FRAME).check().unwrap());
                    world.load_from_bytes(&file).unwrap();
                }
                4 | 5 => assert_eq!(world.checksum().unwrap(), expected[step], "{seed}, {turn}"),
                _ if step < STEPS => world.frame(FRAME).check().unwrap(),
                _ => {}
            }
        }
        assert_eq!(world.checksum().unwrap(), expected[world.time().step() as usize]);
    }
}

#[test]
fn each_kind_of_memory_is_in_the_checksum_and_unused_ones_are_not() {
    let checksum_after = |edit: &dyn Fn(&mut World)| {
        let mut world = lockstep_world();
        let entity = world.spawn(Flag).unwrap();
        edit(&mut world);
        world.step();
        world.remove::<Flag>(entity).unwrap();
        world.checksum().unwrap()
    };
    let plain = checksum_after(&|_| ());
    let switch = |world: &mut World, states: &[bool]| {
        let system = world.add_system(Phase::Update, || ()).unwrap();
        states.iter().for_each(|&on| world.set_system_enabled(system, on).unwrap());
    };
    assert_eq!(checksum_after(&|world| switch(world, &[false, true])), plain);
    assert_ne!(checksum_after(&|world| switch(world, &[false])), plain);
    let count_by = |by: u32| move |mut count: Local<u32>| *count += by;
    let [one, two] =
        [1, 2].map(|by| checksum_after(&|world| _ = world.add_system(Phase::Update, count_by(by))));
    assert_ne!(one, two);
    let [seen, unseen] = [true, false].map(|runs| {
        let system = || (|_: Removed<Flag>| ()).run_if(move || runs);
        checksum_after(&|world| _ = world.add_system(Phase::Update, system()))
    });
    assert_ne!(seen, unseen);
    assert_eq!(checksum_after(&|world| _ = world.add_system(Phase::Cameras, follow_flags)), plain);
}

#[test]
fn a_save_finds_locals_by_name_and_to_a_new_system_all_is_added() {
    let log = Log::new();
    let add_counter = |world: &mut World, name: &'static str, by: u32| {
        let log = log.share();
        let count = move |mut count: Local<u32>, new: Query<(), Added<Flag>>| {
            *count += by;
            log.push((name, *count, new.count()));
        };
        world.add_system(Phase::Update, count.named(name)).unwrap();
    };
    let (mut old, mut new) = (lockstep_world(), lockstep_world());
    add_counter(&mut old, "kept", 5);
    old.spawn(Flag).unwrap();
    old.step();
    add_counter(&mut new, "gained", 1);
    add_counter(&mut new, "kept", 5);
    new.step();
    new.load_from_bytes(&old.save_to_bytes().unwrap()).unwrap();
    log.take();
    new.step();
    assert_eq!(log.take(), [("gained", 1, 1), ("kept", 10, 0)]);
}

#[test]
fn locals_of_two_types_with_one_name_and_of_a_system_that_panics_are_kept() {
    let mut world = lockstep_world();
    let log = Log::new();
    {
        #[derive(Clone, Default, Serialize, Deserialize)]
        struct Count(u8);
        world.add_system(Phase::Update, |mut count: Local<Count>| count.0 += 1).unwrap();
    }
    #[derive(Clone, Default, Serialize, Deserialize)]
    struct Count(u32);
    let seen = log.share();
    let fail_once = move |mut count: Local<Count>| {
        count.0 += 1;
        assert_ne!(count.0, 2);
        seen.push(count.0);
    };
    world.add_system(Phase::Update, fail_once).unwrap();
    world.step();
    let file = world.save_to_bytes().unwrap();
    let step = std::panic::AssertUnwindSafe(|| world.step());
    assert!(std::panic::catch_unwind(step).is_err());
    world.step();
    assert_eq!(log.take(), [1, 3]);
    world.load_from_bytes(&file).unwrap();
    assert_eq!(world.save_to_bytes().unwrap(), file);
}

#[test]
fn a_condition_sees_the_systems_before_it_and_may_not_write() {
    let (mut world, log) = (World::new(), Log::new());
    world.insert_resource(0u32);
    let (is_even, is_small) = (|n: Res<u32>| n.is_multiple_of(2), |n: Res<u32>| *n < 5);
    let (shared, alone) = (log.share(), log.share());
    world.add_system(Phase::Update, |mut n: ResMut<u32>| *n += 1).unwrap();
    let note = move |time: &tierra_core::Time| shared.push(time.step());
    world.add_system(Phase::Update, note.run_if(is_even).run_if(is_small)).unwrap();
    let note_alone = move |_: &mut World| alone.push(100);
    world.add_system(Phase::Update, note_alone.run_if(|n: Res<u32>| *n == 3)).unwrap();
    (0..8).for_each(|_| world.frame(FRAME).check().unwrap());
    assert_eq!(log.take(), [1, 100, 3]);

    let idle = || (|| ()).named("idle");
    let refused = Err(SystemError::ConditionWrites("idle"));
    assert_eq!(world.add_system(Phase::Update, idle().run_if(|_: ResMut<u32>| true)), refused);
    assert_eq!(world.add_system(Phase::Update, idle().run_if(|_: Commands| true)), refused);
    world.add_system(Phase::Update, idle().run_if(|_: Res<Score>| true)).unwrap();
    let refusal = world.frame(FRAME).check().unwrap_err();
    assert!(matches!(refusal.cause(), Some(SystemError::MissingResource { system: "idle", .. })));
}

fn add_listener(world: &mut World, phase: Phase, log: &Log<(usize, usize)>) -> SystemId {
    let log = log.share();
    let listen = move |pings: Events<Ping>, changed: Query<(), Changed<Score>>, open: Res<bool>| {
        assert!(*open);
        log.push((pings.len(), changed.count()));
    };
    world.add_system(phase, listen.run_if(|open: Res<bool>| *open)).unwrap()
}

#[test]
fn events_wait_for_a_skipped_system_and_pass_one_that_is_off() {
    for phase in [Phase::Update, Phase::EveryFrame] {
        let (mut world, log) = (lockstep_world(), Log::new());
        let listener = add_listener(&mut world, phase, &log);
        for (is_open, is_on) in [(false, true), (true, true), (true, false), (true, true)] {
            world.insert_resource(is_open);
            world.set_system_enabled(listener, is_on).unwrap();
            assert_eq!(world.is_system_enabled(listener), is_on);
            world.send(Ping(0));
            world.spawn(Score(0)).unwrap();
            world.frame(FRAME).check().unwrap();
        }
        assert_eq!(log.take(), [(2, 2), (1, 2)]);
    }
}

#[test]
fn removing_a_system_leaves_the_others_what_an_older_snapshot_holds_for_them() {
    let (mut world, logs) = (lockstep_world(), [Log::new(), Log::new()]);
    world.insert_resource(true);
    let removed = add_listener(&mut world, Phase::BeforeStep, &logs[0]);
    world
        .add_system(Phase::Update, |mut commands: Commands| {
            commands.send(Ping(0));
            commands.spawn(Score(0));
        })
        .unwrap();
    add_listener(&mut world, Phase::AfterStep, &logs[1]);
    let mut snapshot = Snapshot::new();
    world.step();
    world.snapshot(&mut snapshot).unwrap();

    world.remove_system(removed).unwrap();
    world.step();
    world.restore(&snapshot).unwrap();
    world.step();
    assert_eq!(logs.map(|log| log.take()), [vec![(0, 0)], vec![(1, 1); 3]]);
    assert!(!world.is_system_enabled(removed));
    assert_eq!(world.remove_system(removed), Err(SystemError::UnknownSystem(removed)));
    assert_eq!(world.set_system_enabled(removed, true), Err(SystemError::UnknownSystem(removed)));
}

#[test]
fn a_removed_system_leaves_no_state_and_the_order_of_the_rest() {
    let (mut world, log) = (lockstep_world(), Log::new());
    let [last, middle, first] = ["last", "middle", "first"].map(|name| {
        let log = log.share();
        world.add_system(Phase::Update, move |_: &mut World| log.push(name)).unwrap()
    });
    world.order_systems(first, middle).unwrap();
    world.order_systems(middle, last).unwrap();
    let follower = world.add_system(Phase::Update, follow_flags).unwrap();
    world.remove_system(middle).unwrap();
    world.step();
    assert_eq!(log.take(), ["first", "last"]);

    let mut plain = lockstep_world();
    plain.step();
    world.set_system_enabled(follower, false).unwrap();
    assert_ne!(world.checksum(), plain.checksum());
    world.remove_system(follower).unwrap();
    assert_eq!(world.checksum(), plain.checksum());
}
