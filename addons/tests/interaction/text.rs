//! Bindings as RON.

use tierra_addons::actions::{
    Action, ActionError, Binding, Condition, Firing, Interpolate, Overlap, Owner, Play, Subject,
    Trigger, WorldActions,
};
use tierra_core::{Color, Easing, Entity, Layers, Transform, World, glam::Vec3};

use crate::{actions::*, log::*};

fn world_with_names() -> (World, Entity, Entity) {
    let (mut world, door) = world_with_door();
    world.register_function("ring", |world, _: Firing| note(world, "ring".into()));
    world.register_function("is home", |world, _: Option<Entity>| {
        note(world, "?".into());
        true
    });
    let guest = named(&mut world, "the \"guest\"\n", Transform::IDENTITY);
    (world, door, guest)
}

fn list(world: &World, owner: impl Into<Owner>) -> Vec<Binding> {
    world.bindings(owner).map(|(_, binding)| binding.clone()).collect()
}

fn of_every_kind(guest: Subject) -> Vec<Binding> {
    let home = Condition::call("is home");
    let swing = Interpolate::new("Door.width", 0.1f32).seconds(0.5).easing(Easing::QUADRATIC.out());
    let others = Action::combine([
        Action::nothing().when(Condition::state("shut").of(guest.clone()).labelled("shut")),
        Action::toggle("Door.open").when(Condition::equal("Door.open", false)),
        Action::set("Door.sign", "\"),\\")
            .when(Condition::different("Transform.scale", Vec3::splat(0.1))),
        Action::set("Graphic.tint", Color::WHITE).on(guest.clone()),
        Action::increment("Door.knocks", -1)
            .when(Condition::greater("Door.knocks", 0))
            .when(Condition::less("Door.width", 9)),
        Action::combine([
            Action::set_state("open"),
            Action::set_visible(true),
            Action::set_parent(guest.clone()),
        ]),
        Action::play(Play::clip("swing").range(0.0, 0.5).looping()),
        Action::play(Play::attached()),
        Action::stop(),
        Action::play_sound("creak"),
        Action::stop_sound("creak"),
        Action::interpolate(swing.stop_others().then_fire("swung")),
    ]);
    vec![
        on_pick(Action::call("ring").when(home.clone())).then(Action::nothing()).for_descendants(),
        on_pick(Action::call("ring").when(home)).once(),
        Binding::on(Trigger::Enter(Overlap::PreciselyWith(guest))).then(others).never_waiting(),
        Binding::on(Trigger::Exit(Overlap::WithLayers(Layers(6))))
            .then(Action::stop().on(Subject::Other)),
        Binding::on(Trigger::Custom("swung".into())).then(Action::stop().on(Subject::path(""))),
    ]
}

#[test]
fn every_kind_round_trips_with_names_for_ids_labels_and_fresh_cursors() {
    let (mut world, door, guest) = world_with_names();
    of_every_kind(guest.into())
        .into_iter()
        .for_each(|binding| _ = world.bind(door, binding).unwrap());
    let key = Binding::on(Trigger::KeyUp("r".into())).then(Action::call("ring"));
    world.bind(Owner::Scene, key.clone()).unwrap();
    pick(&mut world, door, 1);

    let (mut other, _, _) = world_with_names();
    other.load_from_bytes(&world.save_to_bytes().unwrap()).unwrap();
    assert_eq!(list(&other, door), list(&world, door));

    let (mut other, door, _) = world_with_names();
    for owner in [door.into(), Owner::Scene] {
        let text = world.bindings_to_ron(owner).unwrap();
        other.bind_ron(owner, &text).unwrap_or_else(|error| panic!("{error}\n{text}"));
    }
    assert_eq!(list(&other, door), of_every_kind(Subject::named("the \"guest\"\n")));
    assert_eq!(list(&other, Owner::Scene), [key]);
    assert_eq!(pick(&mut other, door, 1), "? ring ? ring");
}

