//! Bindings, where they go beyond Babylon's.

use std::{panic, time::Duration};

use serde::{Deserialize, Serialize};
use tierra_addons::{
    actions::{
        Action, ActionError, ActionState, Binding, BindingId, Condition, Firing, Interpolate,
        Owner, Play, PrefabActions, Subject, Trigger, WorldActions,
    },
    sound::SoundRequest,
};
use tierra_core::{
    AttachedClips, Clip, Color, Component, Easing, Entity, Graphic, Handle, Keys, Mesh, Phase,
    Prefab, Snapshot, Timing, Track, Transform, World, describe,
    glam::{Quat, Vec3},
};

use crate::{common::*, log::*};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Door {
    pub open: bool,
    pub knocks: u8,
    pub width: f32,
    pub sign: String,
}

impl Component for Door {}

pub fn world_with_door() -> (World, Entity) {
    let mut world = world_with(1);
    world.register_component(describe!(Door { open, knocks, width, sign })).unwrap();
    let door = named(&mut world, "door", Transform::IDENTITY);
    world.insert(door, Door::default()).unwrap();
    (world, door)
}

fn custom(name: &str) -> Trigger {
    Trigger::Custom(name.into())
}

fn seconds(world: &mut World, seconds: f32) {
    world.frame(Duration::from_secs_f32(seconds)).check().unwrap();
}

#[test]
fn a_chain_waits_moves_on_or_runs_once_as_declared() {
    let (mut world, door) = world_with_door();
    let shut = log("b").when(Condition::equal("Door.open", true));
    let chain = on_pick(log("a")).then(shut).then(log("c"));
    let cases = [
        (chain.clone(), "a"),
        (chain.clone().never_waiting(), "a c a"),
        (chain.never_waiting().once(), "a c"),
    ];
    for (binding, want) in cases {
        let id = world.bind(door, binding).unwrap();
        assert_eq!(pick(&mut world, door, 5), want);
        assert!(world.unbind(id) && !world.unbind(id));
    }
}

#[test]
fn an_action_can_unbind_bind_and_despawn_without_skipping_anything() {
    let (mut world, door) = world_with_door();
    let meddle = Action::execute(move |world, _| {
        let ids: Vec<BindingId> = world.bindings(door).map(|(id, _)| id).collect();
        assert!([0, 1, 3].into_iter().all(|at| world.unbind(ids[at])));
        world.bind(door, on_pick(log("new"))).unwrap();
    });
    for action in [log("first"), meddle, log("third"), log("removed"), log("last")] {
        world.bind(door, on_pick(action)).unwrap();
    }
    assert_eq!(pick(&mut world, door, 1), "first third last");
    assert_eq!(pick(&mut world, door, 1), "third last new");

    world
        .bind(door, on_pick(Action::execute(move |world, _| world.despawn(door).unwrap())))
        .unwrap();
    world.bind(door, on_pick(log("too late"))).unwrap();
    assert_eq!(pick(&mut world, door, 1), "third last new");
    assert!(world.fire(door, Trigger::Pick).is_err());
}

#[test]
fn triggers_raised_by_an_action_wait_and_cannot_run_for_ever() {
    let (mut world, door) = world_with_door();
    let fire = |name| Action::execute(move |world, _| world.fire(door, custom(name)).unwrap());
    world.bind(door, Binding::on(custom("echo")).then(log("echo"))).unwrap();
    world.bind(door, on_pick(fire("echo"))).unwrap();
    world.bind(door, on_pick(log("pick"))).unwrap();
    assert_eq!(pick(&mut world, door, 1), "pick echo");

    world.bind(door, Binding::on(custom("loop")).then(fire("loop"))).unwrap();
    world.fire(door, custom("loop")).unwrap();
    assert_eq!(world.take_refusals()[0].cause(), Some(&ActionError::Runaway(custom("loop"))));

    world
        .bind(
            door,
            Binding::on(Trigger::Nothing)
                .then(Action::combine([fire("echo"), Action::execute(|_, _| panic!("a bug"))])),
        )
        .unwrap();
    assert!(
        panic::catch_unwind(panic::AssertUnwindSafe(|| world.fire(door, Trigger::Nothing)))
            .is_err()
    );
    assert_eq!(pick(&mut world, door, 1), "pick echo", "a panic leaves nothing behind");
}

