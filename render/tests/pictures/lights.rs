use std::f32::consts::PI;

use tierra_core::{glam::*, *};
use tierra_render::RenderSettings;

use crate::studio::*;

const GREY: Color = Color::linear(0.5, 0.5, 0.5);

#[test]
fn point_lights_fall_off_with_the_square_of_distance_and_spots_keep_to_their_cones() {
    let mut studio = Studio::new();
    studio.square([0.0; 3], 8.0, matte(GREY));
    let lamp =
        studio.spawn(Transform::from_xyz(0.0, 0.0, 2.0), Light::point(4.0 * PI, f32::INFINITY));
    studio.shoot().expect(0.0, 0.0, [187; 3]);
    studio.world.set_translation(lamp, Vec3::Z * 4.0).unwrap();
    studio.shoot().expect(0.0, 0.0, [100; 3]);

    studio.world.insert(lamp, Light::spot(16.0 * PI, f32::INFINITY).with_cone(0.2, 0.4)).unwrap();
    let photo = studio.shoot();
    photo.expect(0.0, 0.0, [187; 3]);
    assert!(photo.at(1.3, 0.0)[0] > 0 && photo.at(1.8, 0.0)[0] == 0);

    studio.world.insert(lamp, Light::point(1e3, 4.5)).unwrap();
    let photo = studio.shoot();
    assert!(photo.at(1.9, 0.0)[0] > 0 && photo.at(2.2, 0.0)[0] == 0);
    studio.world.set_visible(lamp, false).unwrap();
    assert_eq!(studio.shoot().drawn(), 0);
}

#[test]
fn sorting_hundreds_of_lights_into_slices_does_not_change_the_picture() {
    let mut studio = Studio::new();
    let floor = Graphic::new(studio.add(Mesh::plane()));
    studio.spawn(Transform::from_xyz(0.0, -1.0, 0.0).with_scale(Vec3::splat(100.0)), floor);
    let mut random = Random::new(1);
    for _ in 0..400 {
        let at = Transform::from_xyz(
            random.range(-12.0..12.0),
            random.range(-0.9..0.5),
            random.range(-20.0..14.0),
        );
        let color = Color::hsl(random.range(0.0..360.0), 1.0, 0.5);
        studio.spawn(at, Light::point(0.5, random.range(0.5..3.0)).with_color(color));
    }
    let tilted = Transform::from_xyz(0.0, 1.0, 10.0).looking_at(Vec3::Z * 5.0, Vec3::ONE);
    studio.world.set_transform(studio.camera, tilted).unwrap();
    for lens in [Camera::perspective(1.2), Camera::orthographic(8.0)] {
        *studio.lens() = lens;
        let [sorted, all] = [true, false].map(|culling| {
            studio.renderer.settings_mut().culling = culling;
            studio.shoot()
        });
        assert!(sorted.drawn() > 1000);
        assert_eq!(sorted.differences(&all, 0), 0);
    }
}

#[test]
fn things_out_of_view_cast_shadows_in_every_cascade_and_lit_ground_has_no_acne() {
    for cascades in 1..=4 {
        let mut studio = Studio::new();
        *studio.renderer.settings_mut() = RenderSettings::PLAIN.with_shadows(cascades, 512);
        *studio.lens() = Camera::perspective(2.0 * 0.4_f32.atan());
        studio.environment().shadow_distance = 40.0;
        studio.square([0.0; 3], 9.0, matte(GREY));
        studio.sun([1.0, 0.0, 1.0]);
        let holed = |alpha| matte(GREY.with_alpha(alpha)).with_alpha_mode(AlphaMode::Mask);
        studio.square([500.0, 2.0, 500.0], 1.5, matte(GREY));
        studio.square([30.0, 0.0, 30.0], 1.5, holed(1.0));
        studio.square([30.0, -2.0, 30.0], 1.5, holed(0.0));
        let excused = studio.square([32.0, 0.0, 30.0], 1.5, matte(GREY));
        studio.world.get_mut::<Graphic>(excused).unwrap().casts_shadow = false;

        let photo = studio.shoot();
        for (x, y, shade) in [(0.0, 2.0, 0), (0.0, 0.0, 0), (0.0, -2.0, 160), (2.0, 0.0, 160)] {
            photo.expect(x, y, [shade; 3]);
        }
        let dimmed = photo.pixels.iter().filter(|pixel| pixel[0] < 150).count();
        assert!((240..420).contains(&dimmed), "{dimmed} pixels with {cascades} cascades");
    }
}

