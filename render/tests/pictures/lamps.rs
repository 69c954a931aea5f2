use tierra_core::{glam::*, *};
use tierra_render::*;

use crate::studio::*;

/// A wall, and half-way from it to a lamp at (0, 0, 4), a square of side 1 around (0.75, 0).
fn shadowed(lamp: Light) -> (Studio, Entity) {
    let mut studio = Studio::new();
    *studio.renderer.settings_mut() = RenderSettings::PLAIN.with_shadows(1, 1024);
    studio.square([0.0; 3], 8.0, matte(Color::WHITE));
    studio.square([0.75, 0.0, 2.0], 1.0, matte(RED));
    let lamp = studio.spawn(Transform::from_xyz(0.0, 0.0, 4.0), lamp.with_shadows());
    (studio, lamp)
}

#[test]
fn a_spot_and_a_point_light_cast_a_shadow_twice_the_size_of_what_is_half_way() {
    for light in [Light::spot(30.0, 20.0).with_cone(0.9, 1.0), Light::point(30.0, f32::INFINITY)] {
        let (mut studio, lamp) = shadowed(light);
        let photo = studio.shoot();
        studio.world.insert(lamp, light).unwrap();
        let unshadowed = studio.shoot();
        [(2.3, 0.8), (0.7, -0.8), (1.5, 0.0)]
            .into_iter()
            .for_each(|(x, y)| photo.expect(x, y, [0; 3]));
        // The shadow is from 0.5 to 2.5 and from −1 to 1, and the square hides 0.75 by 1 of it.
        assert_eq!(photo.differences(&unshadowed, 60), 16 * 16 - 6 * 8);
    }
}

#[test]
fn a_point_light_casts_shadows_on_all_six_sides_and_leaves_no_seams() {
    for axis in [Vec3::X, Vec3::Y, Vec3::Z].into_iter().flat_map(|axis| [axis, -axis]) {
        let mut studio = Studio::new();
        *studio.renderer.settings_mut() = RenderSettings::PLAIN.with_shadows(1, 1024);
        let turn = Quat::from_rotation_arc(Vec3::Z, axis);
        let stage = studio.world.spawn(Transform::IDENTITY.with_rotation(turn)).unwrap();
        let parts = [
            studio.camera,
            studio.square([0.0; 3], 8.0, matte(Color::WHITE)),
            studio.square([0.0, 0.0, 1.5], 0.5, matte(RED)),
        ];
        parts.into_iter().for_each(|part| studio.world.reparent(part, stage, Keep::Local).unwrap());
        let light = Light::point(60.0, 30.0);
        let lamp = studio.spawn(Transform::from_translation(axis * 2.0), light);
        let unshadowed = studio.shoot();
        studio.world.insert(lamp, light.with_shadows()).unwrap();
        assert_eq!(studio.shoot().differences(&unshadowed, 60), 16 * 16 - 4 * 4, "{axis}");
    }
}

#[test]
fn only_as_many_lamps_cast_shadows_as_the_settings_say() {
    let (mut studio, _) = shadowed(Light::point(30.0, 20.0).with_color(GREEN));
    studio.spawn(
        Transform::from_xyz(1.5, 0.0, 3.9),
        Light::point(30.0, 20.0).with_color(BLUE).with_shadows(),
    );
    for (lamps, dark) in [(2, [true, true]), (1, [true, false]), (0, [false, false])] {
        studio.renderer.settings_mut().shadowed_lamps = lamps;
        let photo = studio.shoot();
        assert_eq!([photo.at(2.0, 0.0)[1] == 0, photo.at(-0.5, 0.0)[2] == 0], dark);
    }
}