#[test]
fn text_as_an_editor_saves_it_loads() {
    let (mut world, door, _) = world_with_names();
    let text = "\u{feff}// The door.\r\n[(trigger: Pick, chain: [\r\n\tSet(\"Transform.scale\", (1, 2.5, 3)), /* wide */\r\n\
        Interpolate(property: \"Door.width\", to: 2, easing: (shape: Power(2), mode: Out)),\r\n],),]\r\n";
    world.bind_ron(door, text).unwrap();
    let widen = Interpolate::new("Door.width", 2).easing(Easing::QUADRATIC.out());
    let want = on_pick(Action::set("Transform.scale", Vec3::new(1.0, 2.5, 3.0)))
        .then(Action::interpolate(widen));
    assert_eq!(list(&world, door), [want]);
}

#[test]
fn an_error_gives_the_line_and_the_cause_and_binds_nothing() {
    let (mut world, door, _) = world_with_names();
    let deep = format!("{}Stop{}", "Combine([".repeat(100_000), "])".repeat(100_000));
    let cases = [
        ("Togle(\"Door.open\")", "Togle"),
        ("Toggle(\"Door.opn\")", "column 9: in `Door.opn`, `opn` is none of"),
        ("Set(\"Door.open\", 1)", "cannot set `Door.open`"),
        ("Set(\"Door.open\" true)", "comma"),
        ("Set(\"Door.open\", Open)", "true, false, a number"),
        ("Set(\"Door.width\", 9007199254740993)", "at most 2^53"),
        ("When(Call(\"is hom\"), Stop)", "`is hom`"),
        (
            "When(Equal(\"Door.open\", true), Call(\"is home\"))",
            "column 40: the function `is home` is a",
        ),
        ("On(Named(\"ghost\"), Stop)", "ghost"),
        ("Interpolate(property: \"Door.width\", to: 1, secs: 2)", "secs"),
        (&deep, "deep"),
    ];
    for (action, want) in cases {
        let text = format!(
            "[\n  (trigger: Pick, chain: [Stop]),\n  (trigger: Enter(WithLayers(2)), chain: [Stop,\n    \
            On(Owner, Combine([Stop, // é\n\n        {action},\n    ])),\n  ]),\n]"
        );
        let error = world.bind_ron(door, &text).unwrap_err().to_string();
        assert!(error.starts_with("line 6, ") && error.contains(want), "{error}");
    }
    let misplaced =
        world.bind_ron(door, "[\n\n (trigger: EveryFrame, chain: [Stop])]").unwrap_err();
    assert_eq!(
        misplaced.to_string(),
        "line 3, column 2: the trigger EveryFrame belongs on the scene"
    );
    assert!(world.bind_ron(door, "").is_err() && list(&world, door).is_empty());

    let deepest =
        format!("[(trigger: Pick, chain: [{}Stop{}])]", "Combine([".repeat(23), "])".repeat(23));
    world.bind_ron(door, &deepest).unwrap();
    world.bindings_to_ron(door).unwrap();
}

#[test]
fn what_has_no_name_of_its_own_cannot_be_saved() {
    let (mut world, door, _) = world_with_names();
    let (bare, twin) =
        (world.spawn(Transform::IDENTITY).unwrap(), named(&mut world, "door", Transform::IDENTITY));
    let cases = [
        (log("closure"), ActionError::UnnamedFunction),
        (Action::stop().when(Condition::predicate(|_, _| true)), ActionError::UnnamedFunction),
        (Action::stop().on(bare), ActionError::UnnamedEntity(bare)),
        (Action::stop().on(twin), ActionError::AmbiguousName("door".into())),
    ];
    for (action, want) in cases {
        let id = world.bind(door, on_pick(action)).unwrap();
        assert_eq!(world.bindings_to_ron(door), Err(want));
        world.unbind(id);
    }
}
