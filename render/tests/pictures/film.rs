use tierra_core::{glam::*, *};
use tierra_render::*;

use crate::studio::*;

#[test]
fn light_is_blended_before_it_is_tone_mapped() {
    for msaa in [false, true] {
        let mut studio = Studio::new();
        studio.renderer.settings_mut().msaa = msaa;
        studio.environment().tone_mapping = ToneMapping::Neutral;
        let glowing = |light| matte(Color::BLACK).with_emissive(Color::linear(light, light, light));
        studio.square([0.0; 3], 4.0, glowing(3.0));
        let smoke =
            Material::unlit(Color::BLACK.with_alpha(0.875)).with_alpha_mode(AlphaMode::Blend);
        studio.square([2.0, 0.0, 1.0], 4.0, smoke);
        // The curve takes 0.04 from a middle grey, and takes 2.96 to 1 − 0.24² / (2.96 − 0.52).
        let photo = studio.shoot();
        photo.expect(1.0, 0.0, srgb([3.0 / 8.0 - 0.04; 3]));
        photo.expect(-1.0, 0.0, srgb([0.9764; 3]));
        photo.expect(-3.0, 0.0, [0; 3]);
    }
}

#[test]
fn bloom_spreads_its_share_of_the_light_above_the_threshold_evenly_around() {
    let mut studio = Studio::new();
    studio.picture = Offscreen::new(gpu(), 256, 256).unwrap();
    studio.world.insert(studio.camera, Bloom::default().with_intensity(0.25)).unwrap();
    let lamp = studio.square([0.0; 3], 0.5, Material::unlit(RED));
    assert_eq!(studio.shoot().drawn(), 16 * 16);

    studio.world.get_mut::<Graphic>(lamp).unwrap().tint = Color::linear(9.0, 0.0, 0.0);
    let photo = studio.shoot();
    // Of (9 − 1) / 4 for each of its pixels, the part that falls on the square itself does not show.
    let spread = (photo.light() - 256.0) / (256.0 * 2.0);
    assert!((0.2..0.7).contains(&spread), "{spread}");
    let falling = [0.3, 0.5, 1.0, 2.0].map(|x| photo.at(x, 0.01)[0]);
    assert!(falling.is_sorted_by(|a, b| a > b), "{falling:?}");
    [(-0.51, 0.01), (0.01, 0.51), (0.01, -0.51)]
        .into_iter()
        .for_each(|(x, y)| photo.expect(x, y, photo.at(0.51, 0.01)));

    // Where all is equally bright, each pixel gets back what it spreads.
    studio.world.set_scale(lamp, Vec3::splat(9.0)).unwrap();
    studio.world.get_mut::<Graphic>(lamp).unwrap().tint = Color::linear(0.5, 0.0, 0.0);
    studio
        .world
        .insert(studio.camera, Bloom::default().with_threshold(0.1).with_intensity(0.5))
        .unwrap();
    let photo = studio.shoot();
    [(0.0, 0.0), (3.9, -3.9)]
        .into_iter()
        .for_each(|(x, y)| photo.expect(x, y, srgb([0.5 + 0.4 * 0.5, 0.0, 0.0])));
}
