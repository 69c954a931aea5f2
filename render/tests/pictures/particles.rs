use tierra_core::{glam::*, *};
use tierra_render::*;

use crate::studio::*;

/// White squares, 1 across, that live for 4 seconds.
fn cards(studio: &mut Studio, emitter: Emitter) -> Emitter {
    let material = studio.add(Material::unlit(Color::WHITE));
    let card = studio.add(Sprite::new(material, Rect::FULL, Vec2::ONE));
    emitter.with_shape(card).with_sizes(1.0).with_lifetime(4.0, 4.0)
}

#[test]
fn a_particle_flies_on_a_parabola_and_changes_size_and_colour_until_it_dies() {
    let mut studio = Studio::new();
    let thrown = cards(&mut studio, Emitter::burst(1))
        .with_velocity(Vec3::new(2.0, 3.0, 0.0))
        .with_gravity(Vec3::NEG_Y * 2.0);
    let emitter = studio.spawn(
        Transform::from_xyz(-3.0, -1.0, 0.0),
        thrown.with_sizes([1.0, 3.0]).with_colors([RED, BLUE]),
    );
    studio.shoot().expect_box([-3.5, -1.5, -2.5, -0.5]);
    studio.world.despawn(emitter).unwrap();
    studio.after(1.0);
    // After 2 s it is at (−3 + 4, −1 + 6 − 4), and half-way through its life.
    let photo = studio.after(1.0);
    photo.expect_box([0.0, 0.0, 2.0, 2.0]);
    photo.expect(1.0, 1.0, srgb([0.5, 0.0, 0.5]));
    studio.after(1.0);
    assert_eq!(studio.after(1.0).drawn(), 0);
    assert_eq!(studio.renderer.stats().particles, 0);
}

#[test]
fn drag_slows_a_mesh_that_leaves_along_its_emitters_axes() {
    let mut studio = Studio::new();
    let (cube, green) = (studio.add(Mesh::cube()), studio.add(Material::unlit(GREEN)));
    let cubes = Emitter::burst(1)
        .with_shape(cube)
        .with_material(green)
        .with_sizes(2.0)
        .with_lifetime(4.0, 4.0);
    let upright =
        Transform::IDENTITY.with_rotation(Quat::from_rotation_z(std::f32::consts::FRAC_PI_2));
    studio.spawn(
        upright.with_scale(Vec3::splat(3.0)),
        cubes.with_velocity(Vec3::X * 6.0).with_drag(2.0),
    );
    studio.shoot();
    let (photo, y) = (studio.after(0.5), 6.0 / 2.0 * (1.0 - (-1f32).exp()));
    photo.expect_box([-1.0, y - 1.0, 1.0, y + 1.0]);
    photo.expect(0.0, y, [0, 255, 0]);
}

#[test]
fn a_stream_is_evenly_spaced_whatever_the_frames_and_trails_a_moving_emitter() {
    for frames in [1, 7] {
        let mut studio = Studio::new();
        let stream =
            cards(&mut studio, Emitter::stream(4.0)).with_sizes(0.5).with_velocity(Vec3::Y * 4.0);
        let emitter = studio.spawn(Transform::from_xyz(-3.0, -3.0, 0.0), stream);
        let mut photo = studio.shoot();
        for frame in 1..=frames {
            let x = -3.0 + 4.0 * 0.875 * frame as f32 / frames as f32;
            studio.world.set_translation(emitter, Vec3::new(x, -3.0, 0.0)).unwrap();
            photo = studio.after(0.875 / frames as f32);
        }
        // They were born after a quarter, a half and three quarters of a second.
        [(-2.0, -0.5), (-1.0, -1.5), (0.0, -2.5)]
            .into_iter()
            .for_each(|(x, y)| photo.expect(x, y, [255; 3]));
        assert_eq!(photo.drawn(), 3 * 16);
    }
}

