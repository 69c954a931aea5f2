//! A step is a tenth of a clip, and a clip stays at its start through the step that starts it.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use tierra_addons::animator::*;
use tierra_core::{addon::ChangeReader, glam::Vec3, *};

use crate::stage::*;

#[test]
fn a_transition_fades_and_says_what_was_left_and_entered() {
    let mut stage = Stage::new(FIGHTER);
    let (left, entered) =
        (stage.world.subscribe::<StateLeft>(), stage.world.subscribe::<StateEntered>());
    assert_eq!(stage.run(2), "ii");
    stage.assert_at(1, [1.0, 0.2]);
    assert_eq!(stage.set("speed", 2.0).run(1), "r");
    stage.assert_at(1, [1.25, 0.3]);
    assert_eq!(stage.run(3), "rrr");
    stage.assert_at(1, [2.0, 0.6]);
    stage.set("speed", 1.0).run(1);
    stage.assert_at(1, [1.5, 0.7]);

    let left = Vec::from_iter(
        stage.world.receive(&left).map(|it| format!("{} {}", it.event.layer, it.event.state)),
    );
    let entered = Vec::from_iter(
        stage.world.receive(&entered).map(|it| (it.event.entity, it.event.state.to_string())),
    );
    assert_eq!((left, entered), (vec!["body idle".into()], vec![(stage.hero, "run".into())]));
    assert_eq!(stage.world.playbacks(stage.hero).count(), 1);
}

#[test]
fn an_exit_time_ends_a_state_and_in_a_loop_waits_for_its_place_to_come_round() {
    let mut stage = Stage::new(FIGHTER);
    assert_eq!(stage.fire("attack").run(8), "aaaaaaii");

    let mut stage = Stage::new(FIGHTER);
    assert_eq!(stage.set("speed", 2.0).run(7), "rrrrrrr");
    assert_eq!(stage.fire("attack").run(10), "rrrrrrrrar", "the trigger waits from 0.7 to 1.5");
}

#[test]
fn an_exit_time_follows_a_change_of_pace() {
    let mut stage = Stage::new(
        r#"(parameters: [Number("haste", 0.0)], layers: [(name: "body", states: [
            (name: "attack", motion: Once("attack"), speed_from: "haste", transitions: [(to: "idle", exit: 1.0)]),
            (name: "idle", motion: Loop("idle")),
        ])])"#,
    );
    assert_eq!(stage.run(15), "a".repeat(15));
    assert_eq!(stage.set("haste", 0.5).run(4), "aaaa");
    assert_eq!(stage.set("haste", 4.0).run(4), "aaii");
}

#[test]
fn a_fade_is_interrupted_only_by_what_it_allows() {
    let mut stage = Stage::new(FIGHTER);
    assert_eq!(stage.fire("attack").run(1) + &stage.set("speed", 1.0).run(3), "aaar");

    let mut stage = Stage::new(FIGHTER);
    assert_eq!(
        stage.fire("attack").run(1) + &stage.fire("hit").run(1) + &stage.set("dead", 1.0).run(3),
        "ahhhd"
    );
}

#[test]
fn a_trigger_restarts_its_state_and_is_not_kept_for_later() {
    let mut stage = Stage::new(FIGHTER);
    assert_eq!(stage.fire("hit").run(4) + &stage.fire("hit").run(7), "hhhhhhhhhhi");
    assert_eq!(stage.fire("hit").run(1) + &stage.fire("attack").run(9), "hhhhhhiiii");
    assert_eq!(
        stage.set("dead", 1.0).run(1) + &stage.fire("hit").run(3),
        "dddd",
        "the first from any state holds it"
    );
}

#[test]
fn a_trigger_that_is_fired_before_the_first_step_counts() {
    let mut stage = Stage::new(FIGHTER);
    stage.hero =
        stage.world.spawn_prefab(&prefab(), stage.animator.start().with_phase(0.5)).unwrap();
    assert_eq!(stage.fire("attack").run(1), "i");
    stage.assert_at(1, [1.0, 0.5]);
    assert_eq!(stage.run(1), "a");
}

