use std::{fs, path::PathBuf};

use serde::{Deserialize, Serialize};
use tierra_core::{
    Clip, Commands, Component, Handle, Phase, Recording, Res, SaveError, Transform, World, describe,
};

use crate::{common::*, game};

fn scratch(name: &str) -> PathBuf {
    let folder = PathBuf::from(env!("CARGO_TARGET_TMPDIR")).join(name);
    let _ = fs::remove_dir_all(&folder);
    fs::create_dir_all(&folder).unwrap();
    folder
}

fn small_save() -> Vec<u8> {
    let mut world = game::empty(1);
    let root = world.spawn_prefab(&game::soldier(), Transform::IDENTITY).unwrap();
    world.play(root, tierra_core::Playback::new(Handle::named("walk"))).unwrap();
    world.insert(root, Flag).unwrap();
    world.save_to_bytes().unwrap()
}

#[test]
fn a_save_file_replaces_the_old_one_whole_and_loads_in_a_new_world() {
    let (folder, mut world, mut later) = (scratch("save"), game::new(2, 2), game::empty(1));
    let path = folder.join("slot 1.save");
    for _ in 0..2 {
        (0..5).for_each(|_| world.step());
        world.save(&path).unwrap();
    }
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
    later.load(&path).unwrap();
    assert!(!later.time().is_replaying());
    [&mut world, &mut later].into_iter().for_each(World::step);
    assert_eq!(later.checksum().unwrap(), world.checksum().unwrap());

    let missing = folder.join("no folder").join("slot");
    for error in [world.save(&missing), world.load(&missing)] {
        assert!(error.unwrap_err().to_string().contains("no folder"));
    }
}

#[test]
fn a_truncated_corrupt_newer_or_foreign_file_is_refused_and_the_world_untouched() {
    let (bytes, mut world) = (small_save(), game::new(3, 1));
    let checksum = world.checksum().unwrap();
    for length in 0..bytes.len() {
        assert!(
            matches!(world.load_from_bytes(&bytes[..length]), Err(SaveError::Truncated)),
            "{length} bytes"
        );
    }
    for at in 0..bytes.len() {
        let mut altered = bytes.clone();
        altered[at] ^= 0x10;
        match (at, world.load_from_bytes(&altered).unwrap_err()) {
            (0..8, SaveError::WrongKind(_))
            | (8..12, SaveError::Newer(_))
            | (12..20, SaveError::Truncated)
            | (12.., SaveError::Corrupt(_)) => (),
            (_, error) => panic!("byte {at}: {error}"),
        }
    }
    assert_eq!(world.checksum().unwrap(), checksum);
}

#[test]
fn a_missing_asset_or_an_unknown_or_changed_type_is_named() {
    #[derive(Clone, Serialize, Deserialize)]
    struct Grown(u8);
    impl Component for Grown {}

    let (bytes, mut world) = (small_save(), World::new());
    let refusal = |world: &mut World| world.load_from_bytes(&bytes).unwrap_err().to_string();
    assert!(refusal(&mut world).contains("needs the clip `walk`"));
    world.assets_mut().merge(game::soldier().assets());
    world.assets_mut().remove(Handle::<Clip>::named("strike"));
    assert!(refusal(&mut world).contains("`Flag`, which is not registered"));
    world.register_component(describe!(Grown).named("Flag")).unwrap();
    assert!(refusal(&mut world).contains("the fields of `Flag` have changed"));
    assert!(world.is_empty());
}

#[test]
fn recorded_inputs_replay_to_the_same_checksum_and_a_changed_game_is_caught() {
    let with_input = |mut world: World, spread: f32| {
        let system = move |input: Res<f32>, mut commands: Commands| {
            _ = commands.spawn(at(*input * spread, 0.0, 0.0))
        };
        world.add_system(Phase::Update, system).unwrap();
        world
    };
    let (mut world, path) = (with_input(game::new(6, 2), 1.0), scratch("recording").join("match"));
    let mut recording = Recording::start(&mut world).unwrap();
    [0.0f32, 0.0, 1.0, 2.0]
        .into_iter()
        .for_each(|input| recording.step(&mut world, input).unwrap());
    recording.save(&path).unwrap();

    let recording = Recording::<f32>::load(&path).unwrap();
    assert_eq!(
        recording.replay(&mut with_input(game::empty(1), 1.0)).unwrap(),
        world.checksum().unwrap()
    );
    assert!(matches!(
        recording.replay(&mut with_input(game::empty(1), 2.0)),
        Err(SaveError::Diverged(2))
    ));
    assert!(matches!(world.load(&path), Err(SaveError::WrongKind("save file"))));
}
