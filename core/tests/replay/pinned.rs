//! Values that must be the same on every platform and in every later version.

use tierra_core::{Camera, Light, SimdLevel, World};

use crate::{features, game};

fn hashes_after(world: &mut World, steps: usize) -> [String; 2] {
    (0..steps).for_each(|_| world.step());
    [world.checksum().unwrap(), game::derived(world)].map(|hash| format!("{hash:016x}"))
}

#[test]
fn a_rich_scene_has_the_pinned_hashes_at_every_simd_level() {
    for (level, threads) in SimdLevel::available().zip([1, 2, 8].into_iter().cycle()) {
        let (seed, steps, hashes) = game::PINNED;
        let mut world = game::new(seed, threads);
        world.set_simd(level).unwrap();
        assert_eq!(hashes_after(&mut world, steps), hashes, "{level}");
    }
}

#[test]
fn bindings_ik_overrides_root_motion_and_materials_have_the_pinned_hashes() {
    for (level, threads) in SimdLevel::available().zip([1, 2, 8].into_iter().cycle()) {
        let mut world = features::game_without(None, threads);
        world.set_simd(level).unwrap();
        assert_eq!(
            hashes_after(&mut world, 10),
            ["fe6bafd1cc3e6b2c", "86b271879f80c4c5"],
            "{level}"
        );
        let start = game::taken(&mut world);
        for run in ["first", "replayed"] {
            let hashes = hashes_after(&mut world, 10);
            assert_eq!(hashes, ["8ba2df230fe9d178", "1ab2782faa7b29da"], "{level}, {run}");
            assert_eq!(features::paint(&world), [0x3f2a5c28, 0x3f5b2a1f], "{level}, {run}");
            world.restore(&start).unwrap();
        }
    }
}

/// The checksum would tell that a feature is set up. Only what is drawn tells that it acts.
#[test]
fn each_pinned_feature_changes_what_is_drawn() {
    let drawn = |left_out| {
        let mut world = features::game_without(left_out, 1);
        let [_, transforms] = hashes_after(&mut world, 20);
        (transforms, features::paint(&world))
    };
    let (transforms, paint) = drawn(None);
    for feature in features::ALL {
        let without = drawn(Some(feature));
        match feature {
            features::Feature::MaterialTracks => assert_ne!(without.1, paint),
            _ => assert_ne!(without.0, transforms, "{feature:?}"),
        }
    }
}

/// The file is a game of six units with a light and a camera, twelve steps in. Never rewrite it.
#[test]
fn a_save_file_of_version_1_loads_whole_and_plays_on() {
    let mut world = game::empty(1);
    world.load(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/replay/version-1.save")).unwrap();
    let studio = world.query::<(&Light, &Camera), ()>().unwrap();
    assert!(studio.iter().eq([(&Light::spot(3.0, 9.0), &Camera::orthographic(4.0))]));
    assert_eq!(world.time().step(), 12);
    assert_eq!(hashes_after(&mut world, 10), ["6b1462226a9be608", "11c4bfb9f783d828"]);
}
