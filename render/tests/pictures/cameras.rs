use tierra_core::{glam::*, *};
use tierra_render::RenderError;

use crate::studio::*;

#[test]
fn viewports_share_the_target_and_each_sees_its_own_layers() {
    for msaa in [false, true] {
        let mut studio = Studio::new();
        studio.renderer.settings_mut().msaa = msaa;
        studio.square([0.0; 3], 4.0, Material::unlit(RED));
        let marker = studio.square([0.0, 0.0, -1.0], 2.0, Material::unlit(GREEN));
        studio.world.get_mut::<Graphic>(marker).unwrap().layers = Layers(2);
        let markers = Camera::orthographic(8.0).with_layers(Layers(2));
        let corner = markers.with_viewport(Rect::new(0.75, 0.0, 0.25, 0.25)).with_order(2);
        for (lens, background) in
            [(corner, Background::Color(BLUE)), (markers.with_order(1), Background::Keep)]
        {
            let camera = studio.spawn(Transform::IDENTITY, lens);
            studio
                .world
                .insert(camera, Environment::plain(BLUE).with_background(background))
                .unwrap();
        }
        let photo = studio.shoot();
        photo.expect(1.5, 0.0, [255, 0, 0]);
        photo.expect(0.0, 0.0, [0, 255, 0]);
        photo.expect(3.0, 3.0, [0, 255, 0]);
        photo.expect(3.6, 3.6, [0, 0, 255]);
        assert_eq!(photo.drawn(), 32 * 32 + 16 * 16);
    }
}

#[test]
fn a_camera_draws_into_a_texture_that_the_same_frame_shows_even_if_it_sees_that_texture() {
    let mut studio = Studio::new();
    let feed = studio.add(Image::new(32, 32, Pixels::Rendered).unwrap());
    let watcher = studio
        .spawn(Transform::IDENTITY, Camera::orthographic(8.0).with_target(feed).with_order(9));
    studio.world.insert(watcher, Environment::plain(BLUE)).unwrap();
    studio.square([-2.0, 2.0, 0.0], 4.0, Material::unlit(RED));
    studio.square(
        [2.0, -2.0, 0.0],
        4.0,
        Material::unlit(Color::WHITE).with_texture(Texture::new(feed)),
    );
    let photo = studio.shoot();
    photo.expect(1.0, -1.0, [255, 0, 0]);
    photo.expect(3.0, -1.0, [0, 0, 255]);
    studio.shoot().expect(2.5, -2.5, [255, 0, 0]);
}

#[test]
fn a_camera_that_cannot_project_is_named_and_an_inactive_one_is_ignored() {
    let mut studio = Studio::new();
    studio.square([0.0; 3], 1.0, Material::unlit(RED));
    let plain = studio.image(1, &[[0; 4]]);
    let lens = Camera::default();
    let broken = [
        lens.with_range(0.0, 1.0),
        lens.with_range(2.0, 1.0),
        Camera::perspective(60.0),
        Camera::orthographic(f32::NAN),
        lens.with_target(plain),
    ];
    let other = studio.spawn(Transform::IDENTITY, lens);
    for lens in broken {
        studio.world.insert(other, lens).unwrap();
        assert!(
            matches!(studio.render(), Err(RenderError::Camera { entity, .. }) if entity == other)
        );
        assert_eq!(Photo::of(&studio.picture).drawn(), 64);
    }
    studio.world.get_mut::<Camera>(other).unwrap().active = false;
    assert_eq!(studio.shoot().drawn(), 64);
}

#[test]
fn levels_of_detail_follow_distance_or_coverage() {
    let mut studio = Studio::new();
    let [mut base, coarse] = [RED, GREEN].map(|color| {
        let material = studio.add(Material::unlit(color));
        Mesh::new([Primitive::new(square_geometry(), Some(material)).unwrap()])
    });
    let coarse = studio.add(coarse);
    base.add_lod(30.0, None);
    base.add_lod(20.0, Some(coarse));
    let base = studio.add(base);
    let thing = studio.spawn(Transform::IDENTITY, Graphic::new(base));
    for (distance, color) in
        [(20.0, [255, 0, 0]), (20.5, [0, 255, 0]), (31.0, [0; 3]), (5.0, [255, 0, 0])]
    {
        studio.world.set_translation(studio.camera, Vec3::Z * distance).unwrap();
        studio.shoot().expect(0.0, 0.0, color);
    }

    // The bounding disc of a unit square covers π / 128 = 0.0245 of the view.
    let mesh = studio.world.assets_mut().get_mut(base).unwrap();
    assert!(mesh.remove_lod(20.0).and(mesh.remove_lod(30.0)).is_some());
    mesh.set_lod_metric(LodMetric::ScreenCoverage);
    mesh.add_lod(0.024, Some(coarse));
    mesh.add_lod(0.01, None);
    for (scale, color) in [(1.0, [255, 0, 0]), (0.98, [0, 255, 0]), (0.6, [0; 3])] {
        studio.world.set_scale(thing, Vec3::splat(scale)).unwrap();
        studio.shoot().expect(0.0, 0.0, color);
    }
}

#[test]
fn debug_lines_last_one_frame_and_hide_behind_surfaces() {
    let mut studio = Studio::new();
    studio.square([0.0; 3], 2.0, Material::unlit(RED));
    studio.renderer.debug_lines().line(
        Vec3::new(-3.0, -0.06, -1.0),
        Vec3::new(3.0, -0.06, -1.0),
        GREEN,
    );
    let photo = studio.shoot();
    photo.expect(2.0, 0.0, [0, 255, 0]);
    photo.expect(0.0, 0.0, [255, 0, 0]);
    studio.shoot().expect(2.0, 0.0, [0; 3]);
}

#[test]
fn between_lockstep_steps_things_are_drawn_on_their_way() {
    let mut studio = Studio::new();
    let square = studio.square([-3.0, 0.0, 0.0], 1.0, Material::unlit(RED));
    let step = std::time::Duration::from_millis(100);
    studio.world.set_timing(Timing::lockstep(step).interpolated()).unwrap();
    let slide =
        move |mut all: Query<&mut Transform>| all.get_mut(square).unwrap().translate(Vec3::X * 4.0);
    studio.world.add_system(Phase::Update, slide).unwrap();
    for (delta, x) in [(step, -3.0), (step / 4, -2.0), (step / 2, 0.0), (step / 2, 2.0)] {
        studio.world.frame(delta).check().unwrap();
        let photo = studio.shoot();
        assert_eq!((photo.at(x, 0.0), photo.drawn()), ([255, 0, 0], 64), "at {x}");
    }
}
