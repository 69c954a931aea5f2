//! What a player expects of a picture with default settings.

use tierra_core::{glam::*, *};
use tierra_render::{Gpu, Offscreen, RenderSettings, Renderer, Target};

use crate::studio::*;

#[test]
fn a_thin_post_casts_its_shadow_ahead_of_an_orthographic_camera_and_behind_it() {
    let mut studio = Studio::new();
    *studio.renderer.settings_mut() = RenderSettings::default();
    studio.square([0.0; 3], 8.0, matte(Color::WHITE));
    let post = Graphic::new(studio.add(Mesh::cube()));
    studio.spawn(Transform::from_xyz(2.0, 0.0, 2.0).with_scale(Vec3::new(0.2, 6.0, 0.2)), post);
    studio.sun([1.0, 0.0, 1.0]);
    for distance in [17.0, 0.0, 60.0, -17.0, -60.0] {
        studio.world.set_translation(studio.camera, Vec3::Z * distance).unwrap();
        let photo = studio.shoot();
        let (shaded, lit) = (photo.at(0.01, 0.0)[0], photo.at(-1.0, 0.0)[0]);
        assert!(shaded < 10 && lit > 200, "from {distance}: {shaded} against {lit}");
    }
}

#[test]
fn a_masked_card_covers_the_same_share_from_any_distance() {
    let (mut studio, mut random) = (Studio::new(), Random::new(8));
    let mut leaves = vec![false; 256 * 256];
    while leaves.iter().filter(|&&solid| solid).count() < 256 * 256 * 35 / 100 {
        let [x, y] = [(); 2].map(|()| random.range(0.0..256.0) as usize);
        (0..60).for_each(|i| leaves[(y + i / 10) % 256 * 256 + (x + i % 10) % 256] = true);
    }
    let fence = (0..256 * 256).map(|i| i % 4 == 0 || i / 256 % 8 == 0).collect();
    for (pattern, solid) in [("leaves", leaves), ("fence", fence)] {
        let texels: Vec<_> = solid.iter().map(|&solid| [255 * u8::from(solid); 4]).collect();
        let texture = Texture::new(studio.image(256, &texels));
        let material = Material::unlit(Color::WHITE).with_texture(texture);
        let card = studio.square([0.0; 3], 1.0, material.with_alpha_mode(AlphaMode::Mask));
        for (pixels, x) in [(16.0, 0.0), (16.0, 0.06), (23.0, 0.03), (45.0, 0.03), (11.0, 0.03)] {
            let place = Transform::from_xyz(x, x, 0.0).with_scale(Vec3::splat(pixels / 8.0));
            studio.world.set_transform(card, place).unwrap();
            let photo = studio.shoot();
            let share = photo.drawn() as f32 / (pixels * pixels);
            assert!((0.30..0.40).contains(&share), "{pattern}, {pixels} pixels wide: {share}");
            assert!(photo.pixels.iter().all(|pixel| pixel[0] == 0 || pixel[0] > 240), "it is dark");
        }
        studio.world.despawn(card).unwrap();
    }
}

#[test]
fn the_colour_of_clear_texels_does_not_darken_a_small_sprite() {
    let mut studio = Studio::new();
    let texels: Vec<_> = (0..64 * 64).map(|i| [[255; 4], [0; 4]][i % 2]).collect();
    let atlas = studio.image(64, &texels);
    studio.square([0.0; 3], 1.0, Material::sprite(atlas));
    studio.square([0.0, 0.0, -1.0], 8.0, Material::unlit(Color::WHITE));
    studio.shoot().expect(0.0, 0.0, [255; 3]);
}

#[test]
fn frames_that_draw_nothing_keep_nothing_and_the_next_shows_their_changes() {
    let (mut studio, gpu) = (Studio::new(), Gpu::new().unwrap());
    studio.renderer.set_device(gpu.device(), gpu.queue());
    studio.picture = Offscreen::new(&gpu, SIDE, SIDE).unwrap();
    let square = studio.square([0.0; 3], 2.0, Material::unlit(RED));
    let material = studio.world.get::<Graphic>(square).unwrap().material.unwrap();
    studio.shoot();
    let allocations =
        || gpu.device().generate_allocator_report().map_or(0, |it| it.allocations.len());
    let before = allocations();
    for frame in 0..200 {
        studio.world.assets_mut().get_mut(material).unwrap().base_color = [BLUE, GREEN][frame % 2];
        studio.renderer.render(&studio.world, &Target::EMPTY).unwrap();
    }
    assert!(allocations() <= before, "{} from {before}", allocations());
    for _ in 0..20 {
        drop(Renderer::new(gpu.device(), gpu.queue()));
    }
    assert!(allocations() < before + 40, "{} from {before}", allocations());
    studio.shoot().expect(0.0, 0.0, [0, 255, 0]);
}