#[test]
fn a_constant_takes_the_type_of_its_property() {
    let (mut world, door) = world_with_door();
    world.insert(door, Graphic::new(Handle::<Mesh>::named("plain"))).unwrap();
    let all = Action::combine([
        Action::set("Door.knocks", 200),
        Action::increment("Door.knocks", 100),
        Action::set("Door.width", 0.1),
        Action::toggle("Door.open").when(Condition::equal("Door.width", 0.1)),
        Action::set("Door.sign", "Pull").when(Condition::different("Door.sign", "Pull")),
        Action::set("Door.sign", "rounded").when(Condition::greater("Door.width", 0.1)),
        Action::set("Graphic.tint", Vec3::X),
        Action::set("Graphic.shape", "fancy"),
        Action::set_visible(false),
    ]);
    world.bind(door, on_pick(all)).unwrap();
    world.assets_mut().insert("fancy", Mesh::cube());
    pick(&mut world, door, 1);
    assert_eq!(
        world.get(door),
        Some(&Door { open: true, knocks: 255, width: 0.1, sign: "Pull".into() })
    );
    let want = Graphic::new(Handle::<Mesh>::named("fancy")).with_tint(Color::linear(1.0, 0.0, 0.0));
    assert_eq!((world.get(door), world.is_visible(door)), (Some(&want), false));
}

#[test]
fn a_binding_that_could_not_work_is_refused_with_its_cause() {
    let (mut world, door) = world_with_door();
    let spark = world.spawn_cosmetic(None, Transform::IDENTITY).unwrap();
    let deep = (0..30).fold(Action::nothing(), |action, _| Action::combine([action]));
    let cases = [
        (Binding::on(Trigger::EveryFrame).then(Action::nothing()), "belongs on the scene"),
        (Binding::on(Trigger::Pick), "no actions"),
        (on_pick(deep), "more than 24 deep"),
        (on_pick(Action::toggle("Door.width")), "`Door.width` is a `f32`, not a `bool`"),
        (
            on_pick(Action::set("Door.knocks", 256)),
            "cannot set `Door.knocks`, which is a `u8`, using 256",
        ),
        (on_pick(Action::increment("Door.knocks", 0.5)), "cannot increment"),
        (on_pick(Action::set("Door.width", f32::NAN)), "cannot set"),
        (on_pick(Action::set("Door.hinge", 1)), "`hinge` is none of"),
        (on_pick(log("").when(Condition::less("Door.open", 1))), "cannot compare"),
        (on_pick(Action::interpolate(Interpolate::new("Door.open", true))), "cannot interpolate"),
        (
            on_pick(Action::interpolate(Interpolate::new("Door.width", 1).seconds(-1.0))),
            "-1 is not a time",
        ),
        (on_pick(Action::call("ring")), "no function is registered as `ring`"),
        (on_pick(Action::stop().on(Subject::named("gate"))), "\"gate\""),
        (on_pick(Action::stop().on(Subject::Other)), "Other is no entity"),
        (on_pick(Action::stop().on(spark)), "is cosmetic"),
    ];
    for (binding, want) in cases {
        let error = world.bind(door, binding).unwrap_err().to_string();
        assert!(error.contains(want), "{error}");
    }
    assert_eq!(world.bindings(door).count(), 0);
    assert_eq!(
        world.bind(Owner::Scene, on_pick(log(""))),
        Err(ActionError::WrongOwner(Trigger::Pick))
    );
    assert_eq!(
        world.fire(door, Trigger::AnyKeyUp),
        Err(ActionError::WrongOwner(Trigger::AnyKeyUp))
    );
    let ownerless = Binding::on(Trigger::EveryFrame).then(Action::toggle("Door.open"));
    assert_eq!(world.bind(Owner::Scene, ownerless), Err(ActionError::NoSubject(Subject::Owner)));
}

#[test]
fn an_action_that_fails_is_reported_and_the_rest_run() {
    let (mut world, door) = world_with_door();
    let bare = world.spawn(Transform::IDENTITY).unwrap();
    world
        .bind(door, on_pick(Action::combine([Action::toggle("Door.open").on(bare), log("on")])))
        .unwrap();
    assert_eq!(pick(&mut world, door, 1), "on");
    assert!(
        world.frame(FRAME).check().unwrap_err().to_string().contains("there is no `Door.open`")
    );
}

