//! What a frame sends follows what has changed.

use std::time::Duration;

use tierra_core::{glam::*, *};

use crate::{
    scale::{grid, single},
    studio::*,
};

/// A matrix or a look, with its address. They are sent in fours.
const BLOCK: u64 = 52;

fn uploaded(studio: &mut Studio) -> u64 {
    studio.world.animate(Duration::from_millis(16));
    studio.render().unwrap().instance_bytes_uploaded
}

#[test]
fn only_what_has_changed_is_sent() {
    let mut studio = Studio::new();
    let prefab = single(Graphic::new(studio.add(Mesh::quad())));
    let squares = grid(&mut studio, &prefab, 8000, 64);
    assert!(uploaded(&mut studio) > 8000 * 2 * BLOCK);
    assert_eq!(uploaded(&mut studio), 0);
    studio.world.set_translation(studio.camera, Vec3::new(1.0, -5.0, 11.0)).unwrap();
    assert_eq!(uploaded(&mut studio), 0, "the camera has moved");
    studio.world.set_translation(squares[100], Vec3::ZERO).unwrap();
    assert_eq!(uploaded(&mut studio), 4 * BLOCK);
    studio.world.get_mut::<Graphic>(squares[200]).unwrap().tint = RED;
    assert_eq!(uploaded(&mut studio), 4 * BLOCK);
}

#[test]
fn what_keeps_moving_out_of_view_is_not_sent_and_is_there_when_the_camera_comes() {
    for rest in [0, 2, 20] {
        let mut studio = Studio::new();
        let square = studio.square([100.0, 0.0, 0.0], 1.0, Material::unlit(RED));
        for frame in 0..6 {
            studio
                .world
                .set_translation(square, Vec3::new(100.0, frame as f32 - 3.0, 0.0))
                .unwrap();
            assert_eq!(uploaded(&mut studio) == 0, frame > 2, "frame {frame}");
        }
        (0..rest).for_each(|_| _ = studio.render().unwrap());
        studio.world.set_translation(studio.camera, Vec3::new(100.0, 0.0, 10.0)).unwrap();
        let photo = studio.shoot();
        assert_eq!((photo.at(0.0, 2.0), photo.drawn()), ([255, 0, 0], 64), "after {rest} frames");
    }
}

#[test]
fn a_character_sends_its_root_its_playbacks_and_the_joints_under_ik_only_as_they_change() {
    const COUNT: u64 = 256;
    let (mut studio, model) = (Studio::new(), tierra_assets::character());
    let roots = grid(&mut studio, model.prefab(), COUNT as usize, 16);
    studio.environment().ambient = Color::WHITE;
    let looping = |name| Playback::new(model.clip(name).unwrap()).looping(LoopMode::Cycle);
    let sword = Graphic::new(studio.add(Mesh::cube()));
    let hands = Vec::from_iter(
        roots
            .iter()
            .map(|&it| studio.world.rig_node(it, model.prefab().node("hand_r").unwrap()).unwrap()),
    );
    for (&root, &hand) in roots.iter().zip(&hands) {
        studio.world.play(root, looping("walk")).unwrap();
        studio.world.spawn_child(hand, (Transform::from_scale(Vec3::splat(0.2)), sword)).unwrap();
    }
    uploaded(&mut studio);
    let before = studio.shoot();
    assert!((0..12).all(|_| uploaded(&mut studio) == 0) && studio.shoot() != before);

    roots
        .iter()
        .for_each(|&root| studio.world.set_rotation(root, Quat::from_rotation_y(1.0)).unwrap());
    assert_eq!(uploaded(&mut studio), COUNT * BLOCK);

    studio.world.play(roots[3], looping("run").cross_fade(0.2)).unwrap();
    let fade: Vec<_> = (0..20).map(|_| uploaded(&mut studio)).filter(|&bytes| bytes > 0).collect();
    assert!(
        fade.len() == 2 && fade.iter().all(|&bytes| bytes < 2000),
        "its start and its end: {fade:?}"
    );

    hands.iter().for_each(|&hand| studio.world.set_ik(hand, Ik::two_bone(Vec3::ZERO)).unwrap());
    let with_ik = (0..3).map(|_| uploaded(&mut studio)).last().unwrap();
    assert!((COUNT * BLOCK..=COUNT * 4 * BLOCK).contains(&with_ik), "{with_ik}");
}
