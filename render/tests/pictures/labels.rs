use tierra_core::{glam::*, *};
use tierra_render::*;

use crate::studio::*;

#[test]
fn a_bar_is_filled_from_the_left_and_neither_turns_nor_scales_with_its_entity() {
    let mut studio = Studio::new();
    let bar = Bar::new(4.0, 1.0, GREEN).with_border(0.25).with_background(BLUE).with_fill(0.5);
    let askew = Transform::from_xyz(1.0, -1.0, 0.0)
        .with_rotation(Quat::from_rotation_z(1.0))
        .with_scale(Vec3::splat(3.0));
    let unit = studio.spawn(askew, bar.with_anchor(Anchor::above(2.0)));
    let photo = studio.shoot();
    photo.expect_box([-1.0, 0.5, 3.0, 1.5]);
    assert_eq!(photo.pixels.iter().filter(|&&it| it == [0, 255, 0]).count(), 14 * 4);
    photo.expect(0.9, 1.0, [0, 255, 0]);
    photo.expect(1.1, 1.0, [0, 0, 255]);

    studio.square([0.0, 0.0, 1.0], 8.0, Material::unlit(RED));
    studio.shoot().expect(0.0, 1.0, [255, 0, 0]);
    studio.world.get_mut::<Bar>(unit).unwrap().anchor.on_top = true;
    studio.shoot().expect(0.0, 1.0, [0, 255, 0]);
    studio.world.set_visible(unit, false).unwrap();
    studio.shoot().expect(0.0, 1.0, [255, 0, 0]);
}

#[test]
fn a_billboard_faces_a_camera_on_any_side_and_follows_its_parent() {
    let mut studio = Studio::new();
    let atlas = studio.image(2, &[[255, 0, 0, 255], [0, 255, 0, 255], [0, 0, 255, 255], [0; 4]]);
    let mut material = Material::sprite(atlas);
    material.base_color_texture.as_mut().unwrap().sampler.magnify = Filter::Nearest;
    let material = studio.add(material);
    let sprite = studio.add(Sprite::new(material, Rect::FULL, Vec2::splat(2.0)));
    let parent = studio.world.spawn(Transform::from_scale(Vec3::splat(2.0))).unwrap();
    studio
        .world
        .spawn_cosmetic(Some(parent), (Transform::from_xyz(0.0, 1.0, 0.0), Billboard::new(sprite)))
        .unwrap();
    for (eye, y) in [(Vec3::Z, 2.0), (Vec3::X, 0.0), (Vec3::NEG_Z, -2.0)] {
        studio.world.set_translation(parent, Vec3::Y * (y - 2.0)).unwrap();
        studio
            .world
            .set_transform(
                studio.camera,
                Transform::from_translation(eye * 10.0).looking_at(Vec3::ZERO, Vec3::Y),
            )
            .unwrap();
        let photo = studio.shoot();
        photo.expect(-0.5, y + 0.5, [255, 0, 0]);
        photo.expect(0.5, y + 0.5, [0, 255, 0]);
        photo.expect(-0.5, y - 0.5, [0, 0, 255]);
        assert_eq!(photo.drawn(), 3 * 64);
    }
}

#[test]
fn labels_on_the_screen_and_pinned_ones_are_measured_in_pixels_and_flat_ones_turn() {
    let mut studio = Studio::new();
    *studio.lens() = Camera::perspective(2.0 * 0.4f32.atan());
    let bar = Bar::new(16.0, 8.0, RED).with_border(0.0);
    let corner = Anchor::screen(1.0, 0.0).with_offset(Vec3::new(-8.0, 8.0, 0.0));
    let label = studio.spawn(Transform::from_xyz(0.0, 0.0, -30.0), bar.with_anchor(corner));
    studio.shoot().expect_box([1.0, 2.0, 3.0, 3.0]);
    for (space, reach) in [
        (AnchorSpace::Pinned, [1.0, 0.5]),
        (AnchorSpace::World, [2.0, 1.0]),
        (AnchorSpace::Flat, [1.0, 2.0]),
    ] {
        studio
            .world
            .set_rotation(label, Quat::from_rotation_z(std::f32::consts::FRAC_PI_2))
            .unwrap();
        studio.world.insert(label, bar.with_anchor(Anchor::new(space))).unwrap();
        studio.shoot().expect_box([-reach[0], -reach[1], reach[0], reach[1]]);
    }
}

