use std::f32::consts::PI;

use tierra_core::{glam::*, *};

use crate::studio::*;

/// Under a sun behind the camera. Head on, GGX reflects F / (4 r⁴) of white, where r is the roughness.
fn head_on(material: Material) -> Photo {
    let mut studio = Studio::new();
    studio.square([0.0; 3], 4.0, material);
    studio.sun([0.0, 0.0, 1.0]);
    studio.shoot()
}

#[test]
fn the_index_of_refraction_and_the_specular_factors_set_the_highlight() {
    let with = |edit: fn(&mut Finish)| {
        let mut material = Material::new(Color::BLACK).with_roughness(0.5);
        edit(&mut material.finish);
        head_on(material)
    };
    with(|_| {}).expect(0.0, 0.0, srgb([4.0 * 0.04; 3]));
    with(|it| it.ior = 2.0).expect(0.0, 0.0, srgb([4.0 / 9.0; 3]));
    with(|it| it.specular = 0.5).expect(0.0, 0.0, srgb([4.0 * 0.02; 3]));
    with(|it| it.specular_color = Color::linear(2.0, 1.0, 0.0)).expect(
        0.0,
        0.0,
        srgb([0.32, 0.16, 0.0]),
    );
}

#[test]
fn a_smooth_ball_without_specular_has_no_glaze_and_no_rim() {
    let mut studio = Studio::new();
    studio.environment().ambient = Color::linear(PI, PI, PI);
    let clay = studio
        .add(Material::new(Color::linear(0.5, 0.0, 0.0)).with_roughness(0.0).with_specular(0.0));
    let ball = Graphic::new(studio.add(Mesh::sphere(24))).with_material(clay);
    studio.spawn(Transform::from_scale(Vec3::splat(6.0)), ball);
    let photo = studio.shoot();
    photo.expect(0.0, 0.0, srgb([0.5, 0.0, 0.0]));
    assert!(
        photo.drawn() > 1000
            && photo.pixels.iter().all(|&it| it == [0; 3] || it == photo.at(0.0, 0.0))
    );
}

#[test]
fn a_clear_coat_adds_its_highlight_and_takes_4_percent_from_what_is_under_it() {
    let paint = matte(Color::linear(0.5, 0.0, 0.0)).with_specular(0.0);
    head_on(paint.clone()).expect(0.0, 0.0, srgb([0.5, 0.0, 0.0]));
    head_on(paint.clone().with_clearcoat(1.0, 0.5)).expect(
        0.0,
        0.0,
        srgb([0.5 * 0.96 + 0.16, 0.16, 0.16]),
    );
    head_on(paint.with_clearcoat(0.5, 0.5)).expect(0.0, 0.0, srgb([0.5 * 0.98 + 0.08, 0.08, 0.08]));
}

#[test]
fn glass_tints_what_is_behind_it_and_blurs_that_if_it_is_rough() {
    let mut studio = Studio::new();
    studio.environment().background = Background::Color(BLUE);
    studio.square([-4.0, 0.0, 0.0], 8.0, Material::unlit(Color::WHITE));
    let glass =
        Material::new(Color::linear(1.0, 0.5, 0.25)).with_roughness(0.0).with_transmission(1.0);
    let pane = studio.square([0.0, 0.0, 1.0], 6.0, glass);
    studio.square([0.0, 2.5, 2.0], 1.0, Material::unlit(GREEN));
    let photo = studio.shoot();
    photo.expect(-0.1, 0.0, srgb([0.96, 0.48, 0.24]));
    photo.expect(0.1, 0.0, srgb([0.0, 0.0, 0.24]));
    photo.expect(0.0, 2.5, [0, 255, 0]);

    let glass = studio.world.get::<Graphic>(pane).unwrap().material.unwrap();
    studio.world.assets_mut().get_mut(glass).unwrap().roughness = 0.5;
    let photo = studio.shoot();
    let [near, far] =
        [photo.at(-0.06, -1.0), photo.at(0.06, -1.0)].map(|[r, g, b]| Color::srgb8(r, g, b).r);
    assert!(near < 0.8 && far > 0.16 && (near + far - 0.96).abs() < 0.05, "{near} {far}");
}
