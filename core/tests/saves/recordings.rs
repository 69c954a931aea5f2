//! Recordings that are replayed by a later build of the game.

use tierra_core::*;

use crate::common::*;

saved! {
    struct Push { by: f32 }
    enum Mood { Calm, Angry { level: u32 } }
    struct Unit { health: u32, mana: u32, mood: Mood }

    struct NewPush { #[serde(default)] jump: bool, by: f64 }
    enum NewMood { Calm, Angry { level: u32, #[serde(default)] at: Option<Entity> } }
    struct Reordered { mana: u32, health: u32, mood: Mood }
    struct Deeper { health: u32, mana: u32, mood: NewMood }
}

impl Component for Unit {}
impl Component for Reordered {}
impl Component for Deeper {}

/// Each step spawns a unit where its input says. There are none at the start.
fn game<I: Saved, U: Component + Saved>(place: fn(&I) -> f32, unit: fn(u32) -> U) -> World {
    let mut world = world();
    world.set_timing(Timing::lockstep(Timing::DEFAULT_STEP)).unwrap();
    world.register_component(Description::<U>::new("Unit")).unwrap();
    let spawn = move |input: Res<I>, time: &Time, mut commands: Commands| {
        let entity = commands.spawn(Transform::from_xyz(place(&input), 0.0, 0.0));
        commands.insert(entity, unit(time.step() as u32));
    };
    world.add_system(Phase::Update, spawn).unwrap();
    world
}

fn mood(step: u32) -> Mood {
    if step < 3 { Mood::Calm } else { Mood::Angry { level: step } }
}

fn unit(step: u32) -> Unit {
    Unit { health: step / 4, mana: 0, mood: mood(step) }
}

fn deeper(step: u32) -> Deeper {
    let mood = if step < 3 { NewMood::Calm } else { NewMood::Angry { level: step, at: None } };
    Deeper { health: step / 4, mana: 0, mood }
}

fn recorded(name: &str) -> std::path::PathBuf {
    let mut world = game(|push: &Push| push.by, unit);
    let mut recording = Recording::start(&mut world).unwrap();
    (0..6).for_each(|step| recording.step(&mut world, Push { by: step as f32 }).unwrap());
    recording.save(scratch(name)).unwrap();
    scratch(name)
}

#[test]
fn a_recording_replays_all_its_inputs_after_its_types_have_changed() {
    let recording = Recording::<NewPush>::load(recorded("changed types")).unwrap();
    let place: fn(&NewPush) -> f32 = |push| push.by as f32;
    let reordered = |step| Reordered { health: step / 4, mana: 0, mood: mood(step) };
    for mut world in [game(place, reordered), game(place, deeper)] {
        world.register_resource(describe!(u8)).unwrap();
        world.insert_resource(7u8);
        world.add_system(Phase::BeforeStep, |_: Query<Entity, Changed<Transform>>| ()).unwrap();
        recording.replay(&mut world).unwrap();
        assert_eq!((world.len(), world.time().step()), (6, 6));
    }
}

#[test]
fn a_real_difference_is_still_caught_beside_a_changed_type() {
    let recording = Recording::<Push>::load(recorded("real difference")).unwrap();
    let replay = |mut world: World| recording.replay(&mut world);
    assert!(matches!(replay(game(|p: &Push| p.by.min(4.0), deeper)), Err(SaveError::Diverged(5))));
    let tougher = |step| Unit { mana: step / 2, ..unit(step) };
    assert!(matches!(replay(game(|p: &Push| p.by, tougher)), Err(SaveError::Diverged(2))));
}

#[test]
fn an_input_that_cannot_be_matched_is_named_and_can_be_converted() {
    saved! { struct Steer { angle: f32 } }
    let path = recorded("converted input");
    assert!(refused_field(Recording::<Steer>::load(&path)).ends_with("Steer.angle"));
    let recording = Recording::<Push>::load(&path).unwrap().map(|push| Steer { angle: push.by });
    recording.replay(&mut game(|steer: &Steer| steer.angle, unit)).unwrap();
}

#[test]
fn a_loaded_recording_can_be_carried_on() {
    let mut recording = Recording::<Push>::load(recorded("carried on")).unwrap();
    let mut world = game(|push: &Push| push.by, unit);
    recording.replay(&mut world).unwrap();
    recording.step(&mut world, Push { by: 9.0 }).unwrap();
    let again = recording.replay(&mut game(|push: &Push| push.by, unit));
    assert_eq!(again.unwrap(), world.checksum().unwrap());
    let shorter = recording.replay(&mut game(|push: &Push| push.by.min(8.0), unit));
    assert!(matches!(shorter, Err(SaveError::Diverged(6))));
}