#[test]
fn a_layer_drives_what_its_mask_has_by_its_weight_and_lets_go_in_an_empty_state() {
    for (settings, x) in [("", 2.0), ("additive: true,", 2.5)] {
        let mut stage = Stage::new(&format!(
            r#"(parameters: [Flag("aim", false), Number("firmness", 0.5)], layers: [
                (name: "body", states: [(name: "idle", motion: Loop("idle"), speed: 0.0)]),
                (name: "arms", mask: ["arm"], weight_from: "firmness", {settings} states: [
                    (name: "free", motion: Empty, transitions: [(to: "aim", when: [On("aim")])]),
                    (name: "aim", motion: Loop("attack"), speed: 0.0, transitions: [(to: "free", when: [Off("aim")])]),
                ]),
            ])"#
        ));
        stage.set("aim", 1.0).run(2);
        stage.assert_at(1, [1.0, 0.0]);
        stage.assert_at(2, [x, 0.0]);
        stage.set("firmness", 1.0).run(1);
        stage.assert_at(2, [2.0 * x - 1.0, 0.0]);
        stage.set("aim", 0.0).run(1);
        stage.assert_at(2, [x, 0.0]);
        stage.run(1);
        stage.assert_at(2, [1.0, 0.0]);
        assert_eq!(stage.world.playbacks(stage.hero).count(), 1);
    }
}

#[derive(Clone, Serialize, Deserialize)]
struct Body {
    velocity: Vec3,
    side: f32,
}

impl Component for Body {}

#[derive(Clone, Serialize, Deserialize)]
struct Battle {
    is_lost: bool,
}

#[test]
fn parameters_follow_components_and_resources() {
    let mut world = world_with(1);
    world.register_component(describe!(Body { velocity, side })).unwrap();
    world.register_resource(describe!(Battle { is_lost })).unwrap();
    world.insert_resource(Battle { is_lost: false });
    let mut stage = Stage::in_world(
        world,
        r#"(
            parameters: [NumberFrom("speed", "Body.velocity"), NumberFrom("side", "Body.side"), FlagFrom("lost", "Battle.is_lost")],
            layers: [(name: "body", from_any: [(to: "die", when: [On("lost")])], states: [
                (name: "move", motion: Plane("side", "speed", [(0, 0, "idle"), (0, 10, "run"), (1, 0, "die")]), speed: 0),
                (name: "die", motion: Once("die")),
            ])],
        )"#,
    );
    stage.assert_at(1, [1.0, 0.0]);
    stage.world.insert(stage.hero, Body { velocity: Vec3::new(3.0, 0.0, 4.0), side: 0.0 }).unwrap();
    stage.run(1);
    stage.assert_at(1, [1.5, 0.0]);
    stage.world.get_mut::<Body>(stage.hero).unwrap().side = 0.25;
    assert_eq!(stage.run(3), "mmm");
    stage.assert_at(1, [2.5, 0.0]);
    stage.world.resource_mut::<Battle>().unwrap().is_lost = true;
    assert_eq!(stage.run(1), "d");
}

#[test]
fn a_character_is_small_and_is_not_written_while_its_parameters_stay_the_same() {
    assert_eq!(size_of::<Animated>(), 64);
    let mut stage = Stage::new(FIGHTER);
    let speed = stage.animator.number("speed").unwrap();
    let steer = move |mut all: Query<&mut Animated>| {
        all.par_for_each(|mut animated| animated.set(speed, 1.0))
    };
    stage.world.add_system(Phase::Update, steer).unwrap();
    let mut reader = ChangeReader::of_component::<Animated>(&mut stage.world);
    assert_eq!(stage.run(5), "rrrrr");
    assert_eq!(reader.read(&mut stage.world).changed, [stage.hero]);
    stage.run(30);
    assert_eq!(reader.read(&mut stage.world).changed, []);
}

#[test]
fn a_cosmetic_character_goes_by_frames_and_stays_out_of_the_checksum() {
    let [mut stage, mut without] = [(); 2].map(|()| Stage::new(FIGHTER));
    stage.hero = stage.world.spawn_cosmetic_prefab(&prefab(), stage.animator.start()).unwrap();
    let mut states = String::new();
    for frame in 0..24 {
        (frame == 2).then(|| stage.fire("attack"));
        for world in [&mut stage.world, &mut without.world] {
            world.frame(Duration::from_millis(50)).check().unwrap();
        }
        states +=
            &stage.animator.states(stage.world.get(stage.hero).unwrap()).next().unwrap().1[..1];
    }
    assert_eq!(states, "iiaaaaaaaaaaaiiiiiiiiiii");
    assert_eq!(stage.world.checksum(), without.world.checksum());
}
