//! Animation's level of detail saves work and leaves the picture alone.

use std::time::Duration;

use tierra_core::{glam::*, *};

use crate::{deformation, studio::*};

/// A row of rigs, each with a rigid part on a joint that reaches across its neighbours.
fn crowd(lod: Option<AnimationLod>) -> (Studio, Vec<Entity>) {
    let (mut studio, mut geometry) = (Studio::new(), deformation::rubber_square());
    geometry.morph_targets.clear();
    let [white, red] = [Color::WHITE, RED].map(|color| studio.add(Material::unlit(color)));
    let mut prefab = deformation::rig(Graphic::new(studio.mesh(geometry)).with_material(white));
    let sword = prefab.add(2, Transform::from_xyz(0.0, 1.0, 1.0)).unwrap();
    prefab.insert(sword, Graphic::new(studio.add(Mesh::cube())).with_material(red)).unwrap();
    let reach =
        Track::translation(2, Keys::linear([0.0, 1.0], [Vec3::ZERO, Vec3::new(6.0, 2.0, 0.0)]));
    let clip = prefab.add_clip("reach", Clip::new("reach", [reach]).unwrap());
    let world = &mut studio.world;
    world.set_animation_lod(lod);
    let spawn = |i: i32| {
        let root = world
            .spawn_prefab(&prefab, Transform::from_xyz(i as f32 * 2.5, -1.0, i as f32 * -0.01))
            .unwrap();
        world
            .play(root, Playback::new(clip).looping(LoopMode::Yoyo).phase(i as f32 * 0.3))
            .unwrap();
        root
    };
    let roots = (-10..10).map(spawn).collect();
    (studio, roots)
}

#[test]
fn rigs_posed_only_when_seen_look_the_same() {
    let (mut plain, mut sparing) = (crowd(None), crowd(Some(AnimationLod::VISIBLE)));
    for round in 0..16 {
        let [expected, got] = [&mut plain, &mut sparing].map(|(studio, roots)| {
            let (world, x) = (&mut studio.world, round as f32 * 1.3 - 10.0);
            // Moves an authored joint of a rig that is far out of view into it.
            if round == 9 {
                let joint = world.rig_nodes(roots[0]).unwrap()[1];
                world.set_translation(joint, Vec3::new(28.0, -2.0, 0.0)).unwrap();
            }
            world.set_visible(roots[9], round % 3 != 0).unwrap();
            world.set_translation(studio.camera, Vec3::new(x, 0.0, 10.0)).unwrap();
            world.animate(Duration::from_millis(170));
            studio.shoot()
        });
        assert!(expected.drawn() > 200 && got.differences(&expected, 2) <= 4, "round {round}");
    }
    assert_eq!(sparing.0.world.checksum().unwrap(), plain.0.world.checksum().unwrap());
}

#[test]
fn distant_rigs_lag_while_they_play_and_catch_up_when_time_stops() {
    let (mut plain, mut sparing) = (crowd(None).0, crowd(Some(AnimationLod::new(1.0))).0);
    let mut differences_after = |milliseconds| {
        let [expected, got] = [&mut plain, &mut sparing].map(|studio| {
            studio.world.animate(Duration::from_millis(milliseconds));
            studio.shoot()
        });
        got.differences(&expected, 2)
    };
    assert!(differences_after(0) <= 4);
    assert!(differences_after(200) > 20);
    assert!(differences_after(0) <= 4);
}