#[test]
fn white_surfaces_of_any_roughness_vanish_in_an_even_sky() {
    let mut studio = Studio::new();
    let even = Sky::Gradient { zenith: GREY, horizon: GREY, ground: GREY };
    *studio.environment() = Environment::plain(GREY).with_sky(even, 1.0);
    let empty = studio.shoot();
    let ball = studio.add(Mesh::sphere(12));
    for (x, y) in [0.0, 0.5, 1.0].into_iter().flat_map(|x| [(x, 0.0), (x, 1.0)]) {
        let material = studio.add(Material::default().with_roughness(x).with_metallic(y));
        let place = Transform::from_xyz(4.0 * x - 2.0, 2.0 * y, 0.0).with_scale(Vec3::splat(2.0));
        studio.spawn(place, Graphic::new(ball).with_material(material));
    }
    assert_eq!(studio.shoot().differences(&empty, 2), 0);
    assert_eq!(studio.renderer.stats().graphics, 6);
}

#[test]
fn metal_mirrors_the_default_sky() {
    let mut studio = Studio::new();
    *studio.environment() = Environment::default();
    let chrome = studio.add(Material::default().with_metallic(1.0).with_roughness(0.1));
    let ball = Graphic::new(studio.add(Mesh::sphere(16))).with_material(chrome);
    studio.spawn(Transform::from_scale(Vec3::splat(6.0)), ball);
    let photo = studio.shoot();
    let (above, below) = (photo.at(0.0, 2.0), photo.at(0.0, -2.0));
    assert!(
        above[2] > above[0] + 60 && below[0] > below[2] && below[2] > 60,
        "{above:?} {below:?}"
    );
}

#[test]
fn a_panorama_is_the_background_and_lights_the_side_that_faces_it() {
    let mut studio = Studio::new();
    // Red at twice white towards +X, and dim blue towards −X.
    let texel = |i: usize| if i % 64 < 32 { [0.0, 0.0, 0.5, 1.0] } else { [2.0, 0.0, 0.0, 1.0] };
    let sky = studio
        .add(Image::new(64, 32, Pixels::Rgba32F((0..2048).flat_map(texel).collect())).unwrap());
    *studio.environment() = Environment::plain(Color::BLACK)
        .with_background(Background::Sky)
        .with_sky(Sky::Image(sky), 1.0);
    studio.environment().exposure = 0.25;
    studio.square([0.0; 3], 2.0, matte(Color::WHITE));
    let photo = studio.shoot();
    photo.expect(3.0, 0.0, [188, 0, 0]);
    photo.expect(-3.0, 0.0, [0, 0, 99]);
    photo.expect(0.0, 0.0, [137, 0, 71]);
}

#[test]
fn fog_thickens_with_distance() {
    let mut studio = Studio::new();
    *studio.environment() =
        Environment::plain(Color::BLACK).with_fog(BLUE, 2.0_f32.ln().sqrt() / 10.0);
    studio.square([0.0; 3], 1.0, Material::unlit(RED));
    studio.square([2.0, 0.0, -90.0], 1.0, Material::unlit(RED));
    let photo = studio.shoot();
    photo.expect(0.0, 0.0, [188, 0, 188]);
    photo.expect(2.0, 0.0, [0, 0, 255]);
}

#[test]
fn tone_mapping_keeps_highlights_apart_and_leaves_the_background_colour_alone() {
    let mut studio = Studio::new();
    *studio.environment() = Environment::plain(Color::srgb8(32, 40, 64));
    for (x, brightness) in [(-1.0, 1.0), (1.0, 2.0)] {
        studio.square([x, 0.0, 0.0], 1.0, Material::unlit([brightness; 3].into()));
    }
    for (curve, white, twice) in [
        (ToneMapping::None, 255, 255),
        (ToneMapping::Neutral, 240, 250),
        (ToneMapping::Filmic, 214, 236),
    ] {
        studio.environment().tone_mapping = curve;
        let photo = studio.shoot();
        photo.expect(-1.0, 0.0, [white; 3]);
        photo.expect(1.0, 0.0, [twice; 3]);
        assert_eq!(photo.at(3.0, 3.0), [32, 40, 64]);
    }
}

#[test]
fn msaa_gives_edges_shades_in_between() {
    let mut studio = Studio::new();
    let square = studio.square([0.0; 3], 4.0, Material::unlit(Color::WHITE));
    studio.world.set_rotation(square, Quat::from_rotation_z(0.3)).unwrap();
    let [without, with] = [false, true].map(|msaa| {
        studio.renderer.settings_mut().msaa = msaa;
        studio.shoot().pixels.iter().filter(|pixel| (1..255).contains(&pixel[0])).count()
    });
    assert!(without == 0 && with > 60, "{without} and {with}");
}
