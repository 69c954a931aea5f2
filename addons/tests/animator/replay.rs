//! Crowds of animators under threads, rollbacks and saves.

use tierra_addons::animator::*;
use tierra_core::*;

use crate::stage::*;

const CROWD: usize = 1500;

/// Each step sets parameters at random, and replaces a few characters.
fn game(threads: usize) -> (World, Animator) {
    let (mut world, prefab) = (world_with(threads), prefab());
    let animator = add(&mut world, FIGHTER).unwrap();
    let (speed, dead) = (animator.number("speed").unwrap(), animator.flag("dead").unwrap());
    let (triggers, start) =
        (["attack", "hit"].map(|name| animator.trigger(name).unwrap()), animator.start());
    for _ in 0..CROWD {
        world.spawn_prefab(&prefab, start.clone()).unwrap();
    }
    let steer =
        move |mut all: Query<(Entity, &mut Animated)>, time: &Time, mut commands: Commands| {
            let random = Random::new(time.step());
            all.par_for_each_with(&mut commands, |(entity, mut animated), commands| {
                let mut random = random.fork(entity.to_bits());
                match random.below(100) {
                    0..15 => animated.set(speed, random.range(0.0..1.5)),
                    which @ 15..25 => animated.fire(triggers[usize::from(which > 22)]),
                    25 => animated.set(dead, true),
                    26..30 if animated.flag(dead) => {
                        commands.despawn(entity);
                        commands.spawn_prefab(&prefab, start.clone().with_phase(random.unit()));
                    }
                    _ => {}
                }
            });
        };
    world.add_system(Phase::Update, steer).unwrap();
    world.insert_resource(Random::new(0));
    let listen = |entered: Events<StateEntered>, mut sum: ResMut<Random>| {
        entered.iter().for_each(|sent| {
            *sum = sum.fork(sent.event.entity.to_bits() + sent.event.state.len() as u64)
        });
    };
    world.add_system(Phase::BeforeStep, listen).unwrap();
    (world, animator)
}

fn advance(world: &mut World) -> u64 {
    world.step();
    assert!(world.take_refusals().is_empty());
    world.checksum().unwrap()
}

#[test]
fn rollbacks_threads_and_saves_change_nothing_even_in_interrupted_transitions() {
    let (mut straight, _) = game(1);
    let expected: Vec<_> = (0..40).map(|_| advance(&mut straight)).collect();
    let roots: Vec<Entity> = straight.query::<Entity, With<Animated>>().unwrap().iter().collect();
    assert!(roots.iter().filter(|&&root| straight.playbacks(root).count() > 2).count() > 10);

    let ((mut world, _), mut random, mut snapshots) = (game(3), Random::new(1), Vec::new());
    while snapshots.len() < expected.len() {
        let mut snapshot = Snapshot::new();
        world.snapshot(&mut snapshot).unwrap();
        snapshots.push(snapshot);
        assert_eq!(advance(&mut world), expected[snapshots.len() - 1], "step {}", snapshots.len());
        if random.below(5) == 0 {
            let back = snapshots.len().saturating_sub(1 + random.below(6));
            world.restore(&snapshots[back]).unwrap();
            snapshots.truncate(back);
        }
    }

    let (mut loaded, _) = game(2);
    loaded.load_from_bytes(&world.save_to_bytes().unwrap()).unwrap();
    (0..12).for_each(|_| assert_eq!(advance(&mut loaded), advance(&mut straight)));
}

/// The reference has every character take a turn in every step, by setting a number that nothing reads.
#[test]
fn characters_that_sleep_take_the_transitions_that_they_would_if_always_woken() {
    let [(mut sleeping, animator), (mut woken, _)] = [game(1), game(1)];
    let other = AnimatorGraph::from_ron(
        &FIGHTER.replace("parameters: [", r#"parameters: [Number("tick", 0),"#),
    )
    .unwrap();
    let tick = woken.add_animator("other", &other, &prefab()).unwrap().number("tick").unwrap();
    let wake = move |mut all: Query<&mut Animated>, time: &Time| {
        all.for_each(|mut it| it.set(tick, time.step() as f32))
    };
    woken.add_system(Phase::Update, wake).unwrap();
    for step in 0..40 {
        let [sleeping, woken] = [&mut sleeping, &mut woken].map(|world| {
            world.step();
            Vec::from_iter(
                world
                    .query_all::<&Animated>()
                    .iter()
                    .map(|it| animator.states(it).next().map(|it| it.1.to_owned())),
            )
        });
        assert!(sleeping == woken, "step {step}");
    }
}

#[test]
fn a_save_outlasts_edits_of_the_graph() {
    let mut stage = Stage::new(FIGHTER);
    assert_eq!(stage.set("speed", 1.5).run(9), "r".repeat(9));
    let file = stage.world.save_to_bytes().unwrap();
    let edited = FIGHTER.replace("parameters: [", r#"parameters: [Flag("new", true),"#).replace(
        "states: [",
        r#"states: [(name: "born", motion: Once("hit"), transitions: [(to: "idle", exit: 1)]),"#,
    );
    let mut loaded = Stage::new(&edited);
    loaded.world.load_from_bytes(&file).unwrap();
    assert_eq!(loaded.fire("attack").run(8), stage.fire("attack").run(8));

    let mut renamed = Stage::new(
        &edited.replace(r#"name: "run""#, r#"name: "jog""#).replace(r#"to: "run""#, r#"to: "jog""#),
    );
    renamed.world.load_from_bytes(&file).unwrap();
    assert_eq!(
        renamed.set("speed", 1.0).run(1),
        "b",
        "a state that has gone gives way to the first"
    );
}
