//! Files that released versions wrote. Never rewrite them.

use std::{fs, path::PathBuf};

use tierra_core::Recording;

use crate::village::{self, Input, Ledger};

pub fn file(name: &str) -> PathBuf {
    PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("tests/saves").join(name)
}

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
fn the_bindings_of_version_1_are_read_from_ron() {
    let mut world = village::new();
    let gate = village::named(&mut world, "gate");
    assert_eq!(world.bindings(gate).count(), 10);
}
