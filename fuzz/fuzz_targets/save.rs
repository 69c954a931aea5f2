//! A save file is either refused and leaves the world untouched, or gives a world that works.
//!
//! The input is a list of edits to a real save of either version, whose checksum is then put right.
//! Random bytes would never get past it, and this needs no seeds that a change of format would spoil.

#![no_main]

#[path = "../../core/tests/saves/edits.rs"]
mod edits;
#[path = "../../core/tests/saves/village.rs"]
#[allow(dead_code, reason = "the tests use the rest")]
mod village;

use std::sync::LazyLock;
use std::time::Duration;

use tierra_core::glam::{Quat, Vec3};
use tierra_core::jobs::Pool;
use tierra_core::{
    Clip, Entity, Keep, Keys, Light, LoopMode, MorphWeights, Playback, Prefab, Random, Snapshot,
    Track, Transform, World,
};

use crate::edits::{HEADER_BYTES, edited};

const FRAME: Duration = Duration::from_millis(300);

static PREFAB: LazyLock<Prefab> = LazyLock::new(prefab);
static SAVE: LazyLock<Vec<u8>> = LazyLock::new(|| world(3).save_to_bytes().unwrap());
const VILLAGES: [&[u8]; 2] = [
    include_bytes!("../../core/tests/saves/version-1/village.save"),
    include_bytes!("../../core/tests/saves/version-2/village.save"),
];

libfuzzer_sys::fuzz_target!(|edits: &[u8]| {
    let mut world = world(1);
    let before = world.checksum().unwrap();
    assert!(world.load_from_bytes(&[&SAVE[..edits.len() % HEADER_BYTES], edits].concat()).is_err());
    match world.load_from_bytes(&edited(&SAVE, edits)) {
        Ok(()) => exercise(&mut world),
        Err(error) => {
            assert!(edits.len() >= 4, "the unedited file was refused: {error}");
            assert_eq!(world.checksum().unwrap(), before, "a refused file changed the world");
        }
    }

    let mut village = village::empty();
    if village.load_from_bytes(&edited(VILLAGES[edits.len() % 2], edits)).is_ok() {
        // An edited binding may be refused when it runs.
        (0..3).for_each(|_| _ = village.frame(village::STEP));
    }
});

fn prefab() -> Prefab {
    let mut prefab = Prefab::new(Transform::IDENTITY);
    let arm = prefab.add(Prefab::ROOT, Transform::from_xyz(0.0, 1.0, 0.0)).unwrap();
    let hand = prefab.add(arm, Transform::from_xyz(1.0, 0.0, 0.0)).unwrap();
    prefab.set_name(hand, "hand").unwrap();
    prefab.insert(hand, MorphWeights(vec![0.5])).unwrap();
    let tracks = [
        Track::rotation(
            arm,
            Keys::linear([0.0, 1.0], [Quat::IDENTITY, Quat::from_rotation_z(1.0)]),
        ),
        Track::translation(hand, Keys::step([0.0, 0.5], [Vec3::X, Vec3::Y])),
        Track::morph_weight(hand, 0, Keys::linear([0.0, 1.0], [0.0, 1.0])),
    ];
    prefab.add_clip("swing", Clip::new("swing", tracks).unwrap());
    prefab
}

/// Playing rigs, a hidden light, a resource and, with several rigs, free ids.
fn world(rigs: usize) -> World {
    let mut world = World::with_pool(Pool::new(1));
    let swing = Playback::new(PREFAB.clips()[0]);
    for rig in 0..rigs {
        let root = world.spawn_prefab(&PREFAB, Transform::IDENTITY).unwrap();
        world.play(root, swing.clone().looping(LoopMode::Cycle).weight(0.5)).unwrap();
        world.play(root, swing.clone().speed(-0.5)).unwrap();
        let lamp = world.spawn_child(root, Transform::IDENTITY).unwrap();
        world.insert(lamp, Light::point(1.0, 2.0)).unwrap();
        world.set_visible(lamp, false).unwrap();
        if rig == 2 {
            world.despawn(root).unwrap();
        }
        world.frame(FRAME).check().unwrap();
    }
    world.insert_resource(Random::new(7));
    world
}

fn exercise(world: &mut World) {
    let (mut loaded, checksum) = (Snapshot::new(), world.checksum().unwrap());
    world.snapshot(&mut loaded).unwrap();
    let again = world.save_to_bytes().unwrap();

    let entities: Vec<Entity> = world.query::<Entity, ()>().unwrap().iter().collect();
    for (turn, &entity) in entities.iter().enumerate() {
        let _ = (world.world_transform(entity), world.name(entity), world.children(entity).count());
        world.morph_weights(entity, &mut Vec::new());
        // Each may be refused, as for any entity that is gone or no rig.
        match (turn + checksum as usize % 4) % 4 {
            0 => drop(world.despawn(entity)),
            1 => drop(world.reparent(entity, entities[0], Keep::World)),
            2 => drop(world.stop_playbacks(entity)),
            _ => drop(world.play(entity, Playback::new(PREFAB.clips()[0]))),
        }
        world.spawn_prefab(&PREFAB, Transform::IDENTITY).unwrap();
        world.frame(FRAME).check().unwrap();
    }

    world.restore(&loaded).unwrap();
    assert_eq!(world.checksum().unwrap(), checksum, "restoring gave another state");
    world.frame(FRAME).check().unwrap();
    world.load_from_bytes(&again).expect("what was saved loads");
    assert_eq!(world.checksum().unwrap(), checksum, "saving and loading gave another state");
}
