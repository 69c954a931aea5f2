//! Animation's level of detail saves work and leaves the picture alone.

use std::time::Duration;

use tierra_core::{glam::*, *};

use crate::{deformation, studio::*};

/// A row of rigs, each with a morph target and a rigid part on a joint that reach across its neighbours.
/// Unless they are `bounded`, a relative loop that all but weighs nothing has the CPU pose them, wherever they are.
fn crowd(lod: AnimationLod, bounded: bool) -> (Studio, Vec<Entity>) {
    let mut studio = Studio::new();
    let [white, red] = [Color::WHITE, RED].map(|color| studio.add(Material::unlit(color)));
    let mut prefab = deformation::rig(
        Graphic::new(studio.mesh(deformation::rubber_square())).with_material(white),
    );
    prefab.insert(3, MorphWeights(vec![0.0; 2])).unwrap();
    let part = prefab.add(2, Transform::from_xyz(0.0, 1.0, 1.0)).unwrap();
    prefab.insert(part, Graphic::new(studio.add(Mesh::cube())).with_material(red)).unwrap();
    let reach =
        Track::translation(2, Keys::linear([0.0, 1.0], [Vec3::ZERO, Vec3::new(6.0, 2.0, 0.0)]));
    let bulge = Track::morph_weight(3, 1, Keys::linear([0.0, 1.0], [0.0, -14.0]));
    let clip = prefab.add_clip("reach", Clip::new("reach", [reach, bulge]).unwrap());
    let world = &mut studio.world;
    world.set_animation_lod(Some(lod));
    let spawn = |i: i32| {
        let root = world
            .spawn_prefab(&prefab, Transform::from_xyz(i as f32 * 2.5, -1.0, i as f32 * -0.01))
            .unwrap();
        world
            .play(root, Playback::new(clip).looping(LoopMode::Yoyo).phase(i as f32 * 0.3))
            .unwrap();
        if !bounded {
            world
                .play(root, Playback::new(clip).looping(LoopMode::Relative).layer(1).weight(1e-9))
                .unwrap();
        }
        root
    };
    let roots = (-10..10).map(spawn).collect();
    (studio, roots)
}

#[test]
fn rigs_posed_only_when_seen_look_the_same() {
    let [mut always, mut sparing] =
        [false, true].map(|bounded| crowd(AnimationLod::VISIBLE, bounded));
    for round in 0..16 {
        let [expected, got] = [&mut always, &mut sparing].map(|(studio, roots)| {
            let (world, x) = (&mut studio.world, round as f32 * 1.3 - 10.0);
            // These bring rigs that are far out of view into it.
            if round == 9 {
                world
                    .set_translation(
                        world.rig_node(roots[0], 1).unwrap(),
                        Vec3::new(28.0, -2.0, 0.0),
                    )
                    .unwrap();
            } else if round == 2 {
                world
                    .insert(world.rig_node(roots[19], 3).unwrap(), MorphWeights(vec![30.0, 0.0]))
                    .unwrap();
            }
            world.set_visible(roots[9], round % 3 != 0).unwrap();
            world.set_translation(studio.camera, Vec3::new(x, 0.0, 10.0)).unwrap();
            world.animate(Duration::from_millis(170));
            world.propagate();
            studio.shoot()
        });
        assert!(expected.drawn() > 200 && got.differences(&expected, 2) <= 4, "round {round}");
    }
}

#[test]
fn what_hangs_from_a_joint_is_drawn_where_a_plain_entity_at_its_place_is() {
    let [(mut plain, _), (mut held, roots)] = [(); 2].map(|()| crowd(AnimationLod::VISIBLE, true));
    let [copy, lance] = [&mut plain, &mut held].map(|studio| {
        let material = studio.add(Material::unlit(Color::from([0.0, 1.0, 0.0, 1.0])));
        let graphic = Graphic::new(studio.add(Mesh::cube())).with_material(material);
        studio.world.spawn((Transform::from_xyz(0.0, 0.0, 3.0), graphic)).unwrap()
    });
    for (round, &root) in roots.iter().step_by(3).enumerate() {
        // It is long enough to reach into the view from rigs far outside it.
        let hand = held.world.rig_node(root, 2).unwrap();
        held.world.reparent(lance, hand, Keep::World).unwrap();
        for studio in [&mut plain, &mut held] {
            studio.world.animate(Duration::from_millis(40));
        }
        (round % 2 == 0).then(|| held.world.propagate());
        plain.world.set_world_transform(copy, held.world.world_transform(lance).unwrap()).unwrap();
        let (expected, got) = (plain.shoot(), held.shoot());
        let [x, y, _] = held.world.world_transform(lance).unwrap().translation.to_array();
        got.expect(x, y, [0, 255, 0]);
        assert!(got.differences(&expected, 2) <= 4, "round {round}");
    }
}

#[test]
fn armour_follows_its_wearer_and_takes_the_appearance_of_the_root() {
    let mut studio = Studio::new();
    let material = studio.add(Material::unlit(Color::WHITE));
    let rig = deformation::rig(
        Graphic::new(studio.mesh(deformation::rubber_square())).with_material(material),
    );
    let [left, right] = [-2.0, 2.0].map(|x| {
        let root = studio.world.spawn_prefab(&rig, Transform::from_xyz(x, 0.0, 0.0)).unwrap();
        studio.world.remove::<Graphic>(studio.world.rig_node(root, 3).unwrap()).unwrap();
        root
    });
    let armour = studio.world.spawn_child(left, *rig.get::<Graphic>(3).unwrap()).unwrap();
    studio.world.set_translation(studio.world.rig_node(left, 2).unwrap(), Vec3::Y * 2.0).unwrap();
    studio.world.insert(right, Appearance::new().with_tint(RED)).unwrap();
    let photo = studio.shoot();
    assert_eq!((photo.at(-2.0, 2.0), photo.drawn()), ([255; 3], 8 * 24));
    studio.world.reparent(armour, right, Keep::Local).unwrap();
    let photo = studio.shoot();
    assert_eq!((photo.at(2.0, 0.0), photo.drawn()), ([255, 0, 0], 64));
    studio.world.get_mut::<Appearance>(right).unwrap().layers = Some(Layers(0));
    assert_eq!(studio.shoot().drawn(), 0);
}

#[test]
fn distant_rigs_that_the_cpu_poses_lag_while_they_play_and_catch_up_when_time_stops() {
    let [mut plain, mut sparing] =
        [AnimationLod::VISIBLE, AnimationLod::new(1.0)].map(|lod| crowd(lod, false).0);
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
