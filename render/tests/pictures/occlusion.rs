//! What is hidden is not drawn, and that never shows.

use std::time::Duration;

use tierra_core::{glam::*, *};
use tierra_render::{Offscreen, RenderSettings};

use crate::{deformation, studio::*};

#[test]
fn things_behind_a_wall_are_not_drawn_or_posed_and_are_back_in_the_frame_that_it_goes() {
    let mut studio = Studio::new();
    let wall = studio.square([0.0, 0.0, 5.0], 7.0, Material::unlit(RED));
    let green = studio.add(Material::unlit(GREEN));
    let rig = deformation::rig(
        Graphic::new(studio.mesh(deformation::rubber_square())).with_material(green),
    );
    let cube = Graphic::new(studio.add(Mesh::cube())).with_material(green);
    for z in 0..50 {
        studio.world.spawn_prefab(&rig, Transform::from_xyz(-1.0, 0.0, -z as f32)).unwrap();
        studio.spawn(Transform::from_xyz(1.0, 0.0, -z as f32), cube);
    }
    studio.render().unwrap();
    let stats = studio.render().unwrap();
    assert_eq!((stats.graphics, stats.joints), (1, 0));

    studio.world.set_visible(wall, false).unwrap();
    let photo = studio.shoot();
    assert_eq!([photo.at(-1.0, 0.0), photo.at(1.0, 0.0)], [[0, 255, 0]; 2]);
    assert_eq!((studio.renderer.stats().graphics, studio.renderer.stats().joints), (100, 100));
}

#[test]
fn pictures_are_equal_with_culling_on_and_off_while_all_moves() {
    let (mut studio, mut random, model) =
        (Studio::new(), Random::new(5), tierra_assets::character());
    studio.sun([1.0, 2.0, 0.5]);
    studio.environment().ambient = Color::WHITE;
    let cube = Graphic::new(studio.add(Mesh::cube()));
    let mut dot = Geometry::new(vec![Vec3::ZERO]);
    dot.topology = Topology::Points;
    let dot = Graphic::new(studio.mesh(dot));
    let anywhere = |random: &mut Random| {
        Vec3::from([15.0, 3.0, 15.0].map(|reach| random.range(-reach..reach)))
    };
    let mut walls = Vec::new();
    for number in 0..700 {
        let turn = Quat::from_rotation_y(random.range(0.0..6.0));
        let place = Transform::from_translation(anywhere(&mut random)).with_rotation(turn);
        let tint = Color::hsl(number as f32 * 37.0 % 360.0, 0.8, 0.5);
        match number {
            0..12 => walls.push(
                studio.spawn(place.with_scale(Vec3::new(9.0, 9.0, 0.3)), cube.with_tint(tint)),
            ),
            12..20 => {
                let root = studio.world.spawn_prefab(model.prefab(), place).unwrap();
                studio
                    .world
                    .play(root, Playback::new(model.clip("run").unwrap()).looping(LoopMode::Cycle))
                    .unwrap();
            }
            20..200 => drop(studio.spawn(place, dot.with_tint(tint))),
            _ => drop(studio.spawn(
                place.with_scale(Vec3::splat(random.range(0.05..0.6))),
                cube.with_tint(tint),
            )),
        }
    }

    let (mut plain, mut unoccluded, mut hidden) = (renderer(), renderer(), 0);
    for (round, [width, height]) in
        [[97, 61], [1, 1], [64, 64], [259, 3], [17, 131], [130, 66]].into_iter().enumerate()
    {
        let settings = RenderSettings::PLAIN.with_shadows(1, 64).with_msaa(round % 2 == 0);
        (*studio.renderer.settings_mut(), *plain.settings_mut()) =
            (settings, settings.with_culling(false));
        *unoccluded.settings_mut() = settings.with_occlusion(false);
        *studio.lens() =
            if round == 2 { Camera::orthographic(20.0) } else { Camera::perspective(0.9) };
        studio.picture = Offscreen::new(gpu(), width, height).unwrap();
        let mut eye = Vec3::ZERO;
        for frame in 0..10 {
            eye = if frame % 5 == 0 {
                anywhere(&mut random) * 1.3
            } else {
                eye + anywhere(&mut random) * 0.05
            };
            let world = &mut studio.world;
            world
                .set_transform(
                    studio.camera,
                    Transform::from_translation(eye).looking_at(Vec3::ZERO, Vec3::Y),
                )
                .unwrap();
            world.set_translation(walls[random.below(walls.len())], anywhere(&mut random)).unwrap();
            world.animate(Duration::from_millis(50));
            let photo = studio.shoot();
            for other in [&mut plain, &mut unoccluded] {
                other.render(&studio.world, studio.picture.target()).unwrap();
                assert_eq!(
                    photo.differences(&Photo::of(&studio.picture), 0),
                    0,
                    "{width} by {height}, frame {frame}"
                );
            }
            hidden += unoccluded.stats().graphics - studio.renderer.stats().graphics;
        }
    }
    assert!(hidden > 3000, "the scene tests little: {hidden}");
}

#[test]
fn what_falls_between_the_samples_is_not_drawn() {
    let (mut studio, mut plain, mut random) = (Studio::new(), renderer(), Random::new(9));
    let speck =
        Graphic::new(studio.add(Mesh::cube())).with_material(studio.add(Material::unlit(RED)));
    for _ in 0..4000 {
        let mut vector = || Vec3::from([(); 3].map(|()| random.range(-1.0..1.0)));
        let (translation, rotation) = (vector() * 4.0, Quat::from_scaled_axis(vector() * 3.0));
        studio.spawn(Transform { translation, rotation, scale: vector() * 0.04 }, speck);
    }
    for (msaa, lens) in [
        (false, Camera::orthographic(8.0)),
        (false, Camera::perspective(1.0)),
        (true, Camera::perspective(1.5)),
    ] {
        let settings = RenderSettings::PLAIN.with_msaa(msaa);
        (*studio.lens(), *studio.renderer.settings_mut(), *plain.settings_mut()) =
            (lens, settings, settings.with_culling(false));
        studio.picture = Offscreen::new(gpu(), 67, 63).unwrap();
        let photo = studio.shoot();
        plain.render(&studio.world, studio.picture.target()).unwrap();
        assert!(photo == Photo::of(&studio.picture) && photo.drawn() > 20, "{msaa}");
        assert!(studio.renderer.stats().graphics < 3000, "{}", studio.renderer.stats());
    }
}
