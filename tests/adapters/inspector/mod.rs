//! The inspector, worked with clicks and keys.

mod screen;

use std::time::Duration;

use screen::Screen;
use tierra::{
    Component, Entity, Light, LoopMode, Playback, Prefab, Timing, Transform, World, describe,
    egui::{pos2, vec2},
};

#[derive(Clone, serde::Serialize, serde::Deserialize)]
struct Health {
    current: u8,
}
impl Component for Health {}

fn selecting(world: World, entity: Entity) -> Screen {
    let mut screen = Screen::new(world);
    screen.inspector.select(Some(entity));
    screen.settle();
    screen
}

#[test]
fn pause_holds_the_world_and_step_runs_exactly_one_step() {
    for timing in [Timing::variable(), Timing::lockstep(Duration::from_millis(4))] {
        let mut world = World::new();
        world.set_timing(timing).unwrap();
        let mut screen = Screen::new(world);
        screen.click("Pause");
        let step = screen.world.time().step();
        screen.settle();
        assert_eq!(screen.world.time().step(), step);
        screen.click("Step");
        assert_eq!(screen.world.time().step(), step + 1);
        screen.click("Resume");
        assert!(screen.world.time().step() > step + 2);
    }
}

#[test]
fn the_tree_unfolds_selects_and_lets_go_of_what_is_despawned() {
    let mut world = World::new();
    let ship = world.spawn(Transform::IDENTITY).unwrap();
    let turret = world.spawn_child(ship, Transform::IDENTITY).unwrap();
    world.set_name(turret, "turret").unwrap();
    let mut screen = Screen::new(world);
    assert!(!screen.shows("turret"));
    screen.click_at(screen.place("0v1", 0).left_center() - vec2(9.0, 0.0));
    screen.click("turret  1v1");
    assert_eq!(screen.inspector.selected(), Some(turret));

    screen.click("Visible");
    assert!(!screen.world.is_visible(turret) && screen.world.is_visible(ship));
    screen.click("Parent");
    assert_eq!(screen.inspector.selected(), Some(ship));
    screen.world.despawn(ship).unwrap();
    screen.settle();
    assert!(screen.inspector.selected().is_none() && screen.shows("0 entities"));
}

#[test]
fn a_million_roots_or_children_can_be_searched_and_scrolled_and_few_are_drawn() {
    for under_one_parent in [false, true] {
        let (mut world, mut all) = (World::new(), Vec::new());
        let parent = world.spawn(Transform::IDENTITY).unwrap();
        world.spawn_batch(&Prefab::new(Transform::IDENTITY), 1_000_000, &mut all).unwrap();
        if under_one_parent {
            all.iter().for_each(|&child| world.add_child(parent, child).unwrap());
        }
        world.set_name(all[600_000], "Needle").unwrap();
        let mut screen = Screen::new(world);
        screen.click("Find a name or an index");
        screen.enter("needle");
        assert_eq!(screen.inspector.selected(), Some(all[600_000]));
        assert!(screen.shows(&all[600_001].to_string()) && screen.texts.len() < 100);

        screen.click("End");
        let last = all[999_999].to_string();
        assert!(screen.shows(&last));
        let lever = pos2(256.0, screen.place("End", 0).bottom() + 30.0);
        screen.click_at(lever);
        assert!(!screen.shows(&last));
        screen.click("Top");
        assert!(screen.shows("0v1") && screen.shows(&all[0].to_string()));
    }
}

#[test]
fn typed_values_reach_transforms_and_registered_fields_and_a_refusal_is_shown() {
    let mut world = World::new();
    world.register_component(describe!(Health { current })).unwrap();
    let unit = world.spawn(Transform::IDENTITY).unwrap();
    let mut screen = selecting(world, unit);
    screen.world.insert(unit, Health { current: 3 }).unwrap();
    screen.settle();
    screen.set("current", "42");
    assert_eq!(screen.world.get::<Health>(unit).unwrap().current, 42);
    screen.set("translation", "2.5");
    screen.set("rotation", "120");
    let transform = screen.world.transform(unit).unwrap();
    assert!((transform.rotation.x - 60_f32.to_radians().sin()).abs() < 1e-6 && screen.shows("120"));

    screen.set("translation", "1e60");
    assert_eq!(screen.world.transform(unit).unwrap().translation.x, 2.5);
    assert!(screen.shows("Dismiss"));
}

#[test]
fn looking_changes_nothing() {
    let (mut world, model) = (World::new(), tierra::assets::character());
    let hero =
        world.spawn_prefab(model.prefab(), Transform::from_xyz(0.123_456, 0.0, 0.0)).unwrap();
    world.play(hero, Playback::new(model.clip("walk").unwrap()).phase(0.123_456)).unwrap();
    world.insert(hero, Light::directional(1.234_567)).unwrap();
    world.set_paused(true);
    let before = world.checksum().unwrap();
    let mut screen = selecting(world, hero);
    screen.click("Counters");
    assert!(screen.shows("intensity") && screen.shows("frame ms"));
    assert_eq!(screen.world.checksum().unwrap(), before);
}

#[test]
fn a_clip_can_be_chosen_for_a_crowd_and_scrubbed_from_any_joint() {
    let (mut world, model) = (World::new(), tierra::assets::character());
    let [hero, other] = [(); 2].map(|()| {
        let root = world.spawn_prefab(model.prefab(), Transform::IDENTITY).unwrap();
        world
            .play(root, Playback::new(model.clip("walk").unwrap()).looping(LoopMode::Cycle))
            .unwrap();
        root
    });
    let hand = world.find_descendant(hero, "hand_r").unwrap();
    let mut screen = selecting(world, hand);
    for text in ["For all alike", "Choose a clip", "wave"] {
        screen.click(text);
    }
    for root in [hero, other] {
        let clips: Vec<_> = screen.world.playbacks(root).map(|status| status.clip).collect();
        assert_eq!(clips, [model.clip("wave").ok()]);
    }

    let status = |screen: &Screen| screen.world.playbacks(hero).next().unwrap();
    let [early, late] = [20.0, 120.0].map(|x| {
        screen.click_at(screen.place("Hold", 0).left_center() + vec2(x, 21.0));
        (status(&screen).time, screen.world.world_transform(hand).unwrap())
    });
    assert!(status(&screen).paused && early.0 + 0.5 < late.0 && early.1 != late.1);
    screen.click("Hold");
    assert!(!status(&screen).paused && status(&screen).time > late.0);
}

#[test]
fn an_animators_state_and_weights_are_shown_and_its_parameters_edited() {
    use tierra::{AnimatorGraph, WorldAnimators};

    let graph = r#"(parameters: [Number("pace", 0.25), Trigger("greet")], layers: [(name: "body", states: [
        (name: "moving", motion: Line("pace", [(0, "walk"), (1, "run")]), transitions: [(to: "waving", when: [On("greet")])]),
        (name: "waving", motion: Loop("wave")),
    ])])"#;
    let (mut world, model) = (World::new(), tierra::assets::character());
    let animator = world
        .add_animator("hero", &AnimatorGraph::from_ron(graph).unwrap(), model.prefab())
        .unwrap();
    let hero = world.spawn_prefab(model.prefab(), animator.start()).unwrap();
    let hand = world.find_descendant(hero, "hand_r").unwrap();
    let mut screen = selecting(world, hand);
    assert!(screen.shows("moving") && screen.shows("walk 0.75") && screen.shows("run 0.25"));
    screen.set("pace", "0.9");
    assert!(screen.shows("run 0.90"));
    screen.click("Fire");
    assert!(screen.shows("waving") && !screen.shows("moving"));
}
