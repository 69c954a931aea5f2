//! Files that released versions wrote. Never rewrite them.

use std::fs;

use tierra_addons::actions::*;
use tierra_core::{Component, Description, Recording, SaveError, Saved, describe};

use crate::{
    common::*,
    village::{self, Input, Ledger},
};

#[track_caller]
fn assert_facts(world: &mut tierra_core::World, name: &str) {
    let (found, expected) = (village::facts(world), fs::read_to_string(file(name)).unwrap());
    found.lines().zip(expected.lines()).for_each(|(found, expected)| assert_eq!(found, expected));
    assert_eq!(found.lines().count(), expected.lines().count());
}

#[test]
fn a_save_of_version_1_opens_whole_and_plays_on() {
    let mut world = village::empty();
    world.load(file("version-1/village.save")).unwrap();
    assert_facts(&mut world, "version-1/loaded.txt");
    (0..10).for_each(|_| world.frame(village::STEP).check().unwrap());
    assert_facts(&mut world, "version-1/ten-steps-on.txt");
}

#[test]
fn a_recording_of_version_1_replays_all_its_inputs() {
    let recording = Recording::<Input>::load(file("version-1/village.recording")).unwrap();
    assert!(recording.inputs().cloned().eq(village::inputs()));
    let mut world = village::empty();
    recording.replay(&mut world).unwrap();
    assert_eq!((world.time().step(), world.resource::<Ledger>().unwrap().pushed), (18, 78));
}

#[test]
fn rigs_that_a_recording_of_version_1_spawns_get_the_ids_that_they_got_then() {
    let recording = Recording::<Input>::load(file("version-1/village.recording")).unwrap();
    let (mut world, prefab) = (village::empty(), village::villager());
    let spawned = std::sync::Arc::new(std::sync::Mutex::new(Vec::new()));
    let log = spawned.clone();
    let spawn = move |world: &mut tierra_core::World| {
        let root = world.spawn_prefab(&prefab, tierra_core::Transform::IDENTITY).unwrap();
        *log.lock().unwrap() =
            world.rig_nodes(root).unwrap().iter().map(|node| node.index()).collect();
    };
    world.add_system(tierra_core::Phase::AfterStep, spawn).unwrap();
    let are_consecutive = || spawned.lock().unwrap().is_sorted_by(|a: &u32, b| a + 1 == *b);
    recording.replay(&mut world).unwrap();
    assert!(are_consecutive() && world.check_invariants().is_ok());
    world.step();
    assert!(!are_consecutive(), "after the replay, rigs share their nodes again");
}

#[test]
fn the_bindings_of_version_1_are_read_from_ron() {
    let mut world = village::new();
    let gate = village::named(&mut world, "gate");
    assert_eq!(world.bindings(gate).count(), 10);
}

#[test]
fn a_save_and_a_recording_of_version_2_open_whole() {
    let mut world = village::empty();
    world.load(file("version-2/village.save")).unwrap();
    assert_facts(&mut world, "version-1/loaded.txt");
    (0..10).for_each(|_| world.frame(village::STEP).check().unwrap());
    assert_facts(&mut world, "version-1/ten-steps-on.txt");

    let recording = Recording::<Input>::load(file("version-2/village.recording")).unwrap();
    assert!(recording.inputs().cloned().eq(village::inputs()));
}

#[test]
fn every_kind_of_state_comes_back_from_a_new_save_and_replays() {
    let (mut world, mut later) = (village::new(), village::empty());
    let bytes = world.save_to_bytes().unwrap();
    later.load_from_bytes(&bytes).unwrap();
    assert_eq!(later.save_to_bytes().unwrap(), bytes);
    let mut recording = Recording::start(&mut world).unwrap();
    village::inputs().for_each(|input| recording.step(&mut world, input).unwrap());
    assert_eq!(recording.replay(&mut later).unwrap(), world.checksum().unwrap());
}

/// The hero's `Stats` in the save of version 1, read by a game that describes them so.
fn old_stats<T: Component + Saved>(description: Description<T>) -> Result<T, SaveError> {
    let mut world = village::without_stats();
    world.register_component(description.named("Stats")).unwrap();
    world.load(file("version-1/village.save"))?;
    let hero = village::named(&mut world, "hero");
    Ok(world.get::<T>(hero).unwrap().clone())
}

macro_rules! old_stats {
    ($($(#[$attribute:meta])* $field:ident: $type:ty),*) => {{
        saved! { struct Stats { $($(#[$attribute])* $field: $type),* } }
        impl Component for Stats {}
        old_stats(describe!(Stats { $($field),* })).map(|stats| ($(stats.$field),*))
    }};
}

#[test]
fn the_fields_that_version_1_listed_are_matched_by_name() {
    let title = || String::from("the bold");
    let swapped = old_stats!(mana: f32, health: f32, gold: u32, title: String);
    assert_eq!(swapped.unwrap(), (5.0, 100.0, 101, title()));
    let added =
        old_stats!(health: f32, #[serde(default)] level: u8, mana: f32, gold: u64, title: String);
    assert_eq!(added.unwrap(), (100.0, 0, 5.0, 101, title()));
    assert_eq!(old_stats!(health: f32, mana: f32, gold: u32).unwrap(), (100.0, 5.0, 101));
    assert_eq!(old_stats!(health: f32, mana: f32, title: String).unwrap(), (100.0, 5.0, title()));
    let aliased =
        old_stats!(health: f32, #[serde(alias = "mana")] magic: f32, gold: u32, title: String);
    assert_eq!(aliased.unwrap(), (100.0, 5.0, 101, title()));
}

#[test]
fn a_change_that_version_1_shows_but_cannot_explain_is_refused() {
    let renamed = old_stats!(health: f32, magic: Option<f32>, gold: u32, title: String);
    assert_eq!(refused_field(renamed), "Stats.mana");
    let required = old_stats!(health: f32, mana: f32, gold: u32, title: String, level: u8);
    assert_eq!(refused_field(required), "Stats.level");
    let wider = old_stats!(health: f64, mana: f32, gold: u32, title: String);
    assert!(matches!(wider, Err(SaveError::ChangedType(name)) if name == "Stats"));
    let input = Recording::<(i32, bool, bool)>::load(file("version-1/village.recording"));
    assert!(matches!(input, Err(SaveError::ChangedType(_))));
}

#[test]
fn a_rig_of_version_1_whose_joint_the_game_renames_still_plays_its_clips() {
    let mut world = village::empty();
    world.load(file("version-1/village.save")).unwrap();
    let root = village::named(&mut world, "villager 0");
    world.set_name(world.find(root, "hips").unwrap(), "belt").unwrap();
    world.play(root, tierra_core::Playback::new(village::villager().clips()[1])).unwrap();
}

#[test]
fn a_conversion_reads_version_1() {
    saved! { struct Debt(i32); }
    impl Component for Debt {}
    let mut world = village::without_stats();
    world.register_component(describe!(Debt).named("Stats").version(1)).unwrap();
    let old = describe!(village::Stats { health, mana, gold, title }).named("Stats");
    world.register_conversion(old, |stats| Debt(-(stats.gold as i32))).unwrap();
    world.load(file("version-1/village.save")).unwrap();
    let hero = village::named(&mut world, "hero");
    assert_eq!(world.get(hero), Some(&Debt(-101)));
}