#[test]
fn a_label_is_drawn_between_steps_where_its_entity_is() {
    let mut studio = Studio::new();
    studio
        .world
        .set_timing(Timing::lockstep(std::time::Duration::from_millis(100)).interpolated())
        .unwrap();
    studio.spawn(Transform::from_xyz(-2.0, 0.0, 0.0), Bar::new(1.0, 1.0, RED).with_border(0.0));
    let stride = |mut all: Query<&mut Transform, Without<Camera>>| {
        all.for_each(|mut at| at.translate(Vec3::X * 2.0))
    };
    studio.world.add_system(Phase::Update, stride).unwrap();
    studio.after(0.125);
    studio.after(0.1).expect_box([0.0, -0.5, 1.0, 0.5]);
    studio.after(0.05).expect_box([1.0, -0.5, 2.0, 0.5]);
}

#[cfg(feature = "text")]
mod text {
    use super::*;

    #[test]
    fn a_letter_has_the_size_that_its_font_gives_it() {
        // In Noto Sans Bold an H is 0.765 em wide, and its ink is 0.714 em high and from 0.09 to 0.675 em. A line reaches
        // 1.069 em above its baseline and 0.293 em below.
        let mut studio = Studio::new();
        let label = studio.spawn(Transform::IDENTITY, Text::new("H", 4.0).with_color(RED));
        let (baseline, photo) = (4.0 * (0.293 - 1.069) / 2.0, studio.shoot());
        photo.expect_box([-1.17, baseline, 1.17, baseline + 4.0 * 0.714]);
        photo.expect(-0.9, 0.8, [255, 0, 0]);
        photo.expect(0.0, 0.8, [0; 3]);

        studio
            .world
            .insert(label, Text::new("HH", 4.0).with_color(RED).with_outline(0.1, BLUE))
            .unwrap();
        let photo = studio.shoot();
        photo.expect_box([-3.1, baseline - 0.4, 3.1, baseline + 4.0 * 0.714 + 0.4]);
        photo.expect(-2.9, 0.0, [0, 0, 255]);
        photo.expect(-2.4, 0.0, [255, 0, 0]);
    }

    #[test]
    fn text_is_shaped_and_takes_any_font() {
        let mut studio = Studio::new();
        let label = studio.spawn(Transform::IDENTITY, Text::new("H\u{e9}", 4.0));
        let composed = studio.shoot();
        studio.world.get_mut::<Text>(label).unwrap().set("He\u{301}");
        assert_eq!(studio.shoot().differences(&composed, 0), 0);

        // The stems of the regular weight are about three fifths as wide.
        let regular = studio.add(Font::new(notosans::REGULAR_TTF).unwrap());
        studio.world.get_mut::<Text>(label).unwrap().font = Some(regular);
        assert!((0.5..0.75).contains(&(studio.shoot().light() / composed.light())));
        assert_eq!(Font::new(*b"wOF2 and more").unwrap_err(), FontError::NotAFont);
    }

    #[test]
    fn thousands_of_changing_numbers_and_bars_are_four_draw_calls() {
        let (mut studio, mut random) = (Studio::new(), Random::new(1));
        let mut anywhere =
            || Transform::from_xyz(random.range(-40.0..40.0), random.range(-40.0..40.0), 0.0);
        (0..50_000).for_each(|_| _ = studio.spawn(anywhere(), Bar::new(0.4, 0.1, GREEN)));
        let numbers =
            Vec::from_iter((0..10_000).map(|_| studio.spawn(anywhere(), Text::new(0, 0.7))));
        for frame in 0..2 {
            numbers
                .iter()
                .enumerate()
                .for_each(|(n, &it)| studio.world.get_mut::<Text>(it).unwrap().set(n + frame));
            assert!(studio.shoot().drawn() > 1000);
            assert_eq!(studio.renderer.stats().draw_calls, 4);
        }
        assert_eq!(studio.render().unwrap().instance_bytes_uploaded, 0);
    }
}
