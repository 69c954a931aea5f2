//! The levels of detail that the renderer makes save triangles, and do not show.

use std::time::{Duration, Instant};

use tierra_core::{glam::*, *};
use tierra_render::{Offscreen, RenderSettings, Renderer, wgpu};

use crate::{embedding::draw_as_host, scale::single, studio::*};

/// Enough out of view that levels are made at once, and one at the origin, whose root is returned.
fn crowd_of(studio: &mut Studio, prefab: &Prefab) -> Entity {
    for _ in 0..500 {
        studio.world.spawn_prefab(prefab, Transform::from_xyz(0.0, 0.0, 1e5)).unwrap();
    }
    studio.world.spawn_prefab(prefab, Transform::IDENTITY).unwrap()
}

/// The picture with levels and without, and the triangles of each.
fn with_and_without(studio: &mut Studio, full: &mut Renderer) -> [(Photo, u64); 2] {
    *full.settings_mut() = studio.renderer.settings().with_lod_pixels(0);
    let coarse = (studio.shoot(), studio.renderer.stats().indices / 3);
    full.render(&studio.world, studio.picture.target()).unwrap();
    [coarse, (Photo::of(&studio.picture), full.stats().indices / 3)]
}

/// How many pixels that one picture covers are more than one pixel from any that the other does.
fn strays(photos: [&Photo; 2]) -> usize {
    let side = SIDE as i32;
    let covers = |photo: &Photo, x: i32, y: i32| {
        photo.pixels[(y.clamp(0, side - 1) * side + x.clamp(0, side - 1)) as usize] != [0; 3]
    };
    let strays = |own, other, (x, y)| {
        covers(own, x, y) && !(0..9).any(|i| covers(other, x + i % 3 - 1, y + i / 3 - 1))
    };
    let pixels = (0..side * side).map(|i| (i % side, i / side));
    pixels
        .filter(|&at| strays(photos[0], photos[1], at) || strays(photos[1], photos[0], at))
        .count()
}

/// The character with four more parts on its joints, all of its material.
fn laden() -> (Prefab, Handle<Clip>) {
    let model = tierra_assets::character();
    let mut prefab = model.prefab().clone();
    let material = prefab.assets().iter::<Material>().next().unwrap().0;
    let body = prefab.assets().iter::<Mesh>().next().unwrap().1.primitives()[0].geometry().clone();
    let mut ball = Geometry::clone(Mesh::sphere(8).primitives()[0].geometry());
    (ball.colors, ball.tangents) = (vec![Vec4::ONE; ball.positions.len()], Vec::new());
    ball.uvs[0].truncate(body.uvs[0].len());
    let ball = prefab
        .assets_mut()
        .insert("ball", Mesh::new([Primitive::new(ball, Some(material)).unwrap()]));
    for joint in ["hand_l", "hand_r", "foot_l", "foot_r"] {
        let part = prefab
            .add(prefab.node(joint).unwrap(), Transform::from_scale(Vec3::splat(0.25)))
            .unwrap();
        prefab.insert(part, Graphic::new(ball)).unwrap();
    }
    let run = Clip::new(
        "run",
        prefab.assets().get(model.clip("run").unwrap()).unwrap().tracks().iter().cloned(),
    );
    let run = prefab.add_clip("laden run", run.unwrap());
    (prefab, run)
}

#[test]
fn a_character_of_many_parts_keeps_its_outline_down_to_one_call_of_eight_triangles() {
    let (mut studio, mut full, (prefab, run)) = (Studio::new(), renderer(), laden());
    studio.environment().ambient = Color::linear(3.0, 3.0, 3.0);
    let root = crowd_of(&mut studio, &prefab);
    studio
        .world
        .set_transform(
            root,
            Transform::from_xyz(0.0, -0.9, 0.0).with_rotation(Quat::from_rotation_y(1.0)),
        )
        .unwrap();
    studio.world.play(root, Playback::new(run).looping(LoopMode::Cycle)).unwrap();
    let mut fewest = u64::MAX;
    for pixels in [3000.0, 60.0, 45.0, 30.0, 20.0, 14.0, 10.0, 7.0, 5.0, 3.0] {
        *studio.lens() = Camera::orthographic(SIDE as f32 * 2.0 / pixels);
        studio.world.animate(Duration::from_millis(130));
        let [(coarse, triangles), (fine, all)] = with_and_without(&mut studio, &mut full);
        let stats = studio.renderer.stats();
        assert!(
            strays([&coarse, &fine]) <= 2 + fine.drawn() / 50,
            "{pixels} pixels high: {}",
            strays([&coarse, &fine])
        );
        assert!(
            triangles <= fewest && (triangles == all) == (pixels > 1000.0),
            "{pixels} pixels high: {triangles}"
        );
        assert_eq!((stats.graphics, stats.draw_calls), (5, if triangles == all { 5 } else { 1 }));
        fewest = triangles;
    }
    assert!(fewest == 8 && studio.renderer.stats().joints <= 5, "{}", studio.renderer.stats());
}

