use tierra_addons::animator::*;
use tierra_core::*;

use crate::stage::*;

#[test]
fn a_mistake_in_a_graph_is_named_with_where_it_is_and_changes_nothing() {
    let cases = [
        (
            r#"Loop("idle")"#,
            r#"Loop("idel")"#,
            "layer `body`: state `idle`: there is no clip `idel`; the clips are",
        ),
        (
            r#"(to: "run", when"#,
            r#"(to: "ran", when"#,
            "layer `body`: state `idle`: transition to `ran`: there is no state `ran`",
        ),
        (
            r#"On("dead")"#,
            r#"On("speed")"#,
            r#"layer `body`: transition from any state to `die`: there is no flag or trigger `speed`; there are ["dead", "attack", "hit"]"#,
        ),
        (r#"On("hit")"#, r#"Off("hit")"#, "there is no flag `hit`"),
        (r#"Line("speed""#, r#"Line("dead""#, "state `run`: there is no number `dead`"),
        (r#"(2.0, "run")"#, r#"(0.0, "run")"#, "two points are in the same place"),
        (
            r#"Trigger("hit")"#,
            r#"Trigger("hit"), Flag("hit", true)"#,
            "`hit` and `hit` cannot be told apart",
        ),
        (r#"(name: "die""#, r#"(name: "hit""#, "`hit` and `hit` cannot be told apart"),
        (r#"(to: "die""#, r#"(to: "idle""#, "no transitions lead to state `die`"),
        (
            r#", exit: 1.0"#,
            "",
            "state `hit`: transition to `idle`: it needs a condition or an exit time",
        ),
        (r#"Once("hit")"#, "Empty", "an empty state has no clip for an exit time"),
        ("speed: 2.0", "synced: true", "only a state that cycles can be synced"),
        ("speed: 2.0", "speed: NaN", "state `hit`: the speed is infinite"),
        ("fade: 0.0", "fade: -1.0", "its fade must be"),
        ("exit: 1.0", "exit: inf", "its exit time must be"),
        (
            r#"name: "body","#,
            r#"name: "body", mask: ["leg"],"#,
            "layer `body`: the prefab has no node named `leg`",
        ),
        (r#"name: "body","#, r#"name: "body", weight: 2,"#, "its weight must be"),
        (
            r#"Number("speed", 0.0)"#,
            r#"NumberFrom("speed", "Unit.speed")"#,
            "parameter `speed`: in `Unit.speed`, `Unit` is none of",
        ),
        (
            r#"Number("speed", 0.0)"#,
            r#"NumberFrom("speed", "Transform.rotation")"#,
            "not a `number, bool or vector`",
        ),
        ("fade: 0.0", "fades: 0.0", "line 22, column"),
    ];
    let mut world = world_with(1);
    for (right, wrong, message) in cases {
        assert!(FIGHTER.contains(right), "{right}");
        let error = add(&mut world, &FIGHTER.replacen(right, wrong, 1)).unwrap_err().to_string();
        assert!(error.contains(message), "{error}");
    }
    for text in ["", "(layers: [])", r#"(layers: [(name: "a", states: [])])"#, &"[".repeat(100_000)]
    {
        assert!(add(&mut world, text).is_err());
    }
    assert_eq!(
        world.assets().iter::<Animator>().count() + world.assets().iter::<Clip>().count(),
        0
    );
}

#[test]
fn a_file_may_have_a_byte_order_mark_windows_line_ends_and_comments() {
    let saved = format!("\u{feff}// The fighter.\n{FIGHTER}").replace('\n', "\r\n");
    assert_eq!(AnimatorGraph::from_ron(&saved).unwrap(), AnimatorGraph::from_ron(FIGHTER).unwrap());
}

#[test]
fn what_cannot_be_played_is_refused_and_the_rest_go_on() {
    let mut stage = Stage::new(FIGHTER);
    assert!(matches!(
        stage.animator.flag("speed"),
        Err(AnimatorError::Unknown { kind: "flag", .. })
    ));
    let stone = stage.world.spawn(stage.animator.start()).unwrap();
    stage.world.step();
    assert_eq!(stage.world.take_refusals()[0].cause(), Some(&PlayError::NotARig(stone)));

    stage.world.assets_mut().remove(stage.animator.handle());
    stage.fire("attack").world.step();
    assert_eq!(stage.world.take_refusals()[0].cause(), Some(&AnimatorError::Missing(stage.hero)));
    stage.world.despawn(stone).unwrap();
    add(&mut stage.world, FIGHTER).unwrap();
    assert_eq!(stage.run(1), "a");
}