#[test]
fn a_stream_that_stands_sends_little_and_stops_or_moves_at_once() {
    for case in ["stands", "stops", "hides", "dies", "jumps"] {
        let mut studio = Studio::new();
        // One is born in each pixel's way: 32 a second at 4 units a second, of 8 pixels each.
        let stream = cards(&mut studio, Emitter::stream(32.0))
            .with_sizes(0.125)
            .with_velocity(Vec3::Y * 4.0);
        let emitter = studio.spawn(Transform::from_xyz(0.0625, -3.0, 0.0), stream);
        studio.shoot();
        let mut sendings = 0;
        for _ in 0..35 {
            studio.after(1.0 / 64.0);
            sendings += u32::from(studio.renderer.stats().instance_bytes_uploaded > 0);
        }
        assert_eq!(sendings, 5);
        match case {
            "stops" => studio.world.get_mut::<Emitter>(emitter).unwrap().rate = 0.0,
            "hides" => studio.world.set_visible(emitter, false).unwrap(),
            "dies" => _ = studio.world.despawn(emitter),
            "jumps" => studio.world.set_translation(emitter, Vec3::new(2.0625, -3.0, 0.0)).unwrap(),
            _ => {}
        }
        studio.shoot();
        let photo = studio.after(0.25);
        let column =
            |x: f32| (0..64).filter(|&row| photo.at(x, row as f32 / 8.0 - 3.95) != [0; 3]).count();
        // 17 were born in the first 35/64 of a second, and 8 in the next quarter.
        let wanted = match case {
            "stands" => [25, 0],
            "jumps" => [17, 8],
            _ => [17, 0],
        };
        assert_eq!([column(0.06), column(2.06)], wanted, "{case}");
    }
}

#[test]
fn particles_fill_their_region_in_one_draw_call_for_the_bytes_of_one() {
    let mut studio = Studio::new();
    let dust = cards(&mut studio, Emitter::burst(20_000)).with_sizes(0.125);
    let emitter = studio
        .spawn(Transform::IDENTITY, dust.with_region(EmitterRegion::Box(Vec3::new(3.0, 1.0, 1.0))));
    let photo = studio.shoot();
    photo.expect_box([-3.0, -1.0, 3.0, 1.0]);
    let stats = studio.renderer.stats();
    assert!(photo.drawn().abs_diff(48 * 16) < 8);
    assert_eq!((stats.particles, stats.draw_calls), (20_000, 1));
    assert!(stats.instance_bytes_uploaded < 1000);

    (0..4).for_each(|_| _ = studio.after(1.0));
    studio
        .world
        .insert(
            emitter,
            Emitter::burst(40_000).with_region(EmitterRegion::Ball(2.0)).with_sizes(0.125),
        )
        .unwrap();
    let photo = studio.shoot();
    photo.expect_box([-2.0, -2.0, 2.0, 2.0]);
    photo.expect(1.7, 1.7, [0; 3]);
}

#[test]
fn effects_stay_out_of_the_state_and_a_rollback_repeats_no_burst() {
    let mut studio = Studio::new();
    studio.world.set_timing(Timing::lockstep(Timing::DEFAULT_STEP)).unwrap();
    let unit = studio.world.spawn(Transform::IDENTITY).unwrap();
    let (before, mut snapshot) = (studio.world.checksum().unwrap(), Snapshot::new());
    let burst = cards(&mut studio, Emitter::burst(5));
    studio
        .world
        .insert(unit, (burst, Bar::new(1.0, 1.0, RED), ShaderValues(Vec4::ONE), Bloom::default()))
        .unwrap();
    studio.shoot();
    assert_eq!(studio.world.checksum().unwrap(), before);

    studio.world.snapshot(&mut snapshot).unwrap();
    studio.world.despawn(unit).unwrap();
    studio.after(0.02).expect(0.0, 0.0, [255; 3]);
    studio.world.restore(&snapshot).unwrap();
    studio.after(0.02).expect(0.0, 0.0, [255, 0, 0]);
    assert_eq!(studio.renderer.stats().particles, 5);

    studio.world.remove::<Emitter>(unit).unwrap();
    studio.shoot();
    studio.world.insert(unit, burst).unwrap();
    assert_eq!(studio.render().unwrap().particles, 10);
}

#[test]
fn a_broken_emitter_is_named_and_the_rest_is_drawn() {
    let mut studio = Studio::new();
    studio.square([0.0; 3], 1.0, Material::unlit(RED));
    let broken = studio.spawn(Transform::IDENTITY, Emitter::stream(f32::NAN));
    assert!(
        matches!(studio.render(), Err(RenderError::Emitter { entity, .. }) if entity == broken)
    );
    Photo::of(&studio.picture).expect(0.0, 0.0, [255, 0, 0]);
}
