//! What systems remember, across updates that add, remove and change them.

use tierra_core::*;

use crate::common::*;

saved! {
    struct Unit { health: u32 }
    struct Soldier { health: u32 }
    struct Chest;
}

impl Component for Unit {}
impl Component for Soldier {}
impl Component for Chest {}

/// Its systems report to the resource `u64`.
fn game(systems: impl IntoIterator<Item = System>) -> World {
    let mut world = holding(0u64);
    world.set_timing(Timing::lockstep(Timing::DEFAULT_STEP)).unwrap();
    systems.into_iter().for_each(|system| _ = world.add_system(Phase::Update, system).unwrap());
    world
}

fn after_five_steps(mut world: World) -> Vec<u8> {
    (0..5).for_each(|_| world.step());
    world.save_to_bytes().unwrap()
}

fn next_report(mut world: World, file: &[u8]) -> Result<u64, SaveError> {
    world.load_from_bytes(file)?;
    world.step();
    Ok(*world.resource().unwrap())
}

fn count(name: &'static str, by: u32) -> System {
    (move |mut count: Local<u32>| *count += by).named(name)
}

fn wide_count(mut report: ResMut<u64>, mut count: Local<u64>) {
    *count += 1;
    *report = *count;
}

fn idle(name: &'static str) -> System {
    (|| ()).named(name)
}

#[test]
fn the_state_of_a_system_that_is_gone_is_dropped() {
    let mut old = game([count("tick", 1)]);
    let off = old.add_system(Phase::Update, |_: Removed<Chest>| ()).unwrap();
    old.set_system_enabled(off, false).unwrap();
    let file = after_five_steps(old);
    for mut update in [game([]), game([count("other", 1)]), game([idle("tick"), idle("tick")])] {
        update.load_from_bytes(&file).unwrap();
        assert_eq!(update.save_to_bytes().unwrap(), after_five_steps(game([])));
    }
}

#[test]
fn a_local_is_read_as_its_present_type_or_named() {
    let file = after_five_steps(game([count("tick", 1)]));
    assert_eq!(next_report(game([wide_count.named("tick")]), &file).unwrap(), 6);
    assert_eq!(next_report(game([count("other", 9), wide_count.named("tick")]), &file).unwrap(), 6);
    let text = (|_: Local<String>| ()).named("tick");
    assert_eq!(refused_field(next_report(game([text]), &file)), "tick:local");
}

#[test]
fn a_condition_keeps_its_local_when_its_system_gains_one() {
    let sixth = |mut asked: Local<u32>| {
        *asked += 1;
        *asked == 6
    };
    let file = after_five_steps(game([idle("tick").run_if(sixth)]));
    assert_eq!(next_report(game([wide_count.named("tick").run_if(sixth)]), &file).unwrap(), 1);
}

fn greet<T: Component>(new: Query<(), Added<T>>, mut report: ResMut<u64>) {
    *report += new.count() as u64;
}

#[test]
fn added_follows_a_component_that_is_renamed_or_converted_and_no_other() {
    let mut old = game([greet::<Unit>.named("greet")]);
    old.register_component(describe!(Unit)).unwrap();
    old.register_component(describe!(Chest)).unwrap();
    old.spawn_many([(); 3].map(|()| (Unit { health: 1 }, Chest))).unwrap();
    old.step();
    old.spawn(Unit { health: 2 }).unwrap();
    let file = old.save_to_bytes().unwrap();

    let update = |system: System, name| {
        let mut world = game([system.named("greet")]);
        world.register_component(describe!(Soldier).named(name)).unwrap();
        world.register_component(describe!(Chest)).unwrap();
        world
    };
    assert_eq!(next_report(update(greet::<Soldier>.into_system(), "Unit"), &file).unwrap(), 4);
    let mut converted = update(greet::<Soldier>.into_system(), "Soldier");
    converted.register_conversion(describe!(Unit), |Unit { health }| Soldier { health }).unwrap();
    assert_eq!(next_report(converted, &file).unwrap(), 4);
    assert_eq!(next_report(update(greet::<Chest>.into_system(), "Unit"), &file).unwrap(), 6);
}