#[test]
fn a_far_crowd_is_as_bright_as_it_would_be_in_full() {
    let (mut studio, mut full, model) = (Studio::new(), renderer(), tierra_assets::character());
    studio.sun([1.0, 2.0, 3.0]);
    studio.renderer.settings_mut().msaa = true;
    let mut random = Random::new(1);
    for number in 0..400 {
        let [x, y] = [number % 20, number / 20]
            .map(|cell| cell as f32 * 2.1 - 21.0 + random.range(0.0..0.3));
        let place = Transform::from_xyz(x, y, 0.0)
            .with_rotation(Quat::from_rotation_y(random.range(0.0..6.3)));
        let root = studio.world.spawn_prefab(model.prefab(), place).unwrap();
        studio
            .world
            .play(root, Playback::new(model.clip("walk").unwrap()).phase(random.range(0.0..0.9)))
            .unwrap();
    }
    studio.world.animate(Duration::ZERO);
    for height in [15.0, 25.0, 45.0] {
        *studio.lens() = Camera::orthographic(height);
        let [coarse, fine] = with_and_without(&mut studio, &mut full).map(|(photo, _)| {
            photo
                .pixels
                .as_flattened()
                .iter()
                .map(|&it| (f32::from(it) / 255.0).powf(2.2))
                .sum::<f32>()
        });
        assert!(
            (0.75..1.3).contains(&(coarse / fine)),
            "{height} units in view: {}",
            coarse / fine
        );
    }
}

/// A flat unit square of 20 by 20 cells.
fn sheet() -> Geometry {
    let corner =
        |i: u32| Vec3::new((i % 21) as f32 / 20.0 - 0.5, (i / 21) as f32 / 20.0 - 0.5, 0.0);
    let mut geometry = Geometry::new((0..21 * 21).map(corner).collect());
    let cells = (0..400).map(|cell| cell / 20 * 21 + cell % 20);
    geometry.indices = Some(cells.flat_map(|i| [i, i + 1, i + 22, i, i + 22, i + 21]).collect());
    geometry
}

#[test]
fn what_is_flat_at_rest_keeps_the_vertices_that_a_morph_bends() {
    let (mut studio, mut full, mut geometry) = (Studio::new(), renderer(), sheet());
    geometry.morph_targets = vec![MorphTarget::default()];
    geometry.morph_targets[0].positions =
        geometry.positions.iter().map(|at| Vec3::Y * 0.3 * (at.x * 9.0).cos()).collect();
    let graphic =
        Graphic::new(studio.mesh(geometry)).with_material(studio.add(Material::unlit(RED)));
    let own = crowd_of(&mut studio, &single(graphic));
    studio
        .world
        .insert(own, (Transform::from_scale(Vec3::splat(4.0)), MorphWeights(vec![1.0])))
        .unwrap();
    let [(coarse, triangles), (fine, all)] = with_and_without(&mut studio, &mut full);
    assert!(
        triangles < all / 4 && strays([&coarse, &fine]) <= 4,
        "{triangles}, {}",
        strays([&coarse, &fine])
    );
}

#[test]
fn a_tree_of_tiny_leaves_does_not_go_bald() {
    let (mut studio, mut full, mut random) = (Studio::new(), renderer(), Random::new(2));
    let mut anywhere = |reach: f32| Vec3::from([(); 3].map(|()| random.range(-reach..reach)));
    let leaves =
        (0..3000).flat_map(|_| [anywhere(0.5); 3].map(|at| at + anywhere(0.025))).collect();
    let graphic = Graphic::new(studio.mesh(Geometry::new(leaves)))
        .with_material(studio.add(Material::unlit(GREEN)));
    let own = crowd_of(&mut studio, &single(graphic));
    for scale in [4.0, 2.0, 1.0] {
        studio.world.set_scale(own, Vec3::splat(scale)).unwrap();
        let [coarse, fine] =
            with_and_without(&mut studio, &mut full).map(|(photo, _)| photo.drawn());
        assert!(coarse * 10 >= fine * 7, "at a scale of {scale}: {coarse} of {fine}");
    }
}

#[test]
fn the_levels_of_a_few_large_meshes_arrive_in_the_background() {
    let mut studio = Studio::new();
    let ball = Graphic::new(studio.add(Mesh::sphere(60)));
    (0..40).for_each(|x| _ = studio.spawn(Transform::from_xyz(x as f32, 0.0, 0.0), ball));
    let start = Instant::now();
    while studio.render().unwrap().indices > 5 * 3 * 200 {
        assert!(start.elapsed() < Duration::from_secs(120), "{}", studio.renderer.stats());
    }
    assert_eq!(studio.renderer.stats().graphics, 5);
}

#[test]
fn rigs_whose_poses_find_no_room_are_drawn_at_their_coarsest() {
    let host = device_with(wgpu::Limits {
        max_storage_buffer_binding_size: 1 << 19,
        ..Default::default()
    });
    let (mut studio, model) = (Studio::new(), tierra_assets::character());
    (studio.environment().ambient, studio.picture) =
        (Color::WHITE, Offscreen::new(gpu(), SIDE, SIDE).unwrap());
    for _ in 0..600 {
        studio
            .world
            .spawn_prefab(
                model.prefab(),
                Transform::from_xyz(0.0, -3.0, 0.0).with_scale(Vec3::splat(3.0)),
            )
            .unwrap();
    }
    let (expected, mut cramped) =
        (studio.shoot(), Renderer::new(&host.0, &host.1).with_settings(RenderSettings::PLAIN));
    let photo = draw_as_host(&host, wgpu::TextureFormat::Rgba8UnormSrgb, |it| {
        _ = cramped.render(&studio.world, it).unwrap()
    });
    assert!(
        cramped.stats().graphics == 600
            && cramped.stats().indices < studio.renderer.stats().indices
    );
    assert!((expected.drawn()..2 * expected.drawn()).contains(&photo.drawn()));
}