#[test]
fn set_parent_keeps_the_whole_world_transform_and_is_deferred() {
    let (mut world, door) = world_with_door();
    let turned =
        at(1.0, 2.0, 3.0).with_rotation(Quat::from_rotation_y(1.0)).with_scale(Vec3::splat(2.0));
    let cart = world.spawn(turned).unwrap();
    let parent = log_with(move |world, _| format!("{}", world.parent(door).is_some()));
    world.bind(door, on_pick(Action::combine([Action::set_parent(cart), parent]))).unwrap();
    assert_eq!(pick(&mut world, door, 2), "false true");
    assert!(world.world_transform(door).unwrap().abs_diff_eq(Default::default(), 1e-5));
    assert!(world.take_refusals().is_empty());
}

#[test]
fn a_labelled_condition_is_asked_once_a_frame_for_each_entity_and_label() {
    let (mut world, door) = world_with_door();
    world.register_function("ask", |world, _: Option<Entity>| {
        note(world, "?".into());
        true
    });
    let (other, ask) = (world.spawn(Transform::IDENTITY).unwrap(), Condition::call("ask"));
    let (own, ask) = (ask.clone().labelled("own"), ask.labelled("shared"));
    for condition in [ask.clone(), ask.clone().of(door), ask.clone().of(other), own, ask] {
        world.bind(door, on_pick(log("!").when(condition))).unwrap();
    }
    assert_eq!(pick(&mut world, door, 2), "? ! ! ? ! ? ! ! ! ! ! ! !");
    world.frame(FRAME).check().unwrap();
    assert_eq!(pick(&mut world, door, 1), "? ! ! ? ! ? ! !");
}

#[test]
fn in_lockstep_every_step_fires_after_before_step_and_asks_conditions_afresh() {
    let (mut world, door) = world_with_door();
    world.set_timing(Timing::lockstep(FRAME)).unwrap();
    let knock = Action::combine([Action::increment("Door.knocks", 1).on(door), log("knock")]);
    let few = Condition::less("Door.knocks", 2).of(door);
    world
        .bind(Owner::Scene, Binding::on(Trigger::EveryStep).then(knock.when(few.clone())))
        .unwrap();
    world
        .bind(Owner::Scene, Binding::on(Trigger::EveryFrame).then(log("frame").when(few)))
        .unwrap();
    world.add_system(Phase::BeforeStep, |world: &mut World| note(world, "step".into())).unwrap();
    world.frame(FRAME * 3).check().unwrap();
    assert_eq!(logged(&mut world), "frame step knock step knock step");
}

#[test]
fn each_instance_of_a_prefab_has_its_own_cursor_and_nodes() {
    let mut prefab = Prefab::new(Transform::IDENTITY);
    let [lever, gate] = [(); 2].map(|()| prefab.add(Prefab::ROOT, Transform::IDENTITY).unwrap());
    prefab.set_name(lever, "lever").unwrap();
    prefab.set_name(gate, "gate").unwrap();
    let set = |state| Action::set_state(state).on(Subject::path("../gate"));
    prefab.bind(lever, on_pick(set("up")).then(set("down"))).unwrap();

    let mut world = world_with(1);
    let roots = [1, 2].map(|times| {
        let root = world.spawn_prefab(&prefab, Transform::IDENTITY).unwrap();
        let lever = world.find(root, "lever").unwrap();
        pick(&mut world, lever, times);
        root
    });
    let state = |root| &*world.get::<ActionState>(world.find(root, "gate").unwrap()).unwrap().0;
    assert_eq!(roots.map(state), ["up", "down"]);
}

#[test]
fn a_binding_serves_descendants_only_if_it_opts_in_and_they_have_none() {
    let (mut world, door) = world_with_door();
    let panel = world.spawn_child(door, Transform::IDENTITY).unwrap();
    let knob = world.spawn_child(panel, Transform::IDENTITY).unwrap();
    let roles = log_with(move |_, firing| {
        format!("{}", (firing.source, firing.owner) == (Some(knob), door.into()))
    });
    world.bind(door, on_pick(log("own"))).unwrap();
    world.bind(door, on_pick(roles).for_descendants()).unwrap();
    world.bind(panel, on_pick(log("panel"))).unwrap();
    world.bind(knob, Binding::on(Trigger::PickUp).then(log("up"))).unwrap();
    assert_eq!(
        [knob, panel, door].map(|entity| pick(&mut world, entity, 1)),
        ["true", "panel", "own false"]
    );
}