#[test]
fn state_is_refused_when_the_number_of_systems_with_its_name_has_changed() {
    let mut switched = game([]);
    let off = switched.add_system(Phase::Update, idle("same")).unwrap();
    switched.set_system_enabled(off, false).unwrap();
    let tracker = || greet::<Chest>.named("same");
    let cases = [
        (switched, game([idle("same"), idle("same")])),
        (game([count("same", 1)]), game([count("same", 9), count("same", 1)])),
        (game([count("same", 9), count("same", 1)]), game([count("same", 1)])),
        (game([tracker()]), game([tracker(), tracker()])),
    ];
    for (old, update) in cases {
        let error = next_report(update, &after_five_steps(old)).unwrap_err();
        assert!(matches!(error, SaveError::AmbiguousSystem { .. }), "{error}");
        assert!(error.to_string().contains(".named"));
    }
    let stateless = after_five_steps(game([idle("same")]));
    next_report(game([count("same", 1), idle("same")]), &stateless).unwrap();
}

#[test]
fn a_save_opens_in_the_same_game_after_a_namesake_was_removed_in_play() {
    let start = || {
        let mut world = game([]);
        let first = world.add_system(Phase::Update, count("same", 9)).unwrap();
        world.add_system(Phase::Update, wide_count.named("same")).unwrap();
        (world, first)
    };
    let (mut played, first) = start();
    played.remove_system(first).unwrap();
    assert_eq!(next_report(start().0, &after_five_steps(played)).unwrap(), 6);
}

#[test]
fn a_recording_compares_each_local_by_itself() {
    let mut world = game([count("a", 1), count("b", 1)]);
    let mut recording = Recording::start(&mut world).unwrap();
    (0..4).for_each(|_| recording.step(&mut world, ()).unwrap());
    let wide = || (|mut count: Local<(u64, u8)>| count.0 += 1).named("b");
    recording.replay(&mut game([count("new", 1), count("a", 1), count("b", 1)])).unwrap();
    recording.replay(&mut game([count("a", 1)])).unwrap();
    recording.replay(&mut game([count("a", 1), wide()])).unwrap();
    let other = recording.replay(&mut game([count("new", 1), count("a", 2), wide()]));
    assert!(matches!(other, Err(SaveError::Diverged(0))), "{other:?}");
}

#[test]
fn a_system_that_comes_and_goes_leaves_one_reader_and_sees_all_as_changed_each_time() {
    let files = [1, 40].map(|rounds| {
        let mut world = game([]);
        world.register_component(describe!(Chest)).unwrap();
        world.spawn(Chest).unwrap();
        type New = (Added<Chest>, Changed<Chest>, Changed<Transform>);
        let look = |new: Query<(), New>, mut report: ResMut<u64>| *report = new.count() as u64;
        for _ in 0..rounds {
            let system = world.add_system(Phase::Update, look).unwrap();
            for expected in [1, 0] {
                world.step();
                assert_eq!(world.resource(), Some(&(expected as u64)));
            }
            world.remove_system(system).unwrap();
            assert!(!world.is_system_enabled(system));
        }
        (rounds..40).for_each(|_| (0..2).for_each(|_| world.step()));
        world.save_to_bytes().unwrap()
    });
    assert_eq!(files[0], files[1]);
}

impl Event for Chest {}

#[test]
fn a_reader_of_events_that_comes_and_goes_leaves_no_inboxes() {
    let files = [0, 40].map(|rounds| {
        let mut world = game([]);
        world.register_event(describe!(Chest)).unwrap();
        let listen = || (|_: Events<Chest>| ()).named("listen");
        for _ in 0..rounds {
            let system = world.add_system(Phase::Update, listen()).unwrap();
            world.send(Chest);
            world.remove_system(system).unwrap();
        }
        world.add_system(Phase::Update, listen()).unwrap();
        world.send(Chest);
        world.save_to_bytes().unwrap()
    });
    assert_eq!(files[0], files[1]);
}
