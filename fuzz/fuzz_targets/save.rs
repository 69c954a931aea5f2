//! A save file is either refused and leaves the world untouched, or gives a world that works.
//!
//! The input is a list of edits to a real save, whose checksum is then put right. Random bytes
//! would never get past it, and this needs no seeds that a change of format would spoil.

#![no_main]

use std::sync::LazyLock;
use std::time::Duration;

use tierra_core::glam::{Quat, Vec3};
use tierra_core::jobs::Pool;
use tierra_core::{
    Clip, Entity, Keep, Keys, Light, LoopMode, MorphWeights, Playback, Prefab, Random, Snapshot,
    Track, Transform, World,
};

const HEADER_BYTES: usize = 28;
const FRAME: Duration = Duration::from_millis(300);

static PREFAB: LazyLock<Prefab> = LazyLock::new(prefab);
static SAVE: LazyLock<Vec<u8>> = LazyLock::new(|| world(3).save_to_bytes().unwrap());

libfuzzer_sys::fuzz_target!(|edits: &[u8]| {
    let mut world = world(1);
    let before = world.checksum().unwrap();
    assert!(world.load_from_bytes(&[&SAVE[..edits.len() % HEADER_BYTES], edits].concat()).is_err());
    match world.load_from_bytes(&edited(edits)) {
        Ok(()) => exercise(&mut world),
        Err(error) => {
            assert!(edits.len() >= 4, "the unedited file was refused: {error}");
            assert_eq!(world.checksum().unwrap(), before, "a refused file changed the world");
        }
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

fn edited(edits: &[u8]) -> Vec<u8> {
    let (header, payload) = SAVE.split_at(HEADER_BYTES);
    let mut payload = payload.to_vec();
    for &[kind, low, high, value] in edits.as_chunks().0 {
        let at = usize::from(u16::from_le_bytes([low, high])) % payload.len().max(1);
        let extreme = [f32::NAN, f32::INFINITY, f32::MAX, -1.0, 0.0][usize::from(value) % 5];
        let (old, new) = match kind % 5 {
            0 => (1, vec![value]),
            1 => (0, vec![value]),
            2 => (usize::from(value % 16), Vec::new()),
            // Makes the variable-length integer that follows a large one.
            3 => (0, vec![0xff; usize::from(value % 10)]),
            _ => (4, extreme.to_le_bytes().to_vec()),
        };
        payload.splice(at..payload.len().min(at + old), new);
    }
    let version = u32::from_le_bytes(header[8..12].try_into().unwrap());
    let (length, checksum) = (payload.len() as u64, checksum(version, &payload));
    [&header[..12], &length.to_le_bytes(), &checksum.to_le_bytes(), &payload].concat()
}

/// The save format's checksum. If this is wrong, the unedited file is refused.
fn checksum(version: u32, payload: &[u8]) -> u64 {
    const GOLDEN: u64 = 0x9e37_79b9_7f4a_7c15;
    let mix = |mut x: u64| {
        x = (x ^ x >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        x = (x ^ x >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        x ^ x >> 31
    };
    let (words, rest) = payload.as_chunks();
    let mut last = [0; 8];
    last[..rest.len()].copy_from_slice(rest);
    last[7] = rest.len() as u8 + 1;
    mix(words.iter().chain([&last]).fold(mix(u64::from(version) ^ GOLDEN), |hash, &word| {
        let hash = (hash ^ u64::from_le_bytes(word)).wrapping_mul(GOLDEN);
        hash ^ hash >> 32
    }))
}