#[test]
fn interpolation_eases_reports_its_end_and_outlives_its_binding() {
    let (mut world, door) = world_with_door();
    world.bind(door, Binding::on(custom("there")).then(log("there"))).unwrap();
    let widen =
        |to, seconds| Interpolate::new("Door.width", to).seconds(seconds).then_fire("there");
    let width = |world: &World| world.get::<Door>(door).unwrap().width;
    let run = |world: &mut World, action| {
        let id = world.bind(door, on_pick(action)).unwrap();
        let log = pick(world, door, 1);
        world.unbind(id);
        log
    };
    assert_eq!(
        (&*run(&mut world, Action::interpolate(widen(1.0, 0.0))), width(&world)),
        ("there", 1.0)
    );

    run(&mut world, Action::interpolate(widen(5.0, 0.25).easing(Easing::QUADRATIC)));
    [0.0, 0.125].into_iter().for_each(|delta| seconds(&mut world, delta));
    assert_eq!((&*logged(&mut world), width(&world)), ("", 2.0));
    seconds(&mut world, 0.125);
    assert_eq!((&*logged(&mut world), width(&world)), ("there", 5.0));

    run(&mut world, Action::combine([Action::interpolate(widen(9.0, 0.125)), Action::stop()]));
    (0..3).for_each(|_| seconds(&mut world, 0.125));
    assert_eq!((&*logged(&mut world), width(&world)), ("", 5.0), "it was stopped");
}

#[test]
fn play_replaces_the_playbacks_with_a_range_and_sounds_are_requested() {
    let (mut world, door) = world_with_door();
    let slide = Track::translation(0, Keys::linear([0.0, 1.0], [Vec3::ZERO, Vec3::X * 8.0]));
    let clip = world.assets_mut().insert("slide", Clip::new("slide", [slide]).unwrap());
    world.insert(door, AttachedClips::new([clip])).unwrap();
    let sounds = world.subscribe::<SoundRequest>();
    let start = Action::combine([Action::play(Play::clip("slide")), Action::play_sound("creak")]);
    let again = Action::combine([
        Action::play(Play::attached().range(0.5, 0.75).looping()),
        Action::stop_sound("creak"),
    ]);
    world.bind(door, on_pick(start).then(again).then(Action::stop())).unwrap();

    pick(&mut world, door, 2);
    (0..4).for_each(|_| seconds(&mut world, 0.125));
    assert_eq!(world.playbacks(door).count(), 1);
    assert_near(position(&world, door), [5.0, 0.0, 0.0]);
    let heard: Vec<_> = world.receive(&sounds).map(|sent| sent.event).collect();
    assert_eq!(heard, [SoundRequest::play("creak").at(door), SoundRequest::stop("creak").at(door)]);
    pick(&mut world, door, 1);
    assert_eq!(world.playbacks(door).count(), 0);
}

#[test]
fn cursors_and_states_roll_back_and_are_saved() {
    let (mut world, door) = world_with_door();
    let say = |world: &mut World, _: Firing| note(world, "called".into());
    world.register_function("say", say);
    let first = Action::set_state("ajar").when(Condition::state(""));
    world
        .bind(door, on_pick(first).then(Action::call("say")).then(Action::set("Door.sign", "x")))
        .unwrap();
    let (mut before, checksum) = (Snapshot::new(), world.checksum().unwrap());
    world.snapshot(&mut before).unwrap();
    pick(&mut world, door, 1);
    let (saved, after) = (world.save_to_bytes().unwrap(), world.checksum().unwrap());
    pick(&mut world, door, 1);
    assert_ne!(world.checksum().unwrap(), after, "only the cursor has moved");

    world.restore(&before).unwrap();
    assert_eq!((world.checksum().unwrap(), world.get::<ActionState>(door)), (checksum, None));
    let (mut other, _) = world_with_door();
    other.register_function("say", say);
    other.load_from_bytes(&saved).unwrap();
    assert_eq!((other.checksum().unwrap(), &*pick(&mut other, door, 1)), (after, "called"));

    other.bind(door, on_pick(log("closure"))).unwrap();
    assert!(other.save_to_bytes().unwrap_err().to_string().contains("closure"));
}

#[test]
fn a_rollback_forgets_what_conditions_answered() {
    let (mut world, door) = world_with_door();
    world.bind(door, on_pick(log("open").when(Condition::equal("Door.open", true)))).unwrap();
    let mut shut = Snapshot::new();
    world.snapshot(&mut shut).unwrap();
    world.get_mut::<Door>(door).unwrap().open = true;
    assert_eq!(pick(&mut world, door, 1), "open");
    world.restore(&shut).unwrap();
    assert_eq!(pick(&mut world, door, 1), "");
}
